import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Batch } from '#lib/contracts/generated/premise/v1/log.js';
import { startNats } from '#test/support/nats.js';
import { Appender } from './appender.js';
import { FORMAT_LEVEL } from './format.js';
import { MemoryRegisters } from './in-memory/memory-stores.js';
import { Leases } from './leases.js';
import { Partition } from './partition.js';
import { account, accountIn, LedgerCluster, viewedBalances, type Node } from './testing/ledger-cluster.js';
import type { Ledger } from './testing/ledger.js';
import { eventually, useNats, usePostgres } from './testing/real-stores.js';

const nats = useNats();
const postgres = usePostgres();

/** What works under a lease this long does not depend on its running out. */
const FOREVER_MS = 3_600_000;

const owned = (...nodes: Node[]): number[] => nodes.map((node) => node.terms.size);

/** On a server of its own, since the first service on a server fixes how long leases last there. */
async function clusterWithLease(leaseTtlMs: number): Promise<LedgerCluster> {
  const server = await startNats();
  onTestFinished(() => server.stop());
  return new LedgerCluster(server, postgres(), { tuning: { leaseTtlMs } });
}

/** A term that no lease backs, as that of an owner that froze. */
async function takeOver({ service }: Node): Promise<Partition<Ledger>> {
  const partition = new Partition(service.env, 0);
  onTestFinished(() => partition.close());
  await partition.takeOver();
  partition.serve({ loaded: () => undefined, committed: () => undefined });
  return partition;
}

describe('two replicas', () => {
  it.each([
    ['stops', FOREVER_MS, (node: Node) => node.service.stop()],
    ['is cut off', 1_500, (node: Node) => node.nats.core.close()],
  ])('share the partitions, and each command counts once when one %s', async (_, leaseTtlMs, end) => {
    const cluster = await clusterWithLease(leaseTtlMs);
    const [first, second] = await Promise.all([cluster.start(), cluster.start()]);
    await eventually(() => expect(owned(first, second)).toEqual([1, 1]));

    const accounts = [0, 1].flatMap((partition) => ['a', 'b', 'c'].map((name) => accountIn(partition, name)));
    const answers = await Promise.all(
      accounts.map(async (address, client) => {
        for (let n = 1; n < 20; n++) {
          if (client === 0 && n === 10) void end(first);
          expect(await cluster.deposit(address, 1)).toMatchObject({ balance: n });
        }
        return cluster.deposit(address, 1);
      }),
    );

    expect(await viewedBalances(second, ...answers)).toEqual(Object.fromEntries(accounts.map(({ id }) => [id, 20])));
    await eventually(() => expect(owned(first, second)).toEqual([0, 2]));
  });

  it('takes its leases back when it restarts under its name', async () => {
    const cluster = await clusterWithLease(FOREVER_MS);
    const before = await cluster.start({ replica: 'pod-0' });
    await cluster.deposit(account('a'), 1);
    await before.nats.core.close();
    await cluster.start({ replica: 'pod-0' });
    expect(await cluster.deposit(account('a'), 1)).toMatchObject({ balance: 2 });
  });
});

describe('a replica that leaves', () => {
  it('projects all that it has committed, although commands keep coming', async () => {
    // Its bound on the wait is then of no account.
    const node = await new LedgerCluster(nats(), postgres(), { tuning: { patienceMs: FOREVER_MS } }).open();
    const { index } = node.service.env;
    const term = await takeOver(node);
    const deposit = (): Promise<unknown> => term.execute(accountIn(0), { type: 'deposit', amount: 1 });
    await deposit();
    const project = index.project.bind(index);
    vi.spyOn(index, 'project').mockImplementation(async (...batches) => {
      await deposit().catch(() => undefined);
      return project(...batches);
    });
    await deposit();

    await term.close();
    expect(await index.checkpoint(0)).toBe((await node.service.env.stream(0).last())?.sequence);
  });

  it('waits for an append that followed another without a pause', async () => {
    const { env } = (await new LedgerCluster(nats(), postgres()).open()).service;
    const stream = env.stream(0);
    const appender = new Appender(env, 0, stream, { appended: () => undefined, failed: () => undefined });
    const append = stream.append.bind(stream);
    const storedWhenIdle = new Promise((resolve) => {
      vi.spyOn(stream, 'append').mockImplementation(async (bytes, sequence) => {
        await Promise.resolve();
        if (sequence === 0) void appender.barrier();
        else resolve(appender.idle.then(() => appender.sequence));
        return append(bytes, sequence);
      });
    });
    await appender.barrier();
    expect(await storedWhenIdle).toBe(2);
  });

  it('gives back a lease that it was just taking', async () => {
    const { env } = (await new LedgerCluster(nats(), postgres()).open()).service;
    const registers = new MemoryRegisters(env.clock);
    const events = { gained: vi.fn(), lost: vi.fn(), handOver: vi.fn(), agreed: vi.fn(), announce: vi.fn() };
    const leases = new Leases(env, registers, 'leaver', events);
    leases.start();
    await leases.leave();

    expect(events.gained).not.toHaveBeenCalled();
    expect((await registers.get(`${env.service}.partition.0`))?.value).toHaveLength(0);
  });
});

