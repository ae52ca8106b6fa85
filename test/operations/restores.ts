import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { runIdOf } from '#lib/contracts/aggregate-ids.js';
import { connectTo } from '#lib/log/testing/real-stores.js';
import { Client, type Run, type StepFile } from '#lib/sdk/index.js';
import { eventually } from '../support/eventually.js';
import type { Site } from '../support/site.js';
import { fill, planOf, readAll, type Stage } from './stage.js';

const GO: StepFile = { id: 'go', waitFor: 'go' };
const isHeld = ({ effects, status }: Run) => status === 'waiting' && effects.some((it) => it.status === 'held');

/** One story, in order: an installation is backed up, goes on, is lost, and is restored. */
export function restores(stage: Stage): void {
  let [old, fresh] = [] as Site[] as [Site, Site];
  let [file, erasures, apiKey] = ['', '', ''];
  let leaked: Awaited<ReturnType<Client['keys']['create']>>;
  let before: Awaited<ReturnType<typeof readAll>>;
  const ids = { paid: '', unpaid: '', agent: '', annEnded: '', annOpen: '', bob: '' };
  const paid = (path: string) => stage.shop.calls(path).length;
  const keyed = (path: string, order: number) => stage.pay('pay', path, { key: `order:${order}` });
  const invoice = () => ({ ...planOf(stage.pay('pay', 'invoice')), key: 'invoice 7' });
  const keyOfCall = (path: string) => stage.shop.calls(path)[0]?.headers['idempotency-key'];

  beforeAll(async () => {
    [old, fresh] = await Promise.all([stage.site(), stage.site()]);
    [file, erasures] = [join(old.folder, 'backup'), join(old.data, 'erasures')];
    fresh.env.PREMISE_MASTER_KEY = old.env.PREMISE_MASTER_KEY!;
    const { client } = await old.start();
    await fill(client);
    const people = client.memory.scope('people');
    for (const subject of ['ann', 'bob', 'eve']) await people.setConsent(subject, true);
    await people.rememberAll([
      { id: 'ann', text: 'Ann lives in Nice', subject: 'ann' },
      { id: 'about-ann', text: 'A customer lives by the sea', cites: ['ann'] },
      { id: 'eve', text: 'Eve likes tea', subject: 'eve', class: 'user' },
      { id: 'secret', text: 'The vault opens with 1234' },
      { id: 'bob', text: 'Bob lives in Lyon', subject: 'bob' },
    ]);
    await client.memory.erase('bob');
    await people.remember({ id: 'bob-again', text: 'Bob has come back', subject: 'bob' });
    const urls = ['first', 'second', 'third'].map((path) => stage.shop.url(path));
    const booking = stage.pay('book', 'ann-book', {
      compensate: { tool: 'send', input: { url: stage.shop.url('ann-undo') } },
    });
    const submissions = {
      paid: planOf(GO, { ...keyed('paid', 1), needs: ['go'] }),
      unpaid: planOf(GO, stage.pay('pay', 'unpaid', { needs: ['go'] })),
      agent: planOf(GO, { id: 'pay', specialist: 'treasurer', tools: ['send'], input: { urls }, needs: ['go'] }),
      annEnded: { ...planOf({ id: 'sum', tool: 'add', input: { a: 1, b: 2 } }), subject: 'ann' },
      annOpen: { ...planOf(booking, { ...GO, needs: ['book'] }), subject: 'ann' },
      bob: { ...planOf(GO), subject: 'bob' },
    };
    for (const [name, submission] of Object.entries(submissions)) {
      const { id } = await client.submit(submission);
      await old.until(id, 'it rests', ({ status }) => status !== 'running');
      Object.assign(ids, { [name]: id });
    }
    await client.triggers.put(
      { name: 'hook', webhook: { auth: 'bearer' }, ...planOf(stage.pay('pay', 'hook')) },
      { secret: 's'.repeat(32) },
    );
    apiKey = (await client.keys.create('ops', { roles: ['admin'], tenant: 'acme' })).secret;
    leaked = await client.keys.create('leaked', { roles: ['reader'] });
    await client.run(planOf(keyed('early', 0)));
    before = await readAll(client);
  });

  const deliver = async (site: Site, id: string): Promise<string> => {
    const headers = { authorization: `Bearer ${'s'.repeat(32)}`, 'idempotency-key': id };
    const response = await fetch(`http://127.0.0.1:${site.httpPort}/triggers/hook`, {
      method: 'POST',
      headers,
      body: '{}',
    });
    return ((await response.json()) as { runId: string }).runId;
  };

  it('backs up while it serves, and replaces no file', async () => {
    let busy = true;
    const load = (async () => {
      while (busy) expect((await old.client.run({ agent: 'add', input: { a: 1, b: 1 } })).result).toBe(2);
    })();
    const summary = await old.json(['admin', 'backup', file]).finally(() => (busy = false));
    await load;
    expect(summary).toMatchObject({ file, partitions: { manager: 4, memory: 4, belief: 4 } });
    expect(await old.json(['admin', 'verify', file])).toEqual(summary);
    expect((await old.premise(['admin', 'backup', file])).stderr).toContain('a backup replaces no file');
  });

  it('goes on: it pays, revokes, erases and forgets', async () => {
    const { client } = old;
    stage.shop.on('third', ({ number }) => [number === 1 ? 409 : 200, { receipt: number }]);
    for (const id of [ids.paid, ids.agent]) await client.observe(id, 'go', true).then(() => client.wait(id));
    for (const lost of [planOf(keyed('lost', 2)), planOf(keyed('doubted', 3)), invoice()]) await client.run(lost);
    await client.keys.revoke(leaked.id);
    await client.wait(await deliver(old, 'one'));
    await eventually('ann to be erased', async () => (await client.memory.erase('ann', { key: 'ann' })).finishedAt);
    await client.memory.scope('people').forget('secret');
    await client.memory.scope('people').setConsent('eve', false);
    expect(['paid', 'first', 'second', 'lost', 'hook', 'ann-undo'].map(paid)).toEqual([1, 1, 1, 1, 1, 1]);
  });

  it('refuses what could not be restored whole, and writes nothing', async () => {
    const bytes = readFileSync(file);
    const variant = (name: string, content: Uint8Array): string => (
      writeFileSync(join(old.folder, name), content),
      join(old.folder, name)
    );
    const flipped = Buffer.from(bytes);
    flipped[bytes.length - 100]! ^= 1;
    const listed = ['--erasures', erasures];
    const cases: [args: string[], env: Record<string, string>, message: string][] = [
      [[variant('flipped', flipped), ...listed], {}, 'fails its checksum'],
      [[variant('short', bytes.subarray(0, -36)), ...listed], {}, 'is cut short'],
      [
        [file, ...listed],
        { PREMISE_MASTER_KEY: Buffer.alloc(32, 7).toString('base64') },
        'the master key is not the one',
      ],
      [[file], {}, '--erasures DIR'],
      [[file, '--erasures', fresh.folder], {}, "is not this backup's erasure list"],
      [[file, ...listed, '--partitions', '6'], {}, 'a multiple of 4'],
      [[file, ...listed], { PREMISE_PARTITIONS: '6' }, 'a multiple of 4'],
      [[file, ...listed], { PREMISE_NATS_URL: old.nats!.url }, 'the target is running'],
      [[file, ...listed], { PREMISE_POSTGRES_URL: old.env.PREMISE_POSTGRES_URL! }, 'database is not empty'],
    ];
    const outcomes = await Promise.all(cases.map(([args, env]) => fresh.premise(['admin', 'restore', ...args], env)));
    expect(outcomes.map(({ stderr }) => stderr)).toEqual(
      cases.map(([, , message]) => expect.stringContaining(message)),
    );
    expect(outcomes.filter(({ status }) => status === 0)).toEqual([]);
    const { streams, storage } = await (await connectTo(fresh.nats!)).jsm.getAccountInfo();
    expect([streams, storage]).toEqual([0, 0]);

    await old.stop();
    expect((await old.premise(['admin', 'restore', file, ...listed])).stderr).toContain('the target is not empty');
  });

  it('restores the same runs, memories, beliefs, triggers and keys', async () => {
    const own = { PREMISE_ERASURES_DIR: join(fresh.folder, 'erasures') };
    expect(await fresh.json(['admin', 'restore', file, '--erasures', erasures], own)).toMatchObject({
      ...{ erasures: 3, discardedRuns: [ids.annOpen], heldTriggers: 2 },
      ...{ revokedKeys: 1, lostRuns: 4, doubtedKeys: 3 },
    });
    const filesIn = (dir: string) => readdirSync(dir, { recursive: true }).sort();
    expect(filesIn(own.PREMISE_ERASURES_DIR)).toEqual(filesIn(erasures));
    await fresh.start(own);
    expect(await readAll(fresh.client)).toEqual(before);
    const reader = new Client({ server: fresh.server, apiKey });
    expect(await reader.keys.list().finally(() => reader.close())).toMatchObject([{ name: 'ops' }]);
  });

  it('keeps revoked a key that was revoked after the backup', async () => {
    const thief = new Client({ server: fresh.server, apiKey: leaked.secret });
    await expect(thief.list().finally(() => thief.close())).rejects.toThrow('revoked');
  });

  it('keeps erased what was erased after the backup, and only that', async () => {
    const { client } = fresh;
    for (const id of [ids.annEnded, ids.annOpen])
      await expect(client.get(id)).rejects.toMatchObject({ code: 'content_erased' });
    const people = client.memory.scope('people');
    expect((await people.recall('')).results.map(({ id }) => id)).toEqual(['bob-again']);
    for (const id of ['ann', 'about-ann', 'eve', 'secret']) expect((await people.get(id)).status).toBe('forgotten');
    expect((await client.get(ids.bob)).status).toBe('waiting');
    expect(paid('ann-undo')).toBe(1);
  });

  it('does not pay again what was paid after the backup', async () => {
    const { client } = fresh;
    for (const id of [ids.paid, ids.unpaid, ids.agent]) await client.observe(id, 'go', true);
    const [held] = (await fresh.until(ids.paid, 'it is held', isHeld)).effects;
    expect(held?.idempotencyKey).toBe(keyOfCall('paid'));
    const rival = await client.submit(planOf(keyed('paid', 1)));
    await fresh.until(rival.id, 'it waits for the key', ({ reason }) => reason?.includes('claimed the key'));
    expect((await fresh.premise(['admin', 'stuck'])).stdout).toContain(
      `send may have happened after the backup (idempotency key ${held?.idempotencyKey})`,
    );

    await client.settle(ids.paid, 'pay', { happened: true, output: { receipt: 1 } });
    for (const id of [ids.paid, rival.id]) expect((await client.wait(id)).steps.pay?.output).toEqual({ receipt: 1 });
    expect(paid('paid')).toBe(1);
  });

  it("holds each of an agent's effects in turn, until it is released", async () => {
    const { client } = fresh;
    const waitsAt = (path: string) =>
      fresh.until(ids.agent, path, (run) => isHeld(run) && JSON.stringify(run.effects.at(-1)?.input).includes(path));
    for (const path of ['first', 'second']) {
      await waitsAt(path);
      await client.settle(ids.agent, 'pay', { happened: true, output: path });
    }
    await waitsAt('third');
    expect(await fresh.json(['admin', 'release', ids.agent])).toEqual({ released: [ids.agent] });
    expect((await client.wait(ids.agent)).steps.pay?.output).toEqual(['first', 'second', { receipt: 2 }]);
    expect(['first', 'second'].map(paid)).toEqual([1, 1]);
  });

  it('holds a lost run that is submitted again, and names what it had tried', async () => {
    const { client } = fresh;
    await expect(client.get(runIdOf('default', invoice().key))).rejects.toMatchObject({ code: 'not_found' });
    const { id } = await client.submit(invoice());
    await fresh.until(id, 'it is held', isHeld);
    const { work } = await client.operations.stuck();
    expect(work.find((each) => each.id === id)?.message).toContain(
      `send in step pay (idempotency key ${keyOfCall('invoice')})`,
    );
    await fresh.stop();
    await fresh.start({ PREMISE_ERASURES_DIR: join(fresh.folder, 'erasures') });
    await client.settle(id, 'pay', { happened: true, output: 'found' });
    expect((await client.run(invoice())).steps.pay?.output).toBe('found');
    expect((await fresh.premise(['runs', 'watch', id])).stdout).toContain('held after a restore');
    expect(paid('invoice')).toBe(1);
  });

  it('holds any run that claims a key which was used after the backup, until that is settled', async () => {
    const { client } = fresh;
    const { id } = await client.submit(planOf(keyed('doubted', 3)));
    expect((await fresh.until(id, 'it is held', isHeld)).effects[0]?.idempotencyKey).toBe(keyOfCall('doubted'));
    await client.settle(id, 'pay', { happened: true, output: 'found' });
    expect((await client.run(planOf(keyed('doubted', 3)))).steps.pay?.output).toBe('found');
    expect(paid('doubted')).toBe(1);
  });

  it('takes the word of an operator on the key of a run that was lost', async () => {
    const { operations } = fresh.client;
    expect(await fresh.json(['admin', 'record-key', 'order:2', '--output', '"by hand"'])).toEqual({ recorded: true });
    expect(await operations.recordKey('order:2')).toBe(false);
    expect((await fresh.client.run(planOf(keyed('lost', 2)))).steps.pay?.output).toBe('by hand');
    expect(paid('lost')).toBe(1);
  });

  it('holds the runs of a trigger that fires again, and lets new work and what is released go on', async () => {
    const { client } = fresh;
    const again = await deliver(fresh, 'one');
    await fresh.until(again, 'it is held', isHeld);
    await client.cancel(again);
    expect((await client.run(planOf(stage.pay('pay', 'new')))).status).toBe('succeeded');
    await fresh.until(ids.unpaid, 'it is held', isHeld);
    expect([paid('hook'), paid('unpaid')]).toEqual([1, 0]);

    const { released } = await fresh.json(['admin', 'release', '--all']);
    expect(released).toEqual(expect.arrayContaining([ids.unpaid, ids.bob, 'trigger:hook', 'trigger:yearly']));
    for (const id of [ids.unpaid, await deliver(fresh, 'two')])
      expect((await client.wait(id)).status).toBe('succeeded');
    expect([paid('hook'), paid('unpaid')]).toEqual([2, 1]);
    expect(await client.operations.stuck()).toEqual({ work: [], truncated: false, otherTenants: [] });
    await fresh.stop();
  });
}

