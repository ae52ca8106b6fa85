import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { natsStoreDir } from '#app/cli/embedded/embedded-nats.js';
import { startInfrastructure } from '#app/cli/embedded/index.js';
import { sleep, systemClock } from '#lib/platform/clock.js';
import { Teardown, type ServiceName } from '#lib/platform/service.js';
import { freePort } from '../test/support/ports.js';
import { findPostgresBin } from '../test/support/postgres-programs.js';
import { createPostgresServer, type PostgresOptions } from '../test/support/postgres-server.js';
import { childWith, sum, usageOf, type Usage } from './processes.js';
import { storedIn, type Stored } from './stored.js';

/** Premise with each service in its own process, on a nats-server that fsyncs each write. */
export interface System {
  readonly server: string;
  /** Of the gateway's HTTP server. */
  readonly gatewayUrl: string;
  readonly database: 'Postgres' | 'PGlite';
  /** The CPU time that each service has used so far. */
  cpuSeconds(): Promise<Record<string, number>>;
  /** The same with memory, and with the stores and this process. PGlite is part of this process. */
  usage(): Promise<Record<string, Usage>>;
  storedBytes(): Promise<Stored>;
  /** For each service, the sum of a metric over its series, or over those with a label such as `status="failed"`. */
  metric(name: string, label?: string): Promise<Record<string, number>>;
  /** Starts another replica, named as in `manager-2`, and resolves once it is ready. */
  add(name: ServiceName): Promise<void>;
  managerMemory(): Promise<Memory>;
  /** Kills the manager with SIGKILL, and resolves once another is ready. */
  restartManager(): Promise<void>;
  stop(): Promise<void>;
}

export interface Memory {
  readonly rssMiB: number;
  /** The part of V8's heap that is in use, garbage included. */
  readonly heapMiB: number;
}

interface Started {
  readonly pid: number;
  /** Of its HTTP server. */
  readonly url: string;
  kill(): Promise<unknown>;
}

export interface SystemOptions {
  readonly dataDir: string;
  /** Started in this order, before the gateway. */
  readonly services: readonly ServiceName[];
  /** The services have no other settings of Premise's. */
  readonly env?: NodeJS.ProcessEnv;
  readonly postgres?: PostgresOptions;
  /** Each service writes a CPU profile there when it stops. */
  readonly profileDir: string | undefined;
}

export function startSystem({ dataDir, profileDir, ...options }: SystemOptions): Promise<System> {
  return Teardown.around(async (teardown) => {
    const bin = findPostgresBin();
    const postgres = bin === undefined ? undefined : await createPostgresServer(bin, options.postgres);
    teardown.add(() => postgres?.stop());
    await postgres?.start();
    if (!postgres) console.error('warning: there is no Postgres server, so these figures are those of PGlite');
    const inherited = { ...process.env, PREMISE_NATS_URL: '', PREMISE_POSTGRES_URL: postgres?.url };
    // The one warning of a new store is that its nats-server cannot fsync.
    const onWarning = (message: string): never => {
      throw new Error(message);
    };
    const stores = await startInfrastructure({ dataDir, env: inherited, onProgress: console.error, onWarning });
    teardown.add(() => stores.stop());

    const grpcPort = await freePort();
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^PREMISE_(?!CACHE_DIR$)/.test(name))),
      PREMISE_NATS_URL: stores.natsUrl,
      PREMISE_POSTGRES_URL: stores.postgresUrl,
      PREMISE_MASTER_KEY: stores.masterKey,
      PREMISE_HOST: '127.0.0.1',
      PREMISE_GRPC_PORT: String(grpcPort),
      PREMISE_LOAD: fileURLToPath(new URL('tools.js', import.meta.url)),
      PREMISE_BUILT_IN_AGENTS: 'off',
      PREMISE_LOG_LEVEL: 'warn',
      ...options.env,
    };
    const start = (name: ServiceName, replica: string = name): Promise<Started> =>
      startService(name, env, profileDir && join(profileDir, `${replica}.cpuprofile`), teardown);
    const services = new Map<string, Started>();
    for (const name of [...options.services, 'gateway'] as const) services.set(name, await start(name));
    const manager = (): Started => services.get('manager') as Started;
    const storePids = {
      nats: await childWith(natsStoreDir(dataDir)),
      ...(postgres && { postgres: await childWith(`port=${new URL(postgres.url).port}`) }),
    };
    const metric = async (name: string, label?: string): Promise<Record<string, number>> => {
      const values: Record<string, number> = {};
      for (const [replica, service] of services) values[replica] = (await metricsOf(service))(name, label);
      return values;
    };
    return {
      server: `127.0.0.1:${grpcPort}`,
      gatewayUrl: (services.get('gateway') as Started).url,
      database: postgres ? 'Postgres' : 'PGlite',
      cpuSeconds: () => metric('process_cpu_seconds_total'),
      usage: () =>
        usageOf({ ...Object.fromEntries([...services].map(([name, { pid }]) => [name, pid])), ...storePids }),
      storedBytes: () => storedIn(natsStoreDir(dataDir), stores.postgresUrl),
      metric,
      async add(name: ServiceName) {
        const replica = `${name}-${[...services.keys()].filter((each) => each.startsWith(name)).length + 1}`;
        services.set(replica, await start(name, replica));
      },
      async managerMemory() {
        const metric = await metricsOf(manager());
        const inMiB = (name: string): number => Math.round(metric(name) / 2 ** 20);
        return { rssMiB: inMiB('process_resident_memory_bytes'), heapMiB: inMiB('nodejs_heap_size_used_bytes') };
      },
      async restartManager() {
        await manager().kill();
        services.set('manager', await start('manager'));
      },
    } as const;
  });
}

async function metricsOf({ url }: Started): Promise<(name: string, label?: string) => number> {
  const page = await (await fetch(`${url}/metrics`)).text();
  return (name, label) =>
    sum(
      [...page.matchAll(new RegExp(`^${name}${label ? `{.*${label}.*}` : '(?:{.*})?'} (\\S+)`, 'gm'))].map(
        ([, value]) => Number(value),
      ),
    );
}

/** Resolves once it is ready. */
async function startService(
  name: ServiceName,
  env: NodeJS.ProcessEnv,
  profilePath: string | undefined,
  teardown: Teardown,
): Promise<Started> {
  const port = await freePort();
  const profiling = profilePath
    ? ['--cpu-prof', `--cpu-prof-dir=${dirname(profilePath)}`, `--cpu-prof-name=${basename(profilePath)}`]
    : [];
  const main = fileURLToPath(new URL(`../apps/${name}/main.js`, import.meta.url));
  const child = spawn(process.execPath, [...profiling, main], {
    env: { ...env, PREMISE_HTTP_PORT: String(port) },
    stdio: ['ignore', 2, 2],
  });
  const exited = once(child, 'exit');
  const end = (signal: NodeJS.Signals): Promise<unknown> => {
    child.kill(signal);
    return exited;
  };
  teardown.add(() => end('SIGTERM'));
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/readyz`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode !== null) throw new Error(`the ${name} did not start`);
    await sleep(systemClock, 50);
  }
  return { pid: child.pid as number, url, kill: () => end('SIGKILL') };
}
