// `npm run fixture`: writes a store with this release, for test/stores.test.ts to open in every later one.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createFileRegistry, fromBinary, type DescMessage } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { it, onTestFinished } from 'vitest';
import { archiveOldest } from '#lib/log/archive/archiver.js';
import { readHeads, readInstallation, storesOf } from '#lib/log/backup/read-installation.js';
import { survey } from '#lib/log/backup/survey.js';
import type { Nats } from '#lib/log/jetstream/connection.js';
import { connectTo } from '#lib/log/testing/real-stores.js';
import { startEmbeddingServer } from '../support/embedding-server.js';
import { startPostgres } from '../support/postgres.js';
import { Shop } from '../support/shop.js';
import { Site } from '../support/site.js';
import { dumpDatabase, dumpNats, readEverything, STORES, writeJson, type About } from './stored.js';
import { afterTheBackup, afterTheRestore, beforeTheBackup, expireOne } from './story.js';

const AGENTS = fileURLToPath(new URL('agents.js', import.meta.url));
const ENVELOPES: Record<string, string> = { manager: 'ManagerEvent', memory: 'MemoryEvent', belief: 'BeliefEvent' };

it("writes this release's store", async () => {
  const folder = join(STORES, JSON.parse(readFileSync('package.json', 'utf8')).version);
  if (existsSync(folder))
    throw new Error(`${folder} exists. Raise the version in package.json, or remove it if it was never released`);
  const [postgres, shop, embedder] = await Promise.all([startPostgres(), Shop.start(), startEmbeddingServer()]);
  shop.on('notices', () => [500, {}]);
  const first = await Site.on(postgres, {
    ...{ PREMISE_LOAD: AGENTS, PREMISE_PARTITIONS: '2' },
    ...{ PREMISE_EMBEDDING_URL: embedder.url, PREMISE_EMBEDDING_MODEL: 'words-8' },
    ...{ PREMISE_WEBHOOK_URL: shop.url('notices'), PREMISE_WEBHOOK_SECRET: `whsec_${'A'.repeat(32)}` },
  });
  const masterKey = first.env.PREMISE_MASTER_KEY!;
  const site = await Site.on(postgres, { PREMISE_LOAD: AGENTS, PREMISE_MASTER_KEY: masterKey });
  onTestFinished(async () => {
    await Promise.all([first.remove(), site.remove()]);
    await postgres.stop();
    shop.stop();
    embedder.close();
  });
  const kept = join(site.folder, 'kept');
  mkdirSync(kept);
  Object.assign(site.env, { PREMISE_ARCHIVE_DIR: join(kept, 'archive'), PREMISE_ERASURES_DIR: join(kept, 'erasures') });

  const erased = await expireOne(await first.start({ PREMISE_RUN_RETENTION: '1s' }));
  await first.stop();
  const held = await beforeTheBackup(await first.start());
  await first.stop();
  await first.json(['admin', 'backup', join(kept, 'backup.premise')]);
  await afterTheBackup(await first.start());
  await first.stop();
  await site.json(['admin', 'restore', join(kept, 'backup.premise'), '--erasures', join(first.data, 'erasures')]);

  const restoredAtMs = Date.now();
  const open = await afterTheRestore(await site.start(), held);
  const apiKey = (await site.client.keys.create('fixture', { roles: ['reader'] })).secret;
  const seen = await readEverything(site.client);
  await site.stop();
  const nats = await connectTo(site.nats!);
  // One partition of each service has a past in the archive, and the other has all in NATS.
  for (const store of storesOf(nats, await readHeads(nats), site.env.PREMISE_ARCHIVE_DIR))
    await archiveOldest(store, 0, restoredAtMs);
  const { events, missing } = await census(nats, site.env.PREMISE_ARCHIVE_DIR!);

  writeJson(join(kept, 'about.json.gz'), { timeMs: Date.now(), masterKey, apiKey, erased, open, seen } satisfies About);
  writeJson(join(kept, 'nats.json.gz'), await dumpNats(nats));
  writeJson(join(kept, 'database.json.gz'), dumpDatabase(site.env.PREMISE_POSTGRES_URL!));
  cpSync(AGENTS, join(kept, 'agents.js'));
  cpSync(kept, folder, { recursive: true });
  console.log(`Wrote ${events} events to ${folder}. Kinds of event that it lacks: ${missing.join(', ') || 'none'}`);
});

/** Counts the store's events, and names the kinds in proto/ that it has none of. */
async function census(nats: Nats, archiveDir: string): Promise<{ events: number; missing: string[] }> {
  const set = execFileSync('buf', ['build', '--as-file-descriptor-set', '-o', '-']);
  const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, set));
  const schemaOf = (name: string): DescMessage => registry.getMessage(`premise.v1.${name}`)!;
  const casesOf = (schema: DescMessage): string[] => schema.oneofs[0]!.fields.map(({ localName }) => localName);
  const ofKind = (kind: string): DescMessage => schemaOf(`${kind[0]!.toUpperCase()}${kind.slice(1)}Event`);
  const open = (schema: DescMessage, bytes: Uint8Array) => (fromBinary(schema, bytes) as any).event;
  const kinds = Object.values(ENVELOPES).flatMap((name) => casesOf(schemaOf(name)));
  const missing = new Set(kinds.flatMap((kind) => casesOf(ofKind(kind)).map((name) => `${kind}.${name}`)));
  const { events } = await survey(readInstallation(nats, archiveDir), {
    see(service, { commit }) {
      for (const bytes of commit.events) {
        const { case: kind, value } = open(schemaOf(ENVELOPES[service]!), bytes);
        missing.delete(`${kind}.${open(ofKind(kind), value).case}`);
      }
    },
  });
  return { events, missing: [...missing] };
}
