// Objects are stored before the message that names them, so an owner that is deposed in between leaves them behind.
import { utf8 } from '#lib/contracts/text.js';
import { sleep, systemClock } from '#lib/platform/clock.js';
import { messageOf } from '#lib/platform/errors.js';
import { decodeBatch } from '../format.js';
import type { Uploader } from '../ports.js';
import type { Nats } from './connection.js';
import { ObjectStream } from './object-stream.js';
import { manifests, readManifest, storeOf, type Store } from './store.js';

const REST_MS = 60_000;
/** The generation, and the last chunk that has been judged in it. */
const CURSOR = 'objects.swept';
const CHUNKS_PER_CURSOR = 256;

export interface SweepOptions {
  /** That of the service which sweeps. A restore changes it, and numbers the chunks anew. */
  readonly generation: string;
  readonly archiveDir?: string;
  readonly signal: AbortSignal;
}

/** Sweeps now and then, until the signal aborts. One replica's doing so serves every service. */
export async function keepSweeping(nats: Nats, options: SweepOptions): Promise<void> {
  const { logger } = nats.options;
  for (const { signal } = options; !signal.aborted; await sleep(systemClock, REST_MS, signal)) {
    try {
      const objects = await sweepOrphans(nats, options);
      if (objects > 0) logger.info({ objects }, 'removed objects whose append had failed');
    } catch (cause) {
      if (!signal.aborted) logger.warn({ cause: messageOf(cause) }, 'cannot sweep objects');
    }
  }
}

/**
 * Removes the objects that no message will ever name, and gives how many. It looks at each chunk once, and stops at
 * one whose append may still be under way. It trusts no clock, and may be cut short or run twice at once.
 */
export async function sweepOrphans(nats: Nats, { generation, archiveDir, signal }: SweepOptions): Promise<number> {
  const [objects, cursors] = [new ObjectStream(nats, 'objects'), manifests(nats)];
  const stores = new Map<string, Store | undefined>();
  const storeFor = async (service: string): Promise<Store | undefined> => {
    if (!stores.has(service)) {
      const manifest = await readManifest(nats, service);
      stores.set(service, manifest && storeOf(nats, service, manifest, { archiveDir }));
    }
    return stores.get(service);
  };
  const [sweptIn, upTo] = utf8((await cursors.get(CURSOR))?.value ?? new Uint8Array()).split('.');
  let saved = sweptIn === generation ? Number(upTo) : 0;
  let [judged, removed] = [saved, 0];
  const save = async (): Promise<void> => {
    if (judged > saved) await cursors.put(CURSOR, Buffer.from(`${generation}.${(saved = judged)}`));
  };
  for await (const { name, revision, uploader } of objects.after(judged)) {
    const fate = uploader ? await fateOf(uploader, await storeFor(uploader.service)) : 'kept';
    if (fate === 'open' || signal.aborted) break;
    if (fate === 'orphaned') {
      await objects.remove(name);
      removed++;
    }
    judged = revision;
    if (judged - saved >= CHUNKS_PER_CURSOR) await save();
  }
  await save();
  return removed;
}

/** Once the next message is another owner's, nothing more of the uploader's can enter the log. */
async function fateOf(uploader: Uploader, store: Store | undefined): Promise<'kept' | 'orphaned' | 'open'> {
  const { generation, partition, epoch, sequence } = uploader;
  if (store?.generation !== generation) return 'kept';
  const stream = store.stream(partition);
  if ((await stream.span()).last <= sequence) return 'open';
  const [next] = await stream.read(sequence, sequence + 1);
  return next && decodeBatch(next).epoch !== epoch ? 'orphaned' : 'kept';
}
