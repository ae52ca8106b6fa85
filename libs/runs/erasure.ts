import { busy } from './due.js';
import { isLive } from './queries.js';
import type { RunState } from './state.js';

/** Whether nothing more needs a run's content: it has ended, owes nothing, and the outcome of each effect is known. */
export function isErasable(state: RunState): boolean {
  const isSettled = [...state.effects.values()].every(({ status }) => status !== 'granted' && status !== 'unknown');
  return state.erased === true || (isSettled && !isLive(state) && !busy(state));
}

/** Whether a run may go for its age. To expire is not to withdraw, so one whose results are cited stays. */
export function mayExpire(state: RunState): boolean {
  return isErasable(state) && state.citedResults.size + state.undoFailed.size === 0;
}

/** Whether it has expired, and has nobody to tell of that. */
export function isTombstone({ expired = false, citedResults, untold }: RunState): boolean {
  return expired && citedResults.size + untold.length === 0;
}
