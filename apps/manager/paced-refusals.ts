import type { Address, Model, Reading } from '#lib/log/decider.js';
import type { Aggregates } from '#lib/log/kinds.js';
import { sleep, type Clock } from '#lib/platform/clock.js';

const PACE_MS = 1_000;

/**
 * Reads for callers who have proved nothing. A refusal waits for an append, which stays in the log for good, so these
 * share one a second: a sender with a wrong secret could otherwise fill the store.
 */
export class PacedRefusals<M extends Model> {
  private next: Promise<unknown> | undefined;
  private lastAtMs = -Infinity;

  constructor(
    private readonly partition: Aggregates<M>,
    private readonly clock: Clock,
  ) {}

  async read<T>(address: Address, view: (state: M['state'], reading: Reading) => T): Promise<T> {
    const seen = await this.partition.read(address, (state, reading): { value: T } | { refusal: unknown } => {
      try {
        return { value: view(state, reading) };
      } catch (refusal) {
        return { refusal };
      }
    });
    if ('value' in seen) return seen.value;
    await (this.next ??= this.proveOwner());
    throw seen.refusal;
  }

  private async proveOwner(): Promise<unknown> {
    const { clock, partition } = this;
    await sleep(clock, Math.min(PACE_MS, Math.max(0, this.lastAtMs + PACE_MS - clock.now())), partition.stopped);
    // Whoever comes from now on needs an append that begins later.
    [this.next, this.lastAtMs] = [undefined, clock.now()];
    return partition.head();
  }
}
