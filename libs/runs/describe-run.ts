import {
  AskKind,
  AskStatus,
  EffectStatus,
  ReasonKind,
  RunStatus,
  StepStatus,
  type Child,
  type Effect,
  type PlanVersion,
  type Run,
  type Step,
} from '#lib/contracts/generated/premise/v1/run.js';
import type { Cause } from '#lib/contracts/generated/premise/v1/run_events.js';
import { stringifyJson } from '#lib/contracts/json.js';
import { toText } from '#lib/contracts/text.js';
import { describeAsk } from './describe-ask.js';
import { heldEffects } from './holds.js';
import { premiseAt } from './premises.js';
import { currentFrames, isOpen, isParked, pathOf, stepPath } from './queries.js';
import { detailOf, reasonOf } from './reasons.js';
import { runNotFound } from './run-decider.js';
import type { RunView } from './run-view.js';
import type { Effect as EffectState, HeldEffect, Order, RunState, StepState } from './state.js';

/** The run as clients see it. It shares nothing that the state will change. */
export function describeRun(id: string, run: RunView, lastEvent: number): Run {
  const { state, content } = run;
  const { started, root } = state;
  if (!started) throw runNotFound();
  const overrides = statusOverrides(state);
  const views = currentFrames(state).map((frame) => run.in(frame));
  const observed = [...state.observations].map(([name, value]) => `"${name}":${run.text(value)}`);
  const denied = state.asks.filter(({ kind, status }) => kind === AskKind.APPROVAL && status === AskStatus.DENIED);
  return {
    id,
    status: state.status,
    reason: reasonOf(state.cause, content),
    resultJson: run.text(root.ended?.resultContent ?? 0),
    agent: started.agent,
    goal: root.plans.length > 0 ? toText(run.plan().goal) : undefined,
    subject: started.subject,
    startedAtMs: state.startedAtMs,
    endedAtMs: state.endedAtMs,
    plans: describePlans(run),
    steps: views.flatMap((view) =>
      [...view.frame.steps.values()].map((step) => describeStep(view, step, overrides.get(step))),
    ),
    usage: { ...root.usage },
    lastEvent,
    children: views.slice(1).map(describeChild),
    effects: [
      ...[...state.effects.values()].map((effect) => describeEffect(run, effect)),
      ...heldEffects(state).map((effect) => describeHeld(run, effect)),
    ],
    asks: state.asks.map((ask) => describeAsk(id, run, ask)),
    observationsJson: observed.length > 0 ? `{${observed.join(',')}}` : '',
    forkedFrom: started.forkedFrom,
    refusals: state.forbiddenCalls + denied.length,
    flagged: root.happened.some(({ flags }) => flags.length > 0),
  };
}

function describePlans(run: RunView): PlanVersion[] {
  return run.frame.plans.map(({ version, status, cause, observationContent, assumptions, versions }) => ({
    version,
    status,
    reason: reasonOf(cause, run.content),
    observationJson: run.text(observationContent),
    assumptions: [...assumptions].map(([name, verdict]) => ({ name, status: verdict })),
    versions,
  }));
}

function describeChild(run: RunView): Child {
  const { path, ended, usage, orders } = run.frame;
  const waits = [...orders].every((order) => isWaiting(run.state, order) || isParked(run.state, order));
  const status = ended?.status ?? (waits ? RunStatus.WAITING : RunStatus.RUNNING);
  return { path, status, reason: reasonOf(ended?.cause, run.content), plans: describePlans(run), usage: { ...usage } };
}

function describeEffect(run: RunView, effect: EffectState): Effect {
  const { id, order, tool, key, status, undoFailure, fromRun } = effect;
  return {
    ...{ id, stepId: stepPath(order), tool, inputJson: run.text(effect.inputContent), idempotencyKey: key, fromRun },
    status: undoFailure ? EffectStatus.COMPENSATION_FAILED : EffectStatus[status.toUpperCase() as 'GRANTED'],
    reason: reasonOf(undoFailure, run.content),
    compensates: order.effect?.id ?? 0,
    withdrawn: effect.flags.map((flag) => ({
      citation: premiseAt(run.state, flag.premise).citation,
      status: flag.status,
    })),
  };
}

function describeHeld(run: RunView, { id, order, tool, inputContent, idempotencyKey }: HeldEffect): Effect {
  return {
    ...{ id, stepId: stepPath(order), tool, inputJson: run.text(inputContent), idempotencyKey, fromRun: '' },
    ...{ status: EffectStatus.HELD, reason: undefined, compensates: order.effect?.id ?? 0, withdrawn: [] },
  };
}

interface Override {
  readonly status: StepStatus;
  readonly cause: Cause | undefined;
}

function describeStep(run: RunView, step: StepState, override: Override | undefined): Step {
  const evidence = step.evidence.filter(Boolean).flatMap((id) => run.json(id));
  const proposals = Array.from(step.proposals, (id) => run.text(id ?? 0) || 'null');
  return {
    id: pathOf(run.frame, step.id),
    status: override?.status ?? step.status,
    outputJson: run.outputText(step),
    evidenceJson: evidence.length > 0 ? stringifyJson(evidence) : '',
    reason: reasonOf(override?.cause ?? step.cause, run.content),
    planVersion: step.planVersion,
    usage: { ...step.usage },
    handoffs: step.handoffs.map(({ from, assignee, noteContent, inputContent, tools }) => ({
      ...{ from, to: assignee?.name ?? '', tools: [...tools] },
      ...{ note: toText(detailOf(noteContent, run.content)), inputJson: run.text(inputContent) },
    })),
    proposalJson: step.items && proposals.length > 0 ? `[${proposals.join(',')}]` : (proposals[0] ?? ''),
  };
}

/** An order that awaits children waits only while they all do. */
function isWaiting(state: RunState, { phase, waitsFor, children }: Order): boolean {
  if (phase !== 'resting' || !waitsFor) return false;
  const below = waitsFor === ReasonKind.AWAITING_CHILD ? children.flatMap(({ orders }) => [...orders]) : [];
  return below.every((order) => isWaiting(state, order) || isParked(state, order));
}

/** What a step's orders and effects say about it: that it is being tried again, waits, or has an unknown outcome. */
export function statusOverrides(state: RunState): Map<StepState | undefined, Override> {
  const overrides = new Map<StepState | undefined, Override>();
  const because = (kind: ReasonKind, order: Order, detailContent: number = 0): Cause => ({
    kind,
    stepId: stepPath(order),
    assumption: '',
    detailContent,
  });
  for (const order of state.orders.values()) {
    const { step, cause } = order;
    if (step?.status !== StepStatus.RUNNING) continue;
    const earlier = overrides.get(step);
    if (!isWaiting(state, order)) {
      const failure = cause ?? (earlier?.status === StepStatus.RUNNING ? earlier.cause : undefined);
      overrides.set(step, { status: StepStatus.RUNNING, cause: failure });
    } else if (!earlier) overrides.set(step, { status: StepStatus.WAITING, cause: because(order.waitsFor, order) });
  }
  for (const { status, order } of state.unsettled) {
    if (status !== 'unknown' || (isOpen(order) && !isParked(state, order))) continue;
    const cause = because(ReasonKind.OUTCOME_UNKNOWN, order, order.cause?.detailContent);
    overrides.set(order.step ?? order.effect?.order.step, { status: StepStatus.UNKNOWN, cause });
  }
  return overrides;
}
