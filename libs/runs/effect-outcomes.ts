import { EffectOutcome, type Journal } from '#lib/contracts/generated/premise/v1/worker.js';
import { parseJson } from '#lib/contracts/json.js';
import { checkSize } from '#lib/contracts/limits.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Settlement } from './commands.js';
import { letGoOfDeclinedKey } from './effect-keys.js';
import { grantLostTry, heldEffectOf } from './holds.js';
import { isOpen, standsForStep, stepPath } from './queries.js';
import type { Effect, RunState } from './state.js';
import { naming, type Events, type Turn } from './turn.js';

/** Records what became of a granted try. Even an attempt that has been replaced may do this. */
export function* recordOutcome(turn: Turn, holder: string, { idempotencyKey, outcome, call, entry }: Journal): Events {
  const effect = turn.state.effects.get(idempotencyKey);
  if (!effect || !turn.state.unsettled.has(effect)) return;
  const { frame, stepId } = effect.order;
  if (outcome === EffectOutcome.HAPPENED) {
    const outputContent = storeOutput(turn, entry?.output);
    yield turn.in(frame).event('effectSettled', { idempotencyKey, stepId, happened: true, outputContent });
  } else if (outcome === EffectOutcome.NOT_HAPPENED && effect.holder === holder && effect.call === call) {
    yield turn.in(frame).event('effectSettled', { idempotencyKey, stepId, happened: false });
    yield* letGoOfDeclinedKey(turn, effect);
  }
}

/** A person says what became of an unknown effect, or that a held one has happened. */
export function* settle(root: Turn, settlement: Settlement): Events {
  const { happened, outputJson } = settlement;
  const held = heldEffectOf(root.state, settlement);
  const { key: idempotencyKey, order } = held
    ? { ...held, key: held.idempotencyKey }
    : unknownEffect(root.state, settlement);
  const turn = root.in(order.frame);
  const outputContent = happened ? storeOutput(turn, Buffer.from(outputJson)) : 0;
  if (held) yield* grantLostTry(turn, held);
  yield turn.event('effectSettled', { idempotencyKey, stepId: order.stepId, happened, outputContent, byPerson: true });
  // No contract could be met by an output that was lost, and to fail the step would deny what the person has said.
  if (happened && outputJson === '' && isOpen(order) && order.phase === 'resting' && standsForStep(order)) {
    yield turn.event('workAccepted', { ...naming(order), artifactContent: outputContent });
  }
}

function unknownEffect(state: RunState, { stepId, effect: id }: Settlement): Effect {
  const cut = stepId.lastIndexOf('/');
  const frame = cut < 0 ? state.root : state.byPath.get(stepId.slice(0, cut));
  if (!frame?.steps.has(stepId.slice(cut + 1))) throw new PremiseError('not_found', `the run has no step "${stepId}"`);
  const unknown = [...state.unsettled].filter(
    ({ status, order }) => status === 'unknown' && stepPath(order) === stepId,
  );
  const [effect, another] = unknown.filter((each) => id === 0 || each.id === id);
  if (another) {
    const ids = unknown.map((each) => each.id).join(', ');
    throw new PremiseError('refused', `step "${stepId}" has several unknown effects; name one of ${ids}`);
  }
  if (effect) return effect;
  throw new PremiseError('refused', `step "${stepId}" has no effect${id ? ` ${id}` : ''} whose outcome is unknown`);
}

function storeOutput(turn: Turn, given: Uint8Array | undefined): number {
  const output = given?.length ? given : Buffer.from('null');
  checkSize('the output', output.length);
  parseJson(output, 'the output');
  return turn.decision.store(output);
}
