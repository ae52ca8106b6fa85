import { StuckKind, StuckWork } from '#lib/contracts/generated/premise/v1/operations_service.js';
import { heldEffects } from './holds.js';
import { stepPath } from './queries.js';
import type { Effect, Order, RunState } from './state.js';
import { isHeld, unknownEffects } from './stuck.js';

/** All of a run that waits for an operator, but for orders that no worker serves, which the log does not know of. */
export function describeStuck(id: string, state: RunState): StuckWork[] {
  if (state.erased) return [];
  const about = (
    kind: StuckKind,
    effect: Pick<Effect, 'id' | 'order' | 'tool' | 'key'>,
    message: string,
  ): StuckWork => ({
    ...{ kind, id, stepId: stepPath(effect.order), effect: effect.id, name: effect.tool },
    ...{ idempotencyKey: effect.key, message },
  });
  const { lost } = state;
  const held = heldEffects(state).map(({ idempotencyKey: key, ...effect }) => {
    const doubt = `${effect.tool} may have happened after the backup`;
    if (!lost || effect.key) return about(StuckKind.HELD_RUN, { ...effect, key }, doubt);
    // No provider has seen its own idempotency key, so to look that up would mislead.
    const tried = lost.map(
      ({ stepId, tool, idempotencyKey }) => `${tool} in step ${stepId} (idempotency key ${idempotencyKey})`,
    );
    return about(
      StuckKind.HELD_RUN,
      { ...effect, key: '' },
      `${doubt}, in a lost run of this id, which began with ${tried.join(', ')}`,
    );
  });
  if (isHeld(state) && held.length === 0)
    held.push(
      StuckWork.create({ kind: StuckKind.HELD_RUN, id, message: 'a restore holds it, and it is not at a gate' }),
    );
  return [
    ...held,
    ...unknownEffects(state).map((effect) =>
      about(StuckKind.UNKNOWN_OUTCOME, effect, `it is not known whether ${effect.tool} happened`),
    ),
    ...[...state.undoFailed].map((effect) =>
      about(
        StuckKind.FAILED_COMPENSATION,
        effect,
        `${effect.tool} is still in effect${effect.undoRetry ? ', and its compensation is being tried again' : ''}`,
      ),
    ),
  ];
}

export function describeUnserved(id: string, order: Order): StuckWork {
  const { name, version } = order.assignee;
  const message = `no running worker serves version ${version} of ${name}`;
  return StuckWork.create({ kind: StuckKind.NO_WORKER, id, stepId: stepPath(order), name, message });
}
