// The manual's definitions, libraries and settings files, which need no server.
import { join } from 'node:path';
import pg from 'pg';
import { expect, type TestContext } from 'vitest';
import { readQuotas } from '#app/gateway/access/quotas-file.js';
import { readFlowLimits } from '#app/manager/flow/flow-limits.js';
import { scriptedModel, type Script } from '#app/test-kit/index.js';
import { EXAMPLES } from '../support/cli.js';
import { createPostgres } from '../support/postgres.js';
import { Example, type Cases } from './example.js';
import { kitOf } from './kit.js';

const TRIPS = join(EXAMPLES, 'model-planner/trips.js');
const calling = (name: string, input: unknown) => ({ toolCalls: [{ name, input }] });
const repeatingTheTool: Script = [(request) => request.messages.at(-1)!.text];

async function withModel(path: string, script: Script, agent: string, input: unknown) {
  const model = scriptedModel(script);
  const kit = await kitOf([path], { model });
  return { kit, model, run: await kit.run({ agent, input }) };
}

const planBy = (mode: string) =>
  new Example('manual/models/written-plan.json').text.replace('"mode": "train"', `"mode": "${mode}"`);

/** Has a tool read a new database, as the role that `grants` makes. */
async function query(grants: Example, modules: string[], agent: string, { skip, onTestFinished }: TestContext) {
  const postgres = await createPostgres();
  onTestFinished(() => postgres.stop());
  if (!postgres.isServer) skip("PGlite has one session, which is a superuser's");
  await postgres.start();
  const owner = new pg.Client(postgres.url);
  await owner.connect();
  await owner.query(`CREATE TABLE orders AS SELECT 17 AS id, 'ann' AS customer, 80 AS total; ${grants.text}`);
  await owner.end();
  const env = {
    [`PREMISE_CREDENTIAL_${agent.toUpperCase()}`]: postgres.url.replace('postgres@', 'reader:choose-one@'),
  };
  return (await kitOf(modules, { env })).run({ agent, input: { query: 'SELECT customer FROM orders' } });
}

export const codeCases: Cases = {
  async 'first-agent/agent.ts'({ path }) {
    const kit = await kitOf([path]);
    const waiting = await kit.run({ agent: 'support', input: { order: 'A-17', amount: 80 } });
    expect(waiting).toMatchObject({ status: 'waiting', effects: [] });
    expect((await kit.approve(waiting)).result).toBe('refunded 80 for A-17');
  },
  async 'typescript/support.test.ts'(example) {
    expect(await example.output()).toMatch(/pass 1\b/);
  },
  async 'typescript/plan.ts'({ path }) {
    const run = await (await kitOf([path])).run({ agent: 'refunds', input: { order: '${nowMs}' } });
    expect(run.result).toBe('We have refunded 20 for ${nowMs}.');
  },
  async 'manual/effects/transfer.js'({ path }) {
    const run = await (await kitOf([path])).run({ agent: 'bank.transfer', input: { amount: 900 } });
    expect(run).toMatchObject({ status: 'succeeded', result: { amount: 900, number: 1 } });
  },
  async 'manual/models/triage.js'({ path }) {
    const { run, model } = await withModel(path, [{ json: { urgent: true } }], 'triage', { mail: 'Hall B is on fire' });
    expect(run.result).toEqual({ urgent: true });
    expect(model.requests[0]!.text).toContain('Hall B is on fire');
  },
  async 'manual/models/scripted.js'(example) {
    expect(await example.output()).toMatch(/^The tool said .*42/s);
  },
  async 'support/support.js'({ path }) {
    const script = [calling('look_up_order', { order: 17 }), calling('refund_order', { order: 17 }), 'Refunded.'];
    const { kit, run } = await withModel(path, script, 'support', { task: 'Order 17 never came.' });
    expect(await kit.approve(run)).toMatchObject({
      result: { answer: 'Refunded.' },
      effects: [{ status: 'happened' }],
    });
  },
  async 'manual/model-agents/quote.yaml'({ path }) {
    const script = [calling('calculator', { expression: '12 * 49.90 * 0.85' }), ...repeatingTheTool];
    const { run } = await withModel(path, script, 'quote', { task: '12 chairs at 49.90 each, less 15%' });
    expect(run.result).toEqual({ answer: expect.stringContaining('508.98') });
  },
  async 'manual/model-agents/librarian.yaml'({ path }) {
    const script = [calling('notes_search', { word: 'pump' }), ...repeatingTheTool];
    const { run, model } = await withModel(path, script, 'librarian', { task: 'Which pump leaks?' });
    expect(model.requests[0]!.tools).toEqual(['notes_search', 'sums']);
    expect(run.result).toEqual({ answer: expect.stringContaining('hall B') });
  },
  async 'manual/models/written-plan.json'({ text }) {
    const { run } = await withModel(TRIPS, [text, planBy('bus')], 'trips', { task: 'Get me to Lyon' });
    expect(run).toMatchObject({ plans: [{ status: 'superseded' }, {}], effects: [{ tool: 'trips.book' }] });
  },
  async 'model-planner/trips.js'({ path }) {
    const input = { task: 'Get me to Lyon' };
    const { kit, model, run } = await withModel(path, [planBy('bus')], 'trips', input);
    expect(run.result).toEqual({ answer: expect.stringContaining('Your ticket is B7-') });

    model.play([planBy('plane'), planBy('bus')]);
    const searched = await kit.run({ agent: 'cheapest-trip', input });
    expect(searched.result).toMatchObject({ answer: expect.stringContaining('B7-') });
  },
  async 'manual/tools/mcp.js'({ path }) {
    const run = await (await kitOf([path])).run({ agent: 'notes.search', input: { word: 'door' } });
    expect(JSON.stringify(run.result)).toContain('The front door locks at six.');
  },
  async 'manual/tools/reader.sql'(example, context) {
    const run = await query(example, [], 'sql', context);
    expect(JSON.stringify(run.result)).toContain('ann');
  },
  async 'manual/tools/sql.js'({ path }, context) {
    const run = await query(new Example('manual/tools/reader.sql'), [path], 'shop', context);
    expect(JSON.stringify(run.result)).toContain('ann');
  },
  async 'manual/context/compile.js'(example) {
    const { text } = await example.load();
    expect(new Example('../docs/context.md').text).toContain(`\`\`\`text\n${text}\n\`\`\``);
  },
  async 'manual/quant/detector.js'(example) {
    const { anomaly, detector, resumed } = await example.load();
    expect(anomaly).toBeFalsy();
    expect(resumed.save()).toEqual(detector.save());
  },
  async 'manual/pddl/solve.js'(example) {
    const { plan, verdict } = await example.load();
    expect(plan).toHaveLength(3);
    expect(verdict).toMatchObject({ valid: true, cost: 9 });
  },
  async 'manual/settings/quotas.yaml'({ path }) {
    const quotas = await readQuotas(path);
    expect(quotas.get('*')).toMatchObject({ openRuns: 500, streams: 100 });
    expect(quotas.get('acme')).toMatchObject({ openRuns: 5000 });
  },
  async 'manual/settings/limits.yaml'({ path }) {
    expect(await readFlowLimits(path)).toMatchObject([
      { name: 'http.post', concurrency: 8 },
      { tenant: '*', concurrency: 50 },
      { tenant: 'acme', concurrency: 200 },
      { name: 'assistant' },
    ]);
  },
};
