import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { DEFAULT_TENANT, HOLD_MS, logMethods } from '#lib/contracts/methods.js';
import { BusClient } from '#lib/log/bus/bus-client.js';
import { callMethod, headsOf } from '#lib/log/bus/caller.js';
import { MemoryCaller } from '#lib/log/bus/memory-caller.js';
import { Bucket } from '#lib/log/jetstream/bucket.js';
import { Nats } from '#lib/log/jetstream/connection.js';
import { KeyRing } from '#lib/log/key-ring.js';
import { recordingLogger } from '#lib/log/testing/recording-logger.js';
import { systemClock } from '#lib/platform/clock.js';
import type { MemoryReceipt, MemoryScope, Recall } from '#lib/sdk/index.js';
import { Cluster, type Member } from '../support/cluster.js';
import { startEmbeddingServer, type EmbeddingServer } from '../support/embedding-server.js';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

const masterKey = randomBytes(32);
const PATIENT = { patienceMs: 60_000, holdMs: HOLD_MS };

/** A gateway and a memory service, with what is needed to look behind them. Both are 14 hours ahead of UTC. */
class Stage {
  cluster!: Cluster;
  embeddings!: EmbeddingServer;
  service!: Member;
  bus!: BusClient;
  private nats!: Nats;
  private scopes = 0;

  async start(): Promise<void> {
    this.embeddings = await startEmbeddingServer();
    this.cluster = await Cluster.create({
      PREMISE_MASTER_KEY: masterKey.toString('base64'),
      PREMISE_EMBEDDING_URL: this.embeddings.url,
      PREMISE_EMBEDDING_MODEL: 'words-256',
      PREMISE_REPLICA: 'only',
      PREMISE_LOG_LEVEL: 'debug',
      TZ: 'Pacific/Kiritimati',
    });
    await this.cluster.start('gateway', 'memory');
    this.service = this.cluster.all('memory')[0]!;
    const { url } = this.cluster.nats;
    this.nats = await Nats.connect({ url, name: 'test', replicas: 1, logger: recordingLogger([]) });
    this.bus = new BusClient(this.nats, 'memory');
  }

  async stop(): Promise<void> {
    this.bus.close();
    await this.nats.close();
    await this.cluster.stop();
    this.embeddings.close();
  }

  /** Kills the memory service, and starts one with these settings. */
  async restart(env: Record<string, string> = {}): Promise<void> {
    await this.service.process.stop();
    this.service = await this.cluster.addWith('memory', env);
    await this.service.ready();
  }

  /** One that no other test uses. */
  scope(): MemoryScope {
    return this.cluster.client.memory.scope(`scope ${++this.scopes}`);
  }

  /** The service as workers call it. */
  caller(tenant: string = DEFAULT_TENANT): MemoryCaller {
    return new MemoryCaller(this.bus, tenant);
  }

  async sql<Row = any>(text: string, values?: unknown[]): Promise<Row[]> {
    const database = new pg.Client(this.cluster.postgres.url);
    await database.connect();
    const { rows } = await database.query(text, values).finally(() => database.end());
    return rows as Row[];
  }

  /** Every row of every table, as text, once the database has all of the log. */
  async tables(): Promise<Record<string, string[]>> {
    const positions = await headsOf(this.bus, DEFAULT_TENANT, PATIENT);
    await callMethod(this.bus, logMethods.projected, { tenant: DEFAULT_TENANT }, { positions }, PATIENT);
    const tables: Record<string, string[]> = {};
    for (const { name } of await this.sql(
      `SELECT tablename AS name FROM pg_tables WHERE schemaname = 'premise_memory'`,
    )) {
      const rows = await this.sql(`SELECT t::text AS row FROM premise_memory.${name} AS t ORDER BY 1`);
      tables[name] = rows.map(({ row }) => row);
    }
    return tables;
  }

  /** Rebuilds the database, and gives the tables that come back. */
  async rebuild(): Promise<Record<string, string[]>> {
    for (const method of [logMethods.beginRebuild, logMethods.rebuilt])
      await callMethod(this.bus, method, { tenant: DEFAULT_TENANT }, {}, PATIENT);
    return this.tables();
  }

  /** The ids of a scope's records whose keys can still be had with the master key. */
  async readable({ name }: MemoryScope): Promise<string[]> {
    const ring = new KeyRing(new Bucket(this.nats, 'premise_keys'), masterKey, systemClock);
    const rows = await this.sql(
      `SELECT id, key_block AS block, key_slot AS slot FROM premise_memory.records JOIN premise_memory.scopes USING (scope)
       WHERE name = $1 ORDER BY number`,
      [name],
    );
    const ids: string[] = [];
    for (const { id, ...ref } of rows) if ((await ring.find(DEFAULT_TENANT, ref)).secret) ids.push(id);
    return ids;
  }
}

export const stage = new Stage();

export async function idsOf(recall: Promise<Recall>): Promise<string[]> {
  return (await recall).results.map(({ id }) => id);
}

export function changesOf({ changes }: MemoryReceipt): string[] {
  return changes.map(({ id, version, status }) => `${id}.${version} ${status}`).sort();
}
