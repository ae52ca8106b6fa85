import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { Client, type Run } from '#lib/sdk/index.js';
import { premise, PremiseProcess } from './cli.js';
import { eventually } from './eventually.js';
import { startNats, type TestNats } from './nats.js';
import { freePort } from './ports.js';
import type { TestPostgres } from './postgres.js';

/** One installation, whose services are all in one `premise dev`. Its stores are real servers, or its data folder's. */
export class Site {
  readonly folder = mkdtempSync(join(tmpdir(), 'premise-site-'));
  readonly data = join(this.folder, 'data');
  readonly env: Record<string, string>;
  readonly client: Client;
  nats: TestNats | undefined;
  process: PremiseProcess | undefined;

  private constructor(
    private readonly port: number,
    readonly httpPort: number,
    env: Record<string, string>,
  ) {
    this.client = new Client({ server: this.server, patienceMs: 120_000 });
    this.env = { PREMISE_BUILT_IN_AGENTS: 'off', PREMISE_PARTITION_LEASE_MS: '2000', PREMISE_DATA: this.data, ...env };
  }

  /** With the servers that `premise dev` embeds. */
  static async embedded(env: Record<string, string> = {}): Promise<Site> {
    return new Site(await freePort(), await freePort(), env);
  }

  /** With a NATS server of its own, and a new database. No service is started yet. */
  static async on(postgres: TestPostgres, env: Record<string, string> = {}, natsSettings?: string): Promise<Site> {
    const [nats, database] = await Promise.all([startNats(natsSettings), postgres.createDatabase()]);
    const key = randomBytes(32).toString('base64');
    const site = await Site.embedded({
      PREMISE_NATS_URL: nats.url,
      PREMISE_POSTGRES_URL: database,
      PREMISE_MASTER_KEY: key,
      ...env,
    });
    site.nats = nats;
    return site;
  }

  get server(): string {
    return `127.0.0.1:${this.port}`;
  }

  async start(env: Record<string, string> = {}): Promise<this> {
    const args = ['dev', '--port', String(this.port), '--http-port', String(this.httpPort)];
    const started = (this.process = new PremiseProcess(args, { env: { ...this.env, ...env } }));
    await eventually('premise dev to be ready', () => {
      if (!started.running) throw new Error(`premise dev has ended:\n${started.stderr}`);
      return started.stdout.includes('is ready');
    });
    return this;
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    await this.process?.stop(signal);
  }

  /** Runs a command with this installation's settings. */
  premise(args: string[], env: Record<string, string> = {}) {
    return premise(args, { env: { ...this.env, ...env } });
  }

  /** The result of a command that must succeed. */
  async json(args: string[], env: Record<string, string> = {}) {
    const { status, stdout, stderr } = await this.premise([...args, '--json'], env);
    if (status !== 0) throw new Error(`premise ${args.join(' ')} failed:\n${stdout}${stderr}`);
    return JSON.parse(stdout);
  }

  async sql(text: string): Promise<Record<string, unknown>[]> {
    const client = new pg.Client(this.env.PREMISE_POSTGRES_URL);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }

  until(id: string, what: string, holds: (run: Run) => unknown): Promise<Run> {
    return eventually(what, async () => {
      const run = await this.client.get(id);
      if (holds(run)) return run;
      if (run.endedAt) throw new Error(`the run ended before ${what}: ${run.status}, ${run.reason}`);
      return undefined;
    });
  }

  async remove(): Promise<void> {
    this.client.close();
    await this.stop('SIGKILL');
    await this.nats?.stop();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
