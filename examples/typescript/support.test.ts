import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agent } from 'premise/agents';
import { scriptedModel, testKit } from 'premise/testing';
import { refund } from '../first-agent/agent.js';

const helpdesk = agent({ name: 'helpdesk', instructions: 'Resolve the ticket.', tools: [refund] });

test('a large refund waits for a person', async () => {
  const model = scriptedModel([{ toolCalls: [{ name: 'refund', input: { order: 'A-17', amount: 80 } }] }, 'Done.']);
  await using kit = await testKit([helpdesk], { model });

  const waiting = await kit.run({ agent: helpdesk, input: { task: 'A-17 never came.' } });
  assert.equal(waiting.asks[0]?.tool, 'refund');
  assert.deepEqual((await kit.approve(waiting)).result, { answer: 'Done.' });
  model.assertDone();
});
