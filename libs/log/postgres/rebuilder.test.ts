import { describe, expect, it } from 'vitest';
import { PremiseError } from '#lib/platform/errors.js';
import { account, accountIn, LedgerCluster, rebuild, viewedBalances, type Node } from '../testing/ledger-cluster.js';
import { ledgerViews } from '../testing/ledger-views.js';
import type { LedgerEvent } from '../testing/ledger.js';
import { eventually, useNats, usePostgres } from '../testing/real-stores.js';
import { rowsOf, sql } from '../testing/stored-data.js';
import type { Views } from './database.js';

const DERIVED = ['commits', 'aggregates', 'balances'];

const nats = useNats();
const postgres = usePostgres();

/** The ledger's views, of which a rebuild can project only as many commits as `allowance` has left. */
function rationedViews(cluster: LedgerCluster, allowance: { commits: number }): Views<LedgerEvent> {
  const views = ledgerViews(cluster.name);
  return {
    ...views,
    async project(manager, commits) {
      const isRebuild = manager.dataSource.driver.schema?.endsWith('_rebuild');
      if (isRebuild && (allowance.commits -= commits.length) < 0) throw new PremiseError('unavailable', 'it is held');
      await views.project(manager, commits);
    },
  };
}

async function shadows({ service: { database } }: Node): Promise<number> {
  return (await sql(database, `SELECT FROM pg_namespace WHERE nspname = '$schema_rebuild'`)).length;
}

describe('a rebuild', () => {
  it('serves while it is held part-way, outlives its replicas, and mends the tables', async () => {
    const cluster = new LedgerCluster(nats(), postgres(), { tuning: { projectionBytes: 1, idleMs: 1 } });
    const allowance = { commits: 3 };
    const views = rationedViews(cluster, allowance);
    const nodes = [await cluster.start({ views }), await cluster.start({ views })];
    await eventually(() => expect(nodes.map(({ terms }) => terms.size)).toEqual([1, 1]));
    const [a, b] = [accountIn(0), accountIn(1)];
    for (let turn = 0; turn < 4; turn++)
      await viewedBalances(nodes[0]!, await cluster.deposit(a, 1, `note ${turn}`), await cluster.deposit(b, 1));
    await sql(nodes[0]!.service.database, 'UPDATE $schema.balances SET balance = balance + 100');

    await nodes[1]!.service.beginRebuild();
    await eventually(() => expect(allowance.commits).toBeLessThan(0));
    for (const node of nodes) await node.service.stop();
    const heir = await cluster.start({ views });
    const { database } = heir.service;
    // A new owner has nothing in memory, so each of these is loaded from the live tables.
    expect(await cluster.notes(a)).toContain('note 3');
    const answers = [await cluster.deposit(b, 1), await cluster.deposit(account('new'), 7)];
    expect(await viewedBalances(heir, ...answers)).toEqual({ [a.id]: 104, [b.id]: 105, new: 7 });
    expect(await sql(database, 'SELECT FROM "$schema_rebuild".commits')).toHaveLength(3);
    await expect(heir.service.awaitRebuilt(0)).rejects.toThrow('still under way');
    const before = await rowsOf(database, ['commits', 'aggregates']);

    allowance.commits = Infinity;
    await heir.service.awaitRebuilt(30_000);
    expect(await viewedBalances(heir)).toEqual({ [a.id]: 4, [b.id]: 5, new: 7 });
    expect(await rowsOf(database, ['commits', 'aggregates'])).toEqual(before);
    expect(await shadows(heir)).toBe(0);
  });

  it('swaps under writes, and no read fails, goes back or sees tables of two instants', async () => {
    const cluster = new LedgerCluster(nats(), postgres());
    const nodes = [await cluster.start(), await cluster.start()];
    await eventually(() => expect(nodes.map(({ terms }) => terms.size)).toEqual([1, 1]));
    let [rebuilding, deposits] = [true, 0];
    const write = async (partition: number): Promise<void> => {
      for (; rebuilding; deposits++) await cluster.deposit(accountIn(partition), 1);
    };
    const read = async ({ service }: Node): Promise<void> => {
      for (let seen = 0; rebuilding;) {
        const [balance, commits] = await service.database.snapshot(async (manager) => {
          const one = async (what: string): Promise<number> => Number((await manager.query(what))[0].it);
          const { schema } = service.database;
          return [
            await one(`SELECT sum(balance) AS it FROM ${schema}.balances`),
            await one(`SELECT count(*) AS it FROM ${schema}.commits`),
          ];
        });
        expect(balance).toBe(commits);
        expect(commits).toBeGreaterThanOrEqual(seen);
        seen = commits;
      }
    };
    const rebuilds = async (): Promise<void> => {
      for (const node of [...nodes, ...nodes]) await rebuild(node);
    };
    await Promise.all([rebuilds().finally(() => (rebuilding = false)), write(0), write(1), ...nodes.map(read)]);

    const last = [await cluster.deposit(accountIn(0), 1), await cluster.deposit(accountIn(1), 1)];
    const balances = Object.values(await viewedBalances(nodes[0]!, ...last));
    expect(balances[0]! + balances[1]!).toBe(deposits + 2);
    expect(cluster.logged.filter((line) => /stepping down|cannot project/.test(line))).toEqual([]);
  });

  it('is given up if the log cannot be read, and leaves the live tables as they were', async () => {
    const cluster = new LedgerCluster(nats(), postgres());
    const node = await cluster.start();
    const answers = [await cluster.deposit(accountIn(0), 1), await cluster.deposit(accountIn(0), 2)];
    await viewedBalances(node, ...answers);
    const before = await rowsOf(node.service.database, DERIVED);
    await node.nats.jsm.streams.deleteMessage(`PREMISE_LOG_${cluster.name.toUpperCase()}_0`, 2);

    await expect(rebuild(node)).rejects.toThrow(/was given up.*lacks message 2/);
    expect(await rowsOf(node.service.database, DERIVED)).toEqual(before);
    expect(await shadows(node)).toBe(0);
  });

  it("keeps an operator's grants and tables, and refuses to drop their view", async () => {
    const node = await new LedgerCluster(nats(), postgres()).start();
    const { database } = node.service;
    await sql(database, 'GRANT SELECT ON $schema.balances TO PUBLIC; CREATE TABLE $schema.own AS SELECT 1 AS kept');
    await sql(database, 'CREATE VIEW $schema.report AS TABLE $schema.balances');
    await expect(rebuild(node)).rejects.toThrow(`the view ${database.schema}.report depends`);

    await sql(database, 'DROP VIEW $schema.report');
    await rebuild(node);
    const mayRead = (table: string): string =>
      `has_table_privilege('public', '$schema.${table}', 'SELECT') AS ${table}`;
    expect(await sql(database, `SELECT kept, ${mayRead('balances')}, ${mayRead('commits')} FROM $schema.own`)).toEqual([
      { kept: 1, balances: true, commits: false },
    ]);
  });
});
