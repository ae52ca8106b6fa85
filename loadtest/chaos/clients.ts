import { sleep, systemClock } from '#lib/platform/clock.js';
import { hasCode } from '#lib/platform/errors.js';
import type { Client } from '#lib/sdk/index.js';

/** Longer than a gateway holds an answer. */
const TRY_MS = 8_000;

/** A tenant's way in: as a load balancer would, it sends each try to the next gateway. */
export class Clients {
  private turn = 0;

  constructor(
    private readonly gateways: readonly Client[],
    private readonly over: AbortSignal,
  ) {}

  /** Repeats a call until it is answered. It must carry its own key. */
  async call<T>(send: (client: Client, options: { signal: AbortSignal }) => Promise<T>): Promise<T> {
    for (;;) {
      this.over.throwIfAborted();
      const signal = AbortSignal.timeout(TRY_MS);
      try {
        return await send(this.gateways[this.turn++ % this.gateways.length] as Client, { signal });
      } catch (error) {
        if (!signal.aborted && !hasCode(error, 'unavailable')) throw error;
        await sleep(systemClock, 100);
      }
    }
  }
}
