import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { DiscardPolicy } from 'nats';
import { StoreManifest } from '#lib/contracts/generated/premise/v1/log.js';
import { utf8 } from '#lib/contracts/text.js';
import { PremiseError } from '#lib/platform/errors.js';
import { Archive } from '../archive/archive.js';
import type { ObjectStore } from '../ports.js';
import { keyedDigest } from '../seal.js';
import { Bucket } from './bucket.js';
import type { Nats } from './connection.js';
import { JetStreamLog } from './log-stream.js';
import { ObjectStream } from './object-stream.js';

const DEFAULT_PARTITIONS = 4;
export const KEYS_BUCKET = 'premise_keys';

/** A service's part of JetStream, with its archive. */
export interface Store {
  readonly service: string;
  readonly generation: string;
  readonly ancestors: readonly string[];
  readonly partitions: number;
  readonly keys: Bucket;
  readonly objects: ObjectStore & Pick<ObjectStream, 'remove'>;
  readonly archive: Archive | undefined;
  readonly stream: (partition: number) => JetStreamLog;
}

interface Surroundings {
  readonly archiveDir?: string;
  /** Appends wait for what this gives. */
  readonly paused?: () => Promise<void> | undefined;
}

export interface StoreOptions extends Surroundings {
  readonly service: string;
  /** A new store gets this many, and an existing one must have them. */
  readonly partitions: number | undefined;
  readonly masterKey: Uint8Array;
  /** The generation of the unfinished restore that opens it. */
  readonly restoring?: string;
}

/**
 * Marks on the whole installation, each of which holds a generation. `restoring` is that of a restore or copy that has
 * not finished, and `moved` that of the copy which has taken this store's place.
 */
export type Mark = 'restoring' | 'moved';

/** The record of a service's store, once that service has made it. */
export async function readManifest(nats: Nats, service: string): Promise<StoreManifest | undefined> {
  const value = await recorded(nats, service);
  return value.length > 0 ? StoreManifest.decode(value) : undefined;
}

/** Empty if it is not set. */
export async function readMark(nats: Nats, mark: Mark): Promise<string> {
  return utf8(await recorded(nats, `mark.${mark}`));
}

export async function writeMark(nats: Nats, mark: Mark, generation: string): Promise<void> {
  await (await manifests(nats).ensure()).put(`mark.${mark}`, Buffer.from(generation));
}

/** Opens a service's store, and makes it if it is new. It refuses one that is not what the options expect. */
export async function openStore(nats: Nats, options: StoreOptions): Promise<Store> {
  const { service } = options;
  await checkMarks(nats, options);
  const manifest = await agreeOnManifest(nats, options);
  const { generation, partitions } = manifest;
  const store = storeOf(nats, service, manifest, options);
  const objects = new ObjectStream(nats, 'objects');

  if (!manifest.complete) await Promise.all([store.keys.ensure(), objects.ensure()]);
  if (!(await store.keys.exists())) throw lost(`the bucket ${KEYS_BUCKET}`);
  if (!(await objects.exists())) throw lost('the stream PREMISE_OBJECTS');
  for (let partition = 0; partition < partitions; partition++) {
    const [name, subject] = [streamName(service, partition), subjectOf(service, generation, partition)];
    const config = { name, subjects: [subject], discard: DiscardPolicy.New };
    const stream = await (manifest.complete ? nats.findStream(name) : nats.ensureStream(config));
    if (!stream) throw lost(`the stream ${name}`);
    if (!stream.config.subjects.includes(subject)) {
      throw new PremiseError('store_mismatch', `the stream ${name} is not of this store's generation, ${generation}`);
    }
    if (stream.state.messages > 0) await checkArchived(store, partition, stream.state.first_seq - 1);
  }
  if (!manifest.complete)
    await manifests(nats).put(service, StoreManifest.encode({ ...manifest, complete: true }).finish());
  return store;
}

