// Workers that reach only the gateway. Each test has a tenant of its own.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, type TestContext } from 'vitest';
import { MemoryServiceDefinition } from '#lib/contracts/generated/premise/v1/memory_service.js';
import { Contract, ContractKind, Offer } from '#lib/contracts/generated/premise/v1/worker.js';
import { encodeToBuffer } from '#lib/contracts/grpc.js';
import { recordingLogger } from '#lib/log/testing/recording-logger.js';
import { serve, specialist, tool, type Definition, type ServeOptions } from '#lib/sdk/index.js';
import { premiseJson, PremiseProcess, TOOLS_MODULE } from './support/cli.js';
import { Cluster } from './support/cluster.js';
import { eventually } from './support/eventually.js';
import { readLedger } from './support/ledger.js';
import { RawWorker } from './support/raw-worker.js';

let cluster: Cluster;
let tenants = 0;
beforeAll(async () => {
  // Long enough for a gateway to start again on a busy machine.
  cluster = await Cluster.create({ PREMISE_ATTEMPT_LEASE_MS: '60000' });
  await cluster.start('gateway', 'manager', 'memory', 'belief', 'worker');
});
afterAll(() => cluster.stop());

async function newTenant({ onTestFinished }: TestContext) {
  const name = `tenant-${++tenants}`;
  const admin = await cluster.client.keys.create('app', { tenant: name, roles: ['admin'] });
  const key = await cluster.client.keys.create('pool', { tenant: name, roles: ['worker'] });
  const connection = { server: cluster.server, apiKey: key.secret };
  return {
    ...{ name, key, connection, client: cluster.client.withKey(admin.secret) },
    async serve(definitions: Definition[], options: ServeOptions = {}) {
      const worker = await serve(definitions, { ...connection, logger: recordingLogger(), ...options });
      onTestFinished(() => worker.stop());
      return worker;
    },
    async raw(...names: string[]) {
      const worker = await RawWorker.open(connection, names);
      onTestFinished(() => worker.close());
      return worker;
    },
    spawn(...args: string[]) {
      const env = { PREMISE_SERVER: cluster.server, PREMISE_API_KEY: key.secret };
      const worker = new PremiseProcess(['worker', ...args], { env });
      onTestFinished(async () => void (await worker.stop()));
      return worker;
    },
  };
}

const only = (name: string, input: unknown = null) => ({
  plan: { goal: 'One step', steps: [{ id: 'only', tool: name, input }], result: '${steps.only}' },
});
const gate = () => {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
};
const aborted = (signal: AbortSignal) => new Promise((resolve) => signal.addEventListener('abort', resolve));

