import { execFile } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import * as wire from '#lib/contracts/generated/premise/v1/memory_service.js';
import { ContractKind, Offer } from '#lib/contracts/generated/premise/v1/worker.js';
import { DEFAULT_TENANT } from '#lib/contracts/methods.js';
import { agentMemoryLink } from '#lib/log/bus/agent-memory.js';
import { BusClient } from '#lib/log/bus/bus-client.js';
import { Nats } from '#lib/log/jetstream/connection.js';
import { recordingLogger } from '#lib/log/testing/recording-logger.js';
import type { MemoryScope, Run } from '#lib/sdk/index.js';
import { EXAMPLES } from './support/cli.js';
import { Cluster } from './support/cluster.js';
import { eventually } from './support/eventually.js';
import { freePort } from './support/ports.js';
import { Shop } from './support/shop.js';

const HOUR_MS = 3_600_000;
let cluster: Cluster;
let site: Shop;
let examplePort: number;
let scopes = 0;

beforeAll(async () => {
  [site, examplePort] = await Promise.all([Shop.start(), freePort()]);
  cluster = await Cluster.create({
    PREMISE_BUILT_IN_AGENTS: 'on',
    PREMISE_LOAD: [join(EXAMPLES, '../test/fixtures/memory-agents.js'), join(EXAMPLES, 'research/assistant.js')].join(
      delimiter,
    ),
    PREMISE_ALLOW_HOSTS: `${site.host},127.0.0.1:${examplePort}`,
  });
  await cluster.start('gateway', 'manager', 'memory', 'worker');
});
afterAll(async () => {
  site.stop();
  await cluster.stop();
});

const newScope = (): MemoryScope => cluster.client.memory.scope(`scope-${++scopes}`);
const texts = ({ results }: { results: { text: string }[] }): string[] => results.map(({ text }) => text).sort();
const everything = (scope: MemoryScope) => scope.recall('', { candidates: true });

function runStep(step: object, subject?: string): Promise<Run> {
  const plan = { goal: 'Use memory', steps: [{ id: 'a', ...step }], result: '${steps.a}' };
  return cluster.client.run({ plan, subject });
}

async function call(tool: string, scope: MemoryScope, input: object, subject?: string): Promise<any> {
  const run = await runStep({ tool, input: { scope: scope.name, ...input } }, subject);
  expect(run.status, run.reason ?? '').toBe('succeeded');
  return run.result;
}

/** Holds each call of a path until it is opened. */
function door(path: string): { url: string; reached: () => Promise<unknown>; open: () => void } {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  site.on(path, () => opened.then(() => [200, {}]));
  return { url: site.url(path), reached: () => eventually(path, () => site.calls(path).length), open };
}