/** The store that a manifest describes. Nothing is checked, or made. */
export function storeOf(nats: Nats, service: string, manifest: StoreManifest, around: Surroundings = {}): Store {
  const { generation, ancestors, partitions } = manifest;
  const archive = around.archiveDir ? new Archive(join(around.archiveDir, generation), service) : undefined;
  const live = new ObjectStream(nats, 'objects');
  const objects: Store['objects'] = {
    put: (name, bytes, uploader) => live.put(name, bytes, uploader),
    remove: (name) => live.remove(name),
    async get(name, sizeBytes) {
      const bytes = await live.get(name, sizeBytes);
      return bytes.length === sizeBytes ? bytes : ((await archive?.getObject(name)) ?? bytes);
    },
  };
  const stream = (partition: number): JetStreamLog =>
    new JetStreamLog(nats, streamName(service, partition), subjectOf(service, generation, partition), {
      archive: archive && { read: (after, last) => archive.read(partition, after, last) },
      paused: around.paused,
    });
  const keys = new Bucket(nats, KEYS_BUCKET, { erasable: true });
  return { service, generation, ancestors, partitions, keys, objects, archive, stream };
}

/** Refuses a store whose archive is not the one into which a partition's first `count` messages have moved. */
export async function checkArchived({ service, archive }: Store, partition: number, count: number): Promise<void> {
  const reach = count > 0 && archive ? await archive.reach(partition) : 0;
  if (reach >= count) return;
  const problem = archive ? `are not in ${archive.folder} either` : 'PREMISE_ARCHIVE_DIR is not set';
  throw new PremiseError(
    'setup_failed',
    `messages ${reach + 1} to ${count} have left the stream ${streamName(service, partition)}, and ${problem}; ` +
      'give every replica the same archive, or restore from a backup',
  );
}

export function streamName(service: string, partition: number): string {
  return `PREMISE_LOG_${service.toUpperCase()}_${partition}`;
}

export function newGeneration(): string {
  return randomBytes(6).toString('hex');
}

export function masterKeyCheckOf(masterKey: Uint8Array): Buffer {
  return keyedDigest(masterKey, 'premise master key check');
}

export function manifests(nats: Nats): Bucket {
  return new Bucket(nats, 'premise_stores');
}

/** Empty if there is none. It makes no bucket. */
async function recorded(nats: Nats, key: string): Promise<Uint8Array> {
  const bucket = manifests(nats);
  return ((await bucket.exists()) ? await bucket.get(key) : undefined)?.value ?? new Uint8Array();
}

/** With the generation in the subject, a writer of an earlier store finds no stream to write to. */
function subjectOf(service: string, generation: string, partition: number): string {
  return `premise.log.${service}.${generation}.${partition}`;
}

async function checkMarks(nats: Nats, options: StoreOptions): Promise<void> {
  const [restoring, moved] = [await readMark(nats, 'restoring'), await readMark(nats, 'moved')];
  if (restoring && restoring !== options.restoring) {
    throw new PremiseError(
      'refused',
      'a restore or a copy into this store has not finished; if it was cut short, run it again',
    );
  }
  if (!moved) return;
  throw new PremiseError(
    'refused',
    `this store was copied to generation ${moved}, which has taken its place; to run both would repeat effects`,
  );
}

async function agreeOnManifest(nats: Nats, { service, partitions, masterKey }: StoreOptions): Promise<StoreManifest> {
  const masterKeyCheck = masterKeyCheckOf(masterKey);
  let manifest = await readManifest(nats, service);
  while (!manifest) {
    const proposal = { generation: newGeneration(), partitions: partitions ?? DEFAULT_PARTITIONS, masterKeyCheck };
    const blank = await (await manifests(nats).ensure()).get(service);
    if (!blank?.value.length)
      await manifests(nats).put(
        service,
        StoreManifest.encode(StoreManifest.create(proposal)).finish(),
        blank?.revision ?? 0,
      );
    manifest = await readManifest(nats, service);
  }
  if (partitions !== undefined && partitions !== manifest.partitions) {
    throw new PremiseError(
      'store_mismatch',
      `the ${service}'s log has ${manifest.partitions} partitions, but PREMISE_PARTITIONS is ${partitions}; the number is fixed when the log is made`,
    );
  }
  if (!masterKeyCheck.equals(manifest.masterKeyCheck)) {
    throw new PremiseError('store_mismatch', `the master key is not the one that the ${service}'s log was made with`);
  }
  return manifest;
}

function lost(what: string): PremiseError {
  return new PremiseError('store_mismatch', `${what} is missing from NATS; restore it from a backup`);
}