describe('a lone replica', () => {
  it('keeps its partitions although it computes for longer than a lease', async () => {
    const cluster = await clusterWithLease(1_500);
    const node = await cluster.start();
    await eventually(() => expect(owned(node)).toEqual([2]));
    const terms = [...node.terms];
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2_000);
    expect(await cluster.deposit(account('a'), 1)).toMatchObject({ balance: 1 });
    expect(terms.map(({ stopped }) => stopped.aborted)).toEqual([false, false]);
  });
});

describe('a deposed owner', () => {
  it.each([
    ['a write', { type: 'withdraw', amount: 10 }],
    ['a refusal', { type: 'withdraw', amount: 11 }],
    ['an answer that changes nothing', { type: 'inquire' }],
  ] as const)('is stopped by the fence before it gives %s', async (_, command) => {
    // Without a look at the index, only the append can tell it that it was deposed.
    const cluster = new LedgerCluster(nats(), postgres(), { tuning: { tickMs: 60_000, projectionLingerMs: 60_000 } });
    const address = accountIn(0);
    const deposed = await takeOver(await cluster.open());
    await deposed.execute(address, { type: 'deposit', amount: 10 });
    const node = await cluster.open();
    const owner = await takeOver(node);
    await owner.execute(address, { type: 'withdraw', amount: 10 });
    const last = await node.service.env.stream(0).last();

    await expect(deposed.execute(address, command)).rejects.toThrow('another owner has written to the log');
    expect(deposed.stopped.aborted).toBe(true);
    expect(await node.service.env.stream(0).last()).toEqual(last);
    expect(await owner.execute(address, { type: 'inquire' })).toEqual({ version: 2, balance: 0 });
  });
});

describe('a message of a newer format level', () => {
  const batchAt = (formatLevel: number) => Batch.encode({ formatLevel, epoch: 9, timeMs: 1, entries: [] }).finish();

  it('stops its partition, and the start of a replica, and nothing is written after it', async () => {
    const cluster = new LedgerCluster(nats(), postgres());
    const node = await cluster.start();
    await cluster.deposit(accountIn(0), 1);
    const term = [...node.terms].find(({ number }) => number === 0)!;
    const stream = node.service.env.stream(0);
    const { sequence } = (await stream.last())!;
    expect(await stream.append(batchAt(FORMAT_LEVEL + 1), sequence)).toBe(true);

    await expect(term.execute(accountIn(0), { type: 'inquire' })).rejects.toMatchObject({ code: 'unavailable' });
    await eventually(() => expect(cluster.logged.join('\n')).toMatch(/stepping down .*upgrade Premise/));
    await expect(cluster.open()).rejects.toMatchObject({ code: 'log_unreadable' });
    expect(await node.service.ready()).toBe(false);
    expect((await stream.last())?.sequence).toBe(sequence + 1);
    expect(await cluster.deposit(accountIn(1), 1)).toMatchObject({ balance: 1 });
  });

  it('is not skipped in the middle of the log', async () => {
    const cluster = new LedgerCluster(nats(), postgres());
    const node = await cluster.open();
    for (const [n, level] of [FORMAT_LEVEL + 1, FORMAT_LEVEL].entries()) {
      await node.service.env.stream(0).append(batchAt(level), n);
    }
    const term = await takeOver(node);

    await expect(term.execute(accountIn(0), { type: 'inquire' })).rejects.toMatchObject({ code: 'unavailable' });
    expect(term.stopped.reason.message).toMatch(/message 1 .*upgrade Premise/);
    expect(await node.service.env.index.checkpoint(0)).toBe(0);
  });
});
