import {
  RefusalKind,
  type Offer,
  type WorkerReply,
  type WorkerRequest,
} from '#lib/contracts/generated/premise/v1/worker.js';
import { backoffMs, sleep, type Clock } from '#lib/platform/clock.js';
import { hasCode } from '#lib/platform/errors.js';
import type { Ending } from './endings.js';
import type { WorkerLink } from './link.js';

export type Request = NonNullable<WorkerRequest['request']>;
export type Reply = WorkerReply['reply'];

/** What the calls of an attempt throw once it is over. */
export class AttemptOver extends Error {
  override readonly name = 'AbortError';
}

/** One holder's hold on one attempt: it carries the requests, keeps the claim alive, and knows when it is over. */
export class Attempt {
  /** Resolves with the first ending. */
  readonly ended: Promise<Ending>;
  private ending: Ending | undefined;
  private announce: (ending: Ending) => void = () => undefined;
  private controller: AbortController | undefined;
  private heartbeatIntervalMs = Infinity;
  private cancelHeartbeat: (() => void) | undefined;
  private hinted = false;

  constructor(
    readonly link: WorkerLink,
    readonly clock: Clock,
    readonly offer: Offer,
    readonly holder: string,
    /** Aborts when the worker stops waiting for the manager. */
    private readonly abandoned: AbortSignal,
    /** When the last request that the manager accepted was sent. */
    private confirmedAtMs: number = 0,
  ) {
    this.ended = new Promise((resolve) => (this.announce = resolve));
  }

  get over(): boolean {
    return this.ending !== undefined;
  }

  /** Made on first use, since most work never looks at it. */
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.ending) this.controller.abort(this.overError());
    return this.controller.signal;
  }

  /** Only the first ending counts. */
  end(ending: Ending): void {
    if (this.ending) return;
    this.ending = ending;
    this.announce(ending);
    this.controller?.abort(this.overError());
  }

  overError(): AttemptOver {
    return new AttemptOver(`the attempt is over: ${this.ending?.why}`);
  }

  /** Sends a request until the manager answers it, or `giveUp` aborts. */
  async send(request: Request, giveUp: AbortSignal = this.abandoned, nextHolder: string = ''): Promise<Reply> {
    const firstSentAtMs = this.clock.now();
    for (let failures = 1; ; failures++) {
      // A repeated journal entry gets the answer to its first copy, which says nothing about the claim since.
      const sentAtMs = request.$case === 'journal' ? firstSentAtMs : this.clock.now();
      try {
        const { reply } = await this.sendOnce(request, nextHolder);
        if (reply?.$case !== 'refusal') this.confirmedAtMs = Math.max(this.confirmedAtMs, sentAtMs);
        else if (reply.value.kind === RefusalKind.ATTEMPT_OVER) this.end(replaced);
        return reply;
      } catch (error) {
        if (!hasCode(error, 'unavailable')) throw error;
        await sleep(this.clock, backoffMs(this.clock, failures, 10, 500), giveUp);
        if (giveUp.aborted) throw error;
      }
    }
  }

  /** Sends heartbeats until `release`. They go on after the ending, while the report waits for its commit. */
  keepAlive(intervalMs: number): void {
    this.heartbeatIntervalMs = intervalMs;
    this.cancelHeartbeat = this.clock.after(this.hinted ? 0 : intervalMs, () => {
      this.hinted = false;
      this.keepAlive(intervalMs);
      const sentAtMs = this.clock.now();
      // One try each: the next heartbeat is the retry.
      this.sendOnce(HEARTBEAT).then(
        ({ reply }) => {
          if (reply?.$case === 'refusal') this.end(replaced);
          else this.confirmedAtMs = Math.max(this.confirmedAtMs, sentAtMs);
        },
        () => undefined,
      );
    });
  }

  /** Sends the next heartbeat at once. One that came before the claim would be refused, so it waits for that. */
  hint(): void {
    if (this.over || this.hinted) return;
    this.hinted = true;
    if (!this.cancelHeartbeat) return;
    this.cancelHeartbeat();
    this.keepAlive(this.heartbeatIntervalMs);
  }

  release(): void {
    this.cancelHeartbeat?.();
  }

  /** Asks the manager now, and ends the attempt unless it is still this holder's. */
  async ask(): Promise<void> {
    if (!this.over && (await this.send(HEARTBEAT))?.$case === 'refusal') this.end(replaced);
  }

  /** Throws unless the attempt is still this holder's. After a silence, such as a pause, it asks the manager. */
  async confirm(): Promise<void> {
    while (!this.over && this.clock.now() - this.confirmedAtMs > 2 * this.heartbeatIntervalMs) {
      await this.send(HEARTBEAT);
    }
    if (this.over) throw this.overError();
  }

  private sendOnce(request: Request, nextHolder: string = ''): Promise<WorkerReply> {
    const { offer, holder } = this;
    return this.link.request(offer, { order: offer.order, attempt: offer.attempt, holder, request, nextHolder });
  }
}

const HEARTBEAT: Request = { $case: 'heartbeat', value: {} };
const replaced: Ending = { kind: 'replaced', why: 'it was replaced or withdrawn' };