describe.concurrent('a remote worker', () => {
  it('gets only its own tenant’s orders, under a name that both use', async (context) => {
    const both = [await newTenant(context), await newTenant(context)];
    for (const each of both) await each.serve([tool({ name: 'echo', run: (_, { tenant }) => [each.name, tenant] })]);
    for (const { client, name } of both) {
      const runs = await Promise.all(Array.from({ length: 20 }, () => client.run(only('echo'))));
      expect(runs.map(({ result }) => result)).toEqual(runs.map(() => [name, name]));
    }
    expect((await cluster.client.run(only('echo', 'shared'))).result).toBe('shared');
    await both[0]!.client.removeAgent('echo');
    expect((await both[0]!.client.run(only('echo', 'shared'))).result).toBe('shared');
    await expect(both[0]!.client.removeAgent('add')).rejects.toMatchObject({ code: 'not_found' });
  });

  it('cannot claim another tenant’s order, or offer to serve every tenant', async (context) => {
    const [owner, other] = [await newTenant(context), await newTenant(context)];
    const [own, foreign] = [await owner.raw('job'), await other.raw('job')];
    foreign.pull('job', 10);
    await owner.client.submit(only('job', 'private'));
    own.pull('job', 1);
    const offer = await eventually('the offer', () => own.offers[0]);

    await expect(foreign.claim(offer)).rejects.toMatchObject({ code: 'forbidden' });
    const disguised = await foreign.claim({ ...offer, tenant: other.name }).catch((error) => error);
    expect(disguised.$case).not.toBe('assignment');
    expect(foreign.offers).toEqual([]);
    expect(String((await own.claim(offer)).value.order.input)).toBe('"private"');

    const contracts = [Contract.create({ name: 'job', version: '1', kind: ContractKind.TOOL, shared: true })];
    await expect(RawWorker.open(other.connection, [], { contracts })).rejects.toMatchObject({ code: 'forbidden' });
  });

  it('cannot set the terms on which an agent of the installation causes an effect', async (context) => {
    const { name, client, serve } = await newTenant(context);
    await serve([tool({ name: 'pay', effect: true, idempotent: true, run: () => 'nothing' })]);
    const ledger = join(cluster.folder, `${name}-ledger`);
    const steps = [{ id: 'clerk', specialist: 'clerk', tools: ['add', 'pay'], input: { ledger, go: cluster.folder } }];
    const run = await client.run({ plan: { goal: 'Pay', steps } });
    expect([run.status, readLedger(ledger, 'pay')]).toEqual(['failed', []]);
    expect(JSON.stringify(run)).toContain('premise agents remove pay');
  });

  it('fails a call on a stream that has ended, which nothing would answer', async (context) => {
    const worker = await (await newTenant(context)).raw('job');
    worker.close();
    await worker.stream.ended;
    await expect(worker.claim(Offer.create())).rejects.toMatchObject({ code: 'unavailable' });
  });

  it('reaches memory only as the agent of an attempt that it holds', async (context) => {
    const tenant = await newTenant(context);
    const worker = await tenant.raw('job');
    const { id } = await tenant.client.submit({ ...only('job'), subject: 'ann' });
    worker.pull('job', 1);
    const offer = await eventually('the offer', () => worker.offers[0]);
    await worker.claim(offer);
    const { fullName, methods } = MemoryServiceDefinition;
    const send = (method: any, fields: object, holder = 'raw.1') => {
      const request = encodeToBuffer(method.requestType, method.requestType.create(fields));
      const value = { holder, name: 'job', method: `${fullName}/${method.name}`, request };
      return worker.call(offer, { $case: 'service', value });
    };
    await tenant.client.memory.scope('notes').remember({ text: 'Bob owes rent', id: 'bob', subject: 'bob' });
    await tenant.client.memory.scope('notes').remember({ text: 'Ann owes rent', id: 'ann', subject: 'ann' });

    const asked = { scope: 'notes', query: { text: 'owes rent' }, agent: { subject: 'bob' } };
    const recalled = Buffer.from(await send(methods.recall, asked)).toString();
    expect([recalled.includes('Ann owes'), recalled.includes('Bob owes')]).toEqual([true, false]);
    await expect(send(methods.eraseSubject, { subject: 'bob' })).rejects.toThrow('an agent cannot call EraseSubject');
    await tenant.client.cancel(id);
    await expect(send(methods.recall, asked, 'raw.2')).rejects.toThrow('the attempt is over');
  });

  it('has memory and beliefs, under its own name', async (context) => {
    const { client, serve } = await newTenant(context);
    await client.beliefs.workspace('w').add({ id: 'h' });
    await client.memory.scope('notes').remember('The train is late');
    const scribe = specialist({
      name: 'scribe',
      async run(_, { memory, beliefs }) {
        await memory('notes').remember({ text: 'Take the bus', id: 'bus' });
        await beliefs('w').report({ hypothesis: 'h', score: 1, reporter: 'someone-else' });
        return (await memory('notes').recall('train')).results[0]?.text;
      },
    });
    await serve([scribe]);
    expect((await client.run({ agent: 'scribe' })).result).toBe('The train is late');
    expect(await client.memory.scope('notes').get('bus')).toMatchObject({ origin: 'model' });
    expect(JSON.stringify(await client.beliefs.workspace('w').get('h'))).toContain('agent:scribe');
  });

  it('takes no more than its slots, and carries a large result', async (context) => {
    const { client, serve } = await newTenant(context);
    const [release, seen] = [gate(), { now: 0, most: 0 }];
    const run = async () => {
      seen.most = Math.max(seen.most, ++seen.now);
      await release.opened;
      seen.now--;
      return 'x'.repeat(5_000_000);
    };
    await serve([tool({ name: 'slow', run })], { slots: 2 });
    const runs = await Promise.all([1, 2, 3, 4, 5].map(() => client.submit(only('slow'))));
    await eventually('two at work', () => seen.now === 2);
    release.open();
    for (const { id } of runs) expect((await client.wait(id)).result).toHaveLength(5_000_000);
    expect(seen.most).toBe(2);
  });

  it('hears of a cancellation, and gives its work back when it stops', async (context) => {
    const { client, serve } = await newTenant(context);
    const signals: AbortSignal[] = [];
    const stuck = tool({ name: 'job', run: (_, { signal }) => (signals.push(signal), aborted(signal)) });
    const first = await serve([stuck], { drainMs: 0 });
    const cancelled = await client.submit(only('job'));
    await eventually('the first to start', () => signals[0]);
    await client.cancel(cancelled.id);
    await eventually('its signal', () => signals[0]!.aborted);

    const handed = await client.submit(only('job'));
    await eventually('the second to start', () => signals[1]);
    await first.stop();
    await serve([tool({ name: 'job', run: () => 'done elsewhere' })]);
    expect((await client.wait(handed.id)).result).toBe('done elsewhere');
  });

  it('outlasts a source of tokens that fails for a moment', async (context) => {
    const { key, serve } = await newTenant(context);
    let asked = 0;
    const apiKey = () => (asked++ < 2 ? Promise.reject(new Error('no token yet')) : Promise.resolve(key.secret));
    expect((await serve([tool({ name: 'job', run: () => 1 })], { apiKey })).connected).toBe(true);
  });

  it('stops when its key is revoked', async (context) => {
    const { client, key, serve } = await newTenant(context);
    const lines: string[] = [];
    const worker = await serve([tool({ name: 'job', run: () => 1 })], { logger: recordingLogger(lines) });
    const stopped = expect(worker.stopped).rejects.toMatchObject({ code: 'unauthenticated' });
    await client.keys.revoke(key.id);
    await stopped;
    expect(lines.at(-1)).toMatch(/^the worker has stopped .*revoked/);
    await expect(serve([tool({ name: 'job', run: () => 1 })])).rejects.toThrow('the API key has been revoked');
  });

  it.for([
    [{ workerId: 'a.b' }, "a worker's id"],
    [{ contracts: [] }, 'serves nothing'],
    [{ contracts: [Contract.create({ name: 'a b', version: '1', kind: 1 })] }, 'a name starts with'],
    [{ contracts: [Contract.create({ name: 'a', version: '', kind: 1 })] }, 'the version of "a"'],
    [{ contracts: [Contract.create({ name: 'a', version: '1' })] }, 'neither a tool'],
    [{ contracts: [Contract.create({ name: 'a', version: '1', kind: 1, inputSchema: Buffer.from('{') })] }, 'schema'],
  ] as const)('is told what is wrong with its hello: %#', async ([hello, message], context) => {
    const { connection, client } = await newTenant(context);
    await expect(RawWorker.open(connection, ['a'], hello as any)).rejects.toThrow(message);
    expect((await client.agents()).map(({ name }) => name)).not.toContain('a');
  });

  it('ends `premise worker` with the cause if the key is not one', async () => {
    const env = { PREMISE_SERVER: cluster.server, PREMISE_API_KEY: 'mistyped' };
    expect(await premiseJson(['worker', TOOLS_MODULE], { env })).toMatchObject({
      status: 1,
      json: { error: { code: 'unauthenticated' } },
    });
  });
});

