import { encode } from '#lib/contracts/codec.js';
import type { ContentId, Decision, SealingKey } from '#lib/contracts/decision.js';
import type { KeyRef } from '#lib/contracts/generated/premise/v1/log.js';
import { MemoryPolicy, type MemoryReceipt } from '#lib/contracts/generated/premise/v1/memory.js';
import { ScopeEvent, type RunsFollowed } from '#lib/contracts/generated/premise/v1/memory_events.js';
import type { Admission, ReviseMemoryRequest } from '#lib/contracts/generated/premise/v1/memory_service.js';
import { PremiseError } from '#lib/platform/errors.js';
import { admit, type Offer } from './admission.js';
import { checkPolicy } from './policy.js';
import { revise } from './revisions.js';
import { Shelf, type Held, type Shelved } from './shelf.js';
import { event, evolve, initialState, isLive, type Events, type ScopeState } from './state.js';
import { ingest, type Arrival, type Series } from './streams/ingest.js';
import { keepUp, type Chores } from './upkeep.js';

/** A change to a scope's records, with all that the owner has looked up for it. */
export type Change = Shelved &
  (
    | { readonly kind: 'remember'; readonly offers: readonly Offer[] }
    | { readonly kind: 'revise'; readonly request: ReviseMemoryRequest }
    | {
        readonly kind: 'ingest';
        readonly arrivals: ReadonlyMap<string, Arrival[]>;
        readonly series: ReadonlyMap<string, Series>;
      }
    /** `doomed` is a page of the subject's records that go with its consent. */
    | {
        readonly kind: 'consent';
        readonly subject: string;
        readonly granted: boolean;
        readonly doomed: readonly number[];
      }
    | {
        readonly kind: 'erase';
        readonly erasure: string;
        readonly subject: string;
        readonly doomed: readonly number[];
        readonly series: ReadonlyMap<string, KeyRef[]>;
      }
    | { readonly kind: 'upkeep'; readonly chores: Chores }
  );

export interface Embedding {
  readonly number: number;
  readonly key: SealingKey;
  /** Packed. Empty if the model refused the text. */
  readonly vector: Uint8Array;
}

export type ScopeCommand =
  /** `revision` is that of the scope when the change was looked up. */
  | (Change & { readonly revision: number; readonly freshKeys: SealingKey[] })
  | { readonly kind: 'policy'; readonly policy: MemoryPolicy }
  | { readonly kind: 'embed'; readonly model: string; readonly embeddings: readonly Embedding[] }
  | { readonly kind: 'keysDestroyed'; readonly keys: readonly KeyRef[] }
  | ({ readonly kind: 'follow'; readonly policyVersion: number } & RunsFollowed)
  | { readonly kind: 'watch' }
  | { readonly kind: 'told'; readonly count: number }
  | { readonly kind: 'wake' };

export interface ScopeAnswer extends Omit<MemoryReceipt, 'scope'> {
  readonly admissions: Admission[];
}

/** The types of a scope, as the log knows them. */
export interface ScopeModel {
  state: ScopeState;
  command: ScopeCommand;
  event: ScopeEvent;
  answer: ScopeAnswer | undefined;
}

