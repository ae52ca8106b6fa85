import { setTimeout as sleep } from 'node:timers/promises';

export interface Schedule {
  readonly perSecond: number;
  readonly count: number;
}

/**
 * Starts `work` at even intervals, whatever is still open, and gives how long each took from when it was due. So a pause,
 * of the system or of this process, counts against every arrival that it held up.
 */
export async function arrive(
  { perSecond, count }: Schedule,
  work: () => Promise<unknown>,
  signal: AbortSignal,
): Promise<number[]> {
  const failed = new AbortController();
  const open: Promise<number>[] = [];
  const beganAtMs = performance.now();
  while (open.length < count && !failed.signal.aborted) {
    signal.throwIfAborted();
    const dueAtMs = beganAtMs + (1_000 * open.length) / perSecond;
    if (performance.now() < dueAtMs) await sleep(Math.ceil(dueAtMs - performance.now()));
    else {
      const latency = work().then(() => performance.now() - dueAtMs);
      latency.catch(() => failed.abort());
      open.push(latency);
    }
  }
  return Promise.all(open);
}