describe('a gateway that is killed', () => {
  it('costs `premise worker` no attempt, and repeats no call and no effect', async (context) => {
    const { client, spawn } = await newTenant(context);
    const [ledger, go, hold] = ['ledger', 'go', 'hold'].map((name) => join(cluster.folder, name)) as string[];
    const worker = spawn(TOOLS_MODULE);
    await eventually('the worker', () => worker.stderr.includes('"serving"'));
    writeFileSync(hold!, '');
    const steps = [
      { id: 'clerk', specialist: 'clerk', tools: ['add', 'pay'], input: { ledger, go }, retries: 0 },
      { id: 'pay', tool: 'pay', input: { amount: 1, ledger, hold } },
    ];
    const { id } = await client.submit({ plan: { goal: 'Pay twice', steps } });
    await eventually('both to wait', () => readLedger(ledger!, 'waiting')[0] && readLedger(ledger!, 'held')[0]);

    const [gateway] = cluster.all('gateway');
    await gateway!.process.stop();
    writeFileSync(go!, '');
    rmSync(hold!);
    gateway!.start();
    expect((await client.wait(id)).status).toBe('succeeded');
    const entries = readLedger(ledger!);
    expect(entries.map(({ what }) => what).sort()).toEqual(['add', 'add', 'held', 'pay', 'pay', 'waiting']);
    expect(new Set(entries.map(({ pid }) => pid))).toEqual(new Set([worker.pid]));
    expect(await worker.stop('SIGTERM')).toBe(0);
  });
});
