// What a run cannot do without an operator, and what comes of being told to try again.
import { parseJson } from '#lib/contracts/json.js';
import { PremiseError } from '#lib/platform/errors.js';
import { compensationCall, unmetByCompensation } from './compensation.js';
import { asFault } from './faults.js';
import { isLive, isOpen, isParked } from './queries.js';
import { NEVER, type Effect, type RunState } from './state.js';
import type { Events, Turn } from './turn.js';

export interface Retry {
  /** The id of one effect, or 0 for all. */
  readonly effect: number;
  /** The failed compensations have been made by other means. */
  readonly compensated: boolean;
}

/** What came of the run that tried a compensation again. Without an output, it failed. */
export interface RetryResult {
  readonly submitKey: string;
  readonly outputJson?: string;
}

export function isStuck(state: RunState): boolean {
  if (state.erased) return false;
  return isHeld(state) || state.undoFailed.size > 0 || (state.unsettled.size > 0 && unknownEffects(state).length > 0);
}

export function isHeld(state: RunState): boolean {
  return state.held !== undefined && isLive(state);
}

/** Those that will neither be tried again nor looked up. */
export function unknownEffects(state: RunState): Effect[] {
  const isLookedUp = (effect: Effect): boolean =>
    effect.reconcileAtMs !== NEVER ||
    [...state.orders.values()].some((order) => order.role === 'reconciler' && order.effect === effect);
  return [...state.unsettled].filter((effect) => {
    if (effect.status !== 'unknown') return false;
    if (!isOpen(effect.order)) return true;
    return isParked(state, effect.order) ? !isLookedUp(effect) : state.held !== undefined;
  });
}

export function canLookUp(state: RunState, { reconciler, order }: Effect): boolean {
  return reconciler !== undefined && isOpen(order) && isParked(state, order);
}

export function* retry(turn: Turn, { effect: id, compensated }: Retry): Events {
  const { state } = turn;
  const isMeant = (effect: Effect): boolean => id === 0 || effect.id === id;
  for (const effect of [...state.undoFailed].filter(isMeant)) {
    if (effect.undoRetry) {
      if (compensated)
        throw new PremiseError('refused', `the compensation of effect ${effect.id} is being tried again`);
    } else if (compensated) yield* endRetry(turn, effect, true);
    else yield* retryCompensation(turn, effect);
  }
  for (const effect of compensated ? [] : unknownEffects(state).filter(isMeant)) {
    if (!canLookUp(state, effect)) continue;
    const { key: idempotencyKey, order } = effect;
    yield turn.in(order.frame).event('reconcileEnded', { idempotencyKey, stepId: order.stepId, againAtMs: turn.nowMs });
  }
}

export function* takeRetryResult(turn: Turn, { submitKey, outputJson }: RetryResult): Events {
  const effect = [...turn.state.undoFailed].find(({ undoRetry }) => undoRetry?.submitKey === submitKey);
  if (!effect) return;
  const output = outputJson === undefined ? undefined : parseJson(outputJson || 'null');
  // Null is what a person's word leaves in place of the output.
  yield* endRetry(
    turn,
    effect,
    output !== undefined && (output === null || !unmetByCompensation(turn, effect, output)),
  );
}

/** A run that has ended stays so, and so the call is made by a run of its own. */
function* retryCompensation(turn: Turn, effect: Effect): Events {
  const { decision } = turn;
  try {
    const { contract, inputContent } = compensationCall(turn, effect);
    // Under the run's own key, so that no client can take it first.
    const submitKey = `retry ${decision.digest(`retry ${decision.eventCount}`).slice(0, 32)}`;
    yield turn.event('compensationRetried', {
      idempotencyKey: effect.key,
      submitKey,
      tool: contract.name,
      inputContent,
    });
  } catch (error) {
    throw new PremiseError(
      'refused',
      `the compensation of effect ${effect.id} cannot be called: ${asFault(error).message}`,
    );
  }
}

function* endRetry(turn: Turn, effect: Effect, compensated: boolean): Events {
  yield turn.event('compensationRetryEnded', { idempotencyKey: effect.key, compensated });
  if (compensated && effect.claimed) yield turn.event('keyLetGo', { key: effect.claimed, compensated });
}
