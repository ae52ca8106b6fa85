import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Client } from '#lib/sdk/index.js';
import { premiseJson, PremiseProcess } from '../support/cli.js';
import { eventually } from '../support/eventually.js';

/** The one `premise dev` that a file's cases share. */
class Dev {
  /** Leads a client or a worker to it. */
  env!: { PREMISE_SERVER: string };
  client!: Client;
  private tenants = 0;

  /** Gives the function that stops it. */
  async start(modules: string[], env: Record<string, string> = {}): Promise<() => Promise<void>> {
    const data = mkdtempSync(join(tmpdir(), 'premise-manual-'));
    const loads = modules.flatMap((path) => ['--load', path]);
    const args = ['dev', '--port', '0', '--http-port', '0', '--data', data, '--json', ...loads];
    const dev = new PremiseProcess(args, { env });
    await eventually('premise dev', () => dev.stdout.includes('\n') || !dev.running);
    expect(dev.stdout, dev.stderr).toContain('"grpc"');
    this.env = { PREMISE_SERVER: JSON.parse(dev.stdout).grpc };
    this.client = new Client({ server: this.env.PREMISE_SERVER, patienceMs: 120_000 });
    return async () => {
      this.client.close();
      await dev.stop('SIGTERM');
      rmSync(data, { recursive: true, force: true });
    };
  }

  /** What a command that succeeds prints. */
  async premise(...args: string[]): Promise<any> {
    const { status, json } = await premiseJson(args, { env: this.env });
    expect(status, JSON.stringify(json)).toBe(0);
    return json;
  }

  /** A new tenant, whose names clash with no other's. */
  async tenant() {
    const tenant = `reader-${++this.tenants}`;
    const { secret } = await this.client.keys.create('tests', { tenant, roles: ['admin'] });
    return { env: { ...this.env, PREMISE_API_KEY: secret }, client: this.client.withKey(secret) };
  }
}

export const dev = new Dev();
