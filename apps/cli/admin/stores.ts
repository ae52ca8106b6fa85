// How the commands that go round the services reach an installation's stores.
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { Nats } from '#lib/log/jetstream/connection.js';
import { StoreConfig } from '#lib/log/log-config.js';
import { loadConfig, type Env } from '#lib/platform/config.js';
import { PremiseError } from '#lib/platform/errors.js';
import { createLogger } from '#lib/platform/logger.js';
import { Teardown } from '#lib/platform/service.js';
import { stopSignal } from '#lib/platform/stop-signal.js';
import { lockHolder } from '../embedded/data-lock.js';
import { natsStoreDir, runningNatsUrl } from '../embedded/embedded-nats.js';
import { startInfrastructure, type Infrastructure } from '../embedded/index.js';
import { runningAddress } from '../embedded/running-address.js';
import type { CommonOptions } from '../options.js';
import { Interrupted, note } from '../terminal.js';

const CONNECT_MS = 10_000;
/** Stands for what a command does not use, so that no embedded one is started or made. */
const UNUSED = { postgresUrl: 'postgres://unused', masterKey: Buffer.alloc(32).toString('base64') };

export interface Session {
  readonly teardown: Teardown;
  /** Aborts at Ctrl-C. */
  readonly signal: AbortSignal;
}

export interface Reached {
  readonly nats: Nats;
  readonly config: StoreConfig;
}

/** Runs a command, and then closes all that it has opened. */
export async function withStores(options: CommonOptions, work: (session: Session) => Promise<void>): Promise<void> {
  if (options.server)
    throw new PremiseError(
      'usage',
      'this command works on the stores, not through --server: set PREMISE_NATS_URL, or give --data',
    );
  const [teardown, signal] = [new Teardown(), stopSignal()];
  try {
    await work({ teardown, signal });
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new Interrupted(128 + constants.signals[signal.reason as 'SIGINT' | 'SIGTERM']);
  } finally {
    await teardown.run();
  }
}

export async function connect({ teardown, signal }: Session, env: Env): Promise<Reached> {
  const config = loadConfig(StoreConfig, env);
  const nats = await Nats.connect({
    ...config.nats,
    name: 'premise-admin',
    logger: createLogger('admin', 'silent'),
    signal: AbortSignal.any([signal, AbortSignal.timeout(CONNECT_MS)]),
  });
  teardown.add(() => nats.close());
  return { nats, config };
}

/** Locks a data folder, and starts whichever servers `env` does not name. */
export async function startFolder({ teardown }: Session, dataDir: string, env: Env): Promise<Infrastructure> {
  const infrastructure = await startInfrastructure({ dataDir, env, onProgress: note });
  teardown.add(() => infrastructure.stop());
  return infrastructure;
}

/** The NATS at PREMISE_NATS_URL, or else the data folder's, which is started unless it is running. */
export async function reachSource(session: Session, dataDir: string): Promise<Reached> {
  const { env } = process;
  if (env.PREMISE_NATS_URL) return connect(session, env);
  if (!existsSync(natsStoreDir(dataDir)))
    throw new PremiseError(
      'not_found',
      `there is no log in ${dataDir}; name the data folder with --data, or set PREMISE_NATS_URL`,
    );
  const lent = (await lockHolder(dataDir)) && (await runningAddress(dataDir)) && (await runningNatsUrl(dataDir));
  const alone = { ...env, PREMISE_POSTGRES_URL: UNUSED.postgresUrl, PREMISE_MASTER_KEY: UNUSED.masterKey };
  return connect(session, { ...env, PREMISE_NATS_URL: lent || (await startFolder(session, dataDir, alone)).natsUrl });
}

/** The same parts, until Ctrl-C. */
export async function* until<T>(signal: AbortSignal, parts: AsyncIterable<T>): AsyncGenerator<T> {
  for await (const part of parts) {
    signal.throwIfAborted();
    yield part;
  }
}
