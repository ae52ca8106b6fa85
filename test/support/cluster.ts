import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '#lib/sdk/index.js';
import { PremiseProcess, TOOLS_MODULE } from './cli.js';
import { eventually } from './eventually.js';
import { createNats, type TestNats } from './nats.js';
import { freePort } from './ports.js';
import { createPostgres, type TestPostgres } from './postgres.js';

type ServiceName = 'gateway' | 'manager' | 'memory' | 'belief' | 'worker';

/** One service in a process of its own, which can be killed and started again on the same ports. */
export class Member {
  process: PremiseProcess;

  constructor(
    readonly name: ServiceName,
    private readonly env: Record<string, string>,
  ) {
    this.process = this.spawn();
  }

  get url(): string {
    return `http://127.0.0.1:${this.env.PREMISE_HTTP_PORT}`;
  }

  start(): void {
    this.process = this.spawn();
  }

  /** The status and body of a page on its ops port, or else its HTTP port. The status is 0 if nothing listens. */
  async page(path: string, request?: RequestInit): Promise<{ status: number; body: string }> {
    if (!this.process.running) throw new Error(`the ${this.name} has ended:\n${this.process.stderr}`);
    try {
      const response = await fetch(
        `http://127.0.0.1:${this.env.PREMISE_OPS_PORT ?? this.env.PREMISE_HTTP_PORT}${path}`,
        request,
      );
      return { status: response.status, body: await response.text() };
    } catch {
      return { status: 0, body: '' };
    }
  }

  async ready(): Promise<void> {
    await eventually(`the ${this.name} to be ready`, async () => (await this.page('/readyz')).status === 200);
  }

  /** The sum of the series whose names and labels match. */
  async metric(series: RegExp): Promise<number> {
    const lines = (await this.page('/metrics')).body
      .split('\n')
      .filter((line) => /^\w/.test(line) && series.test(line));
    return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }

  private spawn(): PremiseProcess {
    return new PremiseProcess(['serve', this.name], { env: this.env });
  }
}

/** Real NATS and Postgres, with each service in its own process. */
export class Cluster {
  readonly members: Member[] = [];
  readonly folder = mkdtempSync(join(tmpdir(), 'premise-cluster-'));
  readonly client: Client;

  private constructor(
    readonly nats: TestNats,
    readonly postgres: TestPostgres,
    readonly server: string,
    private readonly env: Record<string, string>,
  ) {
    this.client = new Client({ server, patienceMs: 120_000 });
  }

  /** Nothing is started yet. */
  static async create(
    env: Record<string, string> = {},
    stores: { nats?: TestNats; postgres?: TestPostgres } = {},
  ): Promise<Cluster> {
    const [nats, postgres, port] = await Promise.all([
      stores.nats ?? createNats(),
      stores.postgres ?? createPostgres(),
      freePort(),
    ]);
    return new Cluster(nats, postgres, `127.0.0.1:${port}`, {
      PREMISE_NATS_URL: nats.url,
      PREMISE_POSTGRES_URL: postgres.url,
      PREMISE_MASTER_KEY: randomBytes(32).toString('base64'),
      PREMISE_GRPC_PORT: String(port),
      PREMISE_LOAD: TOOLS_MODULE,
      PREMISE_BUILT_IN_AGENTS: 'off',
      ...env,
    });
  }

  /** Starts the stores and these services, and waits until all are ready. */
  async start(...names: ServiceName[]): Promise<void> {
    await Promise.all([this.nats.start(), this.postgres.start(), this.add(...names)]);
    await this.ready();
  }

  async add(...names: ServiceName[]): Promise<void> {
    for (const name of names) await this.addWith(name, {});
  }

  /** Starts a service with settings of its own. */
  async addWith(name: ServiceName, env: Record<string, string>): Promise<Member> {
    const member = new Member(name, { ...this.env, ...env, PREMISE_HTTP_PORT: String(await freePort()) });
    this.members.push(member);
    return member;
  }

  /** Starts a worker with settings of its own, and waits until it is ready. */
  async addWorker(env: Record<string, string>): Promise<Member> {
    const worker = await this.addWith('worker', env);
    await worker.ready();
    return worker;
  }

  all(name: ServiceName): Member[] {
    return this.members.filter((member) => member.name === name);
  }

  async ready(): Promise<void> {
    await Promise.all(this.members.map((member) => member.ready()));
  }

  async stop(): Promise<void> {
    this.client.close();
    await Promise.all(this.members.map((member) => member.process.stop()));
    await Promise.all([this.nats.stop(), this.postgres.stop()]);
    rmSync(this.folder, { recursive: true, force: true });
  }
}
