import type { ContentId } from '#lib/contracts/decision.js';
import { ReasonKind, RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import { admit } from './admission.js';
import { refusalOf } from './asks.js';
import { endAttempt, failOrder, refuseOrder } from './attempts.js';
import { acceptCompensation } from './compensation.js';
import { escalate } from './handoffs.js';
import { isOpen, isParked, isWanted, known, mayNeedUndoing, standsForStep, unsettledEffects } from './queries.js';
import { explain } from './reasons.js';
import { faultInResult } from './result-check.js';
import type { Effect, Order, RunState } from './state.js';
import { termsOf } from './terms.js';
import { naming, type Events, type Turn } from './turn.js';

/** False while every open order of the frame is wanted and only on offer, as after most commands. */
export function hasOrdersToTend({ state, frame }: Turn): boolean {
  for (const order of frame.orders) if (order.phase !== 'offered' || !isWanted(state, order)) return true;
  return false;
}

/** Times out, resumes, fails or withdraws each open order of the frame, as its state and the time call for. */
export function* tendOrders(turn: Turn): Events {
  const { state, frame, nowMs } = turn;
  for (const order of frame.orders) {
    if (order.phase === 'claimed' && order.dueAtMs <= nowMs) {
      const detail = `it took over ${termsOf(turn, order).timeoutMs} ms`;
      yield* endAttempt(turn, order, { kind: ReasonKind.TIMED_OUT, detail });
    }
    if (order.phase !== 'resting') continue;
    const undoing = order.role === 'compensation' ? soleEffect(state, order) : undefined;
    // Null is what a person's word leaves in place of the output.
    if (undoing?.status === 'happened')
      yield* acceptCompensation(turn, order, turn.json(undoing.outputContent) ?? undefined);
    else if (order.spent && isWanted(state, order) && !isParked(state, order)) yield* giveUp(turn, order);
  }
  // Apart from the above, so that nothing is resumed for a plan that has just come down, or that the output of a step
  // which ends here is about to bring down.
  const { stepsEnded } = frame;
  for (const order of frame.orders) {
    const mayGoOn = order.phase === 'resting' && frame.stepsEnded === stepsEnded && !order.spent;
    if (mayGoOn && isWanted(state, order) && !isParked(state, order)) yield* admit(turn, order);
    if (isOpen(order) && !isWanted(state, order)) yield* withdraw(turn, order);
  }
}

function* giveUp(turn: Turn, order: Order): Events {
  const cause = known(order.cause, 'cause for a spent order');
  const refusals = [...order.asks.values()].flatMap((ask) => refusalOf(turn, ask) ?? []);
  const refusal = cause.kind === ReasonKind.DENIED ? refusals.at(-1) : undefined;
  if (refusal) yield* refuseOrder(turn, order, refusal);
  else if (order.handoffs.length > 0) yield* escalate(turn, order, explain(cause, turn.content), order.inputContent);
  else yield* failOrder(turn, order, cause, cause.kind === ReasonKind.DENIED ? 'stepDenied' : 'stepFailed');
}

/** An order stays open while one of its effects is unsettled, so that neither a repair nor the run's end loses it. */
function* withdraw(turn: Turn, order: Order): Events {
  const { state } = turn;
  const isTrying = unsettledEffects(state, order).length > 0 && (order.phase === 'claimed' || !stopsWaiting(state));
  if (isTrying || order.children.some(({ ended }) => !ended)) {
    const stops = order.phase === 'offered' || (order.phase === 'claimed' && !isTrying);
    if (stops) yield* endAttempt(turn, order, { kind: ReasonKind.PLAN_ENDED, last: true });
    return;
  }
  // The step was its effect and that has happened, so to call the step skipped would be untrue.
  const artifactContent = finishedEffect(turn, order);
  if (artifactContent) yield turn.event('workAccepted', { ...naming(order), artifactContent });
  else yield turn.event('workWithdrawn', naming(order));
}

/** A cancelled run waits for a person only if what it has to compensate could depend on the answer. */
function stopsWaiting({ root, effects }: RunState): boolean {
  return root.closing?.status === RunStatus.CANCELLED && ![...effects.values()].some(mayNeedUndoing);
}

function soleEffect({ effects }: RunState, { effectKeys: [key] }: Order): Effect | undefined {
  return key === undefined ? undefined : effects.get(key);
}

/** The output of the effect that a tool's order was for, if it happened and meets the order's contract. */
function finishedEffect(turn: Turn, order: Order): ContentId | undefined {
  const effect = standsForStep(order) ? soleEffect(turn.state, order) : undefined;
  if (effect?.status !== 'happened') return undefined;
  const result = { artifact: turn.decision.read(effect.outputContent), evidence: new Uint8Array() };
  return faultInResult(turn, order, result) ? undefined : effect.outputContent;
}
