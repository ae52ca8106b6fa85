// The installation that a restore or a copy writes into.
import pg from 'pg';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { decodeBatch } from '../format.js';
import { Bucket } from '../jetstream/bucket.js';
import type { Nats } from '../jetstream/connection.js';
import { ObjectStream } from '../jetstream/object-stream.js';
import * as stores from '../jetstream/store.js';
import { schemaOf } from '../postgres/database.js';
import { shadowOf } from '../postgres/shadow-schema.js';
import { isMissingTable } from '../postgres/sql-errors.js';
import { readHeads, SERVICES, storesOf } from './read-installation.js';

const SCHEMAS = SERVICES.map(schemaOf);
const CONNECT_TIMEOUT_MS = 10_000;

export interface Target {
  readonly nats: Nats;
  /** Absent if its database is not known yet. */
  readonly postgresUrl?: string;
  readonly archiveDir?: string;
}

/** Refuses an installation in which a service with a log is running. `what` names it. */
export async function checkStopped(nats: Nats, what: string): Promise<void> {
  const running = new Set<string>();
  for await (const { key, value } of new Bucket(nats, 'premise_leases').after(0)) {
    const [service = '', kind] = key.split('.');
    if (kind === 'member' && value.length > 0) running.add(service);
  }
  if (running.size === 0) return;
  throw new PremiseError(
    'refused',
    `${what} is running (${[...running].sort().join(', ')}); stop every service, and let the lease of a killed one run out`,
  );
}

/**
 * Refuses a target that holds anything of worth, and writes nothing. One whose services have only been started will do,
 * and so will what an unfinished restore has left.
 */
export async function checkEmpty({ nats, postgresUrl, archiveDir }: Target): Promise<void> {
  await checkStopped(nats, 'the target');
  const unfinished = await stores.readMark(nats, 'restoring');
  for (const store of unfinished ? [] : storesOf(nats, await readHeads(nats), archiveDir)) {
    if (await hasCommit(store))
      throw new PremiseError(
        'refused',
        `the target is not empty: its ${store.service}'s log holds data. Use a new one`,
      );
  }
  if (!postgresUrl) return;
  await withDatabase(postgresUrl, async (client) => {
    for (const schema of SCHEMAS) {
      const sql = `SELECT FROM ${schema}.checkpoints, ${schema}.aggregates WHERE generation <> $1 LIMIT 1`;
      const found = await client.query(sql, [unfinished]).catch((error: unknown) => {
        if (!isMissingTable(error)) throw error;
      });
      if (!found?.rowCount) continue;
      throw new PremiseError(
        'refused',
        `the target's database is not empty: the schema ${schema} was built from another log. Use a new database, or drop it`,
      );
    }
  });
}

/** Clears a target that `checkEmpty` has passed. From now until `finishLoading`, no service starts on it. */
export async function beginLoading({ nats, postgresUrl }: Target, generation: string): Promise<void> {
  // First, since the mark of an earlier try is what says that its rows may go.
  if (postgresUrl)
    await withDatabase(postgresUrl, (client) =>
      client.query(`DROP SCHEMA IF EXISTS ${[...SCHEMAS, ...SCHEMAS.map(shadowOf)].join(', ')} CASCADE`),
    );
  await stores.writeMark(nats, 'restoring', generation);
  await stores.writeMark(nats, 'moved', '');
  for (const service of SERVICES) {
    const { partitions = 0 } = (await stores.readManifest(nats, service)) ?? {};
    for (let each = 0; each < partitions; each++) await nats.deleteStream(stores.streamName(service, each));
    if (partitions > 0) await stores.manifests(nats).put(service, new Uint8Array());
  }
  await new Bucket(nats, stores.KEYS_BUCKET).delete();
  await new ObjectStream(nats, 'objects').delete();
}

export function finishLoading({ nats }: Target): Promise<void> {
  return stores.writeMark(nats, 'restoring', '');
}

/** A service that has only been started leaves nothing but fences. */
async function hasCommit(store: stores.Store): Promise<boolean> {
  for (let partition = 0; partition < store.partitions; partition++) {
    const stream = store.stream(partition);
    const { first, last } = await stream.span();
    if (first > 1 && !store.archive) return true;
    for (let done = 0; done < last;) {
      const messages = await stream.read(done, last);
      if (messages.some((message) => decodeBatch(message).entries.length > 0)) return true;
      done += messages.length;
    }
  }
  return false;
}

async function withDatabase(url: string, work: (client: pg.Client) => Promise<unknown>): Promise<void> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  client.on('error', () => undefined);
  try {
    await client.connect();
    await work(client);
  } catch (cause) {
    if (cause instanceof PremiseError) throw cause;
    throw new PremiseError('setup_failed', `cannot use the target's database: ${messageOf(cause)}`, { cause });
  } finally {
    await client.end();
  }
}