export function dataFolders(stage: Stage): void {
  it('backs up a running `premise dev`, restores it into a new folder, and moves that to more partitions', async () => {
    const [old, restored, moved] = await Promise.all([stage.embedded(), stage.embedded(), stage.embedded()]);
    await fill((await old.start()).client);
    const { id } = await old.client.submit(planOf(GO, stage.pay('pay', 'moved', { needs: ['go'] })));
    const before = await readAll(old.client);
    const file = join(old.folder, 'backup');
    await old.json(['admin', 'backup', file]);
    await old.stop();

    const from = ['--erasures', join(old.data, 'erasures'), '--master-key', join(old.data, 'master.key')];
    expect(await restored.json(['admin', 'restore', file, ...from])).toMatchObject({ heldRuns: 1, erasures: 0 });
    await restored.json(['admin', 'release', '--all']);
    const { partitions } = await restored.json(['admin', 'copy', moved.data, '--partitions', '8']);
    expect(partitions).toEqual({ manager: 8, memory: 8, belief: 8 });

    const [refusal] = await Promise.all([restored.premise(['runs', 'list']), moved.start()]);
    expect(refusal.stderr).toContain('has taken its place');
    expect(await readAll(moved.client)).toEqual(before);
    await moved.client.observe(id, 'go', true);
    expect((await moved.client.wait(id)).status).toBe('succeeded');
    await moved.stop();
  });
}
