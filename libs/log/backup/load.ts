import { encode } from '#lib/contracts/codec.js';
import type { Cut } from '#lib/contracts/generated/premise/v1/backup.js';
import { Batch, Commit, StoreManifest, type BatchEntry } from '#lib/contracts/generated/premise/v1/log.js';
import { PremiseError } from '#lib/platform/errors.js';
import { archiveOldest } from '../archive/archiver.js';
import { addressOf, BATCH_BYTES, decodeBatch, openBatch } from '../format.js';
import { Bucket } from '../jetstream/bucket.js';
import { KEYS_BUCKET, manifests, openStore, type Store } from '../jetstream/store.js';
import { partitionOf } from '../names.js';
import type { StoredCommit } from '../ports.js';
import type { Part } from './read-installation.js';
import { messagesOf, ObjectsAtHand, type Survey } from './survey.js';
import type { Target } from './target.js';

/** The most that protobuf adds around one entry. */
const ENTRY_OVERHEAD_BYTES = 16;
/** So that a log of years need not fit in NATS at once. */
const ARCHIVE_EVERY_MESSAGES = 8;

export interface LoadOptions {
  readonly generation: string;
  readonly masterKey: Uint8Array;
  /** Default: as many as each service had. */
  readonly partitions?: number;
  readonly archiveAfterMs: number;
  /** What is to be appended to a service's log, after all that the backup has. */
  additions?(store: Store): Iterable<Commit> | AsyncIterable<Commit>;
}

/**
 * Each new partition must take its aggregates from one old one. Then its time never goes back, and a cursor that a
 * follower keeps for a partition still holds.
 */
export function checkPartitions({ stores }: Cut, partitions: number | undefined): void {
  const unfit = partitions && stores.find(({ heads }) => partitions % heads.length !== 0);
  if (!unfit) return;
  const { service, heads } = unfit;
  throw new PremiseError(
    'input_invalid',
    `the ${service}'s log has ${heads.length} partitions, so the new number must be a multiple of ${heads.length}`,
  );
}

/** Writes a backup that has been surveyed into a target that has been cleared, as a new generation. */
export async function load(
  target: Target,
  parts: AsyncIterable<Part>,
  found: Survey,
  options: LoadOptions,
): Promise<void> {
  const { nats } = target;
  const writers = new Map<string, LogWriter>();
  for (const { service, manifest = StoreManifest.create() } of found.cut.stores) {
    const { generation, masterKey, partitions = manifest.partitions } = options;
    const ancestors = [...manifest.ancestors, manifest.generation];
    const fresh = { ...manifest, generation, ancestors, partitions, complete: false };
    await manifests(nats).put(service, encode(StoreManifest, fresh));
    const store = await openStore(nats, {
      service,
      partitions,
      masterKey,
      restoring: generation,
      archiveDir: target.archiveDir,
    });
    writers.set(service, new LogWriter(store, options.archiveAfterMs));
  }
  const buckets = new Map<string, Bucket>();
  const objects = new ObjectsAtHand();
  let entries = 0;
  for await (const { $case, value } of parts) {
    if ($case === 'entry' && found.latestEntries.has(entries++)) {
      const { bucket: name, key } = value;
      const bucket = buckets.get(name) ?? (await new Bucket(nats, name, { erasable: name === KEYS_BUCKET }).ensure());
      buckets.set(name, bucket);
      await bucket.put(key, value.value);
    } else if ($case === 'cut' && JSON.stringify(value.stores) !== JSON.stringify(found.cut.stores)) {
      throw new PremiseError('refused', 'the source changed while it was read; run the command again');
    } else if ($case === 'object') objects.set(value.name, value.body);
    else if ($case === 'log') {
      const writer = writers.get(value.service) as LogWriter;
      for (const [name, body] of objects) await writer.store.objects.put(name, body);
      for (const message of messagesOf(value)) {
        const { entries: placed, timeMs } = decodeBatch(message);
        const { commits } = await openBatch(message, objects.store);
        for (const [index, stored] of commits.entries()) await writer.add(stored, placed[index] as BatchEntry, timeMs);
        writer.passTime(value.partition, timeMs, found.cut);
      }
      objects.clear();
    }
  }
  for (const writer of writers.values()) {
    for await (const commit of options.additions?.(writer.store) ?? []) await writer.append(commit);
    await writer.flush();
  }
}

/** The next message of one partition. */
interface Filling {
  readonly partition: number;
  sequence: number;
  timeMs: number;
  formatLevel: number;
  entries: BatchEntry[];
  bytes: number;
}

/** Appends commits to a log that has no owners. It fills each message, since each costs an fsync. */
class LogWriter {
  private readonly fillings: Filling[];

  constructor(
    readonly store: Store,
    private readonly archiveAfterMs: number,
  ) {
    const empty = { sequence: 0, timeMs: 0, formatLevel: 1, bytes: 0 };
    this.fillings = Array.from({ length: store.partitions }, (_, partition) => ({ ...empty, partition, entries: [] }));
  }

  async add(stored: StoredCommit, entry: BatchEntry, timeMs: number): Promise<void> {
    const filling = this.fillings[partitionOf(addressOf(stored), this.store.partitions)] as Filling;
    const bytes = ENTRY_OVERHEAD_BYTES + (entry.entry?.$case === 'commit' ? stored.bytes.length : 1_024);
    const fits = filling.bytes + bytes <= BATCH_BYTES && filling.formatLevel === stored.formatLevel;
    if (!fits && filling.entries.length > 0) await this.write(filling);
    filling.entries.push(entry);
    filling.bytes += bytes;
    filling.formatLevel = stored.formatLevel;
    filling.timeMs = Math.max(filling.timeMs, timeMs);
  }

  /** Adds a small commit, at a time that is no earlier than its partition's. */
  append(given: Commit): Promise<void> {
    const partition = partitionOf({ tenant: given.tenant, id: given.aggregateId }, this.store.partitions);
    const { timeMs, formatLevel } = this.fillings[partition] as Filling;
    const commit = { ...given, timeMs: Math.max(given.timeMs, timeMs) };
    const bytes = encode(Commit, commit);
    return this.add({ commit, bytes, formatLevel }, { entry: { $case: 'commit', value: bytes } }, commit.timeMs);
  }

  /** A fence holds no commit, but the time that it has passed on must not go back either. */
  passTime(oldPartition: number, timeMs: number, cut: Cut): void {
    const step = cut.stores.find(({ service }) => service === this.store.service)?.heads.length ?? 1;
    for (let partition = oldPartition; partition < this.fillings.length; partition += step) {
      const filling = this.fillings[partition] as Filling;
      filling.timeMs = Math.max(filling.timeMs, timeMs);
    }
  }

  async flush(): Promise<void> {
    for (const filling of this.fillings) await this.write(filling);
  }

  private async write(filling: Filling): Promise<void> {
    const { partition, sequence, timeMs, formatLevel, entries } = filling;
    const message = encode(Batch, { formatLevel, epoch: 1, timeMs, entries });
    if (!(await this.store.stream(partition).append(message, sequence)))
      throw new PremiseError('refused', 'something else is writing to the target; stop it, and run the command again');
    Object.assign(filling, { sequence: sequence + 1, entries: [], bytes: 0 });
    if (filling.sequence % ARCHIVE_EVERY_MESSAGES !== 0) return;
    while ((await archiveOldest(this.store, partition, Date.now() - this.archiveAfterMs)) > 0);
  }
}
