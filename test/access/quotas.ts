import { expect, it } from 'vitest';
import { RawWorker } from '../support/raw-worker.js';
import { eventually } from '../support/eventually.js';
import { WAITS } from './credentials.js';
import type { Stage } from './stage.js';

const OVER = { code: 'quota_exceeded' };

export function quotas(stage: Stage): void {
  it('counts calls over gRPC and HTTP together', async () => {
    const { client, secret } = await stage.key('few-calls', 'reader');
    const get = () =>
      fetch(`${stage.plain.url}/v1/RunService/ListRuns`, { headers: { authorization: `Bearer ${secret}` } });
    await Promise.all([client.list(), client.list()]);
    expect((await get()).status).toBe(200);
    await expect(client.list()).rejects.toThrow('the tenant few-calls has reached its quota of 3/h calls');
    const { status, headers } = await get();
    expect([status, headers.has('retry-after')]).toEqual([429, true]);
  });

  it('refuses a new run, and still answers one that is repeated', async () => {
    const { client } = await stage.key('few-runs', 'submitter');
    const [first] = await Promise.all(['a', 'b'].map((key) => client.submit({ ...WAITS, key })));
    await expect(client.submit({ ...WAITS, key: 'c' })).rejects.toMatchObject(OVER);
    expect((await client.submit({ ...WAITS, key: 'a' })).id).toBe(first!.id);
    expect((await client.list()).runs).toHaveLength(2);
  });

  it('has room again once a run or a stream has ended', async () => {
    const { client, secret: apiKey } = await stage.key('few-open', 'admin');
    const [first] = [await client.submit(WAITS), await client.submit(WAITS)];
    await expect(client.submit(WAITS)).rejects.toThrow('quota of 2 open runs');
    await client.cancel(first.id);
    await eventually('room for a run', () => client.submit(WAITS).catch(() => undefined));

    const open = () => RawWorker.open({ server: stage.cluster.server, apiKey }, ['job']);
    const worker = await open();
    await expect(open()).rejects.toMatchObject(OVER);
    worker.close();
    (await eventually('room for a worker', () => open().catch(() => undefined))).close();
  });
}
