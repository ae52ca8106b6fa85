import type { BackupPart, StoreCut } from '#lib/contracts/generated/premise/v1/backup.js';
import { sleep, systemClock } from '#lib/platform/clock.js';
import { PremiseError } from '#lib/platform/errors.js';
import { objectsOf } from '../format.js';
import { LONGEST_PAUSE_MS, pauseAppends } from '../jetstream/append-pause.js';
import { Bucket } from '../jetstream/bucket.js';
import type { Nats } from '../jetstream/connection.js';
import { checkArchived, KEYS_BUCKET, readManifest, readMark, storeOf, type Store } from '../jetstream/store.js';
import { download } from '../objects.js';

/** The services that have a log. */
export const SERVICES = ['manager', 'memory', 'belief'] as const;
/** All that is true outside the logs. Leases, the work queue and parcels are made again. */
export const BUCKETS: readonly string[] = [KEYS_BUCKET, 'premise_contracts', 'premise_api_keys'];

const MOST_TRIES = 12;
const FIRST_SETTLE_MS = 10;
/** A reader keeps the objects of one excerpt in memory. */
const EXCERPT_OBJECT_BYTES = 8 * 2 ** 20;

export type Part = NonNullable<BackupPart['part']>;

/**
 * A whole installation as it was at one instant, while it goes on serving. That is what a crash of every service would
 * leave, so whatever one aggregate owed another then is still owed.
 */
export async function* readInstallation(nats: Nats, archiveDir: string | undefined): AsyncGenerator<Part> {
  if (await readMark(nats, 'restoring'))
    throw new PremiseError('refused', 'a restore or a copy into this store has not finished');
  const before = await readHeads(nats);
  if (before.length === 0) throw new PremiseError('not_found', 'there is no Premise log on this NATS server');
  for (const store of storesOf(nats, before, archiveDir)) {
    for (let each = 0; each < store.partitions; each++)
      await checkArchived(store, each, (await store.stream(each).span()).first - 1);
  }
  const cut = yield* readToCut(nats);
  yield { $case: 'cut', value: { timeMs: Date.now(), stores: cut } };
  for (const [index, store] of storesOf(nats, cut, archiveDir).entries()) {
    for (const [partition, head] of (cut[index]?.heads ?? []).entries()) yield* readLog(store, partition, head);
  }
}

/** Where every log ends. The looks are not of one instant. */
export async function readHeads(nats: Nats): Promise<StoreCut[]> {
  const stores = SERVICES.map(async (service): Promise<StoreCut[]> => {
    const manifest = await readManifest(nats, service);
    if (!manifest?.complete) return [];
    const { stream, partitions } = storeOf(nats, service, manifest);
    const spans = await Promise.all(Array.from({ length: partitions }, (_, partition) => stream(partition).span()));
    return [{ service, manifest, heads: spans.map(({ last }) => last) }];
  });
  return (await Promise.all(stores)).flat();
}

export function storesOf(nats: Nats, cut: readonly StoreCut[], archiveDir: string | undefined): Store[] {
  return cut.flatMap(({ service, manifest }) => (manifest ? [storeOf(nats, service, manifest, { archiveDir })] : []));
}

/**
 * Gives the buckets' entries up to an instant, and returns the logs' ends at that instant. Two looks that agree prove
 * that nothing was written between them, whatever the clocks say. The pause only makes that likely.
 */
async function* readToCut(nats: Nats): AsyncGenerator<Part, StoreCut[]> {
  const buckets = BUCKETS.map((name) => ({ name, bucket: new Bucket(nats, name), revision: 0 }));
  async function* newEntries(): AsyncGenerator<Part> {
    for (const each of buckets) {
      for await (const { key, value, revision } of each.bucket.after(each.revision)) {
        each.revision = revision;
        yield { $case: 'entry', value: { bucket: each.name, key, value } };
      }
    }
  }
  const look = (): Promise<[StoreCut[], ...string[]]> =>
    Promise.all([readHeads(nats), ...buckets.map(({ bucket }) => bucket.version())]);

  for (let tries = 0; tries < MOST_TRIES; tries++) {
    yield* newEntries();
    const settleMs = Math.min(FIRST_SETTLE_MS * 2 ** tries, LONGEST_PAUSE_MS / 2);
    const latest: Part[] = [];
    let cut: StoreCut[] | undefined;
    pauseAppends(nats, LONGEST_PAUSE_MS);
    try {
      await sleep(systemClock, settleMs);
      const first = await look();
      for await (const part of newEntries()) latest.push(part);
      if (JSON.stringify(await look()) === JSON.stringify(first)) [cut] = first;
    } finally {
      pauseAppends(nats, 0);
    }
    yield* latest;
    if (cut) return cut;
    await sleep(systemClock, settleMs);
  }
  throw new PremiseError('unavailable', `the logs did not stand still for a moment in ${MOST_TRIES} tries; try again`);
}

async function* readLog(store: Store, partition: number, head: number): AsyncGenerator<Part> {
  const { service, objects } = store;
  const stream = store.stream(partition);
  for (let done = 0; done < head;) {
    const messages: Uint8Array[] = [];
    let objectBytes = 0;
    for (const message of await stream.read(done, head)) {
      for (const object of await objectsOf(message, objects)) {
        yield { $case: 'object', value: { name: object.name, body: await download(objects, object) } };
        objectBytes += object.sizeBytes;
      }
      messages.push(message.bytes);
      if (objectBytes > EXCERPT_OBJECT_BYTES) break;
    }
    yield { $case: 'log', value: { service, partition, firstSequence: done + 1, messages } };
    done += messages.length;
  }
}
