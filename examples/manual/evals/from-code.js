import { Client } from 'premise';
import { evaluate } from 'premise/evals';

const client = new Client();
const report = await evaluate(client, {
  tasks: [{ id: 'sum', input: { task: 'What is 17 times 23?' }, expected: '391' }],
  variants: { one: { agent: 'my-agent' }, team: { agent: 'my-team' } },
  check: (run, task) => run.result.answer.includes(task.expected) || 'the figure is missing',
});
for (const { name, success } of report.variants) console.log(name, success.mean);
client.close();
