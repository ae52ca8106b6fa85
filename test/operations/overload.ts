import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { connectTo } from '#lib/log/testing/real-stores.js';
import { Client, type PremiseError, type Submission } from '#lib/sdk/index.js';
import { eventually } from '../support/eventually.js';
import type { Site } from '../support/site.js';
import { planOf, type Stage } from './stage.js';

const MiB = 2 ** 20;

/** It does not wait for room. */
function hasty(site: Site): Client {
  const client = new Client({ server: site.server, patienceMs: 0 });
  onTestFinished(() => client.close());
  return client;
}

export function overload(stage: Stage): void {
  /** A run that pays once it is told to go. */
  const heavy = (path: string, bytes: number): Submission => ({
    ...planOf({ id: 'go', waitFor: 'go' }, stage.pay('pay', path, { needs: ['go'] })),
    input: { ballast: randomBytes(bytes / 2).toString('hex') },
  });
  const finish = async (site: Site, ids: string[], path: string) => {
    await Promise.all(ids.map((id) => site.client.observe(id, 'go', true)));
    for (const id of ids) expect((await site.client.wait(id)).status).toBe('succeeded');
    expect(stage.shop.calls(path)).toHaveLength(ids.length);
  };

  it('refuses new work past the limit of its store, while what it has accepted finishes', async () => {
    const site = await (await stage.site({ PREMISE_STORE_LIMIT_MB: '2' })).start();
    const client = hasty(site);
    const first = { ...heavy('limit', 1_000), key: 'first' };
    const accepted = [(await site.client.submit(first)).id];
    const refusal = await eventually('a refusal', () =>
      client.submit(heavy('limit', 200_000)).then(
        ({ id }) => void accepted.push(id),
        (error: PremiseError) => error,
      ),
    );
    expect(refusal).toMatchObject({
      code: 'overloaded',
      retryable: true,
      message: expect.stringContaining('limit of 2 MB'),
    });
    await eventually('memory to refuse', () =>
      client.memory
        .scope('s')
        .remember('More')
        .then(
          () => false,
          ({ code }) => code === 'overloaded',
        ),
    );
    await eventually('beliefs to refuse', () =>
      client.beliefs
        .workspace('w')
        .import('{}')
        .catch(({ code }) => code === 'overloaded'),
    );
    expect((await client.submit(first)).id).toBe(accepted[0]);
    await finish(site, accepted, 'limit');
    await site.stop();
  });

  it('says that its store is full, and finishes all that it had accepted once there is room', async () => {
    const site = await (await stage.site({}, `jetstream { max_file_store: ${4 * MiB} }`)).start();
    const accepted: string[] = [];
    for (let count = 0; count < 4; count++) accepted.push((await site.client.submit(heavy('full', 1_000))).id);
    let answer!: () => void;
    const answered = new Promise<void>((resolve) => (answer = resolve));
    stage.shop.on('under-way', () => answered.then(() => [200, 'paid']));
    const underWay = await site.client.submit(planOf(stage.pay('pay', 'under-way')));
    await eventually('a payment to be under way', () => stage.shop.calls('under-way').length);

    const { js, jsm } = await connectTo(site.nats!);
    await jsm.streams.add({ name: 'BALLAST', subjects: ['ballast'] });
    await eventually('the store to be full', () =>
      js.publish('ballast', Buffer.alloc(MiB / 2)).then(
        () => false,
        () => true,
      ),
    );
    answer();
    const refused = { ...heavy('never', 1_000), key: 'refused' };
    await expect(hasty(site).submit(refused)).rejects.toMatchObject({
      retryable: true,
      message: expect.stringContaining('store is full'),
    });

    await jsm.streams.delete('BALLAST');
    expect((await site.client.wait(underWay.id)).steps.pay?.output).toBe('paid');
    expect(stage.shop.calls('under-way')).toHaveLength(1);
    await finish(site, accepted, 'full');
    expect((await site.client.list()).runs).toHaveLength(accepted.length + 1);
    await site.stop();
  });

  it('names a disk that is really full as a cause, and loses nothing once NATS is started again', async ({ skip }) => {
    const site = await stage.site();
    const nats = site.nats!;
    const disk = join(nats.folder, 'jetstream');
    await nats.kill();
    const { status } = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=32m', 'tmpfs', disk]);
    skip(status !== 0, 'this user cannot mount a tmpfs');
    onTestFinished(() => void spawnSync('umount', ['--lazy', disk]));
    await nats.start();
    await site.start();
    const accepted: string[] = [];
    for (let count = 0; count < 4; count++) accepted.push((await site.client.submit(heavy('disk', 1_000))).id);

    expect(() => writeFileSync(join(disk, 'ballast'), Buffer.alloc(32 * MiB))).toThrow('ENOSPC');
    await expect(hasty(site).submit(heavy('never', 20_000))).rejects.toMatchObject({
      retryable: true,
      message: expect.stringContaining("NATS's disk is full"),
    });

    rmSync(join(disk, 'ballast'));
    await nats.kill();
    await nats.start();
    await finish(site, accepted, 'disk');
    expect((await site.client.list()).runs).toHaveLength(accepted.length);
    await site.stop();
  });

  it('makes room by itself when it has an archive', async () => {
    const site = await stage.site({}, `jetstream { max_file_store: ${3 * MiB} }`);
    await site.start({ PREMISE_ARCHIVE_DIR: join(site.folder, 'archive') });
    const accepted: string[] = [];
    for (let count = 0; count < 16; count++) accepted.push((await site.client.submit(heavy('archived', 240_000))).id);
    await finish(site, accepted, 'archived');
    await site.stop();
  });

  it('refuses new work while its projector lags, and loses none', async ({ skip }) => {
    skip(!stage.postgres.isServer, 'PGlite has one session, so nothing can hold a lock');
    const site = await (await stage.site({ PREMISE_PARTITIONS: '1' })).start();
    const blocker = new pg.Client(site.env.PREMISE_POSTGRES_URL);
    await blocker.connect();
    await blocker.query('BEGIN; LOCK premise_manager.commits IN SHARE MODE');
    const client = hasty(site);
    const accepted: string[] = [];
    // Content of this size stays in its commit, and so waits in memory for the database.
    const files = Object.fromEntries(Array.from({ length: 32 }, (_, number) => [`f${number}`, randomBytes(60_000)]));
    const refusal = await eventually('a refusal', () =>
      client.submit({ ...heavy('lag', 2), files }).then(
        ({ id }) => void accepted.push(id),
        (error: PremiseError) => error,
      ),
    ).finally(() => blocker.end());
    expect(refusal).toMatchObject({ code: 'overloaded', message: expect.stringContaining('too far behind the log') });
    accepted.push((await site.client.submit(heavy('lag', 2))).id);
    await finish(site, accepted, 'lag');
    expect((await site.client.list()).runs).toHaveLength(accepted.length);
    await site.stop();
  });
}
