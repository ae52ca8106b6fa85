import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Client, type PlanFile, type Progress } from '#lib/sdk/index.js';
import { Cluster } from './support/cluster.js';
import { eventually } from './support/eventually.js';
import { readLedger } from './support/ledger.js';
import { freePort } from './support/ports.js';
import { findProgram } from './support/programs.js';

let cluster: Cluster;
let client: Client;
beforeAll(async () => {
  cluster = await Cluster.create();
  await cluster.start('gateway', 'manager', 'worker');
  client = cluster.client;
});
afterAll(() => cluster.stop());

describe('submitting', () => {
  it('gives the same run for the same key, and refuses another request with it', async () => {
    const ledger = join(cluster.folder, 'key-ledger');
    const submission = { agent: 'add', input: { a: 1, b: 2, ledger }, key: 'once' };
    const [first, second] = await Promise.all([client.run(submission), client.run(submission)]);
    expect(second).toEqual(first);
    expect(readLedger(ledger)).toHaveLength(1);
    await expect(client.submit({ ...submission, input: { a: 2, b: 2 } })).rejects.toMatchObject({ code: 'key_reused' });
  });

  it.each([
    [{ agent: 'nobody' }, 'agent_unknown', /"nobody"/],
    [{}, 'input_invalid', /either an agent or a plan/],
    [{ agent: 'add', input: { a: 'one', b: 2 } }, 'input_invalid', /does not suit add/],
    [{ agent: 'echo', inputJson: '{' }, 'input_invalid', /not valid JSON/],
    [{ agent: 'echo', inputJson: '['.repeat(65) + ']'.repeat(65) }, 'limit_exceeded', /64 levels/],
    [{ agent: 'echo', input: 'x'.repeat(9 << 20) }, 'limit_exceeded', /8 MiB/],
    [{ agent: 'echo', subject: 'a\0b' }, 'input_invalid', /subject must not hold a control character/],
    [{ agent: 'echo', key: 'k'.repeat(257) }, 'input_invalid', /key is longer than the limit of 256/],
    [{ agent: 'echo', key: '\ud800' }, 'input_invalid', /half of a surrogate pair/],
    [{ agent: 'echo', priority: 0.5 }, 'input_invalid', /priority must be a whole number/],
    [{ agent: 'echo', traceparent: 'abc' }, 'input_invalid', /trace context/],
    [{ agent: 'echo', files: { '': 'text' } }, 'input_invalid', /each file needs a name/],
  ])('refuses bad request %#, and starts nothing', async (submission, code, message) => {
    const before = await client.list();
    await expect(client.submit(submission)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    expect(await client.list()).toEqual(before);
  });

  it('fails a run at its deadline', async () => {
    const run = await client.run({ agent: 'add', input: { a: 1, b: 2, delayMs: 60_000 }, deadlineMs: 200 });
    expect(run).toMatchObject({ status: 'failed', cause: { kind: 'deadline_passed' } });
  });
});

describe('the details of a run', () => {
  it('gives a work order with its terms, attempts and journal', async () => {
    const steps = [
      { id: 'each', tool: 'echo', forEach: '${[5, 6]}', input: '${item}' },
      { id: 'clerk', specialist: 'clerk', tools: ['add', 'pay'], input: { go: cluster.folder }, budget: { usd: 2 } },
      { id: 'picky', tool: 'echo', needs: ['each', 'clerk'], completeWhen: 'output == 1', retries: 1 },
    ];
    const { id } = await client.run({ plan: { goal: 'Look closely', steps } });
    const orderOf = async (stepId: string) =>
      client.details.order(id, (await client.details.orders(id, { stepId })).at(-1)!.number);
    expect(await orderOf('each')).toMatchObject({ item: 1, input: 6, output: 6 });
    const unmet = { cause: { kind: 'contract_unmet' }, reason: expect.stringContaining('output == 1') };
    expect(await orderOf('picky')).toMatchObject({
      status: 'failed',
      attempts: [unmet, unmet],
      terms: { completeWhen: ['output == 1'], retries: 1 },
    });
    const clerk = await orderOf('clerk');
    expect(clerk).toMatchObject({
      terms: { objective: 'Look closely', tools: ['add', 'pay'], budget: { usd: 2 } },
      versions: { contract: expect.stringMatching(/^clerk@/) },
      calls: [{ tool: 'add' }, { tool: 'add' }, { tool: 'pay', outcome: 'recorded' }],
    });
    expect(await client.details.call(id, clerk.number, clerk.calls[1]!.number)).toMatchObject({
      output: 7,
      prompt: null,
    });
  });

  it('tells the tries of an effect apart', async () => {
    const { id } = await client.submit({ agent: 'pay', input: { amount: 1, loseAnswer: true } });
    const unknown = (effect: number) =>
      eventually('an unknown outcome', async () =>
        (await client.get(id)).effects.find((each) => each.id === effect && each.status === 'unknown'),
      );
    const outcomes = async () => (await client.details.order(id, 1)).calls.map(({ outcome }) => outcome);
    await client.settle(id, (await unknown(1)).stepId, { happened: false });
    const { stepId, idempotencyKey } = await unknown(2);
    expect(await outcomes()).toEqual(['failed', 'unknown']);
    await client.settle(id, stepId, { happened: true, output: 'receipt' });
    const { calls } = await client.details.order(id, 1);
    expect(await client.details.call(id, 1, calls[1]!.number)).toMatchObject({
      outcome: 'recorded',
      output: 'receipt',
      idempotencyKey,
    });
    await expect(client.details.order(id, 99)).rejects.toThrow('the run has no work order 99');
    await expect(client.details.orders('nothing')).rejects.toMatchObject({ code: 'not_found' });
  });

  it('finds runs by part of an id, agent or subject, and reads their goals', async () => {
    const plan = { goal: 'Be found', steps: [{ id: 'only', tool: 'echo' }] };
    const { id } = await client.run({ plan, subject: 'Needle_%' });
    for (const query of ['eedle_%', 'NEEDLE', id.slice(3, 15)]) {
      expect((await client.list({ query, withGoals: true })).runs).toMatchObject([{ id, goal: 'Be found' }]);
    }
    expect((await client.list({ query: 'N_edle' })).runs).toEqual([]);
    await expect(client.list({ query: 'a\0' })).rejects.toMatchObject({ code: 'input_invalid' });
  });
});

describe('awkward text', () => {
  const odd = 'nul \0 half \ud83d end';

  it('comes back unchanged from a goal, a result and a JSON key', async () => {
    const input = { [odd]: odd, large: 2n ** 63n - 1n };
    const plan: PlanFile = {
      goal: odd,
      steps: [{ id: 'echo', tool: 'echo', input: '${input}' }],
      result: '${steps.echo}',
    };
    const { id } = await client.run({ plan, input });
    await client.rebuild();
    const run = await client.get(id);
    expect([run.goal, run.result, run.steps.echo?.output]).toEqual([odd, input, input]);
  });

  it('comes back unchanged from an error, and is never cut inside a character', async () => {
    const events: Progress[] = [];
    const run = await client.run(
      { agent: 'fail', input: { message: odd } },
      { onProgress: (event) => events.push(event) },
    );
    expect(run.reason).toContain(odd);
    expect(events.find(({ kind }) => kind === 'step_failed')?.message).toContain(odd);
    const long = await client.run({ agent: 'fail', input: { message: '👩‍👩‍👧', repeat: 2_000 } });
    expect(long.reason).toMatch(/: (?:👩‍👩‍👧)+…$/u);
  });
});

describe('large results', () => {
  const planFor = (bytes: number): PlanFile => ({
    goal: 'Pass on a large result',
    steps: [
      { id: 'make', tool: 'large', input: { bytes } },
      { id: 'measure', needs: ['make'], tool: 'measure', input: { text: '${steps.make}' } },
    ],
    result: '${steps.measure}',
  });

  it.each([1_100_000, 5_000_000])('of %i bytes reach the next step and the client', async (bytes) => {
    const run = await client.run({ plan: planFor(bytes) });
    expect(run.result).toBe(bytes);
    expect(run.steps.make?.output === 'x'.repeat(bytes)).toBe(true);
  });

  it('past the limit fail the step, naming the limit', async () => {
    const run = await client.run({ plan: planFor(9_000_000) });
    expect(run).toMatchObject({ status: 'failed', reason: expect.stringContaining('the limit is 8 MiB') });
  });
});

describe('following runs', () => {
  it('resumes a watch after any event', async () => {
    const all: Progress[] = [];
    const run = await client.run({ agent: 'pay', input: { amount: 1 } }, { onProgress: (event) => all.push(event) });
    expect(all.at(-1)?.kind).toBe('run_ended');
    for (let afterEvent = 0; afterEvent <= all.length; afterEvent++) {
      const rest: Progress[] = [];
      for await (const event of client.watch(run.id, { afterEvent })) rest.push(event);
      expect(rest).toEqual(all.slice(afterEvent));
    }
  });

  it('lists in pages, newest first, and by status and agent', async () => {
    const submitted = await Promise.all(
      ['a', 'b', 'c', 'd', 'e'].map((text) => client.run({ agent: 'measure', input: { text } })),
    );
    const listed = [];
    for (let pageToken: string | null = ''; pageToken !== null;) {
      const page = await client.list({ agent: 'measure', status: 'succeeded', pageSize: 2, pageToken });
      listed.push(...page.runs);
      pageToken = page.nextPageToken;
    }
    const newestFirst = submitted
      .map(({ startedAt, id }) => `${startedAt} ${id}`)
      .sort()
      .reverse();
    expect(listed.map(({ startedAt, id }) => `${startedAt} ${id}`)).toEqual(newestFirst);
    const iterated = [];
    for await (const run of client.listAll({ agent: 'measure', status: 'succeeded', pageSize: 2 })) iterated.push(run);
    expect(iterated).toEqual(listed);
    expect((await client.list({ agent: 'measure', status: 'failed' })).runs).toEqual([]);
    await expect(client.list({ pageToken: "1.a' OR 1=1" })).rejects.toMatchObject({ code: 'input_invalid' });
  });

  it('says when there is no such run', async () => {
    const calls = [client.get('none'), client.wait('none'), client.watch('none').next(), client.cancel('none')];
    await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject({ code: 'not_found' })));
  });

  it('stops waiting at a signal, and cancels only when asked', async () => {
    const { id } = await client.submit({ agent: 'add', input: { a: 1, b: 2, delayMs: 60_000 } });
    await expect(client.wait(id, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({ name: 'TimeoutError' });
    expect((await client.get(id)).status).toBe('running');
    expect((await client.cancel(id)).status).toBe('cancelled');
  });

  it('waits for a person when an outcome is unknown, and never pays again', async () => {
    const ledger = join(cluster.folder, 'unknown-ledger');
    const { id } = await client.submit({ agent: 'pay', input: { amount: 5, ledger, loseAnswer: true } });
    await eventually('the run to wait', async () => (await client.get(id)).status === 'waiting');
    expect((await client.get(id)).steps.main?.status).toBe('unknown');
    await client.settle(id, 'main', { happened: true, output: { paid: 5 } });
    expect(await client.wait(id)).toMatchObject({ status: 'succeeded', result: { paid: 5 } });
    expect(readLedger(ledger)).toHaveLength(1);
  });

  it('names an address at which nothing answers', async ({ onTestFinished }) => {
    const server = `127.0.0.1:${await freePort()}`;
    const lonely = new Client({ server });
    onTestFinished(() => lonely.close());
    await expect(lonely.wait('any')).rejects.toMatchObject({
      code: 'unavailable',
      message: expect.stringContaining(server),
    });
  });
});

const grpcurlPath = findProgram('grpcurl');

describe.skipIf(!grpcurlPath)('grpcurl, by reflection alone', () => {
  const grpcurl = async (method: string, request?: object) => {
    const data = request ? ['-d', JSON.stringify(request)] : [];
    return (await promisify(execFile)(grpcurlPath!, ['-plaintext', ...data, cluster.server, method])).stdout;
  };

  it('lists the services, and checks health', async () => {
    const services = ['Run', 'Ask', 'Trigger', 'Memory', 'Belief', 'Admin'].map((name) => `premise.v1.${name}Service`);
    expect((await grpcurl('list')).split('\n')).toEqual(expect.arrayContaining([...services, 'grpc.health.v1.Health']));
    expect(JSON.parse(await grpcurl('grpc.health.v1.Health/Check'))).toEqual({ status: 'SERVING' });
  });

  it('submits and watches a run', async () => {
    const { run } = JSON.parse(
      await grpcurl('premise.v1.RunService/SubmitRun', { agent: 'add', input_json: '{"a":2,"b":3}' }),
    );
    const stream = await grpcurl('premise.v1.RunService/WatchRun', { id: run.id });
    const updates = JSON.parse(`[${stream.replaceAll('}\n{', '},{')}]`);
    expect(updates[0]).toMatchObject({ progress: { number: '1', kind: 'run_started' } });
    expect(updates.at(-1)).toMatchObject({ run: { status: 'RUN_STATUS_SUCCEEDED', resultJson: '5' } });
  });

  it('gets a status and a cause for a bad request', async () => {
    await expect(grpcurl('premise.v1.RunService/SubmitRun', { agent: 'add', priority: 101 })).rejects.toThrow(
      /InvalidArgument\s+Message: priority must not be greater than 100/,
    );
  });
});
