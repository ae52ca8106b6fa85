import { Client } from 'premise';

const client = new Client();
const { id } = await client.submit({ agent: 'greeter' });
// #region shown
for await (const { passage, message } of client.watch(id)) if (passage) process.stdout.write(message);
// #endregion
client.close();
