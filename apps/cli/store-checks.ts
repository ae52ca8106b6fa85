import pg from 'pg';
import { satisfies } from 'semver';
import { Nats } from '#lib/log/jetstream/connection.js';
import { loadConfig, ServiceConfig, type Env } from '#lib/platform/config.js';
import { messageOf } from '#lib/platform/errors.js';
import { createLogger } from '#lib/platform/logger.js';
import { note } from './terminal.js';

const TIMEOUT_MS = 3_000;

/** A check that throws has failed. */
export type Finding = readonly [status: 'ok' | 'warning', message: string];

/** The services wait for their stores without end. Until `over`, this says which of the user's own is not there. */
export function explainSlowStart(env: Env, over: AbortSignal): void {
  const checks = { PREMISE_NATS_URL: () => checkNatsServer(env), PREMISE_POSTGRES_URL: checkPostgres };
  for (const [name, check] of Object.entries(checks)) {
    const url = env[name];
    if (!url) continue;
    check(url).catch((error: unknown) => {
      if (!over.aborted) note(`Waiting for the server at ${name}, until Ctrl-C: ${messageOf(error)}`);
    });
  }
}

export async function checkNatsServer(env: Env): Promise<Finding> {
  const logger = createLogger('doctor', 'silent');
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const nats = await Nats.connect({ ...loadConfig(ServiceConfig, env).nats, name: 'premise-doctor', logger, signal });
  const version = nats.serverVersion;
  await nats.close();
  if (satisfies(version, '<2.10')) return ['warning', `NATS ${version} cannot fsync each write; use 2.10 or later`];
  return ['ok', `NATS ${version} with JetStream, at PREMISE_NATS_URL`];
}

export async function checkPostgres(connectionString: string): Promise<Finding> {
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: TIMEOUT_MS, query_timeout: TIMEOUT_MS });
  try {
    await client.connect();
    const { rows } = await client.query<{ version: string; creates: boolean }>(
      `SELECT current_setting('server_version') AS version, has_database_privilege(current_database(), 'CREATE') AS creates`,
    );
    if (!rows[0]?.creates) throw new Error('its user may not create a schema');
    return ['ok', `Postgres ${rows[0].version}, at PREMISE_POSTGRES_URL`];
  } catch (cause) {
    throw new Error(`cannot use the database at PREMISE_POSTGRES_URL: ${messageOf(cause)}`, { cause });
  } finally {
    await client.end().catch(() => undefined);
  }
}
