import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { systemClock, within } from '#lib/platform/clock.js';

/** How long a call stays open after it has taken effect, in which a fault loses its outcome. */
const ANSWER_AFTER_MS = 500;

/** What a tool sends. */
export interface BankRequest {
  readonly ref: string;
  readonly idempotencyKey: string;
  /** Whether the bank would do nothing if it were sent the same key again. */
  readonly idempotent: boolean;
}

export interface BankCall extends BankRequest {
  /** The caller's address. */
  readonly from: string;
  readonly atMs: number;
  /** An `unanswered` call takes effect, and one that is `lost` does not. Their callers cannot tell them apart. */
  readonly fate: 'answered' | 'unanswered' | 'lost';
}

/** The outside world. It refuses nothing and forgets nothing. */
export class Bank {
  readonly calls: BankCall[] = [];
  private trap: { from: string; fates: BankCall['fate'][]; sprung(): void } | undefined;

  async listen(port: number): Promise<void> {
    const server = createServer((request, response) => {
      const from = request.socket.remoteAddress ?? '';
      json(request).then(
        (body) => {
          const call = body as BankRequest;
          const fate = this.fateOf(call, from);
          this.calls.push({ ...call, from, atMs: Date.now(), fate });
          if (fate === 'answered') setTimeout(() => response.end(), ANSWER_AFTER_MS);
        },
        () => response.destroy(),
      );
    });
    await once(server.listen(port, '0.0.0.0'), 'listening');
  }

  /** Resolves once a host waits in vain for two calls that are not idempotent, of which only one took effect. */
  async strand(from: string, patienceMs: number): Promise<void> {
    const caught = new Promise<void>((sprung) => (this.trap = { from, fates: ['unanswered', 'lost'], sprung }));
    await within(systemClock, patienceMs, caught, () => undefined);
    this.trap = undefined;
  }

  private fateOf({ idempotent }: BankRequest, from: string): BankCall['fate'] {
    const { trap } = this;
    if (idempotent || trap?.from !== from) return 'answered';
    if (trap.fates.length === 1) trap.sprung();
    return trap.fates.shift() ?? 'answered';
  }
}

/** The calls that took effect. */
export function booked(calls: readonly BankCall[]): BankCall[] {
  return calls.filter(({ fate }) => fate !== 'lost');
}
