// The manual's Python. Each case has a tenant of its own on one `premise dev`.
import { expect, type TestContext } from 'vitest';
import { eventually } from '../support/eventually.js';
import { startPython } from '../support/python.js';
import { dev } from './dev.js';
import { Example, type Cases } from './example.js';

const prints =
  (expected: string): Cases[string] =>
  async (example) =>
    expect(await example.output((await dev.tenant()).env)).toBe(expected);

async function serving({ path }: Example, { onTestFinished }: TestContext) {
  const tenant = await dev.tenant();
  const worker = startPython(['-m', 'premise', 'worker', path], tenant.env);
  onTestFinished(() => void worker.kill('SIGKILL'));
  await eventually('the worker', async () => (await tenant.client.agents()).some(({ name }) => name === 'support'));
  return tenant;
}

export const pythonCases: Cases = {
  async 'first-agent/agent.py'(example, context) {
    const { client } = await serving(example, context);
    const { id } = await client.submit({ agent: 'support', input: { order: 'A-17', amount: 80 } });
    const ask = await eventually('the approval', async () => (await client.get(id)).asks[0]);
    await client.asks.approve(ask.id);
    expect((await client.wait(id)).result).toBe('refunded 80 for A-17');
  },
  async 'first-agent/client.py'(example, context) {
    const { env } = await serving(new Example('first-agent/agent.py'), context);
    expect(await example.output(env)).toBe('succeeded refunded 20 for B-2\n');
  },
  'python/first_agent.py': prints(
    "approving refund {'order_id': 'A-17', 'amount': 80.0}\nrefunded 80.00 for order A-17\n",
  ),
  'python/trip.py': prints("Nice: 40\nLyon: 40\n{'city': 'Nice', 'seat': 'window'}\n"),
  'python/effects.py': prints("failed ['compensated', 'happened'] {}\n"),
  'python/notes.py': prints('Ann moved to Nice\nPRUNED\n'),
};
