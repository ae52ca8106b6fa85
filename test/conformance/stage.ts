import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { parseResult } from '#lib/contracts/json.js';
import type { Client } from '#lib/sdk/index.js';
import { Line } from './line.js';
import { Runner, TYPESCRIPT, type Answer, type Command } from './runner.js';

/** It only keeps a broken case from hanging. */
const PATIENCE_MS = 120_000;

type Data = any;

export interface Case {
  name: string;
  definitions?: Record<string, Data>;
  /** The options of its first worker. */
  worker?: Data;
  steps: Data[];
}

/** Puts what has been saved for each `$name.path`, and a matcher for each `{ contains }` and `{ includes }`. */
function fill(value: Data, names: Data, matching = false): Data {
  if (typeof value === 'string' && /^\$[a-z]/.test(value)) {
    const path = value.slice(1).split('.');
    const found = path.reduce((inner, key) => inner?.[key], names);
    if (found === undefined) throw new Error(`nothing has been saved as ${value}`);
    return found;
  }
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => fill(item, names, matching));
  if (matching && 'contains' in value) return expect.stringContaining(fill(value.contains, names));
  if (matching && 'includes' in value)
    return expect.arrayContaining(fill(value.includes, names).map((each: Data) => expect.objectContaining(each)));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fill(item, names, matching)]));
}

async function retried(check: () => unknown): Promise<void> {
  for (const giveUpAtMs = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    try {
      return void (await check());
    } catch (error) {
      if (Date.now() > giveUpAtMs) throw error;
    }
  }
}

/** Plays one case, in a tenant of its own. */
export class Stage {
  private readonly names: Data = {};
  private readonly later = new Map<string, Promise<Answer>>();
  private readonly workers: { runner: Runner; worker: string }[] = [];

  private constructor(
    private readonly played: Case,
    private readonly sdk: { command: Command; runner: Runner },
    private readonly folder: string,
    private readonly line: Line,
  ) {}

  static async play(
    played: Case,
    sdk: Stage['sdk'],
    { operator, folder }: { operator: Client; folder: string },
    tenant: string,
  ): Promise<void> {
    const stage = new Stage(played, sdk, join(folder, tenant), await Line.to(operator.server));
    mkdirSync(stage.folder);
    const keyFor = (role: 'admin' | 'worker') => operator.keys.create(role, { tenant, roles: [role] });
    Object.assign(stage.names, { tenant, admin: await keyFor('admin'), worker: await keyFor('worker') });
    try {
      if (played.definitions) await stage.step({ worker: 'start', ...played.worker });
      for (const [index, step] of played.steps.entries()) {
        await stage.step(step).catch((error: Error) => {
          error.message = `step ${index + 1} (${JSON.stringify(step).slice(0, 80)}): ${error.message}`;
          throw error;
        });
      }
    } finally {
      await stage.close();
    }
  }

  private async step(step: Data): Promise<void> {
    if (step.later) return void this.later.set(step.later, step.client ? this.call(step) : this.control(step));
    if ('client' in step && step.until)
      return retried(async () => this.judge(await this.call(step), { ...step, expect: step.until }));
    if ('client' in step) return this.judge(await this.call(step), step);
    if ('join' in step) return this.judge(await this.later.get(step.join)!, step);
    if ('worker' in step) return this.judge(await this.control(step), step);
    if ('noted' in step) return retried(() => expect(this.ledger()).toContainEqual(step.noted));
    if ('ledger' in step) return expect(this.ledger()).toEqual(fill(step.ledger, this.names, true));
    if ('release' in step) return writeFileSync(join(this.folder, step.release), '');
    if ('line' in step) return void (this.line.cut = step.line === 'cut');
    if ('pause' in step) return sleep(step.pause);
    throw new Error('there is no such step');
  }

  private call({ client: name, with: given = {}, key = '$admin.secret' }: Data): Promise<Answer> {
    const connection = { server: this.line.server, apiKey: fill(key, this.names) };
    return this.sdk.runner.ask('client', { connection, name, given: fill(given, this.names) });
  }

  private async control({ worker: action, process, drainMs = 0, key = '$worker.secret' }: Data): Promise<Answer> {
    if (action === 'kill')
      return this.workers
        .pop()!
        .runner.kill()
        .then(() => ({}));
    if (action !== 'start') return this.workers.at(-1)!.runner.ask(action, { worker: this.workers.at(-1)!.worker });
    const runner = process ? new Runner(process === 'typescript' ? TYPESCRIPT : this.sdk.command) : this.sdk.runner;
    const worker = `${this.folder} ${this.workers.length}`;
    const connection = { server: this.line.server, apiKey: fill(key, this.names) };
    const { definitions } = this.played;
    this.workers.push({ runner, worker });
    return runner.ask('serve', { worker, connection, definitions, folder: this.folder, drainMs });
  }

  private judge({ value, error }: Answer, step: Data): void {
    if (step.error) return expect({ error, value }).toMatchObject({ error: fill(step.error, this.names, true) });
    expect(error).toBeUndefined();
    if (step.as) this.names[step.as] = value;
    if ('expect' in step) expect({ value }).toMatchObject({ value: fill(step.expect, this.names, true) });
    if (step.client !== 'watch' && !step.join?.startsWith('watch')) return;
    const events = value as { number: number; passage?: string; message: string }[];
    const first = (step.with?.afterEvent ?? 0) + 1;
    expect(events.map(({ number }) => number)).toEqual(events.map((_, index) => first + index));
    if ('text' in step) expect(events.map(({ passage, message }) => (passage ? message : '')).join('')).toBe(step.text);
  }

  private ledger(): unknown[] {
    const path = join(this.folder, 'ledger');
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean).map(parseResult) : [];
  }

  private async close(): Promise<void> {
    for (const { runner, worker } of this.workers) {
      await (runner === this.sdk.runner ? runner.ask('stop', { worker }) : runner.kill());
    }
    this.line.close();
  }
}
