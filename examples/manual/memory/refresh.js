import { Client } from 'premise';

const readClaim = async (page) => page.split('\n').find((line) => line.includes('trial'));

const client = new Client();
const notes = client.memory.scope('notes');
// #region shown
const { results } = await notes.recall('trial size', {
  refresh: async ({ source }) => {
    const page = await (await fetch(source.uri)).text();
    return page.includes(source.quote) ? { holds: true } : { text: await readClaim(page) };
  },
});
// #endregion
console.log(results[0].text);
client.close();
