import { encode } from '#lib/contracts/codec.js';
import { Batch, type BatchEntry } from '#lib/contracts/generated/premise/v1/log.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Model } from './decider.js';
import type { Environment } from './environment.js';
import { BATCH_BYTES, decodeBatch, INLINE_COMMIT_BYTES } from './format.js';
import { logMetrics } from './metrics.js';
import { prepareUpload, type Upload } from './objects.js';
import type { LogStream, StoredBatch, StoredCommit, Uploader } from './ports.js';

/** The most that protobuf adds around one entry. */
const ENTRY_OVERHEAD_BYTES = 16;

interface Waiting {
  /** Absent for a barrier. */
  readonly stored?: StoredCommit;
  readonly uploads: readonly Upload[];
  resolve(sequence: number): void;
  reject(error: Error): void;
}

export interface AppenderEvents {
  /** Called in the order of the log, before any commit in the batch is answered. */
  appended(batch: StoredBatch): void;
  /** An append was refused or its result is unknown. Nothing more will be appended. */
  failed(cause: unknown): void;
}

/** One owner's writes to one partition: fenced, grouped, and one at a time. */
export class Appender {
  /** The last sequence that this owner knows to be stored. */
  sequence = 0;
  /** The level at which commits are written. It only rises. */
  formatLevel = 1;
  queuedBytes = 0;
  /** Resolves once no append is in flight. */
  idle: Promise<void> = Promise.resolve();
  private epoch = 0;
  private timeMs = 0;
  private queue: Waiting[] = [];
  private draining = false;
  private gathering: { readonly count: number; cancel(): void } | undefined;
  private failure: PremiseError | undefined;

  constructor(
    private readonly env: Environment<Model>,
    private readonly partition: number,
    private readonly stream: LogStream,
    private readonly events: AppenderEvents,
  ) {}

  /** Learns where the log ends. The first append after this is the fence that deposes every earlier owner. */
  async findHead(): Promise<void> {
    const last = await this.stream.last();
    const head = last && decodeBatch(last);
    this.sequence = last?.sequence ?? 0;
    this.epoch = (head?.epoch ?? 0) + 1;
    this.timeMs = head?.timeMs ?? 0;
    this.formatLevel = head?.formatLevel ?? 1;
  }

  /** The owner's time, which never goes back, even from one owner to the next. */
  now(): number {
    return (this.timeMs = Math.max(this.timeMs, Math.floor(this.env.clock.now())));
  }

  /** Resolves with the sequence of the message that holds the commit. */
  commit(stored: StoredCommit, uploads: readonly Upload[]): Promise<number> {
    this.queuedBytes += sizeOf(stored, uploads);
    return this.enqueue(stored, uploads);
  }

  /** Resolves once an append that began after this call is stored, which proves that this is still the owner. */
  barrier(): Promise<number> {
    return this.enqueue(undefined, []);
  }

  /** Fails all that waits. An append in flight may still be stored. */
  stop(failure: PremiseError): void {
    this.failure ??= failure;
    for (const waiting of this.queue.splice(0)) waiting.reject(this.failure);
  }

  private enqueue(stored: StoredCommit | undefined, uploads: readonly Upload[]): Promise<number> {
    if (this.failure) return Promise.reject(this.failure);
    const appended = new Promise<number>((resolve, reject) => this.queue.push({ stored, uploads, resolve, reject }));
    if (!this.draining || this.queue.length === this.gathering?.count) this.goOn();
    return appended;
  }

  private goOn(): void {
    this.gathering?.cancel();
    this.gathering = undefined;
    this.draining = this.queue.length > 0;
    // Not at once: the input that has already arrived may bring more commits for the same message.
    if (this.draining) this.env.clock.soon(() => void (this.idle = this.drain()));
  }

  /**
   * Those who shared a message mostly come back with their next commits. Without a wait for them, they and those who
   * queued meanwhile would stay two groups, and cost two fsyncs. The wait is short where an append is quick.
   */
  private gather(answered: number, tookMs: number): void {
    const waitMs = Math.min(this.env.tuning.gatherMs, 2 * tookMs);
    if (answered < 2 || waitMs <= 0 || this.failure || this.queuedBytes > BATCH_BYTES / 2) return this.goOn();
    this.gathering = { count: this.queue.length + answered, cancel: this.env.clock.after(waitMs, () => this.goOn()) };
  }

  private async drain(): Promise<void> {
    const group = this.takeGroup();
    const beganAtMs = this.env.clock.now();
    try {
      if (group.length > 0) await this.append(group);
    } catch (cause) {
      this.events.failed(cause);
      const failure = this.failure ?? new PremiseError('unavailable', 'the append failed', { cause });
      this.stop(failure);
      for (const waiting of group) waiting.reject(failure);
    }
    this.gather(group.length, this.env.clock.now() - beganAtMs);
  }

  /** As many as fit in one message, all of one format level. */
  private takeGroup(): Waiting[] {
    let count = 0;
    let bytes = 0;
    let level: number | undefined;
    for (const { stored } of this.queue) {
      if (stored) {
        level ??= stored.formatLevel;
        bytes += Math.min(stored.bytes.length, INLINE_COMMIT_BYTES) + ENTRY_OVERHEAD_BYTES;
        if (bytes > BATCH_BYTES || stored.formatLevel !== level) break;
      }
      count++;
    }
    return this.queue.splice(0, count);
  }

  private async append(group: readonly Waiting[]): Promise<void> {
    const commits: StoredCommit[] = [];
    const entries: BatchEntry[] = [];
    const uploads: Upload[] = [];
    for (const waiting of group) {
      const { stored } = waiting;
      if (!stored) continue;
      commits.push(stored);
      uploads.push(...waiting.uploads);
      const large = stored.bytes.length > INLINE_COMMIT_BYTES && prepareUpload(stored.commit.tenant, stored.bytes);
      if (large) uploads.push(large);
      entries.push({
        entry: large ? { $case: 'object', value: large.object } : { $case: 'commit', value: stored.bytes },
      });
    }
    for (const { object, bytes } of uploads) await this.env.objects.put(object.name, bytes, this.uploader());
    if (this.failure) throw this.failure;

    const formatLevel = commits[0]?.formatLevel ?? this.formatLevel;
    const message = encode(Batch, { formatLevel, epoch: this.epoch, timeMs: this.now(), entries });
    const labels = { service: this.env.service };
    const sentAtMs = performance.now();
    if (!(await this.stream.append(message, this.sequence))) throw new Error('another owner has written to the log');
    logMetrics.appendSeconds.observe(labels, (performance.now() - sentAtMs) / 1_000);
    logMetrics.commits.inc(labels, commits.length);

    const sequence = ++this.sequence;
    for (const { stored, uploads } of group) if (stored) this.queuedBytes -= sizeOf(stored, uploads);
    this.events.appended({ sequence, commits });
    for (const waiting of group) waiting.resolve(sequence);
  }

  private uploader(): Uploader {
    const { service, generation } = this.env;
    return { service, generation, partition: this.partition, epoch: this.epoch, sequence: this.sequence };
  }
}

function sizeOf(stored: StoredCommit, uploads: readonly Upload[]): number {
  return uploads.reduce((sum, upload) => sum + upload.bytes.length, stored.bytes.length);
}
