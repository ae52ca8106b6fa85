// examples/other-frameworks, with the real libraries and the scripted model server.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { startScriptedServer, type ScriptedReply, type ScriptedRequest } from '#app/test-kit/index.js';
import { eventually } from '../support/eventually.js';
import { startPython } from '../support/python.js';
import { dev } from './dev.js';
import type { Cases, Example } from './example.js';

const usage = { inputTokens: 90, outputTokens: 10 };
const saying = (text: string): ScriptedReply => ({ text, usage });
const calling = (name: string, input: unknown): ScriptedReply => ({ toolCalls: [{ name, input }], usage });
const refunding = (order: string, amount: unknown) => calling('refund', { order, amount });
const repeatingTheTool = ({ messages }: ScriptedRequest) => saying(messages.at(-1)!.text);

async function stage({ path }: Example) {
  const [model, { client, env }] = await Promise.all([startScriptedServer(), dev.tenant()]);
  let [printed, logged] = ['', ''];
  const start = () => {
    const settings = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: 'unused', OPENAI_MODEL: 'scripted' };
    const quiet = { LANGSMITH_TRACING: 'false', LANGCHAIN_TRACING_V2: 'false', OPENAI_AGENTS_DISABLE_TRACING: '1' };
    const started = startPython(['-m', 'premise', 'worker', path], {
      ...env,
      ...settings,
      ...quiet,
      no_proxy: '127.0.0.1',
    });
    started.stdout.on('data', (text) => (printed += text));
    started.stderr.on('data', (text) => (logged += text));
    return started;
  };
  let worker = start();
  onTestFinished(async () => {
    worker.kill('SIGKILL');
    await model.close();
  });
  await eventually('the worker', async () => {
    expect(worker.exitCode, logged).toBeNull();
    return (await client.agents()).some(({ name }) => name === 'support');
  });
  return {
    model,
    client,
    logged: () => logged,
    /** What the tools have done, without the idempotency keys. */
    done: () => printed.match(/^(looked up|refunded) \S+/gm) ?? [],
    submit: async () => (await client.submit({ agent: 'support', input: { task: 'My order never came.' } })).id,
    openAsk: (id: string) => eventually('the approval', async () => (await client.asks.list({ runId: id }))[0]),
    async kill() {
      worker.kill('SIGKILL');
      await once(worker, 'close');
      worker = start();
    },
  };
}

type Stage = Awaited<ReturnType<typeof stage>>;

async function outlivesAWaitAndAKill({ model, client, done, submit, openAsk, kill }: Stage) {
  const killing = async () => (await kill(), saying('This reply is lost.'));
  model.play([calling('look_up', { order: 'A-17' }), refunding('A-17', 80), killing, repeatingTheTool]);
  const id = await submit();
  const ask = await openAsk(id);
  await eventually('the suspension', async () => (await client.get(id)).status === 'waiting');
  expect(ask).toMatchObject({ tool: 'refund', input: { order: 'A-17', amount: 80 } });
  expect(done()).toEqual(['looked up A-17']);

  await client.asks.approve(ask.id);
  const run = await client.wait(id);
  expect(run).toMatchObject({ result: 'refunded 80 for A-17', effects: [{ status: 'happened' }] });
  expect(done()).toEqual(['looked up A-17', 'refunded A-17']);
  // Only the call that the kill cut off is made again, and with the same conversation.
  expect(model.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 5, 5]);
  expect(model.requests[3]!.messages).toEqual(model.requests[2]!.messages);
  expect(run.usage.tokens).toBe(300);
  model.assertDone();
}

async function waitsWithOneOfTwoCalls({ model, client, done, submit, openAsk }: Stage) {
  const toolCalls = [refunding('large', 80), refunding('small', 20)].flatMap((each) => each.toolCalls!);
  model.play([{ toolCalls }, 'Both are refunded.']);
  const id = await submit();
  const ask = await openAsk(id);
  await eventually('the suspension', async () => (await client.get(id)).status === 'waiting');
  await client.asks.approve(ask.id);
  expect((await client.wait(id)).result).toBe('Both are refunded.');
  expect(done().slice(2).sort()).toEqual(['refunded large', 'refunded small']);
  model.assertDone();
}

async function tellsTheModelOfItsMistakeAndOfADenial({ model, client, submit, openAsk }: Stage) {
  model.play([refunding('B-2', 'plenty'), refunding('B-2', 80), repeatingTheTool]);
  const id = await submit();
  await client.asks.deny((await openAsk(id)).id, { reason: 'No receipt' });
  expect(await client.wait(id)).toMatchObject({ result: expect.stringContaining('was not approved'), effects: [] });
  model.assertDone();
}

async function hidesAnUnknownOutcomeFromTheModel({ model, client, submit }: Stage) {
  model.play([refunding('offline-3', 20), repeatingTheTool]);
  const id = await submit();
  await eventually('the unknown outcome', async () => (await client.get(id)).steps.main?.status === 'unknown');
  expect(model.requests).toHaveLength(1);
  await client.settle(id, 'main', { happened: true, output: 'refunded by hand' });
  expect((await client.wait(id)).result).toBe('refunded by hand');
  model.assertDone();
}

async function wrapsAnAgent(example: Example) {
  const staged = await stage(example);
  await outlivesAWaitAndAKill(staged);
  await waitsWithOneOfTwoCalls(staged);
  await tellsTheModelOfItsMistakeAndOfADenial(staged);
  expect(staged.logged()).not.toContain('Traceback');
  await hidesAnUnknownOutcomeFromTheModel(staged);
}

/** Both agents import it, so their cases run it. */
function isImported({ path }: Example) {
  for (const agent of ['with_langgraph.py', 'with_openai_agents.py']) {
    expect(readFileSync(join(path, '..', agent), 'utf8')).toContain(`\nfrom ${basename(path, '.py')} import `);
  }
}

export const frameworkCases: Cases = {
  'other-frameworks/with_langgraph.py': wrapsAnAgent,
  'other-frameworks/with_openai_agents.py': wrapsAnAgent,
  'other-frameworks/bridge.py': isImported,
  'other-frameworks/shop.py': isImported,
};
