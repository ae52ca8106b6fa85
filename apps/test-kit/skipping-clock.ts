import type { Clock } from '#lib/platform/clock.js';

/** Node fires a timer with a longer delay at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

interface Timer {
  readonly atMs: number;
  readonly task: () => void;
  armed?: NodeJS.Timeout;
}

/** Real time, which can jump ahead. So a user's tool may do real I/O, and its time-out still means something. */
export class SkippingClock implements Clock {
  private aheadMs: number;
  private readonly timers = new Set<Timer>();
  /** Calls and tasks that are under way, and how many there have been. */
  private busy = 0;
  private begun = 0;

  constructor(startMs: number = Date.now()) {
    this.aheadMs = startMs - Date.now();
  }

  now(): number {
    return Date.now() + this.aheadMs;
  }

  random(): number {
    return Math.random();
  }

  soon(task: () => void): void {
    void this.during(new Promise(setImmediate).then(task));
  }

  after(delayMs: number, task: () => void): () => void {
    const timer: Timer = { atMs: this.now() + delayMs, task };
    this.timers.add(timer);
    this.arm(timer);
    return () => this.drop(timer);
  }

  /** A timer that is passed fires once, so a rhythm of seconds costs one beat in a week. */
  jumpTo(atMs: number): void {
    this.aheadMs += Math.max(0, atMs - this.now());
    for (const timer of [...this.timers].sort((a, b) => a.atMs - b.atMs)) {
      if (!this.timers.has(timer)) continue;
      if (timer.atMs <= this.now()) this.fire(timer);
      else this.arm(timer);
    }
  }

  /** Marks work that goes on by itself, and that time must not jump over. */
  during<T>(work: Promise<T>): Promise<T> {
    this.busy++;
    this.begun++;
    return work.finally(() => this.busy--);
  }

  /** Resolves once nothing more happens unless time passes. */
  async quiet(): Promise<void> {
    for (let seen = -1; this.busy > 0 || seen !== this.begun;) {
      const isStalled = seen === this.begun;
      seen = this.begun;
      await new Promise((resolve) => (isStalled ? setTimeout(resolve, 1) : setImmediate(resolve)));
    }
  }

  stop(): void {
    for (const timer of this.timers) this.drop(timer);
  }

  /** No timer keeps the process alive, so a test that forgets to close its kit still ends. */
  private arm(timer: Timer): void {
    clearTimeout(timer.armed);
    const leftMs = timer.atMs - this.now();
    const due = (): void => (leftMs > MAX_TIMER_MS ? this.arm(timer) : this.fire(timer));
    timer.armed = setTimeout(due, Math.min(Math.max(leftMs, 0), MAX_TIMER_MS)).unref();
  }

  private fire(timer: Timer): void {
    this.drop(timer);
    timer.task();
  }

  private drop(timer: Timer): void {
    clearTimeout(timer.armed);
    this.timers.delete(timer);
  }
}
