import { agent } from 'premise/agents';
import { scriptedModel, testKit } from 'premise/testing';

const sums = agent({ name: 'sums', instructions: 'Do the arithmetic.', tools: ['calculator'] });
const model = scriptedModel([
  { toolCalls: [{ name: 'calculator', input: { expression: '6 * 7' } }] },
  (request) => `The tool said ${request.messages.at(-1).text}`,
]);
const kit = await testKit([sums], { model });
const { result } = await kit.run({ agent: sums, input: { task: 'What is 6 times 7?' } });
console.log(result.answer);
await kit.close();
model.assertDone();
