import { randomBytes } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { Commit } from '#lib/contracts/generated/premise/v1/log.js';
import { BATCH_BYTES } from './format.js';
import { Bucket } from './jetstream/bucket.js';
import { account, accountIn, LedgerCluster, rebuild, viewedBalances } from './testing/ledger-cluster.js';
import { useNats, usePostgres } from './testing/real-stores.js';
import { rowsOf, sql, streamsHolding } from './testing/stored-data.js';

const nats = useNats();
const postgres = usePostgres();

const text = (bytes: number): string => randomBytes(bytes / 2).toString('hex');

describe.each([1_100_000, 5_000_000])('%i bytes', (size) => {
  it('of content, or of events, come back from the log alone', async () => {
    const cluster = new LedgerCluster(nats(), postgres());
    const before = await cluster.start();
    const [note, job, address] = [text(size), text(size), accountIn(0)];
    await cluster.deposit(address, 1, note);
    await cluster.send(address, { type: 'startJob', job });
    await before.service.stop();

    const idle = await cluster.open();
    await sql(idle.service.database, 'DROP SCHEMA $schema CASCADE');
    const stream = idle.service.env.stream(0);
    const messages = await stream.read(0, (await stream.last())!.sequence);
    expect(Math.max(...messages.map(({ bytes }) => bytes.length))).toBeLessThan(BATCH_BYTES);

    await cluster.start();
    expect((await cluster.notes(address)).map((read) => read === note)).toEqual([true]);
    expect(await cluster.send(address, { type: 'finishJob', job })).toMatchObject({ version: 4 });
  });
});

describe('content', () => {
  it('is in no stream, table or log line as plain text', async () => {
    const cluster = new LedgerCluster(nats(), postgres(), { tuning: { snapshotFloorBytes: 1 } });
    const node = await cluster.start();
    const [secret, id] = [text(32), text(32)];
    // In the commit, in an object, and in a parcel on the way.
    for (const repeats of [1, 3_000, 10_000]) {
      await viewedBalances(node, await cluster.deposit(account(id), 1, secret.repeat(repeats)));
    }
    expect(await cluster.notes(account(id))).toHaveLength(3);

    expect(await streamsHolding(nats(), id)).toEqual([expect.stringContaining('PREMISE_LOG_')]);
    expect(await streamsHolding(nats(), secret)).toEqual([]);
    const { commits, snapshots } = await rowsOf(node.service.database, ['commits', 'snapshots']);
    expect([commits!.length, snapshots!.length]).toEqual([3, 1]);
    expect([...commits!, ...snapshots!].filter(({ body }) => body.includes(secret))).toEqual([]);
    expect(cluster.logged.join()).not.toContain(secret);
  });

  it('cannot be read once its key is destroyed, which wipes the key from disk and spares the others', async () => {
    const cluster = new LedgerCluster(nats(), postgres(), { tuning: { snapshotFloorBytes: 1 } });
    const before = await cluster.start();
    const answers = [await cluster.deposit(account('a'), 1, 'erased'), await cluster.deposit(account('b'), 2, 'kept')];
    await viewedBalances(before, ...answers);
    const [row] = await sql(before.service.database, `SELECT body FROM $schema.commits WHERE aggregate_id = 'a'`);
    const ref = Commit.decode(row.body).key!;
    const block = (await new Bucket(before.nats, 'premise_keys').get(`acme.${ref.block}`))!.value;
    const piece = block.subarray(100, 164);
    expect(await streamsHolding(nats(), piece)).toEqual(['KV_premise_keys']);

    await Promise.all([1, 2].map(() => before.service.env.keys.destroy('acme', ref)));
    expect(await streamsHolding(nats(), piece)).toEqual([]);
    await before.service.stop();

    const after = await cluster.start();
    await expect(cluster.notes(account('a'))).rejects.toMatchObject({ code: 'content_erased' });
    expect(await cluster.notes(account('b'))).toEqual(['kept']);
    await rebuild(after);
    expect(await viewedBalances(after, ...answers)).toEqual({ a: 1, b: 2 });
  });
});