describe('memory on the context', () => {
  it.each(['use-tool', 'use-specialist', 'use-planner'])(
    "makes %s write candidates of the run's subject",
    async (agent) => {
      const scope = newScope();
      const input = {
        scope: scope.name,
        method: 'remember',
        args: [{ text: 'Ann takes the train', origin: 'stated' }],
      };
      expect(await cluster.client.run({ agent, input, subject: 'ann' })).toMatchObject({ status: 'succeeded' });
      expect((await everything(scope)).results).toMatchObject([
        { status: 'candidate', origin: 'model', subject: 'ann' },
      ]);
    },
  );

  it("shows no other subject's records and nothing confidential, whatever the code asks for", async () => {
    const scope = newScope();
    await scope.rememberAll([
      'Of nobody',
      { text: 'Of Ann', subject: 'ann' },
      { text: 'Of Bob', subject: 'bob' },
      { text: 'Secret', sensitivity: 'confidential' },
    ]);
    const seenBy = async (subject?: string): Promise<any> =>
      (await cluster.client.run({ agent: 'impostor', input: { scope: scope.name }, subject })).result;
    const ann = await seenBy('ann');
    expect([texts(ann), texts(await seenBy())]).toEqual([['Of Ann', 'Of nobody'], ['Of nobody']]);
    expect(ann.offered).toEqual([
      'archive',
      'confirm',
      'get',
      'history',
      'name',
      'promote',
      'recall',
      'remember',
      'rememberAll',
      'similar',
      'window',
    ]);
    const write = { method: 'remember', args: [{ text: 'Bob owes Ann', subject: 'bob' }] };
    expect(await call('use-tool', scope, write, 'ann')).toMatchObject({ error: 'refused' });
  });

  it('lets isolated work read and not write', async () => {
    const scope = newScope();
    await scope.remember('Known');
    const isolated = async (method: string): Promise<any> =>
      (
        await runStep({
          specialist: 'use-specialist',
          isolated: true,
          input: { scope: scope.name, method, args: ['Known too'] },
        })
      ).result;
    expect(await isolated('remember')).toMatchObject({
      error: 'refused',
      message: expect.stringContaining('isolated'),
    });
    expect(texts((await isolated('recall')).answer)).toEqual(['Known']);
  });

  it('does not write again in a second attempt, even what was forgotten in between', async () => {
    const [scope, { url, reached, open }] = [newScope(), door('stumble')];
    const running = runStep({ tool: 'stumbler', retries: 1, input: { scope: scope.name, url } });
    await reached();
    const { id } = (await everything(scope)).results[0]!;
    await scope.forget(id);
    open();
    expect((await running).result).toMatchObject({ id, outcome: 'unchanged', status: 'forgotten' });
    expect(texts(await everything(scope))).toEqual([]);
  });

  it('writes nothing once the run is cancelled', async () => {
    const [scope, { url, reached, open }] = [newScope(), door('dawdle')];
    const { id } = await cluster.client.submit({ agent: 'dawdler', input: { scope: scope.name, url } });
    await reached();
    await cluster.client.cancel(id);
    open();
    const { body } = await eventually('the late write', () => site.calls('dawdle-late')[0]);
    expect([JSON.parse(body).error, texts(await everything(scope))]).toEqual(['AbortError', ['Before']]);
  });

  it("is held to an agent's rights by the link, and not by the SDK", async () => {
    const scope = newScope();
    await scope.rememberAll([
      { id: 'a', text: 'Of Ann', subject: 'ann' },
      { id: 'b', text: 'Of Bob', subject: 'bob' },
    ]);
    const { signal } = new AbortController();
    const nats = await Nats.connect({
      url: cluster.nats.url,
      name: 'test',
      replicas: 1,
      logger: recordingLogger(),
      signal,
    });
    const bus = new BusClient(nats, 'memory');
    const send = (method: any, fields: object): Promise<any> =>
      agentMemoryLink(bus)(
        Offer.create({ tenant: DEFAULT_TENANT }),
        { subject: 'ann', isolated: false, holder: 'w.1', name: 'scribe', kind: ContractKind.SPECIALIST },
        method,
        method.requestType.create({ scope: scope.name, ...fields }),
        signal,
      );
    const { recall, getMemory, reviseMemory, ...rest } = wire.MemoryServiceDefinition.methods;
    const others = Object.values(rest).filter(({ name }) => name !== 'Remember' && name !== 'GetWindow');
    try {
      for (const agent of [undefined, { subject: 'bob' }])
        expect((await send(recall, { agent })).results).toMatchObject([{ memory: { id: 'a' } }]);
      expect((await send(getMemory, { id: 'a' })).versions).toMatchObject([{ id: 'a' }]);
      await expect(send(getMemory, { id: 'b' })).rejects.toMatchObject({ code: 'not_found' });
      for (const method of others) await expect(send(method, {})).rejects.toMatchObject({ code: 'refused' });
      for (const revision of [wire.Revision.CORRECT, wire.Revision.FORGET, wire.Revision.PROMOTE])
        await expect(send(reviseMemory, { id: 'a', revision, text: { text: 'New' } })).rejects.toMatchObject({
          code: 'refused',
        });
    } finally {
      bus.close();
      await nats.close();
    }
  });
});

