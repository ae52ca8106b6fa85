import type { Clock } from '#lib/platform/clock.js';
import type { KeyStore, LogStream, ObjectStore, Revision, StreamMessage } from '../ports.js';

/** Small, so that a rebuild takes many reads. */
const READ_MESSAGES = 16;

/** A stream in memory. Like the other stores here, it acts in the instant of the call. */
export class MemoryStream implements LogStream {
  readonly messages: StreamMessage[] = [];
  /** Without the fence, it stores whatever it is sent. */
  fenced = true;

  async append(bytes: Uint8Array, expectedLastSequence: number): Promise<boolean> {
    return this.store(bytes, expectedLastSequence) !== undefined;
  }

  /** An append that gives what it stored. */
  store(bytes: Uint8Array, expectedLastSequence: number): StreamMessage | undefined {
    if (this.fenced && expectedLastSequence !== this.messages.length) return undefined;
    this.messages.push({ sequence: this.messages.length + 1, bytes: Buffer.from(bytes) });
    return this.messages.at(-1);
  }

  async last(): Promise<StreamMessage | undefined> {
    return this.messages.at(-1);
  }

  async read(afterSequence: number, lastSequence: number): Promise<StreamMessage[]> {
    return this.messages.slice(afterSequence, Math.min(lastSequence, afterSequence + READ_MESSAGES));
  }
}

export class MemoryObjects implements ObjectStore {
  readonly objects = new Map<string, Uint8Array>();

  async put(name: string, bytes: Uint8Array): Promise<void> {
    this.objects.set(name, Buffer.from(bytes));
  }

  async get(name: string): Promise<Uint8Array> {
    return this.objects.get(name) ?? Buffer.alloc(0);
  }
}

export class MemoryRegisters implements KeyStore {
  private readonly entries = new Map<string, Revision<Uint8Array> & { writtenAtMs: number }>();
  private revision = 0;

  constructor(
    private readonly clock: Pick<Clock, 'now'>,
    private readonly ttlMs: number = Infinity,
  ) {}

  async get(key: string): Promise<Revision<Uint8Array> | undefined> {
    return this.live(key);
  }

  async put(key: string, value: Uint8Array, expectedRevision?: number): Promise<number | undefined> {
    if (expectedRevision !== undefined && expectedRevision !== (this.live(key)?.revision ?? 0)) return undefined;
    this.entries.set(key, { value: Buffer.from(value), revision: ++this.revision, writtenAtMs: this.clock.now() });
    return this.revision;
  }

  async keys(prefix: string): Promise<string[]> {
    return [...this.entries.keys()].filter((key) => key.startsWith(prefix) && this.live(key));
  }

  /** Old values are never kept here. */
  async eraseBefore(): Promise<void> {}

  private live(key: string): Revision<Uint8Array> | undefined {
    const entry = this.entries.get(key);
    if (!entry || this.clock.now() - entry.writtenAtMs >= this.ttlMs) return undefined;
    return { value: entry.value, revision: entry.revision };
  }
}
