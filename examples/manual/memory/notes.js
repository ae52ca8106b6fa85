import { Client } from 'premise';

const client = new Client();
const notes = client.memory.scope('notes');
await notes.remember({ text: 'Bob works at Acme', key: 'employer', subject: 'bob', source: 'chat 4' });
const { results } = await notes.recall('who employs Bob?', { k: 5 });
console.log(results[0].text);
client.close();
