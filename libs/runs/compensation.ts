import type { ContentId } from '#lib/contracts/decision.js';
import { ReasonKind, RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { Cause } from '#lib/contracts/generated/premise/v1/run_events.js';
import type { Json } from '#lib/contracts/json.js';
import { asFault, checkInput, evaluated, payload } from './faults.js';
import type { Compensation, Scope } from './plan.js';
import { activePlan, known, lineOf, mayNeedUndoing, stepPath } from './queries.js';
import { explain } from './reasons.js';
import { firstUnmet } from './result-check.js';
import type { RunView } from './run-view.js';
import type { Effect, Frame, Order } from './state.js';
import { assigneeOf, routing } from './terms.js';
import { naming, type Events, type Turn } from './turn.js';

/** How an effect of this order is undone: as its step says, or else as its tool does. */
export function compensationOf(run: RunView, order: Order, tool: string): Compensation | undefined {
  if (order.role !== 'step') return undefined;
  const { compensation: name } = run.contractOf(order, tool);
  return run.stepOf(order)?.compensation ?? (name ? { contract: run.contractOf(order, name) } : undefined);
}

/** The id of an order's step, as seen from a frame that it lies under. */
export function stepIdFrom({ path }: Frame, order: Order): string {
  return stepPath(order).slice(path ? path.length + 1 : 0);
}

/** Whether a frame above will undo this one's effects, in one reverse order with all the others. */
export function isUndoneFromAbove({ parent }: Frame): boolean {
  return parent !== undefined && lineOf(parent).some(({ frame }) => !activePlan(frame));
}

/** Queues, latest first, each effect under the frame but those of the steps that are kept. True if there is one. */
export function* queueCompensations(turn: Turn, kept: ReadonlySet<string> = new Set()): Events<boolean> {
  const { frame } = turn;
  const isKept = ({ frame: own, step }: Order): boolean => {
    if (own === frame) return !!step && kept.has(step.id) && frame.steps.get(step.id) === step;
    // An agent may succeed without a child that it started, and then that child's effects are no part of its result.
    return own.ended?.status === RunStatus.SUCCEEDED && isKept(known(own.parent, 'parent'));
  };
  const isDue = (effect: Effect): boolean => mayNeedUndoing(effect) && !isKept(effect.order);
  const idempotencyKeys = frame.happened.filter(isDue).map(({ key }) => key);
  if (idempotencyKeys.length > 0)
    yield turn.event('compensationsQueued', { idempotencyKeys: idempotencyKeys.reverse() });
  return idempotencyKeys.length > 0;
}

/** Orders the compensation of the first effect in the queue. */
export function* compensateNext(turn: Turn): Events {
  const effect = known(turn.frame.undoing.values().next().value, 'effect to undo');
  const stepId = stepIdFrom(turn.frame, effect.order);
  try {
    const { contract, inputContent } = compensationCall(turn, effect);
    const [assignee, purpose] = [assigneeOf(contract), { $case: 'compensates', value: effect.key } as const];
    const terms = { assignee, inputContent, purpose, resources: resourcesToUndo(turn.frame, effect), held: true };
    yield turn.event('workOrdered', { order: turn.state.lastOrder + 1, stepId, ...terms }, routing(assignee));
  } catch (error) {
    const { kind, message: detail } = asFault(error);
    yield* endCompensation(turn, effect, turn.cause(kind, { stepId, detail }));
  }
}

/** The tool and the input that undo an effect. Throws a Fault for an input that cannot be made. */
export function compensationCall(
  turn: Turn,
  effect: Effect,
): Pick<Compensation, 'contract'> & { inputContent: ContentId } {
  const { contract, input: template } = known(compensationOf(turn, effect.order, effect.tool), 'compensation');
  const [args, output] = [turn.json(effect.inputContent), turn.json(effect.outputContent)];
  const input = template ? evaluated('compensate', template.render(scopeOf(turn, effect, output))) : { args, output };
  checkInput(contract, input);
  return { contract, inputContent: turn.decision.store(payload('the input', input)) };
}

/** Why this output of its compensation does not show that an effect is undone, if it does not. */
export function unmetByCompensation(turn: Turn, effect: Effect, output: Json): string | undefined {
  const { expect = [] } = known(compensationOf(turn, effect.order, effect.tool), 'compensation');
  return firstUnmet(expect, scopeOf(turn, effect, output));
}

/** Other branches go on while a child compensates, so it holds again what it held for the effect. */
function resourcesToUndo({ parent, depth }: Frame, { order, resource }: Effect): string[] {
  const line = lineOf(order).filter(({ frame }) => frame.depth >= depth);
  return parent ? [...new Set([resource, ...line.flatMap(({ resources }) => resources)])].filter(Boolean) : [];
}

/** A compensation's call has happened. Its output says whether that undid the effect, unless it was lost. */
export function* acceptCompensation(turn: Turn, order: Order, output: Json | undefined): Events {
  const effect = known(order.effect, 'effect');
  const detail = output !== undefined && unmetByCompensation(turn, effect, output);
  const failure = detail ? turn.cause(ReasonKind.EVIDENCE_MISSING, { stepId: order.stepId, detail }) : undefined;
  yield turn.event('workAccepted', naming(order));
  yield* endCompensation(turn, effect, failure);
}

function scopeOf(turn: Turn, { order, inputContent }: Effect, output: Json): Scope {
  return { ...turn.in(order.frame).scope(turn.nowMs), output, evidence: [], names: { args: turn.json(inputContent) } };
}

/** After a failure the other compensations still run, but no plan goes on as if the effect were undone. */
export function* endCompensation(turn: Turn, effect: Effect, failure?: Cause): Events {
  const { frame } = turn;
  const stepId = stepIdFrom(frame, effect.order);
  const detail = failure && explain(failure, turn.content);
  const cause = failure && turn.cause(ReasonKind.COMPENSATION_FAILED, { stepId, detail });
  yield turn.event('compensationEnded', { idempotencyKey: effect.key, stepId, cause });
  if (!cause && effect.claimed) yield turn.event('keyLetGo', { key: effect.claimed, compensated: true });
  if (cause && !frame.closing) {
    yield turn.event(frame.parent ? 'childClosing' : 'runClosing', { status: RunStatus.FAILED, cause });
  }
}
