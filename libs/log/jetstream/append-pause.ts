import { utf8 } from '#lib/contracts/text.js';
import { systemClock } from '#lib/platform/clock.js';
import { Signal } from '#lib/platform/signal.js';
import type { Nats } from './connection.js';

const SUBJECT = 'premise.store.pause';
/** Well under the time for which a caller waits for an answer. */
export const LONGEST_PAUSE_MS = 2_000;

/** Asks every owner to hold its appends back for a moment, or with 0 to go on. Nothing is unsafe if one does not hear. */
export function pauseAppends(nats: Nats, durationMs: number): void {
  nats.tell(SUBJECT, Buffer.from(String(durationMs)));
}

/** One replica's side of that. */
export class AppendPause {
  private readonly ended = new Signal();
  private cancel: (() => void) | undefined;

  constructor(private readonly nats: Nats) {}

  /** Resolves when the pause does. Undefined if there is none. */
  get over(): Promise<void> | undefined {
    return this.cancel && this.ended.next();
  }

  /** The result stops listening. */
  listen(): () => void {
    const subscription = this.nats.subscribe(SUBJECT, ({ data }) => {
      this.end();
      const durationMs = Math.min(Number(utf8(data)), LONGEST_PAUSE_MS);
      if (durationMs > 0) this.cancel = systemClock.after(durationMs, () => this.end());
    });
    return () => {
      subscription.unsubscribe();
      this.end();
    };
  }

  private end(): void {
    this.cancel?.();
    this.cancel = undefined;
    this.ended.fire();
  }
}
