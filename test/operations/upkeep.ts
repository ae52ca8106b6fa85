import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { beforeAll, expect, it } from 'vitest';
import { Contract, ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import { ContractRegistry } from '#lib/log/contract-registry.js';
import { connectTo } from '#lib/log/testing/real-stores.js';
import type { StepFile } from '#lib/sdk/index.js';
import { eventually } from '../support/eventually.js';
import type { Site } from '../support/site.js';
import { fill, planOf, readAll, type Stage } from './stage.js';

const FAIL: StepFile = { id: 'fail', tool: 'fail', input: { message: 'no' }, needs: ['book'] };

/** One installation that archives all that is a second old. */
export function upkeep(stage: Stage): void {
  let site: Site;
  let before: Awaited<ReturnType<typeof readAll>>;
  const stuckOf = async (id: string) => (await site.client.operations.stuck()).work.filter((work) => work.id === id);
  const booking = (name: string): StepFile =>
    stage.pay('book', name, {
      key: name,
      compensate: { tool: 'send', input: { url: stage.shop.url(`${name}-undo`) } },
    });

  beforeAll(async () => {
    site = await stage.site({ PREMISE_ARCHIVE_AFTER: '1s' });
    site.env.PREMISE_ARCHIVE_DIR = join(site.folder, 'archive');
    await fill((await site.start()).client);
    before = await readAll(site.client);
  });

  it('moves the log and its objects into the archive', async () => {
    const nats = await connectTo(site.nats!);
    await eventually('each stream to keep only its last message', async () => {
      const { runs } = await site.client.list();
      const streams = await nats.jsm.streams.list().next();
      const objects = streams.find(({ config }) => config.name === 'PREMISE_OBJECTS')?.state.messages;
      const longest = Math.max(
        ...streams.map(({ config, state }) =>
          config.name.includes('_LOG_') && state.first_seq === 1 && state.last_seq > 2 ? 2 : 1,
        ),
      );
      return runs.length > 0 && objects === 0 && longest === 1;
    });
    expect(readdirSync(site.env.PREMISE_ARCHIVE_DIR!, { recursive: true }).join()).toMatch(
      /0000000000000001-\d{16}\.log/,
    );
    expect(await readAll(site.client)).toEqual(before);
  });

  it('gives no wrong answer and loses no write while it rebuilds from there', async () => {
    const { client } = site;
    let rebuilding = true;
    const meanwhile = async (work: (turn: number) => Promise<void>) => {
      for (let turn = 1; rebuilding; turn++) await work(turn);
    };
    const others = Promise.all([
      meanwhile(async () => expect((await client.list({ agent: 'echo', pageSize: 100 })).runs).toEqual(before.listed)),
      meanwhile(async () => expect((await client.memory.scopes()).map(({ name }) => name)).toContain('notes')),
      meanwhile(async () => expect(await client.memory.scope('notes').history('bank')).toEqual(before.memories[0])),
      meanwhile(async (a) => expect((await client.run({ agent: 'add', input: { a, b: 1 } })).result).toBe(a + 1)),
      meanwhile(async (turn) => {
        await client.memory.scope('diary').remember(`Entry ${turn} is about topic${turn}`);
        expect((await client.memory.scope('diary').describe()).records).toBe(turn);
      }),
    ]);
    const rebuilds = async () => {
      for (let times = 0; times < 3; times++) await client.rebuild();
    };
    await Promise.all([rebuilds().finally(() => (rebuilding = false)), others]);
    expect(await readAll(client)).toEqual(before);
  });

  it('serves during a rebuild that is killed, and keeps erased what was erased meanwhile', async () => {
    const { client } = site;
    const people = client.memory.scope('people');
    await people.remember({ id: 'dora', text: 'Dora lives in Ghent', subject: 'dora' });
    const { id } = await client.run({ agent: 'add', input: { a: 1, b: 1 }, subject: 'dora' });
    const traces = async (suffix: string) => [
      ...(await site.sql(`SELECT FROM premise_manager${suffix}.runs WHERE subject = 'dora'`)),
      ...(await site.sql(`SELECT FROM premise_memory${suffix}.records WHERE subject = 'dora' AND content IS NOT NULL`)),
    ];
    // The lock of a vacuum, which holds back the swap and nothing else.
    const vacuum = new pg.Client(site.env.PREMISE_POSTGRES_URL);
    await vacuum.connect();
    await vacuum.query('BEGIN; LOCK premise_manager.runs, premise_memory.terms IN SHARE UPDATE EXCLUSIVE MODE');
    const left = new AbortController();
    const asked = client.rebuild({ signal: left.signal }).catch(() => undefined);
    await eventually('the new tables to have her', async () => (await traces('_rebuild').catch(() => [])).length === 2);
    await eventually('her erasure', async () => (await client.memory.erase('dora', { key: 'dora' })).finishedAt);
    left.abort();
    await Promise.all([asked, site.stop('SIGKILL')]);
    await site.start();
    expect(await readAll(client)).toEqual(before);

    const shadows = () => site.sql(`SELECT FROM pg_namespace WHERE nspname ~ '^premise_(manager|memory)_rebuild$'`);
    expect(await shadows()).toHaveLength(2);
    await vacuum.end();
    await eventually('the rebuild to end by itself', async () => (await shadows()).length === 0);
    expect(await traces('')).toEqual([]);
    expect((await people.get('dora')).status).toBe('forgotten');
    await expect(client.get(id)).rejects.toMatchObject({ code: 'content_erased' });
    expect(await readAll(client)).toEqual(before);
  });

  it('lists a view that has stalled, and resumes it', async () => {
    const { client } = site;
    await site.sql(`ALTER TABLE premise_manager.runs ADD CONSTRAINT broken CHECK (subject <> 'cursed')`);
    const { id } = await client.run({ agent: 'add', input: { a: 1, b: 1 }, subject: 'cursed' });
    expect(await stuckOf(id)).toMatchObject([{ kind: 'stalled_view' }]);
    expect(await client.operations.retry(id)).toMatchObject([{ kind: 'stalled_view', resolved: false }]);

    await site.sql('ALTER TABLE premise_manager.runs DROP CONSTRAINT broken');
    expect(await site.json(['admin', 'retry', id])).toMatchObject([{ resolved: true }]);
    expect((await client.list({ query: 'cursed' })).runs).toMatchObject([{ id, status: 'succeeded' }]);
    expect(await stuckOf(id)).toEqual([]);
  });

  it('lists an unknown outcome, and tries only its look-up again', async () => {
    const { client } = site;
    let found = false;
    stage.shop.on('wired', () => [500, {}]);
    stage.shop.on('look-up', () => [200, { found, output: 'arrived' }]);
    const input = { url: stage.shop.url('wired'), lookUp: stage.shop.url('look-up') };
    const [wired, sent] = await Promise.all(
      ['wire', 'send'].map((tool) => client.submit(planOf({ id: 'pay', tool, input }))),
    );
    for (const { id } of [wired!, sent!]) {
      const work = await eventually('the outcome to be unknown', async () => (await stuckOf(id))[0]);
      expect(work).toMatchObject({ kind: 'unknown_outcome', stepId: 'pay', effect: 1 });
    }
    const elsewhere = async (role: 'operator' | 'admin') =>
      (await client.keys.create(role, { tenant: 'other', roles: [role] })).secret;
    expect((await site.premise(['admin', 'stuck'], { PREMISE_API_KEY: await elsewhere('operator') })).stdout).toMatch(
      /^Nothing is stuck\s+Other tenants have stuck work: default\n/,
    );
    const nothing = { work: [], truncated: false, otherTenants: [] };
    expect(await client.withKey(await elsewhere('admin')).operations.stuck()).toEqual(nothing);
    expect(await client.operations.stuck({ kinds: ['held_run'] })).toEqual(nothing);
    expect((await client.operations.stuck({ kinds: ['unknown_outcome'] })).work).not.toEqual([]);
    await expect(client.operations.retry(sent!.id)).rejects.toThrow('could repeat it');
    found = true;
    await client.operations.retry(wired!.id);
    expect((await client.wait(wired!.id)).steps.pay?.output).toBe('arrived');
    expect(stage.shop.calls('wired')).toHaveLength(2);
  });

  it('lists a compensation that has failed, and tries it again as a run of its own', async () => {
    const { client } = site;
    stage.shop.on('hotel-undo', ({ number }) => [number < 3 ? 409 : 200, {}]);
    const { id } = await client.run(planOf(booking('hotel'), FAIL));
    for (const failures of [1, 2]) {
      await eventually('the try to end', async () => (await stuckOf(id))[0]?.message === 'send is still in effect');
      expect(stage.shop.calls('hotel-undo')).toHaveLength(failures);
      await client.operations.retry(id);
    }
    await eventually('the effect to be undone', async () => (await stuckOf(id)).length === 0);
    expect(await client.get(id)).toMatchObject({ status: 'failed', effects: [{ status: 'compensated' }] });
    await client.run(planOf(booking('hotel')));
    expect([stage.shop.calls('hotel').length, stage.shop.calls('hotel-undo').length]).toEqual([2, 3]);
  });

  it('lists an order that no worker serves', async () => {
    const contract = Contract.create({ name: 'gone', version: '7', kind: ContractKind.TOOL, shared: true });
    await new ContractRegistry(await connectTo(site.nats!)).offer('default', [contract]);
    const { id } = await site.client.submit({ agent: 'gone' });
    const work = await eventually('the order to be missed', async () => (await stuckOf(id))[0]);
    expect(work).toMatchObject({ kind: 'no_worker', name: 'gone', message: expect.stringContaining('version 7') });
    await expect(site.client.operations.retry(id)).rejects.toThrow('start a worker');
    await site.client.cancel(id);
  });

  it('expires ended runs with their keys and rows, but not what is open, cited or stuck', async () => {
    const { client } = site;
    stage.shop.on('car-undo', () => [409, {}]);
    const stuck = await client.run(planOf(booking('car'), FAIL));
    const open = await client.submit(planOf({ id: 'go', waitFor: 'go' }));
    const submission = { agent: 'add', input: { a: 2, b: 2 }, key: 'once' };
    const [expiring, cited] = [await client.run(submission), await client.run({ ...submission, key: 'cited' })];
    const cites = [{ kind: 'work_result', owner: cited.id, id: 'main' } as const];
    await client.beliefs.workspace('books').report([{ hypothesis: 'account', score: 1, reporter: 'sums', cites }]);
    await site.stop();
    await site.start({ PREMISE_RUN_RETENTION: '1s' });

    const left = async () => (await client.list({ pageSize: 100 })).runs.map(({ id }) => id);
    await eventually('the runs to expire', async () => (await left()).length <= 4);
    const check = async () => {
      expect(await left()).toEqual(expect.arrayContaining([stuck.id, open.id, cited.id]));
      for (const read of [() => client.get(expiring.id), () => client.submit(submission)])
        await expect(read()).rejects.toMatchObject({ code: 'content_erased' });
      expect(await site.sql(`SELECT FROM premise_manager.commits WHERE aggregate_id = '${expiring.id}'`)).toHaveLength(
        1,
      );
    };
    await check();
    await client.rebuild();
    await check();
    await client.operations.retry(stuck.id, { compensated: true });
    await eventually('the mended run to expire', async () => !(await left()).includes(stuck.id));
  });

  it('backs up all that is archived, and refuses to start without its archive', async () => {
    const [file, archive] = [join(site.folder, 'backup'), site.env.PREMISE_ARCHIVE_DIR!];
    await site.client.triggers.delete('yearly');
    const { events } = await eventually('the log to rest', async () => {
      const [first, second] = [await site.client.rebuild(), await site.client.rebuild()];
      return first.events === second.events ? second : undefined;
    });
    await site.stop();
    expect((await site.json(['admin', 'backup', file])).events).toBe(events);
    renameSync(archive, `${archive}-away`);
    const refusals = await Promise.all([site.premise(['runs', 'list']), site.premise(['admin', 'backup', `${file}2`])]);
    for (const { stderr } of refusals) expect(stderr).toMatch(/messages 1 to \d+ have left the stream/);
  });
}
