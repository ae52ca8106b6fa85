import { expect, it } from 'vitest';
import { arrive } from './arrivals.js';

const { signal } = new AbortController();

it('starts each arrival while the earlier ones are open', async () => {
  const ends: (() => void)[] = [];
  const work = () => new Promise<void>((end) => ends.push(end) === 5 && ends.forEach((each) => each()));
  expect(await arrive({ perSecond: 1_000, count: 5 }, work, signal)).toHaveLength(5);
});

it('counts a pause against the arrivals that it held up', async () => {
  let pauseMs = 60;
  const work = async () => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    pauseMs = 0;
  };
  const latenciesMs = await arrive({ perSecond: 1_000, count: 10 }, work, signal);
  expect(Math.min(...latenciesMs)).toBeGreaterThan(50);
});

it('ends at the first failure', async () => {
  const work = () => Promise.reject(new Error('a wrong result'));
  await expect(arrive({ perSecond: 10, count: 1e6 }, work, signal)).rejects.toThrow('a wrong result');
});
