import { ChurnMap } from '#lib/platform/churn.js';
import { addressKey, type Address } from './decider.js';
import type { Clock } from '#lib/platform/clock.js';

/** Callers whose answers are held until something happens to an aggregate. */
export class Waiters {
  private readonly waiting = new ChurnMap<string, Set<() => void>>();

  constructor(
    private readonly clock: Clock,
    stopped: AbortSignal,
  ) {
    stopped.addEventListener('abort', () => {
      for (const callers of this.waiting.values()) for (const release of callers) release();
    });
  }

  /** Waits for `wake`, or `holdMs`, unless `look` says there is no need. It listens first, so no wake is missed. */
  async holdUnless(address: Address, holdMs: number, look: () => Promise<boolean>): Promise<void> {
    const key = addressKey(address);
    const callers = this.waiting.get(key) ?? new Set();
    let release = (): void => undefined;
    const released = new Promise<void>((resolve) => (release = resolve));
    const cancel = this.clock.after(holdMs, release);
    this.waiting.set(key, callers.add(release));
    try {
      if (!(await look())) await released;
    } finally {
      cancel();
      callers.delete(release);
      if (callers.size === 0) this.waiting.delete(key);
    }
  }

  wake(address: Address): void {
    for (const release of this.waiting.get(addressKey(address)) ?? []) release();
  }
}
