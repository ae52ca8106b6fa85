// The manual's plans, in the test kit.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { csvOf, deferrals } from '../../examples/maintenance/wind-farm.js';
import { EXAMPLES } from '../support/cli.js';
import type { Cases, Example } from './example.js';
import { kitOf, STAND_INS, startSite } from './kit.js';

const read = (name: string) => readFileSync(join(EXAMPLES, name));

async function start(example: Example, input?: unknown, files?: Record<string, Buffer>) {
  const kit = await kitOf([STAND_INS]);
  return { kit, run: await kit.run({ plan: example.text, input, files }) };
}

export const planCases: Cases = {
  async 'first-agent/plan.yaml'({ text: plan }) {
    const kit = await kitOf([join(EXAMPLES, 'first-agent/agent.ts')]);
    const submit = () => kit.run({ plan, input: { order: 'C-3', amount: 80 } });
    expect((await kit.approve(await submit())).result).toBe('refunded 80 for C-3');

    const waiting = await submit();
    await kit.client.observe(waiting.id, 'delivered', true);
    expect(await kit.proceed(waiting)).toMatchObject({
      status: 'abandoned',
      asks: [{ status: 'withdrawn' }],
      effects: [],
    });
  },
  async 'own-agent/refund.yaml'({ text: plan }) {
    const kit = await kitOf([join(EXAMPLES, 'own-agent/refunds.js')]);
    expect((await kit.run({ plan, input: { orderId: 'lost-17' } })).result).toMatchObject({ refunded: 'lost-17' });
    expect(await kit.run({ plan, input: { orderId: '18' } })).toMatchObject({ status: 'abandoned', effects: [] });
  },
  async 'manual/plans/train.yaml'(example) {
    const { run } = await start(example, { destination: 'Lyon' });
    expect(run).toMatchObject({ status: 'succeeded', plans: [{ assumptions: { train_runs: 'broken' } }, {}] });
  },
  async 'manual/plans/for-editors.yaml'(example) {
    expect((await start(example)).run.result).toBe('42');
    const [, schema] = /node_modules\/premise\/(\S+)/.exec(example.text)!;
    expect(JSON.parse(read(`../${schema}`).toString()).properties).toHaveProperty('steps');
  },
  async 'manual/effects/key.yaml'({ text }) {
    const shop = await startSite(() => 'refunded');
    const kit = await kitOf([], shop);
    const refund = async (order: number) => (await kit.run({ plan: shop.aimed(text), input: { order } })).result;
    expect([await refund(17), await refund(17), await refund(18)]).toEqual(Array(3).fill('refunded'));
    expect(shop.requests).toEqual(['POST /refunds', 'POST /refunds']);
  },
  async 'manual/effects/compensate.yaml'(example) {
    const { run } = await start(example);
    expect(run.status).toBe('failed');
    expect(run.effects).toMatchObject([{ status: 'compensated' }, { tool: 'hotels.cancel', status: 'happened' }]);
  },
  async 'manual/effects/stale.yaml'({ text }) {
    const statuses = ['available', 'cancelled'];
    const shop = await startSite(() => ({ status: statuses.shift() }));
    const kit = await kitOf([], shop);
    const waiting = await kit.run({ plan: shop.aimed(text) });
    await kit.skip(61_000);
    expect((await kit.approve(waiting)).status).toBe('abandoned');
    expect(shop.requests).toEqual(['GET /train', 'GET /train']);
  },
  async 'manual/http/refund.yaml'({ text }) {
    const shop = await startSite(() => ({ state: 'lost' }));
    const kit = await kitOf([], shop);
    expect((await kit.run({ plan: shop.aimed(text), input: { order: 17 } })).status).toBe('succeeded');
    expect(shop.requests).toEqual(['GET /orders/17', 'POST /refunds']);
  },
  async 'manual/people/approval.yaml'(example) {
    const { kit, run } = await start(example, { order: 17 });
    expect(run).toMatchObject({ status: 'waiting', effects: [] });
    expect((await kit.approve(run)).result).toEqual({ order: 17, amount: 80 });
  },
  async 'manual/people/question.yaml'(example) {
    const { kit, run } = await start(example, { city: 'Lyon' });
    expect(run.asks).toMatchObject([{ text: 'Which seat to Lyon?', input: { free: ['12A', '12C'] } }]);
    expect((await kit.finish(run)).result).toBe('aisle');
  },
  async 'manual/orchestration/children.yaml'(example) {
    const { run } = await start(example, { cities: ['Lyon', 'Nice'] });
    expect(run.result).toEqual(['Lyon is worth a visit', 'Nice is worth a visit']);
  },
  async 'manual/orchestration/handoff.yaml'(example) {
    const { run } = await start(example, { order: 17, amount: 80, card: '4242' });
    expect(run.result).toEqual({ reply: 'Refunded', refund: { order: 17, amount: 80 } });
  },
  async 'manual/orchestration/race.yaml'(example) {
    expect((await start(example)).run).toMatchObject({ result: { price: 24 }, steps: { far: { status: 'skipped' } } });
  },
  async 'manual/orchestration/proposals.yaml'(example) {
    const { run } = await start(example);
    expect(run.effects).toHaveLength(1);
    expect(JSON.stringify(run.steps.apply!.output)).toContain('The short draft');
  },
  async 'manual/orchestration/waits.yaml'(example) {
    const { kit, run } = await start(example);
    await kit.client.observe(run.id, 'payment', 60);
    expect((await kit.proceed(run)).result).toBe(60);

    const { id } = await kit.run({ plan: example.text });
    expect((await kit.client.observe(id, 'train', { status: 'cancelled' })).status).toBe('abandoned');
  },
  async 'forecast/plan.yaml'(example) {
    const { run } = await start(example, {}, { 'sales.csv': read('forecast/sales.csv') });
    expect(run.result).toMatchObject({ verdict: { passed: true }, monthly: expect.stringMatching(/^\d{4}$/) });
  },
  async 'manual/quant/effect.yaml'(example) {
    const { run } = await start(example, {}, { 'deferrals.csv': Buffer.from(csvOf(deferrals())) });
    expect(Math.abs((run.result as any).estimate - 900)).toBeLessThan(200);
  },
  async 'manual/pddl/route.yaml'(example) {
    const problem = read('pddl/problem.pddl').toString();
    const { run } = await start(example, { problem }, { 'domain.pddl': read('pddl/domain.pddl') });
    expect(JSON.stringify(run.result)).toContain('(leave samples lab)');
  },
};
