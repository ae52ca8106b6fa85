// What a run needs from its owner: a time to be woken at, and errands to other aggregates and to the webhook.
import { owedTo } from './effect-keys.js';
import { isLive, isParked, isWanted } from './queries.js';
import { reconcileAtMs } from './reconciling.js';
import { NEVER, type Ask, type KeyClaim, type RunState } from './state.js';

export interface KeyErrand {
  readonly kind: 'claim' | 'record' | 'release';
  readonly claim: KeyClaim;
}

/** 0 for never. */
export function wakeAtMs(state: RunState): number {
  if (!isLive(state) || state.erased) return 0;
  let earliest = NEVER;
  const consider = (atMs: number): void => void (earliest = Math.min(earliest, atMs || NEVER));
  for (const { closing, deadlineAtMs } of state.live) if (!closing) consider(deadlineAtMs);
  for (const order of state.orders.values()) {
    const counts = order.phase !== 'resting' || (isWanted(state, order) && !isParked(state, order));
    if (counts) consider(order.dueAtMs);
  }
  for (const effect of state.unsettled) consider(reconcileAtMs(state, effect));
  for (const { expiresAtMs, noticeAtMs } of state.openAsks) [expiresAtMs, noticeAtMs].forEach(consider);
  return earliest === NEVER ? 0 : earliest;
}

export function keyErrands(state: RunState): KeyErrand[] {
  return [...state.openKeys].flatMap((claim) => {
    const kind = owedTo(state, claim);
    return kind ? [{ kind, claim }] : [];
  });
}

/** The asks that the webhook is to be told of now. */
export function dueNotices(state: RunState): Ask[] {
  return [...state.openAsks].filter(({ noticeAtMs }) => noticeAtMs === 0);
}

/** Whether it has premises to ask about, or withdrawn results to tell of. */
export function owesTheChain(state: RunState): boolean {
  return !state.erased && (state.untold.length > 0 || (state.unread.size > 0 && isLive(state)));
}

/** Whether a new owner has something to resume. */
export function busy(state: RunState): boolean {
  if (state.erased) return false;
  for (const { undoRetry } of state.undoFailed) if (undoRetry) return true;
  for (const { phase } of state.orders.values()) if (phase !== 'resting') return true;
  return owesTheChain(state) || keyErrands(state).length + dueNotices(state).length > 0;
}