describe('archive and recall', () => {
  it('finds what was archived, as a candidate, within a window of time', async () => {
    const scope = newScope();
    const { id } = await call('archive', scope, { text: 'The pump leaked', time: '2026-03-08T14:00:00Z' });
    await scope.remember({ id: 'fixed', text: 'The pump was mended', time: '2026-03-21' });
    expect((await call('recall', scope, { query: 'pump', to: '2026-03-08' })).results).toEqual([
      { id, version: 1, time: '2026-03-08T14:00:00Z', text: 'The pump leaked', status: 'candidate' },
    ]);
    expect((await call('recall', scope, { query: 'pump', from: '2026-03-09', maxChars: 9 })).results).toEqual([
      { id: 'fixed', version: 1, time: '2026-03-21T00:00:00Z', text: 'The pump…', totalChars: 19 },
    ]);
  });

  it('moves a record out of the window, to where recall finds it', async () => {
    const scope = newScope();
    await scope.rememberAll(['a', 'b'].map((id) => ({ id, text: `Valve ${id} is open`, class: 'working' })));
    expect(await call('archive', scope, { id: 'a' })).toMatchObject({ outcome: 'archived', id: 'a' });
    expect((await call('use-tool', scope, { method: 'window' })).answer).toMatchObject({
      records: [{ id: 'b' }],
      archived: 1,
    });
    expect(texts(await call('recall', scope, { query: 'valve' }))).toHaveLength(2);
  });

  it("finds earlier spikes by a reading's numbers", async () => {
    const scope = newScope();
    const startMs = (Math.floor(Date.now() / HOUR_MS) - 150) * HOUR_MS;
    const spikes: Record<number, number> = { 60: 40, 90: 2, 120: 41 };
    const readings = Array.from({ length: 150 }, (_, hour) => ({
      ...{ series: 'boiler', time: startMs + hour * HOUR_MS },
      values: { celsius: spikes[hour] ?? 20 + Math.sin(hour * 7) },
    }));
    await scope.addReadings(readings);
    const hoursLike = async (more: object): Promise<number[]> => {
      const like = { series: 'boiler', time: Date.now(), values: { celsius: 40 } };
      const { results } = await call('recall', scope, { like, ...more });
      return results.map(({ time }: { time: string }) => (Date.parse(time) - startMs) / HOUR_MS);
    };
    expect(new Set(await hoursLike({ k: 2 }))).toEqual(new Set([60, 120]));
    expect(await hoursLike({ k: 1, to: startMs + 100 * HOUR_MS })).toEqual([60]);
  });

  it('confirms a stale record whose quote is still there, and flags the others', async () => {
    const [scope, elsewhere] = [newScope(), await Shop.start()];
    site.on('prices', () => [200, { text: 'Tea costs 3. Coffee costs 45.' }]);
    const claim = (id: string, uri: string, quote: string, checkedAt: string | number = '2020-01-01') => ({
      ...{ id, text: `Price of ${id}` },
      source: { uri, quote, checkedAt, maxAgeMs: HOUR_MS },
    });
    await scope.rememberAll([
      claim('tea', site.url('prices'), 'Tea costs 3'),
      claim('coffee', site.url('prices'), 'Coffee costs 4'),
      claim('milk', elsewhere.url('prices'), 'receipt'),
      claim('fresh', site.url('fresh'), 'Anything', Date.now()),
    ]);
    const { results } = await call('recall', scope, { query: 'price' }).finally(() => elsewhere.stop());
    expect(Object.fromEntries(results.map(({ id, stale, check, why }: any) => [id, { stale, check, why }]))).toEqual({
      tea: {},
      fresh: {},
      coffee: { stale: true, check: 'changed' },
      milk: { stale: true, check: 'unchecked', why: expect.stringContaining('not an allowed host') },
    });
    expect([site.calls('prices'), site.calls('fresh'), elsewhere.calls('prices')].map(({ length }) => length)).toEqual([
      1, 0, 0,
    ]);
    expect(await scope.get('tea')).toMatchObject({ stale: false, version: 1 });
  });

  it('checks the source of a stale record that a result rests on', async () => {
    const scope = newScope();
    site.on('rates', () => [200, { text: 'Tea costs 3. Coffee costs 45.' }]);
    for (const [id, quote] of Object.entries({ tea: 'Tea costs 3', coffee: 'Coffee costs 4' })) {
      const source = { uri: site.url('rates'), quote, checkedAt: '2020-01-01', maxAgeMs: HOUR_MS };
      await scope.remember({ id, text: quote, source });
      await scope.remember({ id: `on-${id}`, text: `Serve ${id}`, class: 'procedural', cites: [id] });
    }
    const { results } = await call('recall', scope, { classes: ['procedural'] });
    expect(results.map(({ id, stale, check, restsOnStale }: any) => ({ id, stale, check, restsOnStale }))).toEqual([
      { id: 'on-coffee', stale: true, check: 'changed', restsOnStale: ['coffee'] },
      { id: 'on-tea' },
    ]);
  });

  it.each([
    ['archive', {}, 'either a text'],
    ['archive', { text: ' ' }, 'the text is empty'],
    ['archive', { id: 'none' }, 'no record "none"'],
    ['archive', { text: 'Likes tea', class: 'user' }, 'needs a subject'],
    ['recall', { query: 'a', like: { series: 's', time: 1 } }, 'either a query'],
    ['recall', { from: '03/04/2026' }, 'from'],
  ])('%s refuses %j', async (tool, input, why) => {
    const run = await runStep({ tool, input: { scope: newScope().name, ...input } });
    expect(run).toMatchObject({ status: 'failed', reason: expect.stringContaining(why) });
  });
});

it('runs the example, whose assistant refreshes a stale claim', async () => {
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [join(EXAMPLES, 'research/demo.js'), String(examplePort)],
    {
      env: { ...process.env, PREMISE_SERVER: cluster.server },
    },
  );
  expect(stdout).toMatch(/candidate; source .*\]\nThe Acme API has a rate limit of 250/);
  expect(stdout).toContain('keeps logs for 30 days');
  expect(stdout).toContain('Outdated: rate-limit');
  expect(stdout).not.toMatch(/limit of 100|stale/);

  const scope = cluster.client.memory.scope('research');
  await scope.promote((await everything(scope)).results.find(({ status }) => status === 'candidate')!.id);
  expect(await scope.get('rate-limit')).toMatchObject({ status: 'superseded' });
});
