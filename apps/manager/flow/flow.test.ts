import { describe, expect, it } from 'vitest';
import { ReasonKind, RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import { OFFER_WINDOW } from '../outbox.js';
import { ATTEMPT_LEASE_MS } from '../testing/cluster.js';
import { FlowBench } from '../testing/flow-bench.js';

describe('a concurrency limit', () => {
  it.each([
    { concurrency: 1, partitions: 4, replicas: 1, peak: 1 },
    { concurrency: 2, partitions: 16, replicas: 1, peak: 2 },
    { concurrency: 8, partitions: 16, replicas: 4, peak: 8 },
    { concurrency: 1, partitions: 4, replicas: 2, peak: 2 },
    { concurrency: 5, partitions: 16, replicas: 3, peak: 6 },
  ])('of $concurrency lets $peak run, on $partitions partitions and $replicas replicas', async (setUp) => {
    const bench = new FlowBench({ ...setUp, limits: [{ name: 'a', concurrency: setUp.concurrency }] });
    await bench.play(async () => {
      await Promise.all([bench.submit(20), bench.submit(20, { tenant: 'south' }), bench.submit(20, { name: 'b' })]);
      await bench.untilStarted(60);
    });
    expect([bench.peak({ name: 'a' }), bench.peak({ name: 'b' })]).toEqual([setUp.peak, 20]);
  });

  it("covers each tenant, one tenant, or one tenant's use of a tool", async () => {
    const limits = [
      { tenant: '*', concurrency: 2 },
      { tenant: 'north', concurrency: 5 },
      { tenant: 'north', name: 'a', concurrency: 1 },
    ];
    const bench = new FlowBench({ limits });
    const tenants = ['north', 'south', 'east'];
    await bench.play(async () => {
      await Promise.all(tenants.flatMap((tenant) => ['a', 'b'].map((name) => bench.submit(10, { tenant, name }))));
      await bench.untilStarted(60);
    });
    expect(tenants.map((tenant) => bench.peak({ tenant }))).toEqual([5, 2, 2]);
    expect(bench.peak({ tenant: 'north', name: 'a' })).toBe(1);
  });

  it('counts the work in flight after its partition has changed owner', async () => {
    const bench = new FlowBench({ limits: [{ name: 'a', concurrency: 2 }] });
    const { sim } = bench.cluster;
    await bench.play(async () => {
      await bench.submit(2, { durationMs: 10_000 });
      await sim.sleep(2_000);
      for (const { partition } of sim.serving()) partition.stepDown(new Error('for the test'));
      await sim.sleep(2_000);
      await bench.submit(4);
      await bench.untilStarted(6);
    });
    expect(bench.peak()).toBe(2);
  });
});

describe('a rate limit', () => {
  it.each([1, 2])('is used in full and not passed, by %i replicas', async (replicas) => {
    const bench = new FlowBench({ replicas, limits: [{ name: 'a', rate: '10/s', burst: 4 }] });
    await bench.play(() => bench.submit(150).then(() => bench.untilStarted(150)));
    expect([bench.busiest(50), bench.busiest(4_950)]).toEqual([4, replicas === 1 ? 53 : 52]);
  });

  it('saves up no more than its burst while the workers are away', async () => {
    const bench = new FlowBench({ limits: [{ name: 'a', rate: '10/s', burst: 4 }] });
    await bench.play(async () => {
      bench.stopWorkers();
      await bench.submit(60);
      await bench.cluster.sim.sleep(20_000);
      bench.cluster.fleet.start();
      await bench.untilStarted(60);
    });
    expect(bench.busiest(950)).toBeLessThanOrEqual(4 + 9);
  });
});

describe('tenants take turns', () => {
  /** How many of the runs that wait start between the submission of one more and its own start. */
  async function overtakers(bench: FlowBench, waiting: number, late: { tenant: string; priority: number }) {
    let count = NaN;
    await bench.play(async () => {
      await bench.submit(waiting, { priority: 50 });
      const [address] = await bench.submit(1, late);
      const before = bench.starts.length;
      const place = (): number => bench.starts.findIndex(({ runId }) => runId === address?.id);
      while (place() < 0) await bench.cluster.sim.sleep(10);
      count = place() - before;
      expect(before).toBeLessThan(waiting / 2);
    });
    return count;
  }

  it("so that with no limits, 10,000 runs put one window for each partition ahead of another's", async () => {
    const count = await overtakers(new FlowBench({ slots: 4 }), 10_000, { tenant: 'south', priority: 0 });
    expect(count).toBeLessThanOrEqual(4 * OFFER_WINDOW);
  });

  it('so that under a shared limit, 1,000 runs put one ahead, whatever their priority', async () => {
    const bench = new FlowBench({ limits: [{ name: 'a', concurrency: 1 }] });
    expect(await overtakers(bench, 1_000, { tenant: 'south', priority: 0 })).toBeLessThanOrEqual(1);
  });

  it("while priority orders one tenant's runs, past the window or under a limit", async () => {
    const urgent = { tenant: 'north', priority: 51 };
    expect(await overtakers(new FlowBench({ slots: 1, partitions: 1 }), 200, urgent)).toBe(OFFER_WINDOW);
    expect(await overtakers(new FlowBench({ limits: [{ name: 'a', concurrency: 1 }] }), 200, urgent)).toBe(0);
  });

  it("and priority holds across a tenant's tools under its limit", async () => {
    const bench = new FlowBench({ limits: [{ tenant: 'north', concurrency: 1 }] });
    await bench.play(async () => {
      await bench.submit(3);
      await bench.submit(3, { name: 'b', priority: 1 });
      await bench.untilStarted(6);
    });
    expect(bench.starts.map(({ name }) => name).join('')).toBe('abbbaa');
  });
});

describe('a run that no worker serves', () => {
  it('says so after a few seconds, leaves its room to others, and goes on once a worker comes', async () => {
    const bench = new FlowBench({ limits: [{ tenant: 'north', concurrency: 1 }] });
    const { sim, fleet } = bench.cluster;
    await bench.play(async () => {
      bench.stopWorkers();
      bench.names = ['b'];
      fleet.start();
      const [stranded] = await bench.submit(1);
      expect((await bench.show(stranded!)).reason).toBeUndefined();
      await bench.submit(1, { name: 'b', durationMs: 20_000 });
      await sim.sleep(5_000);
      const text = expect.stringMatching(/waits for a worker: none that is running serves version 1 of the tool a$/);
      const reason = { kind: ReasonKind.NO_WORKER, message: { text } };
      expect(await bench.show(stranded!)).toMatchObject({ status: RunStatus.RUNNING, reason, steps: [{ reason }] });

      // It finds the old offer on the queue, but the room is taken by now.
      bench.names = ['a'];
      fleet.start();
      await sim.sleep(3_000);
      expect((await bench.show(stranded!)).reason).toBeUndefined();
      await bench.untilStarted(2);
    });
    expect([bench.starts.map(({ name }) => name), bench.peak()]).toEqual([['b', 'a'], 1]);
  });

  it('is not one whose worker has no slot free', async () => {
    const bench = new FlowBench({ slots: 1 });
    await bench.play(async () => {
      await bench.submit(1, { durationMs: 20_000 });
      const [queued] = await bench.submit(1);
      await bench.cluster.sim.sleep(10_000);
      expect([bench.starts.length, (await bench.show(queued!)).reason]).toEqual([1, undefined]);
    });
  });
});

describe('a cancel', () => {
  it.each([
    ['at once', false, 50],
    ['at the next heartbeat if the hint is lost', true, ATTEMPT_LEASE_MS / 4],
  ])('aborts the call in flight %s', async (_when, lost, withinMs) => {
    const bench = new FlowBench({});
    const { cluster } = bench;
    if (lost) cluster.queue.onHint = () => undefined;
    await bench.play(async () => {
      await bench.submit(1, { durationMs: 0 });
      const [address] = await bench.submit(1, { durationMs: 20_000 });
      await bench.untilStarted(2);
      await cluster.call(address!, (owner) => owner.cancel(address!));
      await cluster.sim.sleep(withinMs);
      expect(bench.starts[1]?.endedAtMs).toBeLessThan(Infinity);
    });
    expect(cluster.queue.hinted).toEqual([expect.stringMatching(/^worker-1\.\d+$/)]);
  });
});
