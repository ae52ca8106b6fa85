/** Time and chance, behind one seam so that a simulation can own them. */
export interface Clock {
  now(): number;
  /** Calls `task` once after the delay. The result cancels it. */
  after(delayMs: number, task: () => void): () => void;
  /** Calls `task` once the input that has already arrived is handled. */
  soon(task: () => void): void;
  /** From 0 up to 1. */
  random(): number;
}

/** Node fires a timer with a longer delay at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

let imminent: (() => void)[] = [];

/** Runs them back to back, so that what they send shares one write to each socket. */
function runImminent(): void {
  const tasks = imminent;
  imminent = [];
  for (const task of tasks) {
    try {
      task();
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  }
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, task) {
    let timer: NodeJS.Timeout;
    const arm = (leftMs: number): void => {
      const next = (): void => arm(leftMs - MAX_TIMER_MS);
      timer = leftMs > MAX_TIMER_MS ? setTimeout(next, MAX_TIMER_MS) : setTimeout(task, leftMs);
    };
    arm(Math.max(0, delayMs));
    return () => clearTimeout(timer);
  },
  soon(task) {
    if (imminent.push(task) === 1) setImmediate(runImminent);
  },
  random: () => Math.random(),
};

/** Resolves after the delay, or as soon as `signal` aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = (): void => {
      cancel();
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const cancel = clock.after(delayMs, finish);
    signal?.addEventListener('abort', finish);
  });
}

/** Settles as `work` does, or with `late()` once the time is up. */
export function within<T>(clock: Clock, timeoutMs: number, work: Promise<T>, late: () => T): Promise<T> {
  let cancel: () => void;
  const timeout = new Promise<void>((resolve) => (cancel = clock.after(timeoutMs, resolve)));
  return Promise.race([work, timeout.then(late)]).finally(() => cancel());
}

/** The wait before try number `failures + 1`: doubling up to `maxMs`, with jitter. */
export function backoffMs(clock: Clock, failures: number, firstMs: number = 25, maxMs: number = 1_000): number {
  return Math.min(maxMs, firstMs * 2 ** (failures - 1)) * (0.5 + clock.random() / 2);
}
