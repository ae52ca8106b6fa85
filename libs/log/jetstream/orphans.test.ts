import { randomBytes } from 'node:crypto';
import { expect, it, vi } from 'vitest';
import { Signal } from '#lib/platform/signal.js';
import { accountIn, LedgerCluster } from '../testing/ledger-cluster.js';
import { eventually, useNats, usePostgres } from '../testing/real-stores.js';
import { sweepOrphans } from './orphans.js';

const nats = useNats();
const postgres = usePostgres();

it('sweeps the objects of an append that failed, and none that the log names or may yet name', async () => {
  const cluster = new LedgerCluster(nats(), postgres());
  const node = await cluster.start();
  const { env } = node.service;
  const address = accountIn(0);
  const [kept, slow, lost] = [1, 2, 3].map(() => randomBytes(300_000).toString('hex')) as [string, string, string];
  const sweep = () => sweepOrphans(node.nats, { generation: env.generation, signal: new AbortController().signal });
  const chunks = async () => (await node.nats.findStream('PREMISE_OBJECTS'))?.state.messages;
  const termOf = () => eventually(() => [...node.terms].find(({ number }) => number === 0) ?? expect.fail('no owner'));
  /** Stores a note, and holds its append back until the result is called. */
  const upload = async (note: string) => {
    const [put, stored, resumed] = [env.objects.put, new Signal(), new Signal()];
    vi.spyOn(env.objects, 'put').mockImplementationOnce(async (...args) => {
      await put(...args);
      stored.fire();
      await resumed.next();
    });
    const answer = (await termOf()).execute(address, { type: 'deposit', amount: 1, notes: [note] });
    await stored.next();
    return () => (resumed.fire(), answer);
  };

  await cluster.deposit(address, 1, kept);
  const append = await upload(slow);
  expect([await sweep(), await chunks()]).toEqual([0, 4]);
  await append();

  const appendLate = await upload(lost);
  expect([await sweep(), await chunks()]).toEqual([0, 6]);
  (await termOf()).stepDown(new Error('its lease ran out'));
  await cluster.deposit(address, 1);
  expect([await sweep(), await sweep(), await chunks()]).toEqual([1, 0, 4]);
  await expect(appendLate()).rejects.toMatchObject({ code: 'unavailable' });

  await node.service.stop();
  await cluster.start();
  expect((await cluster.notes(address)).map((note) => [kept, slow].indexOf(note))).toEqual([0, 1]);
});