function* decide(state: ScopeState, command: ScopeCommand, decision: Decision): Events<ScopeAnswer | undefined> {
  switch (command.kind) {
    case 'policy': {
      const policy = checkPolicy(command.policy);
      const isSame = Buffer.compare(encode(MemoryPolicy, policy), MemoryPolicy.encode(state.policy).finish()) === 0;
      if (!isSame) yield event('policySet', { version: state.policyVersion + 1, policy });
      return undefined;
    }
    case 'embed': {
      const { model, embeddings } = command;
      const contents = embeddings.map(({ vector, key }) => decision.store(vector, key));
      yield event('recordsEmbedded', { model, numbers: embeddings.map(({ number }) => number), contents });
      return undefined;
    }
    case 'keysDestroyed': {
      const isOldest = ({ block, slot }: KeyRef, at: number): boolean =>
        state.doomedKeys[at]?.block === block && state.doomedKeys[at].slot === slot;
      if (command.keys.every(isOldest)) yield event('keysDestroyed', { count: command.keys.length });
      return undefined;
    }
    case 'follow':
      if (state.episodes?.policyVersion === command.policyVersion) yield event('runsFollowed', command);
      return undefined;
    case 'watch':
      if (!state.isWatched && state.lastNumber > 0) yield event('scopeWatched', {});
      return undefined;
    case 'told':
      yield event('endingsAnnounced', command);
      return undefined;
    case 'wake':
      if (!state.needsUpkeep && state.dueAtMs > 0 && state.dueAtMs <= decision.nowMs) yield event('upkeepBegan', {});
      return undefined;
    default: {
      if (command.revision !== state.revision)
        throw new PremiseError('unavailable', 'the scope changed while it was read');
      const shelf = new Shelf(state, decision, command, command.freshKeys);
      const outcome = yield* change(shelf, command);
      return {
        admissions: [],
        ...outcome,
        timeMs: decision.nowMs,
        changes: shelf.changes,
        keysDestroyed: shelf.keysDoomed,
      };
    }
  }
}

function* change(shelf: Shelf, command: Change): Events<Partial<ScopeAnswer>> {
  switch (command.kind) {
    case 'remember': {
      const admissions: Admission[] = [];
      for (const offer of command.offers) admissions.push(yield* admit(shelf, offer));
      return { admissions };
    }
    case 'revise':
      yield* revise(shelf, command.request);
      return {};
    case 'ingest':
      for (const [name, arrivals] of command.arrivals) yield* ingest(shelf, name, command.series.get(name), arrivals);
      return {};
    case 'consent':
    case 'erase': {
      const { subject } = command;
      const granted = command.kind === 'consent' && command.granted;
      if (granted !== shelf.consents.has(subject)) yield event('consentChanged', { subject, granted });
      yield* shelf.forget(withReplaced(shelf, command.doomed));
      if (command.kind === 'consent') return {};
      if (shelf.changes.length > 0)
        yield event('recordsErased', { erasure: command.erasure, count: shelf.changes.length });
      for (const [series, keys] of command.series) {
        yield event('readingsDropped', { series, keys });
        shelf.keysDoomed += keys.length;
      }
      return {};
    }
    case 'upkeep':
      yield* keepUp(shelf, command.chores);
      return {};
  }
}

/** These versions and those that they replaced, which may say the same under no subject or the wrong one. */
function withReplaced(shelf: Shelf, numbers: readonly number[]): Held[] {
  const doomed = numbers.flatMap((number) => shelf.get(number) ?? []);
  const replaced = doomed.flatMap(({ id, number }) =>
    shelf.versionsOf(id).filter((version) => version.number < number && !isLive(version)),
  );
  return [...new Set([...replaced, ...doomed])];
}

/** The rules of a scope, in the shape that the log takes. */
export const scopeDecider = {
  stateVersion: 3,
  // Every command is safe to repeat by what it says, so none has an id.
  rememberedCommands: 0,
  wake: { kind: 'wake' } satisfies ScopeCommand as ScopeCommand,
  initial: initialState,
  decide,
  evolve,
  encodeEvent: (decided: ScopeEvent): Uint8Array => encode(ScopeEvent, decided),
  decodeEvent: (bytes: Uint8Array): ScopeEvent => ScopeEvent.decode(bytes),
  contentInUse: (): ContentId[] => [],
  wakeAtMs: ({ needsUpkeep, dueAtMs }: ScopeState): number => (needsUpkeep ? 0 : dueAtMs),
  busy: ({ needsUpkeep, doomedKeys, untold, episodes }: ScopeState): boolean =>
    needsUpkeep || doomedKeys.length + untold.length > 0 || !!episodes,
};
