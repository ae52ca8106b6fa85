import { expect, it } from 'vitest';
import type { Aggregate } from './aggregate.js';
import { BUNDLED_CONTENT_BYTES } from './format.js';
import { ledger, type Ledger } from './testing/ledger.js';
import { Simulation } from './testing/simulation.js';

it('an aggregate that is never idle keeps only the content that is in use', async () => {
  const sim = new Simulation({ seed: 1, replicas: 1, decider: ledger, own: () => ({ loaded() {}, committed() {} }) });
  const address = { tenant: 'north', id: 'hot' };
  const note = 'x'.repeat(100_000);
  const seen = new Set<unknown>();
  sim.spawn(async () => {
    for (let count = 0; count < 100; count++) {
      await sim.call(address, async (partition) => {
        await partition.execute(address, { type: 'deposit', amount: 1, notes: [note] });
        await partition.read(address, ({ notes }, reading) => {
          const aggregate = reading as Aggregate<Ledger>;
          seen.add(aggregate);
          for (const id of notes) expect(reading.read(id)).toHaveLength(note.length);
          expect(aggregate.contents.size).toBeLessThan(30);
          expect(aggregate.weightBytes).toBeLessThan(30 * note.length);
        });
      });
      await sim.sleep(200);
    }
  });
  await sim.run(0);
  expect(seen.size).toBe(1);
});

it.each([
  ['small', ['one', '', 'three']],
  ['small around larger', ['one', 'x'.repeat(BUNDLED_CONTENT_BYTES + 1), 'y'.repeat(BUNDLED_CONTENT_BYTES)]],
  ['small after an object, and after one that is no longer in use', ['old', 'x'.repeat(100_000), 'two', 'three']],
])('the contents of one commit are loaded as they were stored: %s', async (_sizes, notes) => {
  const sim = new Simulation({ seed: 1, replicas: 1, decider: ledger, own: () => ({ loaded() {}, committed() {} }) });
  const address = { tenant: 'north', id: 'cold' };
  const seen: { reading: unknown; texts: string[] }[] = [];
  const look = () =>
    sim.call(address, (partition) =>
      partition.read(address, (state, reading) => {
        seen.push({ reading, texts: state.notes.map((id) => Buffer.from(reading.read(id)).toString()) });
      }),
    );
  sim.spawn(async () => {
    await sim.call(address, (partition) => partition.execute(address, { type: 'deposit', amount: 1, notes }));
    await look();
    await sim.sleep(60_000);
    await look();
  });
  await sim.run(0);
  expect(seen[1]?.reading).not.toBe(seen[0]?.reading);
  expect(seen[1]?.texts).toEqual(notes.slice(-3));
});

it('an aggregate that is retired leaves memory at once, unless it has work out, and loads again', async () => {
  const sim = new Simulation({ seed: 1, replicas: 1, decider: ledger, own: () => ({ loaded() {}, committed() {} }) });
  const address = { tenant: 'north', id: 'done' };
  const seen: unknown[] = [];
  sim.spawn(async () => {
    for (const type of ['startJob', 'finishJob'] as const) {
      await sim.call(address, async (partition) => {
        await partition.execute(address, { type, job: 'only' });
        partition.retire(address);
        await sim.sleep(20);
        seen.push([partition.cachedAggregates, await partition.read(address, ({ version }) => version)]);
      });
    }
  });
  await sim.run(0);
  expect(seen).toEqual([
    [1, 1],
    [0, 2],
  ]);
});
