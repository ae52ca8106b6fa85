import { setTimeout as sleep } from 'node:timers/promises';

/** Takes a sample at the start, after each interval until `work` has ended, and at its end. Fails if `work` does. */
export async function sampleDuring<T>(
  work: Promise<unknown>,
  intervalMs: number,
  sample: () => Promise<T>,
): Promise<T[]> {
  const ended = work.then(() => true);
  ended.catch(() => undefined);
  const samples: T[] = [];
  do samples.push(await sample());
  while (!(await Promise.race([ended, sleep(intervalMs, false, { ref: false })])));
  return [...samples, await sample()];
}
