import { constants } from 'node:os';
import { sleep, systemClock } from '#lib/platform/clock.js';
import type { Env } from '#lib/platform/config.js';
import { hasCode, PremiseError } from '#lib/platform/errors.js';
import { stopSignal } from '#lib/platform/stop-signal.js';
import { Client } from '#lib/sdk/client/client.js';
import { lockHolder, type LockHolder } from './embedded/data-lock.js';
import { publishAddress, runningAddress, type RunningAddress } from './embedded/running-address.js';
import { defaultServer } from './find-server.js';
import type { HostOptions } from './host.js';
import { dataDirOf, serverOf, workerFlags, workerSettings, type CommonOptions, type LoadOptions } from './options.js';
import { Interrupted, note } from './terminal.js';
import { missingModules, workerSetup } from './worker-setup.js';

const LOCK_POLL_MS = 100;
const QUIET_POLLS = 50;

/** A gateway, for as long as a command runs. */
export interface Connection {
  readonly client: Client;
  /** Aborts at Ctrl-C. */
  readonly signal: AbortSignal;
  /** The server is this command's own, and stops when it ends. */
  readonly embedded: boolean;
}

export interface ConnectOptions
  extends CommonOptions, LoadOptions, Partial<Pick<HostOptions, 'env' | 'resetDatabase' | 'worker'>> {
  /** The command's PREMISE_ variables must govern the work, so another command's worker serves only with the same. */
  readonly ownSettings?: boolean;
  /** The last of `load`, if it is the command's argument and was not given with --load. */
  readonly agentFile?: string;
  /** It never waits for its own turn: another command's server will do, whatever worker that has. */
  readonly anyServer?: boolean;
}

type Work<T> = (connection: Connection) => Promise<T>;

/**
 * Runs `work` against the named server, a running one, or else an embedded one.
 * An embedded one has no worker unless `options.worker` asks for it, so that only a command that waits for work runs any.
 * `work` must be safe to repeat: a server that belongs to another command may end halfway.
 */
export async function withServer<T>(options: ConnectOptions, work: Work<T>): Promise<T> {
  const signal = stopSignal();
  try {
    return await connectAndRun(options, signal, work);
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new Interrupted(128 + constants.signals[signal.reason as 'SIGINT' | 'SIGTERM']);
  }
}

/** As `withServer`, for a command that has a signal of its own. */
export async function connectAndRun<T>(options: ConnectOptions, signal: AbortSignal, work: Work<T>): Promise<T> {
  const dataDir = dataDirOf(options);
  const borrowed = { signal, embedded: false };
  let announced: string | undefined;
  for (let polls = 0; ; polls++) {
    signal.throwIfAborted();
    const holder = serverOf(options) ? undefined : await lockHolder(dataDir);
    const running = holder && (await runningAddress(dataDir));
    try {
      if (!holder) {
        const server = serverOf(options) ?? (await defaultServer(options));
        if (!server) return await host(options, dataDir, signal, work);
        warnOfIgnored(options, server);
        return await use(server, borrowed, work);
      }
      const lack = running && lackOf(running, options);
      if (running && !lack) {
        warnOfDifferences(running, options);
        return await use(running.grpc, { ...borrowed, temporary: running.temporary }, work, (over) =>
          holderLeft(dataDir, holder, over),
        );
      }
      if (announced !== holder.id && (running?.worker || polls >= QUIET_POLLS)) {
        announced = holder.id;
        note(`Waiting for process ${holder.pid}, whose server on ${dataDir} ${lack ?? 'is starting or stopping'}`);
      }
    } catch (error) {
      const lostLender = holder && hasCode(error, 'unavailable') && !(await stillServes(dataDir, holder));
      if (!lostLender && !hasCode(error, 'data_locked')) throw error;
    }
    await sleep(systemClock, LOCK_POLL_MS, signal);
  }
}

