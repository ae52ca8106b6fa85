import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { encode } from '#lib/contracts/codec.js';
import { LogExcerpt } from '#lib/contracts/generated/premise/v1/backup.js';
import { PremiseError } from '#lib/platform/errors.js';
import { namesIn, unlessMissing, writeDurably } from '../files/durable-file.js';
import { BadFile, readFrames, writeFrames } from '../files/framed-file.js';
import type { StreamMessage } from '../ports.js';

const SEQUENCE_DIGITS = 16;
const SEGMENT_NAME = /^(\d{16})-(\d{16})\.log$/;
const OPEN_SEGMENT_BYTES = 64 * 2 ** 20;
const OPEN_SEGMENT_MS = 10_000;

/** One file, by the sequences in its name. */
interface Segment {
  readonly first: number;
  readonly last: number;
}

/**
 * The files that hold what has left one service's streams. They are never changed. Two replicas may archive at once, so
 * files may overlap, and where they do they agree.
 */
export class Archive {
  readonly folder: string;
  private readonly listed = new Map<number, Segment[]>();
  /** A reader takes a file's messages in several turns. */
  private readonly opened = new LRUCache<string, Uint8Array[]>({
    ...{ maxSize: OPEN_SEGMENT_BYTES, ttl: OPEN_SEGMENT_MS, ttlAutopurge: true },
    sizeCalculation: (messages) => messages.reduce((sum, { length }) => sum + length, 1),
  });

  constructor(
    generationFolder: string,
    private readonly service: string,
  ) {
    this.folder = join(generationFolder, service);
  }

  /** The sequence up to which it has every message. */
  async reach(partition: number): Promise<number> {
    const segments = await this.list(partition);
    return segments.reduce((reach, { first, last }) => (first <= reach + 1 ? Math.max(reach, last) : reach), 0);
  }

  /** The next messages after `afterSequence`, up to `lastSequence`. None if it lacks the next. */
  async read(partition: number, afterSequence: number, lastSequence: number): Promise<StreamMessage[]> {
    const next = afterSequence + 1;
    const holds = ({ first, last }: Segment): boolean => first <= next && next <= last;
    const segment = this.listed.get(partition)?.find(holds) ?? (await this.list(partition)).find(holds);
    if (!segment) return [];
    const path = this.pathOf(partition, segment);
    const messages = this.opened.get(path) ?? (await this.open(partition, segment));
    this.opened.set(path, messages);
    return messages
      .slice(next - segment.first, lastSequence - segment.first + 1)
      .map((bytes, offset) => ({ sequence: next + offset, bytes }));
  }

  /** Resolves once the messages, which have no gaps, are on disk and have been read back. */
  async write(partition: number, messages: readonly StreamMessage[]): Promise<void> {
    const first = messages[0]?.sequence ?? 0;
    const segment = { first, last: first + messages.length - 1 };
    const excerpt = {
      service: this.service,
      partition,
      firstSequence: first,
      messages: messages.map(({ bytes }) => bytes),
    };
    await writeFrames(this.pathOf(partition, segment), 'archive', [encode(LogExcerpt, excerpt)]);
    await this.open(partition, segment);
  }

  /** An object is kept as it is, since the message that names it has its checksum. */
  putObject(name: string, bytes: Uint8Array): Promise<void> {
    return writeDurably(this.pathOfObject(name), bytes);
  }

  getObject(name: string): Promise<Uint8Array | undefined> {
    return readFile(this.pathOfObject(name)).catch(unlessMissing);
  }

  private async list(partition: number): Promise<Segment[]> {
    const names = (await namesIn(join(this.folder, String(partition)))) ?? [];
    const segments = names.sort().flatMap((name) => {
      const [, first, last] = SEGMENT_NAME.exec(name) ?? [];
      return first ? [{ first: Number(first), last: Number(last) }] : [];
    });
    this.listed.set(partition, segments);
    return segments;
  }

  private async open(partition: number, segment: Segment): Promise<Uint8Array[]> {
    const path = this.pathOf(partition, segment);
    const messages: Uint8Array[] = [];
    try {
      for await (const frame of readFrames(path, 'archive')) {
        const excerpt = LogExcerpt.decode(frame);
        const follows = excerpt.firstSequence === segment.first + messages.length;
        if (!follows || excerpt.service !== this.service || excerpt.partition !== partition) break;
        for (const message of excerpt.messages) messages.push(message);
      }
      if (messages.length !== segment.last - segment.first + 1) throw new BadFile('does not hold what its name says');
      return messages;
    } catch (cause) {
      if (!(cause instanceof BadFile)) throw cause;
      throw new PremiseError('log_unreadable', `${path} ${cause.message}; put a copy of it back, or restore a backup`);
    }
  }

  private pathOf(partition: number, { first, last }: Segment): string {
    const padded = (sequence: number): string => String(sequence).padStart(SEQUENCE_DIGITS, '0');
    return join(this.folder, String(partition), `${padded(first)}-${padded(last)}.log`);
  }

  /** A name starts with its tenant, which may be longer than a file's name can be. */
  private pathOfObject(name: string): string {
    const digest = hash('sha256', name);
    return join(this.folder, 'objects', digest.slice(0, 2), digest);
  }
}
