// The manual's clients, triggers, searches and memory, against one `premise dev`.
import { join } from 'node:path';
import { NestFactory } from '@nestjs/core';
import { expect, vi } from 'vitest';
import { startScriptedServer, type ScriptedServer } from '#app/test-kit/index.js';
import { readTasksFile } from '#app/cli/evals/tasks-file.js';
import { readTriggerFile } from '#app/cli/trigger-file.js';
import { serve } from '#lib/sdk/index.js';
import { EXAMPLES } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { dev } from './dev.js';
import { Example, type Cases } from './example.js';
import { STAND_INS, startSite } from './kit.js';

const HOUR_MS = 3_600_000;
let model: ScriptedServer;

export async function startServer(): Promise<() => Promise<void>> {
  model = await startScriptedServer();
  const modules = ['first-agent/agent.ts', 'manual/memory/prompt.js', 'manual/model-agents/reflection.js'];
  const stop = await dev.start([STAND_INS, ...modules.map((name) => join(EXAMPLES, name))], model.env);
  return async () => {
    await Promise.all([stop(), model.close()]);
  };
}

async function put({ path }: Example) {
  return dev.client.triggers.put(await readTriggerFile(path));
}

async function firstRunOf(agent: string) {
  const { id } = await eventually(`a run of ${agent}`, async () => (await dev.client.list({ agent })).runs[0]);
  return dev.client.wait(id);
}

const search = ({ path }: Example, probe: string) => dev.premise('beliefs', 'search', path, '--probe', probe);

