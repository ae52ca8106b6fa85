import { expect, it } from 'vitest';
import { sleep } from '#lib/platform/clock.js';
import { Appender } from './appender.js';
import type { Model } from './decider.js';
import { defaultTuning, type Environment } from './environment.js';
import type { LogStream } from './ports.js';
import { Random } from './testing/random.js';
import { Scheduler } from './testing/scheduler.js';

const APPEND_MS = 10;

/** Each client writes `count` times, from `startMs` and with `thinkMs` between. Gives when each message was sent. */
async function play(...clients: { startMs?: number; thinkMs?: number; count: number }[]) {
  const clock = new Scheduler(new Random(1));
  const [zeroMs, sentAtMs] = [clock.now(), [] as number[]];
  const append = () => (sentAtMs.push(clock.now() - zeroMs), sleep(clock, APPEND_MS).then(() => true));
  const env = { clock, service: 'test', tuning: defaultTuning } as unknown as Environment<Model>;
  const appender = new Appender(env, 0, { append } as unknown as LogStream, { appended() {}, failed() {} });
  const played = clients.map(async ({ startMs = 0, thinkMs = 1, count }) => {
    await sleep(clock, startMs);
    for (let each = 0; each < count; each++) await appender.barrier().then(() => sleep(clock, thinkMs));
  });
  while (await clock.step());
  await Promise.all(played);
  return sentAtMs;
}

it('never makes a lone client wait', async () => {
  expect(await play({ count: 3 })).toEqual([0, 11, 22]);
});

it('joins two groups that would take turns, and goes on as soon as all are back', async () => {
  const [early, late] = [{ count: 3 }, { startMs: 4, count: 2 }];
  expect(await play(early, early, late, late)).toEqual([0, 11, 22]);
});

it('waits only so long for those who do not come back', async () => {
  expect(await play({ count: 1 }, { count: 2 })).toEqual([0, APPEND_MS + defaultTuning.gatherMs]);
});
