import type { Clock } from '#lib/platform/clock.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Decider, Model } from './decider.js';
import type { KeyRing } from './key-ring.js';
import type { Index, LogStream, ObjectStore } from './ports.js';

/** The engine's bounds and rhythms. */
export const defaultTuning = {
  /** How long a lease outlives its last renewal. */
  leaseTtlMs: 5_000,
  /** How long a request waits for the database before it is told to try again. */
  patienceMs: 2_500,
  /** The longest that a commit waits for others to share its message. */
  gatherMs: 5,
  /** How long commits gather before they are projected. */
  projectionLingerMs: 400,
  /** How much of the log one projection takes. */
  projectionBytes: 2 * 1024 * 1024,
  /** Unprojected and unstored bytes in one partition, past which commands wait. At half of it, new work is refused. */
  backlogBytes: 32 * 1024 * 1024,
  /** How often alarms are looked up and the cache is swept. */
  tickMs: 1_000,
  /** How long an unused aggregate stays in memory, with work out and without. */
  busyIdleMs: 30_000,
  idleMs: 1_000,
  cacheBytes: 128 * 1024 * 1024,
  /** Fewer bytes of events than this never earn a snapshot. */
  snapshotFloorBytes: 16 * 1024,
};

export type Tuning = typeof defaultTuning;

/** Everything that a partition's owner stands on. */
export interface Environment<M extends Model> {
  readonly service: string;
  readonly generation: string;
  /** The generations that this one was restored or copied from, oldest first. */
  readonly ancestors?: readonly string[];
  readonly partitions: number;
  /** Why the store has no room for new work, if it has none. */
  readonly crowded?: () => string | undefined;
  readonly decider: Decider<M>;
  stream(partition: number): LogStream;
  readonly index: Index;
  readonly objects: ObjectStore;
  readonly keys: KeyRing;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly tuning: Tuning;
}
