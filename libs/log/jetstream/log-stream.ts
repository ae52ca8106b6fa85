import type { LogStream, StreamMessage } from '../ports.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Nats } from './connection.js';
import { refusedWith } from './jetstream-errors.js';

const READ_BYTES = 2 * 1024 * 1024;
const READ_MESSAGES = 1_024;
const READS_AT_ONCE = 16;

interface Surroundings {
  /** Where the messages are that have left the stream. It gives none if it lacks the next. */
  readonly archive?: Pick<LogStream, 'read'>;
  /** Appends wait for what this gives. */
  readonly paused?: () => Promise<void> | undefined;
}

/** A partition's stream, and before that its archive. Every read goes to its leader: a direct get could see a stale replica. */
export class JetStreamLog implements LogStream {
  constructor(
    private readonly nats: Nats,
    private readonly name: string,
    private readonly subject: string,
    private readonly around: Surroundings = {},
  ) {}

  /** The first and last sequences that the stream itself holds. */
  async span(): Promise<{ first: number; last: number }> {
    const { state } = await this.nats.ask(() => this.nats.jsm.streams.info(this.name));
    return { first: Math.max(1, state.first_seq), last: state.last_seq };
  }

  /** Drops the messages before `sequence`, which the archive must have. */
  async purgeBefore(sequence: number): Promise<void> {
    await this.nats.ask(() => this.nats.jsm.streams.purge(this.name, { seq: sequence }));
  }

  async append(bytes: Uint8Array, expectedLastSequence: number): Promise<boolean> {
    // The server ignores an expectation that is not a number.
    if (!Number.isSafeInteger(expectedLastSequence)) throw new TypeError('an append needs the expected sequence');
    const paused = this.around.paused?.();
    if (paused) await paused;
    try {
      await this.nats.ask(() => this.nats.publisher.publishAfter(this.subject, bytes, expectedLastSequence));
      return true;
    } catch (error) {
      if (refusedWith(error, 'wrongSequence')) return false;
      throw error;
    }
  }

  async last(): Promise<StreamMessage | undefined> {
    const { state } = await this.nats.ask(() => this.nats.jsm.streams.info(this.name));
    if (state.last_seq === 0) return undefined;
    const message = await this.get(state.last_seq);
    if (message) return message;
    throw new PremiseError('log_unreadable', `the stream ${this.name} has lost its last message; restore it`);
  }

  async read(afterSequence: number, lastSequence: number): Promise<StreamMessage[]> {
    const messages: StreamMessage[] = [];
    const end = Math.min(lastSequence, afterSequence + READ_MESSAGES);
    for (let bytes = 0, next = afterSequence + 1; next <= end && bytes < READ_BYTES;) {
      const count = Math.min(READS_AT_ONCE, end - next + 1);
      for (const message of await Promise.all(Array.from({ length: count }, (_, offset) => this.get(next + offset)))) {
        if (!message) return messages.length > 0 ? messages : this.readArchive(afterSequence, end);
        messages.push(message);
        bytes += message.bytes.length;
        next++;
      }
    }
    return messages;
  }

  private async readArchive(afterSequence: number, lastSequence: number): Promise<StreamMessage[]> {
    const archived = (await this.around.archive?.read(afterSequence, lastSequence)) ?? [];
    if (archived.length > 0) return archived;
    const remedy = 'check PREMISE_ARCHIVE_DIR, or restore it';
    throw new PremiseError('log_unreadable', `the stream ${this.name} lacks message ${afterSequence + 1}; ${remedy}`);
  }

  private async get(sequence: number): Promise<StreamMessage | undefined> {
    const found = await this.nats.fetch(this.name, { seq: sequence });
    return found && { sequence, bytes: found.value };
  }
}