/** Why this command must wait for its own turn on the data folder, if it must. `premise dev` never gives one. */
function lackOf({ temporary, worker }: RunningAddress, options: ConnectOptions): string | undefined {
  if (!temporary || !options.worker || options.anyServer) return undefined;
  if (!worker) return 'has no worker';
  const wanted = workerSetup(envOf(options));
  const missing = missingModules(wanted, worker);
  if (missing.length > 0) return `has not loaded ${missing.join(', ')}`;
  return options.ownSettings && wanted.settings !== worker.settings ? 'has other PREMISE_ variables' : undefined;
}

function warnOfDifferences({ grpc, worker, temporary }: RunningAddress, options: ConnectOptions): void {
  if (!options.worker) return;
  const wanted = workerSetup(envOf(options));
  if (options.allowHost && wanted.settings !== worker?.settings) warnIgnored('--allow-host', grpc);
  const missing = missingModules(wanted, worker);
  if (missing.length === 0) return;
  const holder = temporary ? 'the command that holds the data folder' : 'the running `premise dev`';
  note(`warning: ${holder} has not loaded ${missing.join(', ')}. Stop it, or start it with --load`);
}

function warnOfIgnored({ agentFile, ...options }: ConnectOptions, server: string): void {
  const typed = agentFile ? options.load?.slice(0, -1) : options.load;
  for (const flag of workerFlags({ ...options, load: typed?.length ? typed : undefined })) warnIgnored(flag, server);
  if (agentFile)
    note(`Only the name is read from ${agentFile}: the server at ${server} runs the agent as its workers have it`);
}

function warnIgnored(flag: string, server: string): void {
  note(`warning: ${flag} is ignored, since the server at ${server} has its own workers`);
}

function noteUnavailable({ message }: PremiseError): void {
  note(`Waiting for the server: ${message}`);
}

function envOf(options: ConnectOptions): Env {
  return { ...workerSettings(options), ...options.env };
}

async function host<T>(options: ConnectOptions, dataDir: string, signal: AbortSignal, work: Work<T>): Promise<T> {
  const { startHost } = await import('./host.js');
  const { resetDatabase, worker } = options;
  const logLevel = process.env.PREMISE_LOG_LEVEL || 'error';
  const env = { PREMISE_HOST: '127.0.0.1', PREMISE_GRPC_PORT: '0', PREMISE_LOG_LEVEL: logLevel, ...envOf(options) };
  const started = await startHost({ dataDir, env, signal, resetDatabase, worker });
  try {
    const setup = worker && workerSetup(envOf(options));
    await publishAddress(dataDir, { grpc: started.address, http: '', temporary: true, worker: setup });
    const failed = started.failed.then((cause) => Promise.reject(new PremiseError('unavailable', cause.message)));
    return await Promise.race([use(started.address, { signal, embedded: true, temporary: true }, work), failed]);
  } finally {
    await started.finishWork().finally(() => started.stop());
  }
}

/** If `ended` resolves first, the client is closed, and the work fails with `unavailable`. */
async function use<T>(
  server: string,
  { temporary, ...connection }: Omit<Connection, 'client'> & { temporary?: boolean },
  work: Work<T>,
  ended?: (over: AbortSignal) => Promise<unknown>,
): Promise<T> {
  // That another command's server has ended is no news: this command goes on without it.
  const client = new Client({
    server,
    ...(connection.embedded && { tls: false }),
    onUnavailable: temporary ? undefined : noteUnavailable,
  });
  const over = new AbortController();
  void ended?.(over.signal).then(() => client.close());
  try {
    return await work({ client, ...connection });
  } finally {
    over.abort();
    client.close();
  }
}

async function holderLeft(dataDir: string, holder: LockHolder, over: AbortSignal): Promise<void> {
  while (!over.aborted && (await lockHolder(dataDir).catch(() => holder))?.id === holder.id) {
    await sleep(systemClock, 5 * LOCK_POLL_MS, over);
  }
}

async function stillServes(dataDir: string, holder: LockHolder): Promise<boolean> {
  return (await runningAddress(dataDir)) !== undefined && (await lockHolder(dataDir))?.id === holder.id;
}
