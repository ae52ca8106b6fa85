import { backoffMs, sleep, within } from '#lib/platform/clock.js';
import { hasCode, messageOf, PremiseError } from '#lib/platform/errors.js';
import { Signal } from '#lib/platform/signal.js';
import type { Model } from './decider.js';
import type { Environment } from './environment.js';
import type { AsOf } from './ports.js';
import { readBatches } from './read-batches.js';
import type { Tail } from './tail.js';

/** Copies one partition into the index, in batches and exactly once, from wherever the index says it has got to. */
export class Projector {
  /** Fires after each try, whatever came of it. */
  readonly progressed = new Signal();
  /** Undefined when it has to be read again. */
  private checkpoint: number | undefined;
  private urgent = false;
  private awaited = { sequence: 0, sinceMs: 0 };
  private readonly work = new Signal();
  private readonly hurried = new Signal();

  constructor(
    private readonly env: Environment<Model>,
    private readonly partition: number,
    private readonly tail: Tail,
    private readonly stopped: AbortSignal,
  ) {
    stopped.addEventListener('abort', () => {
      this.hurry();
      this.progressed.fire();
    });
  }

  /** Messages that the index lacks, as far as is known. */
  get lag(): number {
    return this.tail.end - (this.checkpoint ?? this.tail.start);
  }

  /** How long the index has lacked a message, as seen by the calls of this. Few messages can be long overdue. */
  measureLagMs(): number {
    const nowMs = this.env.clock.now();
    if (this.tail.end - this.lag >= this.awaited.sequence) this.awaited = { sequence: this.tail.end, sinceMs: nowMs };
    return this.lag > 0 ? nowMs - this.awaited.sinceMs : 0;
  }

  hasReached(sequence: number): boolean {
    return this.checkpoint !== undefined && this.checkpoint >= sequence;
  }

  /** Runs until stopped. It rejects only when the log cannot be read, or is not the one that the index followed. */
  async run(): Promise<void> {
    const { clock, tuning } = this.env;
    for (let failures = 0; !this.stopped.aborted;) {
      if (this.checkpoint === this.tail.end) {
        await this.work.next();
        continue;
      }
      if (!this.urgent && this.checkpoint === this.tail.start && this.tail.bytes < tuning.projectionBytes) {
        await within(clock, tuning.projectionLingerMs, this.hurried.next(), () => undefined);
        // A wait that ran out would otherwise stay on the signal, one for each projection.
        this.hurried.fire();
      }
      this.urgent = false;
      failures = await this.attempt(failures);
    }
  }

  /** Resolves once the index has what the tail has now, or this has stopped. */
  async catchUp(): Promise<void> {
    for (const { end } = this.tail; this.tail.end - this.lag < end && !this.stopped.aborted;) {
      const progressed = this.progressed.next();
      this.hurry();
      await progressed;
    }
  }

  /** There is more in the tail. */
  nudge(): void {
    this.work.fire();
  }

  /** Projects without lingering. */
  hurry(): void {
    this.urgent = true;
    this.work.fire();
    this.hurried.fire();
  }

  /**
   * Whether what was read from the index, together with the tail as it was before that read, is the whole log.
   * If the index has gone back, it is not, and the projector goes back with it.
   */
  joins({ checkpoint }: AsOf, tailStart: number): boolean {
    this.checkNotAhead(checkpoint);
    if (checkpoint >= tailStart) return true;
    if (this.checkpoint !== undefined && this.checkpoint > checkpoint) this.checkpoint = undefined;
    this.hurry();
    return false;
  }

  /** Gives the number of tries in a row that have now failed. */
  private async attempt(failures: number): Promise<number> {
    if (this.stopped.aborted) return failures;
    try {
      await this.projectNext();
      if (failures > 0) this.env.logger.info({ partition: this.partition }, 'projecting again');
      this.progressed.fire();
      return 0;
    } catch (error) {
      if (hasCode(error, 'log_unreadable') || hasCode(error, 'store_mismatch')) throw error;
      if (failures === 0)
        this.env.logger.warn({ partition: this.partition, cause: messageOf(error) }, 'cannot project');
      this.checkpoint = undefined;
      this.progressed.fire();
      await sleep(this.env.clock, backoffMs(this.env.clock, failures + 1), this.stopped);
      return failures + 1;
    }
  }

  private async projectNext(): Promise<void> {
    const from = this.checkpoint ?? (await this.env.index.checkpoint(this.partition));
    this.checkNotAhead(from);
    this.tail.trim(from);
    const batches =
      from < this.tail.start
        ? await readBatches(this.env, this.partition, from, this.tail.start)
        : this.tail.oldest(this.env.tuning.projectionBytes);
    const projected = batches.length === 0 || (await this.env.index.project(this.partition, from, batches));
    this.checkpoint = projected ? from + batches.length : undefined;
    if (projected) this.tail.trim(from + batches.length);
  }

  private checkNotAhead(checkpoint: number): void {
    if (checkpoint <= this.tail.end) return;
    throw new PremiseError('store_mismatch', `a later owner has projected partition ${this.partition}`);
  }
}
