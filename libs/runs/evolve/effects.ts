import { ReasonKind, StepStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type * as events from '#lib/contracts/generated/premise/v1/run_events.js';
import { ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import { isOpen, known, lineOf } from '../queries.js';
import { NEVER, UNCITED, type Effect, type Frame, type KeyClaim, type Order, type RunState } from '../state.js';
import { book, countToolCall } from './accounts.js';

const UNTRIED = { fromRun: '', retried: false, outputContent: 0, unknownAtMs: 0, undoFailure: undefined, flags: [] };

export function effectOf(state: RunState, key: string): Effect {
  return known(state.effects.get(key), 'such effect');
}

export function grantEffect(state: RunState, order: Order, granted: events.EffectGranted, grantedAtMs: number): void {
  const { idempotencyKey: key, tool, inputContent, occurrence, idempotent, holder, call } = granted;
  const { resource, key: claimed, compensationCost, reconciler, premises: cites } = granted;
  const earlier = state.effects.get(key);
  const latestTry = { id: ++state.lastTry, holder, call, status: 'granted', reconcileAtMs: NEVER } as const;
  order.calls.set(call, 0);
  order.heldCalls.delete(call);
  if (state.held) state.held = state.held.filter(({ idempotencyKey }) => idempotencyKey !== key);
  if (earlier) return void Object.assign(earlier, latestTry, { retried: true });

  const effect: Effect = {
    ...{ key, order, tool, inputContent, occurrence, idempotent, resource, claimed, compensationCost, reconciler },
    ...{ grantedAtMs, cites },
    ...UNTRIED,
    ...latestTry,
  };
  state.effects.set(key, effect);
  state.unsettled.add(effect);
  order.effectKeys.add(key);
  countToolCall(order, 1);
  book(order, 'setAside', compensationCost, 1);
}

export function adoptEffect(state: RunState, order: Order, adopted: events.EffectAdopted): void {
  const { idempotencyKey: key, tool, inputContent, occurrence, outputContent, runId: fromRun } = adopted;
  recordHappened(state, {
    ...UNTRIED,
    ...{ key, order, tool, inputContent, occurrence, outputContent, fromRun, id: ++state.lastTry, status: 'happened' },
    ...{ idempotent: false, resource: '', claimed: '', compensationCost: undefined, reconciler: undefined },
    ...{ holder: '', call: 0, reconcileAtMs: NEVER, grantedAtMs: 0, cites: UNCITED },
  });
}

function recordHappened(state: RunState, effect: Effect): void {
  state.effects.set(effect.key, effect);
  for (const { frame } of lineOf(effect.order)) frame.happened.push(effect);
}

export function loseOutcome(effect: Effect, timeMs: number): void {
  if (effect.status !== 'granted') return;
  Object.assign(effect, { status: 'unknown', unknownAtMs: timeMs, reconcileAtMs: effect.reconciler ? timeMs : NEVER });
}

export function settleEffect(state: RunState, settled: events.EffectSettled, timeMs: number): void {
  const { happened, outputContent, byPerson, byReconciler } = settled;
  const effect = effectOf(state, settled.idempotencyKey);
  const { order } = effect;
  if (!happened && effect.retried && !byPerson && !byReconciler) return loseOutcome(effect, timeMs);
  state.unsettled.delete(effect);
  state.effects.delete(effect.key);
  // Put in again, so that those that happened are in the order in which they did.
  if (happened) recordHappened(state, Object.assign(effect, { status: 'happened', outputContent }));
  else {
    order.effectKeys.delete(effect.key);
    countToolCall(order, -1);
    book(order, 'setAside', effect.compensationCost, -1);
  }
  const { step } = order;
  if (isOpen(order)) {
    const rests = order.phase === 'resting' && order.waitsFor !== ReasonKind.SLEEPING;
    if (rests && (happened || byPerson)) Object.assign(order, { spent: false, dueAtMs: 0 });
  } else if (
    happened &&
    step?.status === StepStatus.SKIPPED &&
    !step.items &&
    order.assignee.kind === ContractKind.TOOL
  ) {
    // Only a cancelled run lets go of an order whose effect is unsettled. Its step was not skipped after all.
    Object.assign(step, { status: StepStatus.SUCCEEDED, cause: undefined, outputs: [outputContent] });
  }
}

export function endCompensation(state: RunState, frame: Frame, ended: events.CompensationEnded): void {
  const effect = effectOf(state, ended.idempotencyKey);
  if (ended.cause) state.undoFailed.add(Object.assign(effect, { undoFailure: ended.cause }));
  else effect.status = 'compensated';
  frame.undoing.delete(effect);
  book(effect.order, 'setAside', effect.compensationCost, -1);
}

export function endCompensationRetry(state: RunState, ended: events.CompensationRetryEnded): void {
  const effect = effectOf(state, ended.idempotencyKey);
  effect.undoRetry = undefined;
  if (ended.compensated)
    state.undoFailed.delete(Object.assign(effect, { status: 'compensated', undoFailure: undefined }));
}

function claimOf(state: RunState, { key }: { key: string }): KeyClaim {
  return known(state.keys.get(key), 'such claim');
}

export function wantKey(state: RunState, { key, serial, order }: events.KeyWanted): void {
  const claim: KeyClaim = {
    key,
    serial,
    order,
    status: 'wanted',
    idempotencyKey: '',
    runId: '',
    compensated: false,
    outputContent: 0,
  };
  state.keys.set(key, claim);
  state.openKeys.add(claim);
}

export function answerKey(state: RunState, answered: events.KeyAnswered): void {
  const { key, runId, generation, outputContent } = answered;
  const claim = claimOf(state, answered);
  // A provider would take an effect that is made again after its compensation for a repeat of the first.
  if (!runId) Object.assign(claim, { status: 'held', idempotencyKey: generation ? `${key}-${generation}` : key });
  else Object.assign(claim, { status: outputContent ? 'theirs' : 'taken', outputContent, runId });
  if (outputContent) state.openKeys.delete(claim);
}

export function letGoOfKey(state: RunState, letGo: events.KeyLetGo): void {
  state.openKeys.add(Object.assign(claimOf(state, letGo), { status: 'releasing', compensated: letGo.compensated }));
}

export function tellKey(state: RunState, told: events.KeyInformed): void {
  const claim = claimOf(state, told);
  state.openKeys.delete(claim);
  if (claim.status === 'releasing') state.keys.delete(claim.key);
  else claim.status = 'recorded';
}
