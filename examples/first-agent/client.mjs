import { Client } from 'premise';

const client = new Client();
const run = await client.run({ agent: 'support', input: { order: 'B-2', amount: 20 }, key: 'ticket-2' });
console.log(run.status, run.result);
client.close();