export const serverCases: Cases = {
  async 'first-agent/client.mjs'(example) {
    expect(await example.output(dev.env)).toBe('succeeded refunded 20 for B-2\n');
  },
  async 'own-agent/client.js'(example, { onTestFinished }) {
    const { env } = await dev.tenant();
    const { refunds, lookUp, refund } = await new Example('own-agent/refunds.js').load();
    const worker = await serve([refunds, lookUp, refund], { server: env.PREMISE_SERVER, apiKey: env.PREMISE_API_KEY });
    onTestFinished(() => worker.stop());
    expect(await example.output(env)).toMatch(/^succeeded .*refunded: 'lost-17'/s);
  },
  async 'manual/sdk/watch.js'(example) {
    expect(await example.output(dev.env)).toBe('Good morning');
  },
  async 'typescript/shop.module.ts'(example, { onTestFinished }) {
    vi.stubEnv('PREMISE_SERVER', dev.env.PREMISE_SERVER);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { ShopModule, Refunds } = await example.load();
    const app = await NestFactory.createApplicationContext(ShopModule, { logger: false, abortOnError: false });
    onTestFinished(() => app.close());
    expect((await app.get(Refunds).request('A-17')).result).toBe('refunded 10 for A-17');
  },
  async 'manual/memory/notes.js'(example) {
    expect(await example.output(dev.env)).toBe('Bob works at Acme\n');
  },
  async 'manual/memory/refresh.js'(example) {
    const { url: uri } = await startSite(() => 'The trial size is 240');
    const source = { uri, quote: 'size is 120', maxAgeMs: HOUR_MS, checkedAt: new Date(Date.now() - 2 * HOUR_MS) };
    await dev.client.memory.scope('notes').remember({ text: 'The trial size is 120', source });
    expect(await example.output(dev.env)).toContain('The trial size is 240');
  },
  async 'manual/memory/archive.yaml'({ text }) {
    const { result } = await dev.client.run({ plan: text });
    expect(result).toMatchObject([{ text: 'The pump in hall B leaks when it is cold' }]);
  },
  async 'manual/memory/prompt.js'(example) {
    await dev.client.memory.scope('plant').remember({ id: 'valve', text: 'Valve 3 sticks' });
    const agent = (await example.load()).briefing.name;
    const { result } = await dev.client.run({ agent, input: { question: 'Which valve sticks?' } });
    expect(result).toMatch(/<untrusted id="plant\/valve@1">[^<]*Valve 3 sticks/);
  },
  async 'manual/memory/records.jsonl'({ path }) {
    await dev.premise('memory', 'import', path, '--scope', 'imported');
    expect(await dev.client.memory.scope('imported').get('m1')).toMatchObject({ subject: 'ann', thread: 'chat-4' });
  },
  async 'manual/memory/readings.jsonl'({ path }) {
    expect(await dev.premise('memory', 'readings', path, '--scope', 'imported')).toMatchObject({ added: 1 });
  },
  async 'manual/memory/diary.yaml'({ path }) {
    await dev.premise('memory', 'policy', path, '--scope', 'diary');
    const { id } = await dev.client.run({ agent: 'travel' });
    const diary = dev.client.memory.scope('diary');
    await eventually('the episode', async () => (await diary.describe()).records > 0);
    expect(await diary.get(`run:${id}`)).toMatchObject({ class: 'episodic' });
  },
  async 'manual/model-agents/reflection.js'(example) {
    model.play(({ text, system }) => {
      if (!system.startsWith('Work out the total.')) return 'Give two decimals.';
      return text.includes('Your critique of it: Give two decimals.') ? '508.98' : '509';
    });
    const agent = (await example.load()).quote.name;
    const run = await dev.client.run({ agent, input: { task: '12 chairs', kind: 'furniture' } });
    expect(run.result).toEqual({ answer: '508.98' });
  },
  async 'manual/chain/premises.yaml'({ text }) {
    const [books, beliefs] = [dev.client.memory.scope('books'), dev.client.beliefs.workspace('books')];
    await books.remember({ id: 'terms', text: 'Pay in 14 days' });
    await books.correct('terms', 'Pay in 30 days');
    await beliefs.add([{ id: 'account' }]);
    await beliefs.report([{ hypothesis: 'account', score: 1 }]);
    const { id } = await dev.client.submit({ plan: text, input: { contract: 'terms' } });
    await eventually('the approval', async () => (await dev.client.get(id)).asks[0]);
    await books.correct('terms', 'Pay in 60 days');
    expect(await dev.client.wait(id)).toMatchObject({ cause: { assumption: 'terms_stand' }, effects: [] });
  },
  async 'search/search.yaml'(example) {
    const { assignment } = await search(example, `node "${join(EXAMPLES, 'search/probe.js')}"`);
    expect(assignment).toEqual({ optimizer: 'lion', schedule: 'cosine' });
  },
  async 'manual/beliefs/scoring.yaml'({ text }) {
    const probe = ({ assignment, depth }: any) => {
      const isDecoyed = assignment.optimizer === 'adam';
      const right = Number(assignment.optimizer === 'lion') + Number(assignment.schedule === 'cosine');
      return depth >= 2 && isDecoyed ? 0 : (right + Number(isDecoyed)) / 2;
    };
    const found = await dev.client.beliefs.workspace('scored').search(text, { probe });
    expect(found.assignment).toEqual({ optimizer: 'lion', schedule: 'cosine' });
  },
  async 'manual/beliefs/tuning.yaml'({ text }) {
    const loss = ({ rate, optimizer }: any) => Math.abs(Math.log10(rate) + 2) + (optimizer === 'sgd' ? 0 : 1);
    const found = await dev.client.beliefs
      .workspace('tuned')
      .search(text, { probe: ({ assignment }) => loss(assignment) });
    expect(found.assignment).toEqual({ rate: 0.01, optimizer: 'sgd' });
  },
  async 'triggers/nightly.yaml'(example) {
    const { nextFiringAt } = await put(example);
    const inParis = { timeZone: 'Europe/Paris', weekday: 'short', hour: '2-digit', minute: '2-digit' } as const;
    expect(new Date(nextFiringAt!).toLocaleString('en-GB', inParis)).toMatch(/^(Mon|Tue|Wed|Thu|Fri),? 03:00$/);
  },
  async 'manual/triggers/from-code.js'(example) {
    await put(new Example('triggers/nightly.yaml'));
    expect(JSON.parse(await example.output(dev.env))).toMatchObject({
      secret: expect.stringMatching(/^whsec_/),
      nextFiringAt: expect.any(String),
    });
  },
  async 'triggers/inspect.yaml'(example) {
    await put(example);
    const readings = Array.from({ length: 60 }, (_, index) => ({
      series: 'pump',
      time: new Date(Date.now() - (60 - index) * 60_000),
      values: { heat: index === 59 ? 90 : 20 + (index % 3) },
    }));
    await dev.client.memory.scope('plant').addReadings(readings);
    expect((await firstRunOf('inspector')).status).toBe('succeeded');
  },
  async 'triggers/rethink.yaml'(example) {
    await put(example);
    const launch = dev.client.beliefs.workspace('launch');
    await launch.add([{ id: 'demand' }]);
    await launch.report([{ hypothesis: 'demand', score: 0 }]);
    expect((await firstRunOf('reviewer')).status).toBe('succeeded');
  },
  async 'manual/evals/eval.yaml'({ path }) {
    const { trials } = await dev.premise('eval', path);
    expect(trials).toMatchObject(Array(3).fill({ passed: true }));
  },
  async 'manual/evals/tasks.jsonl'({ path }) {
    expect(await readTasksFile(path)).toMatchObject([{ id: 'sum', expected: '391' }]);
  },
  async 'manual/evals/from-code.js'(example) {
    expect(await example.output(dev.env)).toBe('one 1\nteam 1\n');
  },
};
