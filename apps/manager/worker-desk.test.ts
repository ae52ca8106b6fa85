import { describe, expect, it } from 'vitest';
import type { Run } from '#lib/contracts/generated/premise/v1/run.js';
import { SubmitRunRequest } from '#lib/contracts/generated/premise/v1/run_service.js';
import { Report, TerminalReason, WorkerRequest } from '#lib/contracts/generated/premise/v1/worker.js';
import { sleep } from '#lib/platform/clock.js';
import type { PremiseError } from '#lib/platform/errors.js';
import { isLive } from '#lib/runs/queries.js';
import { tool } from '#lib/sdk/definitions.js';
import { SLICE_MS } from '#lib/sdk/worker/worker.js';
import { Cluster, type ClusterOptions } from './testing/cluster.js';

/** One worker with one slot for each tool. `seen` has the run of each call, in order. */
function stage({ workMs = 0, ...options }: Partial<ClusterOptions> & { workMs?: number } = {}) {
  const seen: string[] = [];
  const cluster = new Cluster({
    ...{ seed: 1, workers: 1, partitions: 1, replicas: 1, ...options },
    define: (process) =>
      ['look', 'other', 'pay'].map((name) =>
        tool({
          name,
          slots: 1,
          effect: name === 'pay',
          run: (_input, { runId }) => sleep(process, workMs).then(() => seen.push(runId)),
        }),
      ),
  });
  const submit = (id: string, tools: string[], priority = 0) => {
    const steps = tools.map((name, index) => ({ id: `s${index}`, tool: name, needs: index ? [`s${index - 1}`] : [] }));
    const request = SubmitRunRequest.fromPartial({ plan: JSON.stringify({ goal: 'Work', steps }), priority });
    return cluster.call({ tenant: 'north', id }, (owner) => owner.submit({ tenant: 'north', id }, request));
  };
  const run = async (id: string, tools: string[], priority = 0) => {
    const address = { tenant: 'north', id };
    let last: Run | undefined = (await submit(id, tools, priority)).run;
    while (isLive(last!))
      last = (await cluster.call(address, (it) => it.get(address, { position: '', wait: true }))).run;
  };
  const play = (story: () => Promise<unknown>) => {
    cluster.sim.spawn(() => cluster.sim.sleep(10_000).then(async () => void (await story())));
    return cluster.sim.run(0, () => cluster.fleet.idle);
  };
  return { cluster, seen, submit, run, play };
}

const times = (count: number, name: string) => Array.from({ length: count }, () => name);

describe('the order that follows a report', () => {
  it.each(['look', 'pay'])('goes to the same worker without the queue: %s', async (name) => {
    const { cluster, seen, run, play } = stage();
    await play(() => run('a', times(3, name)));
    expect([seen.length, cluster.queue.offered]).toEqual([3, 1]);
  });

  it('takes the queue if it is for another contract', async () => {
    const { cluster, run, play } = stage();
    await play(() => run('a', ['look', 'other', 'look']));
    expect(cluster.queue.offered).toBe(3);
  });

  it('takes the queue if a limit covers it', async () => {
    const { cluster, run, play } = stage({ limits: [{ name: 'look', concurrency: 5 }] });
    await play(() => run('a', times(3, 'look')));
    expect(cluster.queue.offered).toBe(3);
  });

  it('leaves the slot to other runs after a while', async () => {
    const { seen, run, play } = stage({ workMs: SLICE_MS / 4 });
    await play(() => Promise.all([run('a', times(12, 'look')), run('b', times(12, 'look'))]));
    expect(new Set(seen.slice(0, 6))).toEqual(new Set(['a', 'b']));
  });

  it('does not pass a run of a higher priority', async () => {
    const { seen, submit, run, play } = stage({ workMs: SLICE_MS / 2 });
    await play(async () => {
      await submit('low', times(3, 'look'));
      await run('high', ['look'], 5);
      await run('low', times(3, 'look'));
    });
    expect(seen).toEqual(['low', 'high', 'low', 'low']);
  });

  it.each(['after', 'during'])('is given again with a repeat %s the report, and to no other holder', async (when) => {
    const { cluster, submit, play } = stage({ workers: 0 });
    const address = { tenant: 'north', id: 'a' };
    const ask = async (...requests: Partial<WorkerRequest>[]) => {
      const sent = requests.map((fields) => WorkerRequest.create({ order: 1, attempt: 1, holder: 'w.1', ...fields }));
      const answers = await cluster.call(address, (owner) => Promise.all(sent.map((it) => owner.work(address, it))));
      return answers.map(({ reply }) => reply);
    };
    const claim = { $case: 'claim', value: {} } as const;
    const value = Report.create({ terminalReason: TerminalReason.COMPLETED, artifact: Buffer.from('1') });
    const replies: unknown[] = [];
    await play(async () => {
      await submit('a', times(2, 'look'));
      await ask({ request: claim });
      const report = { request: { $case: 'report', value }, nextHolder: 'w.2' } as const;
      if (when === 'during') replies.push(...(await ask(report, report)));
      else replies.push(...(await ask(report)), ...(await ask(report)));
      replies.push(...(await ask({ order: 2, holder: 'x.1', request: claim })));
      await cluster.call(address, (owner) => owner.cancel(address));
    });
    expect(replies[0]).toMatchObject({ value: { next: { order: 2, attempt: 1, assignment: expect.anything() } } });
    expect(replies[1]).toEqual(replies[0]);
    expect(replies[2]).toMatchObject({ $case: 'refusal' });
  });

  it('may be asked for by one copy of a report and not by another, but not for a holder that could not claim', async () => {
    const { cluster, submit, play } = stage({ workers: 0 });
    const address = { tenant: 'north', id: 'a' };
    const ask = (request: WorkerRequest['request'], nextHolder = '') => {
      const sent = WorkerRequest.create({ order: 1, attempt: 1, holder: 'w.1', request, nextHolder });
      return cluster.call(address, (owner) =>
        owner.work(address, sent).then(
          ({ reply }) => reply?.$case,
          (error: PremiseError) => error.code,
        ),
      );
    };
    const value = Report.create({ terminalReason: TerminalReason.COMPLETED, artifact: Buffer.from('1') });
    const answers: unknown[] = [];
    await play(async () => {
      await submit('a', times(2, 'look'));
      await ask({ $case: 'claim', value: {} });
      for (const next of ['w'.repeat(300), 'w.2', '']) answers.push(await ask({ $case: 'report', value }, next));
      await cluster.call(address, (owner) => owner.cancel(address));
    });
    expect(answers).toEqual(['limit_exceeded', 'acknowledged', 'acknowledged']);
  });
});
