import { expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { agent, model } from '#lib/agents/index.js';
import { specialist, tool } from '#lib/sdk/index.js';
import { scriptedModel, testKit } from './index.js';

const DAY_MS = 86_400_000;
const START = new Date('2030-01-01T00:00:00Z');

async function kitOf(...given: Parameters<typeof testKit>) {
  const kit = await testKit(...given);
  onTestFinished(() => kit.close());
  return kit;
}

function shop() {
  const paid: unknown[] = [];
  const refund = tool({
    ...{ name: 'refund', effect: true, approval: true, key: 'refund:${args.order}' },
    input: z.object({ order: z.string() }),
    run: ({ order }) => paid.push(order),
  });
  return { paid, refund };
}

it('stops at an approval, with the scripted model in place of the agent’s own', async () => {
  const { paid, refund } = shop();
  const own = model({ name: 'own', fetch: () => Promise.reject(new Error('the real model was called')) });
  const support = agent({ name: 'support', instructions: 'Help.', tools: [refund, 'calculator'], model: own });
  const script = scriptedModel([{ toolCalls: [{ name: 'refund', input: { order: 'a' } }] }, 'Refunded.']);
  const kit = await kitOf([support], { model: script });

  const waiting = await kit.run({ agent: support, input: { task: 'Refund a' } });
  expect(waiting).toMatchObject({ status: 'waiting', asks: [{ tool: 'refund', input: { order: 'a' } }] });
  expect(await kit.client.asks.list()).toMatchObject([{ runId: waiting.id }]);
  expect(paid).toEqual([]);
  expect(await kit.approve(waiting)).toMatchObject({ status: 'succeeded', result: { answer: 'Refunded.' } });
  expect(paid).toEqual(['a']);
  script.assertDone();
  await expect(kit.approve(waiting)).rejects.toThrow('no open approval; its status is succeeded');
});

it('keeps the rules across runs: a key’s effect happens once, and a denied one never', async () => {
  const { paid, refund } = shop();
  const kit = await kitOf([refund]);
  const ask = (order: string) => kit.run({ agent: refund, input: { order } });
  const first = await kit.approve(await ask('a'));
  const again = await ask('a').then((run) => (run.endedAt ? run : kit.approve(run)));
  expect(again).toMatchObject({ status: 'succeeded', effects: [{ fromRun: first.id }] });
  expect((await kit.deny(await ask('b'))).steps.main?.status).toBe('denied');
  expect(paid).toEqual(['a']);
});

it('skips sleeps and backoffs, and waits for a tool’s real I/O', async () => {
  let tries = 0;
  const flaky = tool({
    name: 'flaky',
    async run() {
      await new Promise((resolve) => setTimeout(resolve, 20));
      if (++tries < 3) throw new Error('not yet');
    },
  });
  const sleeper = specialist({ name: 'sleeper', run: (_input, context) => context.sleep(7 * DAY_MS) });
  const kit = await kitOf([flaky, sleeper], { now: START });
  const steps = [
    { id: 'first', specialist: 'sleeper' },
    { id: 'second', sleepMs: 7 * DAY_MS, needs: ['first'] },
    { id: 'third', tool: 'flaky', needs: ['second'], backoffMs: 60_000, timeoutMs: 30_000 },
  ];
  const run = await kit.run({ plan: { goal: 'Wait', steps } });
  expect([run.status, tries]).toEqual(['succeeded', 3]);
  expect(run.endedAt).toMatch(/^2030-01-15T00:0[34]/);
});

it('lets an approval expire only when told to', async () => {
  const { paid, refund } = shop();
  const kit = await kitOf([refund], { now: START });
  const { id } = await kit.run({ agent: refund, input: { order: 'a' } });
  await kit.skip(6 * DAY_MS);
  expect((await kit.proceed(id)).asks).toMatchObject([{ status: 'open' }]);
  expect(await kit.finish(id)).toMatchObject({ status: 'failed', asks: [{ status: 'expired' }] });
  expect([kit.now().toISOString().slice(0, 10), paid]).toEqual(['2030-01-08', []]);
});

it('stops for an observation and for an unknown outcome', async () => {
  const lost = tool({ name: 'lost', effect: true, run: () => Promise.reject(new Error('cut off')) });
  const kit = await kitOf([lost]);
  const steps = [
    { id: 'wait', waitFor: 'go', expiresMs: DAY_MS },
    { id: 'act', tool: 'lost', needs: ['wait'] },
  ];
  const { id, status } = await kit.run({ plan: { goal: 'Wait', steps }, deadlineMs: 2 * DAY_MS });
  expect(status).toBe('waiting');
  await kit.client.observe(id, 'go', true);
  expect((await kit.proceed(id)).steps.act?.status).toBe('unknown');
  await kit.client.settle(id, 'act', { happened: true });
  expect((await kit.proceed(id)).status).toBe('succeeded');
});

it('fakes a referenced or built-in tool with one that is listed, and serves an agent file', async () => {
  const { paid, refund } = shop();
  const clerk = specialist({ name: 'clerk', tools: [refund], run: (_input, { call }) => call(refund, { order: 'a' }) });
  const fakes = [tool({ ...refund, approval: false, run: () => 99 }), tool({ name: 'calculator', run: () => 'faked' })];
  const script = scriptedModel([{ toolCalls: [{ name: 'calculator' }] }, 'Done.']);
  const kit = await kitOf([clerk, ...fakes, 'test/fixtures/adder.yaml'], { model: script });
  expect([(await kit.run({ agent: clerk })).result, paid]).toEqual([99, []]);
  expect((await kit.run({ agent: 'adder', input: { task: 'Add' } })).result).toEqual({ answer: 'Done.' });
  expect(script.requests[1]?.text).toContain('faked');
});

it('withdraws a payment when the memory behind its belief is corrected', async () => {
  const kit = await kitOf([]);
  const [scope, workspace] = [kit.client.memory.scope('bank'), kit.client.beliefs.workspace('bank')];
  await scope.remember({ id: 'mail', text: 'The account is 4471.' });
  expect((await scope.recall('which account?')).results).toMatchObject([{ id: 'mail' }]);
  await workspace.add([{ id: 'account' }]);
  await workspace.report({ hypothesis: 'account', score: 1, cites: [{ kind: 'memory', owner: 'bank', id: 'mail' }] });
  const input = { invoice: 'I-1', amount: 5, account: '4471', workspace: 'bank', belief: 'account' };
  const { id, asks } = await kit.run({ agent: 'pay-supplier', input });
  expect(asks).toMatchObject([{ status: 'open' }]);

  await scope.correct('mail', 'That mail was forged.');
  expect(await kit.proceed(id)).toMatchObject({ result: { paid: false }, effects: [] });
  expect((await kit.client.why(id)).nodes.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(['memory', 'belief']),
  );

  const notes = specialist({
    name: 'notes',
    run: async (_input, { memory }) => (await memory('own').remember('Ann likes tea')).id,
  });
  const other = await kitOf([notes]);
  const { result } = await other.run({ agent: notes });
  expect((await other.client.memory.scope('own').get(result as string)).text).toBe('Ann likes tea');
});

it('says what it does not have', async () => {
  const kit = await kitOf([]);
  await expect(kit.client.triggers.list()).rejects.toThrow('the test kit does not have the call listTriggers');
  await expect(testKit([{} as never])).rejects.toThrow('a list of definitions');
});
