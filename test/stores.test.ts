// Each release's store must open whole in every later one. `npm run fixture` writes them.
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { RestoreHolds } from '#app/manager/restore-holds.js';
import { ErasureList } from '#app/memory/erasure-list.js';
import { readBackup } from '#lib/log/backup/backup-file.js';
import { survey } from '#lib/log/backup/survey.js';
import { originOf } from '#lib/log/names.js';
import { connectTo, usePostgres } from '#lib/log/testing/real-stores.js';
import { Client } from '#lib/sdk/index.js';
import { Site } from './support/site.js';
import { loadNats, readEverything, readJson, STORES, type About } from './stores/stored.js';

const postgres = usePostgres();

describe.for(readdirSync(STORES))('the store of %s', (release) => {
  const folder = join(STORES, release);
  const about = readJson<About>(join(folder, 'about.json.gz'));

  it.for(['with', 'without'])('opens %s its database, and its open runs finish', async (database) => {
    const site = await Site.on(postgres(), {
      PREMISE_MASTER_KEY: about.masterKey,
      PREMISE_LOAD: join(folder, 'agents.js'),
    });
    onTestFinished(() => site.remove());
    cpSync(join(folder, 'archive'), join(site.folder, 'archive'), { recursive: true });
    await loadNats(await connectTo(site.nats!), readJson(join(folder, 'nats.json.gz')));
    if (database === 'with') await site.sql(readJson(join(folder, 'database.json.gz')));
    // It is opened a minute after it was written, so that nothing in it has expired.
    const { client } = await site.start({
      PREMISE_ARCHIVE_DIR: join(site.folder, 'archive'),
      NODE_OPTIONS: `--import ${pathToFileURL(join(STORES, '../shifted-clock.js')).href}`,
      CLOCK_STARTS_AT_MS: String(about.timeMs + 60_000),
    });

    expect(await readEverything(client)).toMatchObject(about.seen);
    await expect(client.get(about.erased)).rejects.toMatchObject({ code: 'content_erased' });
    const reader = new Client({ server: site.server, apiKey: about.apiKey });
    await expect(reader.operations.stuck().finally(() => reader.close())).rejects.toMatchObject({ code: 'forbidden' });

    const { observation, approval, release: held } = about.open;
    for (const id of observation) await client.observe(id, 'go', true);
    for (const id of approval) await client.asks.approve((await client.get(id)).asks[0]!.id);
    for (const id of held) expect(await client.operations.release(id)).toBe(true);
    for (const id of Object.values(about.open).flat()) {
      expect(await client.wait(id)).toMatchObject({ status: 'succeeded', effects: [{ status: 'happened' }] });
    }
  });

  it('has a backup and an erasure list that can be read', async () => {
    const holds = new RestoreHolds();
    const { cut } = await survey(readBackup(join(folder, 'backup.premise')), {
      masterKey: Buffer.from(about.masterKey, 'base64'),
      see: (service, stored) => service === 'manager' && holds.see(stored),
    });
    expect(holds.count('run')).toBeGreaterThanOrEqual(about.open.release.length);
    const origin = originOf(cut.stores.find(({ service }) => service === 'memory')!.manifest!);
    const erasures = await new ErasureList(join(folder, 'erasures'), origin).read();
    expect(erasures?.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['subject', 'record']));
  });
});
