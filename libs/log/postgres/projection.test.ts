import { describe, expect, it } from 'vitest';
import { createPglite } from '#test/support/postgres-pglite.js';
import { createPostgres } from '#test/support/postgres.js';
import { Signal } from '#lib/platform/signal.js';
import { account, accountIn, LedgerCluster, rebuild, viewedBalances, type Node } from '../testing/ledger-cluster.js';
import { ledgerViews } from '../testing/ledger-views.js';
import type { LedgerEvent } from '../testing/ledger.js';
import { eventually, useNats, usePostgres } from '../testing/real-stores.js';
import { rowsOf, sql } from '../testing/stored-data.js';
import type { Views } from './database.js';

/** Snapshots are a cache, and checkpoints also count the fences of later owners. */
const DERIVED = ['commits', 'aggregates', 'balances'];

const nats = useNats();

/** The ledger's views, with a step before each projection. */
function viewsAfter(cluster: LedgerCluster, step: Views<LedgerEvent>['project']): Views<LedgerEvent> {
  const views = ledgerViews(cluster.name);
  return { ...views, project: (...args) => step(...args).then(() => views.project(...args)) };
}

describe.each([
  ['the best Postgres here', createPostgres],
  ['PGlite', createPglite],
])('projection into %s', (_, create) => {
  const postgres = usePostgres(create);

  it.each([
    ['is asked to', rebuild],
    ['loses its schema', ({ service }: Node) => sql(service.database, 'DROP SCHEMA $schema CASCADE')],
    ['loses one table', ({ service }: Node) => sql(service.database, 'DROP TABLE $schema.aggregates')],
  ])('rebuilds an equal database when it %s', async (_, damage) => {
    const cluster = new LedgerCluster(nats(), postgres());
    const node = await cluster.start();
    const answers = await Promise.all([
      ...Array.from({ length: 60 }, (_, n) => cluster.deposit(account(`a${n % 7}`), n, `note ${n}`)),
      cluster.send(account('busy'), { type: 'startJob', job: 'audit' }),
      cluster.send(account('due'), { type: 'promise', delayMs: 3_600_000 }),
    ]);
    await viewedBalances(node, ...answers);
    const before = await rowsOf(node.service.database, DERIVED);
    expect(before.commits).toHaveLength(62);

    await eventually<unknown>(() => damage(node));
    await eventually(async () => expect(await rowsOf(node.service.database, DERIVED)).toEqual(before));
  });

  it('cannot pay twice after the database goes back in time', async () => {
    // No look-up notices the loss first, so the load has to.
    const cluster = new LedgerCluster(nats(), postgres(), { tuning: { tickMs: 60_000 } });
    const before = await cluster.start();
    const tables = [...DERIVED, 'checkpoints'];
    const forEach = (text: string) => tables.map((table) => text.replaceAll('$table', `$schema.${table}`)).join(';');
    await viewedBalances(before, await cluster.deposit(account('a'), 10));
    await sql(before.service.database, forEach('CREATE TABLE $table_backup AS TABLE $table'));
    await viewedBalances(before, await cluster.send(account('a'), { type: 'withdraw', amount: 10 }, 'payment'));
    await before.service.stop();

    const after = await cluster.start();
    await eventually(() => expect(after.terms.size).toBe(2));
    await after.service.awaitProjected(await Promise.all([...after.terms].map((term) => term.head())), 30_000);
    await sql(after.service.database, forEach('DELETE FROM $table; INSERT INTO $table TABLE $table_backup'));
    expect(await viewedBalances(after)).toEqual({ a: 10 });

    const again = await cluster.send(account('a'), { type: 'withdraw', amount: 10 }, 'payment');
    expect(again).toMatchObject({ version: 2, balance: 0 });
    await expect(cluster.send(account('a'), { type: 'withdraw', amount: 10 })).rejects.toThrow('too low');
    expect(await viewedBalances(after, again)).toEqual({ a: 0 });
  });

  it('stalls only the views of an aggregate with a bad event, at that event, in a rebuild too', async () => {
    const cluster = new LedgerCluster(nats(), postgres());
    const views = viewsAfter(cluster, async (manager, commits) => {
      const jobs = commits.flatMap(({ events }) => events).flatMap((event) => ('job' in event ? [event.job] : []));
      if (jobs.includes('throws')) throw new Error('the view has a bug');
      if (jobs.includes('wrong SQL')) await manager.query('SELECT no_such_column');
      if (jobs.includes('\0')) await manager.query('SELECT $1::text', ['\0']);
    });
    const node = await cluster.start({ views });
    const commands = [
      { type: 'startJob', job: 'harmless' },
      { type: 'startJob', job: 'throws' },
      { type: 'startJob', job: 'wrong SQL' },
      { type: 'startJob', job: '\0' },
      { type: 'deposit', amount: 2 ** 31 },
    ] as const;
    const accounts = commands.map((_, n) => accountIn(0, `a${n}`));
    const answers = await Promise.all(
      accounts.map(async (address, n) => {
        await cluster.deposit(address, 1);
        await cluster.send(address, commands[n]!);
        return cluster.deposit(address, 1);
      }),
    );

    const viewed = await viewedBalances(node, ...answers);
    expect(accounts.map(({ id }) => viewed[id])).toEqual([2, 1, 1, 1, 1]);
    const before = await rowsOf(node.service.database, DERIVED);
    expect(before.aggregates!.map((row) => row.views_stalled_at_event)).toEqual([null, '2', '2', '2', '2']);
    expect(before.commits).toHaveLength(15);

    await rebuild(node);
    await viewedBalances(node, ...answers);
    expect(await rowsOf(node.service.database, DERIVED)).toEqual(before);
  });

  it('stalls nothing when the database is at fault', async () => {
    const cluster = new LedgerCluster(nats(), postgres());
    let failures = 3;
    const views = viewsAfter(cluster, async (manager) => {
      if (failures-- > 0) await manager.query(`DO $$ BEGIN RAISE disk_full; END $$`);
    });
    const node = await cluster.start({ views });
    expect(await viewedBalances(node, await cluster.deposit(account('a'), 1))).toEqual({ a: 1 });
  });

  it('gives up waiting for a position that is not projected, even if the database hangs', async () => {
    const cluster = new LedgerCluster(nats(), postgres());
    const [entered, released] = [new Signal(), new Signal()];
    let stuck: Promise<void> | undefined = undefined;
    const views = viewsAfter(cluster, async () => {
      entered.fire();
      await stuck;
    });
    const node = await cluster.start({ views, tuning: { patienceMs: 250 } });
    stuck = released.next();
    const [answer] = await Promise.all([cluster.deposit(account('a'), 1), entered.next()]);

    const waiting = node.service.awaitProjected([answer.position], 50).finally(() => released.fire());
    await expect(waiting).rejects.toThrow('the database is behind the log');
    await expect(node.service.awaitProjected(['other.0.1'], 50)).rejects.toMatchObject({ code: 'input_invalid' });
    expect(await viewedBalances(node, answer)).toEqual({ a: 1 });
  });

  it('slows intake while the projection is stuck, and takes it up again', async () => {
    const cluster = new LedgerCluster(nats(), postgres(), { tuning: { backlogBytes: 20_000, idleMs: 60_000 } });
    const released = new Signal();
    let stuck: Promise<void> | undefined = undefined;
    const node = await cluster.start({ views: viewsAfter(cluster, async () => stuck), tuning: { patienceMs: 250 } });
    const address = accountIn(0);
    await viewedBalances(node, await cluster.deposit(address, 1));
    const term = [...node.terms].find(({ number }) => number === 0)!;

    stuck = released.next();
    let taken = 0;
    const flood = async (): Promise<void> => {
      for (; taken < 50; taken++) await term.execute(address, { type: 'deposit', amount: 1, notes: ['x'.repeat(4e3)] });
    };
    await expect(flood().finally(() => released.fire())).rejects.toThrow('too far behind the log');
    expect(taken).toBeLessThanOrEqual(5);
    expect(await viewedBalances(node, await cluster.deposit(address, 1))).toEqual({ [address.id]: taken + 2 });
  });
});
