import type { EndingCursor } from '#lib/contracts/generated/premise/v1/feeds.js';
import type { KeyRef } from '#lib/contracts/generated/premise/v1/log.js';
import { MemoryStatus } from '#lib/contracts/generated/premise/v1/memory.js';
import { ScopeEvent } from '#lib/contracts/generated/premise/v1/memory_events.js';
import { withDefaults, type Policy } from './policy.js';

const MOST_ERASURES = 256;

/** A scope without its records, so that it stays small however many it has. A command is given those that it touches. */
export interface ScopeState {
  /** Counts the events that change what a command may be given. */
  revision: number;
  lastNumber: number;
  /** Records that are current or candidates. */
  live: number;
  policy: Policy;
  policyVersion: number;
  /** When something next expires or is too old, or 0. It may be too early, and is never too late. */
  dueAtMs: number;
  needsUpkeep: boolean;
  /** Set while the policy makes episodes: since when it has wanted these, and how far each of the manager's partitions is read. */
  episodes?: { readonly policyVersion: number; readonly sinceMs: number; readonly cursors: Map<number, EndingCursor> };
  /** How many versions each of the latest erasures has forgotten here, for one that must ask again. */
  readonly erased: Map<string, number>;
  /** Those whose content is deleted, and that have yet to be destroyed. */
  readonly doomedKeys: KeyRef[];
  /** Something outside it cites it. */
  isWatched: boolean;
  /** The versions that have been withdrawn since then, until the other services have heard. */
  readonly untold: number[];
}

type Payload = NonNullable<ScopeEvent['event']>;

/** Events as they are decided. Each is applied to the state before the next line runs. */
export type Events<Result = void> = Generator<ScopeEvent, Result, void>;

export function event<Kind extends Payload['$case']>(
  $case: Kind,
  value: Partial<Extract<Payload, { $case: Kind }>['value']>,
): ScopeEvent {
  return ScopeEvent.fromPartial({ event: { $case, value } as unknown as Payload });
}

export function initialState(): ScopeState {
  const counts = { revision: 0, lastNumber: 0, live: 0, policyVersion: 0, dueAtMs: 0 };
  return {
    ...counts,
    policy: withDefaults(),
    needsUpkeep: false,
    erased: new Map(),
    doomedKeys: [],
    isWatched: false,
    untold: [],
  };
}

export function isLive({ status }: { status: MemoryStatus }): boolean {
  return status === MemoryStatus.CURRENT || status === MemoryStatus.CANDIDATE;
}

/** Of a record's versions, oldest first: the latest that is live, or else the latest. */
export function newestOf<Version extends { status: MemoryStatus }>(versions: readonly Version[]): Version | undefined {
  return versions.findLast(isLive) ?? versions.at(-1);
}

/** Of a record's versions, oldest first: the current one, even if a candidate waits to replace it, or else the newest. */
export function currentOf<Version extends { status: MemoryStatus }>(versions: readonly Version[]): Version | undefined {
  return versions.find(({ status }) => status === MemoryStatus.CURRENT) ?? newestOf(versions);
}

const NO_REVISIONS = new Set<Payload['$case'] | undefined>([
  ...(['recordsEmbedded', 'keysDestroyed', 'upkeepBegan', 'upkeepEnded'] as const),
  ...(['runsFollowed', 'scopeWatched', 'endingsAnnounced'] as const),
]);

export function isRevision({ event: payload }: ScopeEvent): boolean {
  return !NO_REVISIONS.has(payload?.$case);
}

export function evolve(state: ScopeState, applied: ScopeEvent, timeMs: number): ScopeState {
  if (!applied.event) throw new Error('it is of a kind that this build does not know');
  const { $case, value } = applied.event;
  const dueBy = (...times: number[]): void => {
    for (const atMs of times) if (atMs > 0 && (state.dueAtMs === 0 || atMs < state.dueAtMs)) state.dueAtMs = atMs;
  };
  if (isRevision(applied)) state.revision++;
  switch ($case) {
    case 'runsFollowed':
      if (value.cursor) state.episodes?.cursors.set(value.partition, value.cursor);
      break;
    case 'policySet':
      if (JSON.stringify(value.policy?.episodes) !== JSON.stringify(state.policy.episodes)) {
        state.episodes = value.policy?.episodes && {
          policyVersion: value.version,
          sinceMs: timeMs,
          cursors: new Map(),
        };
      }
      Object.assign(state, { policy: withDefaults(value.policy), policyVersion: value.version, needsUpkeep: true });
      break;
    case 'recordAdded':
      state.lastNumber = value.number;
      state.live += Number(isLive(value));
      state.needsUpkeep ||= state.policy.maxRecords > 0 && state.live > state.policy.maxRecords;
      dueBy(value.expiresAtMs, value.dropAtMs);
      break;
    case 'recordsEnded':
    case 'readingsDropped':
      if ($case === 'recordsEnded') state.live -= value.live;
      for (const key of value.keys) state.doomedKeys.push(key);
      if ($case === 'recordsEnded' && state.isWatched && value.status && value.status !== MemoryStatus.COMPACTED)
        for (const number of value.numbers) state.untold.push(number);
      break;
    case 'scopeWatched':
      state.isWatched = true;
      break;
    case 'endingsAnnounced':
      state.untold.splice(0, value.count);
      break;
    case 'recordsErased': {
      state.erased.set(value.erasure, (state.erased.get(value.erasure) ?? 0) + value.count);
      const [oldest = ''] = state.erased.keys();
      if (state.erased.size > MOST_ERASURES) state.erased.delete(oldest);
      break;
    }
    case 'keysDestroyed':
      state.doomedKeys.splice(0, value.count);
      break;
    case 'readingsAdded':
      dueBy(value.dueAtMs);
      break;
    case 'upkeepBegan':
      state.needsUpkeep = true;
      break;
    case 'upkeepEnded':
      Object.assign(state, { needsUpkeep: false, dueAtMs: value.nextAtMs });
      break;
    default:
  }
  return state;
}
