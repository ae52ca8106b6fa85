import type { ContentId } from '#lib/contracts/decision.js';
import { ReasonKind, StepStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { CallRef } from '#lib/contracts/generated/premise/v1/run_events.js';
import { ContractKind, type Contract } from '#lib/contracts/generated/premise/v1/worker.js';
import { stringifyJson, type Json } from '#lib/contracts/json.js';
import { formatBytes, limits } from '#lib/contracts/limits.js';
import { checkAssumptions } from './assumptions.js';
import { barToSteps, hasTurn } from './budgets.js';
import { resourceFor } from './clearance.js';
import { asFault, checkInput, evaluated, Fault, payload } from './faults.js';
import { filesOf } from './files.js';
import { inheritStep } from './heritage.js';
import { TIME_FORMS, wakeTime } from './plan-compiler/compile-task.js';
import type { PlanStep, Scope } from './plan.js';
import { failFrame, failStep } from './planning.js';
import { consult } from './premises.js';
import { chosenProposal, type ProposedEffect } from './proposals.js';
import { activePlan, known } from './queries.js';
import { aboutItem } from './reasons.js';
import { resourceOf } from './resources.js';
import { assigneeOf, routing } from './terms.js';
import type { Events, Turn } from './turn.js';

export function isTooLarge({ decision }: Turn): boolean {
  return decision.contentBytes > limits.runBytes || decision.eventCount > limits.runEvents;
}

export function failForSize(turn: Turn): Events {
  const isContent = turn.decision.contentBytes > limits.runBytes;
  const limit = isContent ? `${formatBytes(limits.runBytes)} of content` : `${limits.runEvents} events`;
  return failFrame(turn, ReasonKind.LIMIT_EXCEEDED, `a run may hold ${limit}`);
}

/** Starts every step that can start, as far as the window of open orders allows. */
export function* startSteps(turn: Turn): Events {
  const { frame, state } = turn;
  const plan = turn.plan();
  // Each child may have one order open however full the run is, or a parent could wait for it for ever.
  const window = (): number => (state.orders.size < limits.treeOrders ? limits.openOrders : 1);
  const hasRoom = (): boolean => activePlan(frame) !== undefined && frame.orders.size < window();
  // Skipping a step makes others ready, and a Set's iterator goes on to those.
  for (const id of frame.ready) {
    if (!hasRoom()) return;
    yield* guarded(turn, id, undefined, startStep(turn, known(plan.steps.get(id), 'such step')));
  }
  for (const id of frame.fanningOut) {
    const step = known(plan.steps.get(id), 'such step');
    const items = known(frame.steps.get(id)?.items, 'items');
    while (hasRoom() && frame.fanningOut.has(id) && items.ordered - items.done < step.concurrency) {
      yield* guarded(turn, id, items.ordered, orderStep(turn, step, items.ordered));
    }
  }
}

function* guarded(turn: Turn, stepId: string, item: number | undefined, work: Events): Events {
  try {
    yield* isTooLarge(turn) ? failForSize(turn) : work;
  } catch (error) {
    const { kind, message } = asFault(error);
    yield* failStep(turn, stepId, turn.cause(kind, { stepId, detail: aboutItem(item, message) }));
  }
}

function* startStep(turn: Turn, step: PlanStep): Events {
  const { id: stepId, task } = step;
  if (task.kind === 'race') return;
  const needed = step.needs.map((id) => known(turn.frame.steps.get(id), 'such step'));
  const denied = needed.find(({ id, cause }) => cause?.kind === ReasonKind.DENIED && !turn.plan().racing.has(id));
  if (denied) {
    yield turn.event('stepSkipped', { stepId, cause: denied.cause });
    return;
  }
  const missing = needed.filter(({ status }) => status !== StepStatus.SUCCEEDED).length;
  const cutOff = missing > 0 && (step.join === 'all' || missing === needed.length);
  const isCertain = step.assumes.length === 0 && !step.when;
  const taken = !cutOff && (isCertain || (yield* isTaken(turn, step)));
  if (!activePlan(turn.frame) || taken === undefined) return;
  if (!taken) {
    yield turn.event('stepSkipped', { stepId, cause: turn.cause(ReasonKind.BRANCH_NOT_TAKEN, { stepId }) });
    return;
  }
  if (yield* inheritStep(turn, step)) return;
  if (task.kind === 'commit') {
    const itemsContent = chosenProposal(turn, task);
    yield turn.event('stepExpanded', { stepId, itemsContent, itemCount: (turn.json(itemsContent) as Json[]).length });
    return;
  }
  if (!step.forEach) return yield* orderStep(turn, step, undefined);

  const items = evaluated('forEach', step.forEach.render(turn.scope(turn.nowMs)));
  if (!Array.isArray(items)) throw new Fault(ReasonKind.EXPRESSION_FAILED, 'forEach: it must give a list');
  if (items.length > limits.fanOutItems) {
    throw new Fault(
      ReasonKind.LIMIT_EXCEEDED,
      `forEach gave ${items.length} items; the limit is ${limits.fanOutItems}`,
    );
  }
  const itemsContent = turn.decision.store(payload('the list of forEach', items));
  yield turn.event('stepExpanded', { stepId, itemsContent, itemCount: items.length });
}

/** Undefined while one of its conditions waits to hear of a premise. */
function* isTaken(turn: Turn, { id: stepId, assumes, when }: PlanStep): Events<boolean | undefined> {
  if (!(yield* checkAssumptions(turn, assumes))) return turn.awaitsReadings ? undefined : false;
  if (!when) return true;
  const verdict = yield* consult(turn, when, turn.scope(turn.nowMs), { stepId });
  return verdict && evaluated('when', verdict);
}

/** Opens the order for a step or one of its items. With `refreshes`, it reads a finished step again for that call. */
export function* orderStep(turn: Turn, step: PlanStep, item: number | undefined, refreshes?: CallRef): Events {
  const { id: stepId, task } = step;
  const scope = turn.scope(turn.nowMs, { stepId, item });
  const proposed = task.kind === 'commit' ? (scope.item as ProposedEffect) : undefined;
  const contract = proposed ? known(turn.plan().contracts.get(proposed.tool), 'such tool') : step.contract;
  const overspent = contract && !refreshes && barToSteps(turn);
  if (overspent) return yield* failFrame(turn, ReasonKind.BUDGET_EXHAUSTED, overspent);

  const edited = refreshes && step.approval ? editedInput(turn, stepId) : 0;
  const input = edited ? turn.json(edited) : proposed ? proposed.input : evaluated('input', step.input.render(scope));
  const bytes = payload('the input', input);
  const checking = task.kind === 'planner' ? task.contract : contract;
  if (checking) checkInput(checking, input);
  const resources = refreshes ? [] : resourcesOf(turn, step, scope, contract && resourceFor(turn, contract, input));
  const held = !refreshes && (!contract || resources.length > 0 || mayBeHeld(turn, step, contract) || !hasTurn(turn));
  const assignee = contract && assigneeOf(contract);
  const [files, dueAtMs] = [filesOf(turn, step.files, scope), dueTimeOf(step, scope)];
  const purpose = refreshes && ({ $case: 'refreshesFor', value: refreshes } as const);
  const [order, inputContent] = [turn.state.lastOrder + 1, turn.decision.store(bytes)];
  const ordered = { order, stepId, item, assignee, inputContent, files, resources, held, dueAtMs, purpose };
  yield turn.event('workOrdered', ordered, assignee && routing(assignee));
}

/** The arguments that a step's approver put in place of its own, or 0. */
function editedInput({ state, frame }: Turn, stepId: string): ContentId {
  const step = frame.steps.get(stepId);
  return state.asks.findLast(({ order }) => order.step === step)?.closed?.answerContent ?? 0;
}

/** Whether a tool's call could have to wait for a person, a key or a release, which it does without a worker. */
function mayBeHeld({ frame, state }: Turn, { approval, key }: PlanStep, contract: Contract): boolean {
  if (contract.kind !== ContractKind.TOOL) return false;
  const guardedFromOutside = contract.effect && (frame.parent ?? state.held ?? state.started?.forkedFrom);
  return Boolean(approval ?? key ?? (contract.key || contract.approval || guardedFromOutside));
}

function resourcesOf(turn: Turn, { resources }: PlanStep, scope: Scope, ofTool: string | undefined): string[] {
  const names = resources ? (evaluated('resources', resources.render(scope)) as string[]) : [];
  if (names.length > limits.resources) {
    throw new Fault(ReasonKind.LIMIT_EXCEEDED, `it names ${names.length} resources; the limit is ${limits.resources}`);
  }
  return [...names.map((name) => resourceOf(turn, name)), ...(ofTool ? [ofTool] : [])];
}

function dueTimeOf({ task, expiresMs }: PlanStep, scope: Scope): number {
  if (task.kind === 'waitFor' && expiresMs) return scope.nowMs + expiresMs;
  if (task.kind !== 'sleepMs' && task.kind !== 'sleepUntil') return 0;
  const value = evaluated(task.kind, task.time.render(scope));
  const atMs = wakeTime(task.kind, value, scope.nowMs);
  if (atMs !== undefined) return atMs;
  throw new Fault(
    ReasonKind.EXPRESSION_FAILED,
    `${task.kind}: ${stringifyJson(value)} is not ${TIME_FORMS[task.kind]}`,
  );
}
