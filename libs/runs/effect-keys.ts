// A run's side of the keys that all a tenant's runs share. It logs a claim before making it, so none is forgotten.
import { hash } from 'node:crypto';
import { ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import { ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import type { KeyNews } from './commands.js';
import { isParked } from './queries.js';
import type { Effect, KeyClaim, Order, RunState } from './state.js';
import type { Events, Turn } from './turn.js';

/** The same in every run, unlike a digest under the run's own secret. */
export function keyOf(name: string): string {
  return hash('sha256', JSON.stringify(name));
}

/** What the run has yet to ask or tell the key, if anything. */
export function owedTo(state: RunState, claim: KeyClaim): 'claim' | 'record' | 'release' | undefined {
  if (claim.status === 'wanted' || claim.status === 'taken') return 'claim';
  if (claim.status === 'releasing') return 'release';
  return claim.status === 'held' && state.effects.get(claim.idempotencyKey)?.status === 'happened'
    ? 'record'
    : undefined;
}

/**
 * Whether an order may try the effect of a key that the run holds. The order that claimed it comes first only while it
 * is with a worker: at rest it may be waiting for this very order, as its parent or for a resource.
 */
export function mayUse({ effects, orders }: RunState, claim: KeyClaim, order: Order): boolean {
  const first = orders.get(claim.order);
  const user = effects.get(claim.idempotencyKey)?.order ?? (first?.phase === 'resting' ? order : first);
  return user === order;
}

/** Lets go of each key whose order has closed without any chance that the effect happened. */
export function* letGoOfUnusedKeys(turn: Turn): Events {
  const { openKeys, effects, orders } = turn.state;
  for (const { key, status, order, idempotencyKey } of openKeys) {
    if (status !== 'releasing' && !orders.has(order) && !effects.has(idempotencyKey))
      yield turn.event('keyLetGo', { key });
  }
}

/** Lets go of each unused key whose order waits for something else, which could be a run that waits for this key. */
export function* letGoOfIdleKeys(turn: Turn): Events {
  const { state } = turn;
  for (const { key, status, order: number, idempotencyKey } of state.openKeys) {
    const order = state.orders.get(number);
    if (status !== 'held' || order?.phase !== 'resting' || state.effects.has(idempotencyKey)) continue;
    const isNextUp = order.waitsFor === ReasonKind.UNSPECIFIED || order.waitsFor === ReasonKind.QUEUED;
    if (!isNextUp || isParked(state, order)) yield turn.event('keyLetGo', { key });
  }
}

/** A tool's step keeps its key for its retries. An agent may never ask again, so it lets go when an effect is declined. */
export function* letGoOfDeclinedKey(turn: Turn, { key: idempotencyKey, claimed: key, order }: Effect): Events {
  if (key && order.assignee.kind !== ContractKind.TOOL && !turn.state.effects.has(idempotencyKey))
    yield turn.event('keyLetGo', { key });
}

/** Takes in the answer to an errand, unless the claim has moved on since. */
export function* hearFromKey(turn: Turn, news: KeyNews): Events {
  const { key, serial } = news;
  const claim = turn.state.keys.get(key);
  const owed = claim?.serial === serial ? owedTo(turn.state, claim) : undefined;
  switch (news.outcome) {
    case 'held':
      if (owed !== 'claim') break;
      if (news.doubted && !turn.state.held) yield turn.event('runHeld', {});
      yield turn.event('keyAnswered', { key, generation: news.generation });
      break;
    case 'taken':
      if (owed === 'claim' && claim?.runId !== news.runId) yield turn.event('keyAnswered', { key, runId: news.runId });
      break;
    case 'done':
      if (owed !== 'claim') break;
      yield turn.event('keyAnswered', { key, runId: news.runId, outputContent: turn.decision.store(news.output) });
      break;
    case 'recorded':
    case 'released':
      if (owed === (news.outcome === 'recorded' ? 'record' : 'release')) yield turn.event('keyInformed', { key });
  }
}
