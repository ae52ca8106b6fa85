// A run that was restored from a backup may have done more than its log shows. It goes on until it reaches a gate, and
// waits there until an operator says that the effect has happened, or releases it.
import { PremiseError } from '#lib/platform/errors.js';
import type { Call, Cleared } from './clearance.js';
import type { Settlement } from './commands.js';
import { compensationOf } from './compensation.js';
import { isOpen, stepPath } from './queries.js';
import type { HeldEffect, Order, RunState } from './state.js';
import { naming, type Events, type Turn } from './turn.js';

/** The calls that wait at the gate. */
export function heldEffects({ held }: RunState): HeldEffect[] {
  return held?.filter(({ order }) => isOpen(order)) ?? [];
}

/** Puts a call on record, once, so that an operator can look it up. A try whose outcome is unknown is there already. */
export function* holdEffect(turn: Turn, order: Order, call: Call, cleared: Cleared): Events {
  const { idempotencyKey, editedContent, resource, key, ask } = cleared;
  const { held = [], effects } = turn.state;
  if (effects.has(idempotencyKey) || held.some((it) => it.order === order && it.idempotencyKey === idempotencyKey))
    return;
  yield turn.in(order.frame).event('effectHeld', {
    ...{ ...naming(order), tool: call.tool, occurrence: call.occurrence, idempotencyKey, resource, key, ask },
    inputContent: editedContent || call.content(),
  });
}

/** The held call that a settlement is about, if it is about one. */
export function heldEffectOf(state: RunState, { stepId, effect: id, happened }: Settlement): HeldEffect | undefined {
  const isMeant = (each: { id: number; order: Order }): boolean =>
    stepPath(each.order) === stepId && (!id || each.id === id);
  const held = heldEffects(state).filter(isMeant);
  if (held.length === 0) return undefined;
  const ids = [...held, ...[...state.unsettled].filter(isMeant)].map((each) => each.id);
  if (ids.length > 1)
    throw new PremiseError('refused', `step "${stepId}" has several effects to settle; name one of ${ids.join(', ')}`);
  if (happened) return held[0];
  throw new PremiseError('refused', `the effect of step "${stepId}" is held; to let it happen, release the run`);
}

/** Records the try that the restore has lost. No worker holds it, so it must be settled in the same commit. */
export function* grantLostTry(turn: Turn, { order, ...held }: HeldEffect): Events {
  const compensation = compensationOf(turn, order, held.tool);
  const compensationCost = compensation && (compensation.contract.cost ?? { tokens: 0, microUsd: 0 });
  yield turn.in(order.frame).event('effectGranted', { ...held, ...naming(order), compensationCost });
}
