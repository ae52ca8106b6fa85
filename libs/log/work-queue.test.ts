import { setImmediate } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { utf8 } from '#lib/contracts/text.js';
import { connectTo, eventually, freshName, useNats } from './testing/real-stores.js';
import { laneSubject, WorkQueue, type Delivery, type Lane } from './work-queue.js';

const server = useNats();

function newLane(changes: Partial<Lane> = {}): Lane {
  return { tenant: 'acme', shared: false, name: freshName(), version: '1.0', ...changes };
}

async function openQueue(): Promise<WorkQueue> {
  const queue = new WorkQueue(await connectTo(server()));
  await queue.ensure();
  return queue;
}

function offer(queue: WorkQueue, lane: Lane, ...texts: string[]): void {
  for (const text of texts) queue.offer(laneSubject(lane), Buffer.from(text));
}

/** A worker that holds what it gets until it is told to finish. */
async function startWorker(lane: Lane, slots: number, ackWaitMs: number = 60_000) {
  const held: Delivery[] = [];
  const seen: string[] = [];
  const nats = await connectTo(server());
  const consumer = await new WorkQueue(nats).consume(lane, ackWaitMs, {
    free: () => slots - held.length,
    receive(delivery) {
      held.push(delivery);
      seen.push(utf8(delivery.data));
    },
  });
  onTestFinished(() => consumer.stop());
  const finish = (): void => {
    for (const delivery of held.splice(0)) delivery.ack();
    consumer.refill();
  };
  return { nats, consumer, held, seen, finish };
}

describe('the work queue', () => {
  it('knows that a lane is served while its worker is connected, even with no slot free', async () => {
    const [queue, lane] = [await openQueue(), newLane({ shared: true })];
    const isServed = (changes: Partial<Lane>) => queue.isServed(laneSubject({ ...lane, ...changes }));
    expect(await isServed({})).toBe(false);
    const { nats, consumer } = await startWorker(lane, 0);
    await nats.core.flush();
    expect([await isServed({ tenant: 'other' }), await isServed({ version: '2' })]).toEqual([true, false]);
    consumer.stop();
    await nats.core.flush();
    expect(await isServed({})).toBe(false);
  });

  it('gives a worker no more than its free slots, and counts what is not acknowledged', async () => {
    const [queue, lane] = [await openQueue(), newLane()];
    offer(queue, lane, 'a', 'b', 'c');
    const worker = await startWorker(lane, 2);
    await eventually(() => expect(worker.seen).toEqual(['a', 'b']));
    expect(await queue.depth(laneSubject(lane))).toBe(3);

    const other = await startWorker(lane, 2);
    await eventually(() => expect(other.seen).toEqual(['c']));
    worker.finish();
    await eventually(async () => expect(await queue.depth(laneSubject(lane))).toBe(1));
    offer(queue, lane, 'd', 'e', 'f');
    await eventually(() => expect([worker.held.length, other.held.length]).toEqual([2, 2]));
  });

  it('gives a worker that joins as much as one that has been freeing slots one by one', async () => {
    const [queue, lane] = [await openQueue(), newLane()];
    const workers = [await startWorker(lane, 32)];
    const deal = async (count: number) => {
      for (let dealt = 0; dealt < count; dealt++) {
        offer(queue, lane, 'a');
        while (!workers.some(({ held }) => held.length > 0)) await setImmediate();
        for (const { finish } of workers) finish();
        await setImmediate();
        for (const { nats } of workers) await nats.core.flush();
      }
    };
    await deal(20);
    workers.push(await startWorker(lane, 32));
    await deal(20);
    expect(workers[1]?.seen.length).toBeGreaterThanOrEqual(8);
    expect(workers[1]?.seen.length).toBeLessThanOrEqual(12);
  });

  it('keeps tenants and versions apart, except on a shared lane', async () => {
    const [queue, lane] = [await openQueue(), newLane({ tenant: 'a.* >' })];
    const own = await startWorker(lane, 9);
    const shared = await startWorker({ ...lane, tenant: '', shared: true }, 9);
    offer(queue, { ...lane, tenant: 'other' }, 'other tenant');
    offer(queue, { ...lane, version: '2' }, 'other version');
    offer(queue, { ...lane, shared: true }, 'shared 1');
    offer(queue, { ...lane, tenant: 'other', shared: true }, 'shared 2');
    offer(queue, lane, 'own');
    await eventually(() => expect([own.seen, shared.seen]).toEqual([['own'], ['shared 1', 'shared 2']]));
  });

  it('gives another worker what was given back, or never acknowledged', async () => {
    const [queue, lane] = [await openQueue(), newLane()];
    const first = await startWorker(lane, 2, 300);
    offer(queue, lane, 'given back', 'dropped');
    await eventually(() => expect(first.seen).toHaveLength(2));
    first.consumer.stop();
    first.held[0]!.nak();
    const second = await startWorker(lane, 9, 300);
    await eventually(() => expect(new Set(second.seen)).toEqual(new Set(['given back', 'dropped'])));
  });

  it('serves a lane whose names are too long for a consumer', async () => {
    const [queue, lane] = [await openQueue(), newLane({ tenant: '.'.repeat(512), name: 'n'.repeat(128) })];
    const worker = await startWorker(lane, 1);
    offer(queue, lane, 'a');
    await eventually(() => expect(worker.seen).toEqual(['a']));
  });

  it('lets a worker with another ack wait join a lane', async () => {
    const [queue, lane] = [await openQueue(), newLane()];
    const workers = [await startWorker(lane, 1, 60_000), await startWorker(lane, 1, 90_000)];
    offer(queue, lane, 'a', 'b');
    await eventually(() => expect(workers.map(({ seen }) => seen.length)).toEqual([1, 1]));
  });

  it('is made again by a worker when it vanishes', async () => {
    const [queue, lane] = [await openQueue(), newLane()];
    const worker = await startWorker(lane, 1);
    await worker.nats.jsm.streams.delete('PREMISE_WORK');
    expect(await queue.depth(laneSubject(lane))).toBe(0);
    await eventually(async () => expect(await worker.nats.findStream('PREMISE_WORK')).toBeDefined());
    offer(queue, lane, 'a');
    await eventually(() => expect(worker.seen).toEqual(['a']));
  });

  it('has one identity for as long as it lives', async () => {
    const nats = await connectTo(server());
    const queue = new WorkQueue(nats);
    const before = await queue.ensure();
    await nats.jsm.streams.delete('PREMISE_WORK');
    const made = await queue.ensure();
    expect(made).not.toBe(before);
    expect(await queue.ensure()).toBe(made);
  });
});
