import { expect, it, onTestFinished, vi } from 'vitest';
import { sleep, systemClock } from './clock.js';
import { Turns } from './turns.js';

it('gives turns in order, passes on that of work which fails, and never runs work that waited too long', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const turns = new Turns(systemClock, 2);
  const start = Date.now();
  const began: Record<string, number> = {};
  const take = (name: string, patienceMs = 1_000) => {
    const work = async () => {
      began[name] = Date.now() - start;
      await sleep(systemClock, 100);
      if (name === 'fails') throw new Error('failed');
      return 'done';
    };
    return turns.take(work, patienceMs, () => 'late').catch((error: Error) => error.message);
  };

  const first = Promise.all([take('fails'), take('b'), take('hasty', 50), take('c'), take('d'), take('e')]);
  await vi.advanceTimersByTimeAsync(300);
  const second = Promise.all([take('f'), take('g'), take('h')]);
  await vi.advanceTimersByTimeAsync(200);

  expect([...(await first), ...(await second)]).toEqual(['failed', 'done', 'late', ...Array(6).fill('done')]);
  expect(began).toEqual({ fails: 0, b: 0, c: 100, d: 100, e: 200, f: 300, g: 300, h: 400 });
});
