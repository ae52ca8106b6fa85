import { sleep, systemClock } from '#lib/platform/clock.js';
import { messageOf } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import { decodeBatch, objectsOf } from '../format.js';
import { checkArchived, type Store } from '../jetstream/store.js';
import { logMetrics } from '../metrics.js';
import { download } from '../objects.js';
import type { StreamMessage } from '../ports.js';

const SEGMENT_BYTES = 4 * 2 ** 20;
const SEGMENT_MESSAGES = 16_384;
/** How long old messages wait for more, so that a quiet partition makes a file a day and not one a minute. */
const MOST_GATHER_MS = 86_400_000;
const SHORT_GATHER_MS = 30_000;
const MOST_REST_MS = 60_000;
const TICK_MS = 1_000;

/**
 * Moves one file's worth of a partition's messages from before `beforeMs` into the archive, with the objects that they
 * name, and gives how many. Nothing leaves NATS before it is on disk, so it may be cut short or run twice at once.
 * The last message stays, since an owner starts from it.
 */
export async function archiveOldest(store: Store, partition: number, beforeMs: number): Promise<number> {
  const { archive, objects } = store;
  if (!archive) return 0;
  const stream = store.stream(partition);
  const { first, last } = await stream.span();
  const old: StreamMessage[] = [];
  const end = Math.min(last - 1, first - 1 + SEGMENT_MESSAGES);
  for (let bytes = 0, young = false; !young && bytes < SEGMENT_BYTES && first + old.length <= end;) {
    for (const message of await stream.read(first + old.length - 1, end)) {
      young ||= decodeBatch(message).timeMs >= beforeMs;
      if (young) break;
      old.push(message);
      bytes += message.bytes.length;
    }
  }
  if (old.length === 0) return 0;
  // A replica whose folder is not the others' would scatter the log.
  await checkArchived(store, partition, first - 1);
  const moved: string[] = [];
  for (const message of old) {
    for (const object of await objectsOf(message, objects)) {
      await archive.putObject(object.name, await download(objects, object));
      moved.push(object.name);
    }
  }
  await archive.write(partition, old);
  for (const name of moved) await objects.remove(name);
  await stream.purgeBefore(first + old.length);
  logMetrics.archivedMessages.inc({ service: store.service }, old.length);
  return old.length;
}

export interface ArchiverOptions {
  readonly afterMs: number;
  readonly logger: Logger;
  /** Whether a partition is this replica's to archive. */
  tends(partition: number): boolean;
  /** While room is short, age does not count. */
  room(): 'enough' | 'short' | 'none';
}

/** Archives a replica's partitions, from when it is made until it is stopped. */
export class Archiver {
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>;

  constructor(
    private readonly store: Store,
    private readonly options: ArchiverOptions,
  ) {
    this.running = this.run();
  }

  stop(): Promise<void> {
    this.stopping.abort();
    return this.running;
  }

  private async run(): Promise<void> {
    const { store, options } = this;
    const { signal } = this.stopping;
    const restMs = Math.min(options.afterMs, MOST_REST_MS);
    for (let restedMs = 0; !signal.aborted; restedMs += TICK_MS) {
      await sleep(systemClock, TICK_MS, signal);
      // Asked once, since the first file already makes a little room.
      const room = options.room();
      if (restedMs < restMs && room === 'enough') continue;
      restedMs = 0;
      const partitions = Array.from({ length: store.partitions }, (_, each) => each).filter((each) =>
        options.tends(each),
      );
      for (const partition of partitions) {
        await this.tend(partition, room).catch((cause: unknown) => {
          logMetrics.archiveFailures.inc({ service: store.service });
          options.logger.error({ partition, cause: messageOf(cause) }, 'cannot archive');
        });
      }
    }
  }

  private async tend(partition: number, room: ReturnType<ArchiverOptions['room']>): Promise<void> {
    const { afterMs } = this.options;
    const { signal } = this.stopping;
    if (signal.aborted) return;
    const beforeMs = Date.now() - (room === 'enough' ? afterMs : 0);
    const gatherMs = { enough: Math.min(afterMs / 4, MOST_GATHER_MS), short: SHORT_GATHER_MS, none: 0 }[room];
    const stream = this.store.stream(partition);
    const { first, last } = await stream.span();
    const [oldest] = first < last ? await stream.read(first - 1, first) : [];
    if (!oldest || decodeBatch(oldest).timeMs >= beforeMs - gatherMs) return;
    while (!signal.aborted && (await archiveOldest(this.store, partition, beforeMs)) > 0);
  }
}
