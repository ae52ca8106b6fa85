import { Client } from 'premise';

const client = new Client();
// #region shown
const { secret } = await client.triggers.put({ name: 'trips', webhook: {}, agent: 'travel' });
const { nextFiringAt, firings } = await client.triggers.get('nightly');
// #endregion
console.log(JSON.stringify({ secret, nextFiringAt, firings }));
client.close();
