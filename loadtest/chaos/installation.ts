import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { sleep, systemClock } from '#lib/platform/clock.js';
import { Client } from '#lib/sdk/index.js';
import type { Route } from './history.js';
import { HUB, Network, type Host } from './network.js';
import { AS_NOBODY, type ChaosOptions } from './options.js';

export const PARTITIONS = 4;
/** The first is served by the installation's workers, and the second by its own, through a gateway. */
export const TENANTS = ['shared', 'remote'] as const;
export const BANK_PORT = 8000;

const SERVICES = ['manager', 'memory', 'belief', 'worker', 'gateway'] as const;
const HEALTH_PATIENCE_MS = 180_000;

const built = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** Three brokers, a database, two replicas of each service and a tenant's own worker, each on a host of its own. */
export class Installation {
  readonly network: Network;
  readonly brokers: readonly Host[];
  readonly database: Host;
  readonly services: readonly Host[];
  /** For each tenant, a client of each gateway. */
  readonly clients = new Map<string, Client[]>();

  constructor(
    private readonly options: ChaosOptions,
    private readonly folder: string,
  ) {
    const network = (this.network = new Network(folder));
    this.brokers = [1, 2, 3].map((n) => network.add(`nats-${n}`));
    this.database = network.add('postgres');
    const names = [...SERVICES.flatMap((name) => [`${name}-1`, `${name}-2`]), 'remote-worker'];
    this.services = names.map((name) => network.add(name));
  }

  get hosts(): Host[] {
    return [...this.brokers, this.database, ...this.services];
  }

  get workers(): Host[] {
    return this.services.filter(({ name }) => name.includes('worker'));
  }

  get routes(): Route[] {
    const brokers = this.brokers.map(({ name }) => name);
    return this.workers.map(({ name, address }) => ({
      ...{ worker: name, address, brokers },
      ...(name === 'remote-worker' ? { tenant: 'remote', gateway: 'gateway-1' } : { tenant: 'shared' }),
    }));
  }

  replicasOf(service: (typeof SERVICES)[number]): Host[] {
    return this.services.filter(({ name }) => name.startsWith(service));
  }

  async start(): Promise<void> {
    for (const broker of this.brokers) this.startBroker(broker);
    await this.startEmptyDatabase();
    const adminKey = randomBytes(32).toString('hex');
    const env = {
      PREMISE_NATS_URL: this.brokers.map(({ address }) => `nats://${address}:4222`).join(),
      PREMISE_POSTGRES_URL: `postgres://postgres@${this.database.address}:5432/postgres`,
      PREMISE_MASTER_KEY: randomBytes(32).toString('base64'),
      ...{ PREMISE_NATS_REPLICAS: '3', PREMISE_PARTITIONS: String(PARTITIONS), PREMISE_ADMIN_KEY: adminKey },
      ...{ PREMISE_BUILT_IN_AGENTS: 'off', PREMISE_EMBEDDING_MODEL: 'off' },
    };
    for (const name of SERVICES)
      for (const host of this.replicasOf(name)) this.startService(host, ['serve', name], env);
    await this.healthy();

    const gateways = this.replicasOf('gateway').map(
      ({ address }) => new Client({ server: `${address}:7440`, tls: false, apiKey: adminKey, patienceMs: 0 }),
    );
    const operator = new Client({ server: gateways[0]?.server, tls: false, apiKey: adminKey });
    for (const tenant of TENANTS) {
      const { secret } = await operator.keys.create('client', { tenant, roles: ['admin'] });
      this.clients.set(
        tenant,
        gateways.map((gateway) => gateway.withKey(secret)),
      );
    }
    const { secret } = await operator.keys.create('pool', { tenant: 'remote', roles: ['worker'] });
    const remote = { PREMISE_SERVER: operator.server, PREMISE_TLS: 'off', PREMISE_API_KEY: secret };
    this.startService(this.services.at(-1) as Host, ['worker'], remote);
    await this.healthy();
  }

  /** Resolves once each host that runs is ready, and each broker has caught up. */
  async healthy(): Promise<void> {
    const giveUpAtMs = performance.now() + HEALTH_PATIENCE_MS;
    for (const host of [...this.brokers, ...this.services]) {
      const url = this.brokers.includes(host)
        ? `http://${host.address}:8222/healthz`
        : `http://${host.address}:80/readyz`;
      while (host.running && !(await answers(url))) {
        if (performance.now() > giveUpAtMs) throw new Error(`${host.name} did not recover`);
        await sleep(systemClock, 100);
      }
    }
  }

  /** The broker must not be running. */
  wipe(broker: Host): void {
    rmSync(join(this.folder, broker.name), { recursive: true });
  }

  async startEmptyDatabase(): Promise<void> {
    const [bin, data] = [this.options.postgresBin, join(this.folder, 'postgres')];
    rmSync(data, { recursive: true, force: true });
    const init = ['-D', data, '-U', 'postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'];
    await promisify(execFile)('unshare', [...AS_NOBODY, join(bin, 'initdb'), ...init]);
    writeFileSync(join(data, 'pg_hba.conf'), 'host all all all trust\n');
    const settings = ['listen_addresses=*', 'unix_socket_directories=', 'dynamic_shared_memory_type=mmap'];
    const server = [join(bin, 'postgres'), '-D', data, ...settings.flatMap((setting) => ['-c', setting])];
    this.database.start(['unshare', ...AS_NOBODY, ...server]);
  }

  skewClock(host: Host, offsetMs: number): void {
    writeFileSync(this.clockFileOf(host), String(offsetMs));
    host.signal('SIGUSR2');
  }

  private startBroker(broker: Host): void {
    const routes = this.brokers.map(({ address }) => `"nats://${address}:6222"`);
    const config = join(this.folder, `${broker.name}.conf`);
    const lines = [
      `server_name: ${broker.name}`,
      'http_port: 8222',
      `jetstream { store_dir: ${JSON.stringify(join(this.folder, broker.name))}, sync_interval: always }`,
      `cluster { name: chaos, port: 6222, routes: [${routes.join(', ')}] }`,
    ];
    writeFileSync(config, `${lines.join('\n')}\n`);
    broker.start([this.options.natsServer, '--config', config]);
  }

  private startService(host: Host, args: string[], env: NodeJS.ProcessEnv): void {
    const node = [process.execPath, '--import', built('skewed-clock.js')];
    host.start([...node, built('../../apps/cli/main.js'), ...args], {
      ...{ PREMISE_HOST: host.address, PREMISE_HTTP_PORT: '8080', PREMISE_OPS_PORT: '80', ...env },
      ...{
        PREMISE_LOAD: built('agents.js'),
        BANK_URL: `http://${HUB}:${BANK_PORT}`,
        CLOCK_FILE: this.clockFileOf(host),
      },
    });
  }

  private clockFileOf({ name }: Host): string {
    return join(this.folder, `${name}.clock`);
  }
}

async function answers(url: string): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(2_000) }).catch(() => undefined);
  await response?.body?.cancel();
  return response?.ok ?? false;
}
