import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { scriptedModel, testKit } from 'premise/testing';
import { support } from './agent.js';

const model = scriptedModel([
  { toolCalls: [{ name: 'refund', input: { order: 'lost-17', amount: 80 } }] },
  'Refunded.',
]);
const kit = await testKit([support, 'helpdesk.yaml'], { model });
after(() => kit.close());

test('refunds a lost order once a person approves', async () => {
  const waiting = await kit.run({ agent: support, input: { order: 'lost-17' } });
  assert.equal(waiting.status, 'waiting');
  assert.deepEqual((await kit.approve(waiting)).result, { refunded: 80 });
});

test('pays nothing if nobody answers', async () => {
  const run = await kit.finish(await kit.run({ agent: support, input: { order: 'lost-17' } }));
  assert.equal(run.asks[0]?.status, 'expired');
  assert.deepEqual(run.effects, []);
});

test('abandons the plan for an order that arrived', async () => {
  const run = await kit.run({ plan: readFileSync('plan.yaml', 'utf8'), input: { order: 'A-17' } });
  assert.equal(run.status, 'abandoned');
});

test("holds a model's refund for the same approval", async () => {
  const waiting = await kit.run({ agent: 'helpdesk', input: { task: 'Order lost-17 never came.' } });
  assert.deepEqual((await kit.approve(waiting)).result, { answer: 'Refunded.' });
  model.assertDone();
});
