// What happens in the installation that becomes a fixture. It aims at every kind of event.
import { expect } from 'vitest';
import type { PlanFile, StepFile } from '#lib/sdk/index.js';
import { eventually } from '../support/eventually.js';
import type { Site } from '../support/site.js';

const DAY_MS = 86_400_000;
const GO: StepFile = { id: 'go', waitFor: 'go' };
const PAY: StepFile = { id: 'pay', tool: 'pay', needs: ['go'] };
const plan = (steps: StepFile[], rest: Partial<PlanFile> = {}) => ({ plan: { goal: 'Last', steps, ...rest } });

/** The open runs, by what each needs in order to succeed. */
export interface OpenRuns {
  observation: string[];
  approval: string[];
  release: string[];
}

async function rested(site: Site, submission: Parameters<Site['client']['submit']>[0]): Promise<string> {
  const { id } = await site.client.submit(submission);
  return (await site.until(id, 'it waits', ({ status }) => status === 'waiting')).id;
}

async function firstAsk(site: Site, id: string): Promise<string> {
  return (await site.until(id, 'it asks', ({ asks }) => asks.length)).asks[0]!.id;
}

export async function expireOne(site: Site): Promise<string> {
  const { id } = await site.client.run({ agent: 'echo' });
  await eventually('the run to expire', async () => (await site.client.list()).runs.length === 0);
  return id;
}

/** Gives the run that the restore will hold. */
export async function beforeTheBackup(site: Site): Promise<string> {
  await Promise.all([runs(site), safeguards(site), memories(site), beliefs(site)]);
  await chain(site);
  await triggers(site);
  await rested(site, plan([GO]));
  return rested(site, { ...plan([GO, PAY]), input: { held: true } });
}

/** A payment that the restore loses. */
export async function afterTheBackup(site: Site): Promise<void> {
  await site.client.run(plan([{ id: 'pay', tool: 'pay', key: 'order:lost' }]));
}

export async function afterTheRestore(site: Site, held: string): Promise<OpenRuns> {
  const { client } = site;
  const { work } = await client.operations.stuck();
  for (const { kind, id } of work)
    if (kind.startsWith('held') && id !== held && id !== 'trigger:nightly') await client.operations.release(id);
  await client.observe(held, 'go', true);
  await client.operations.recordKey('order:lost', { output: 'by hand' });
  await client.run({ agent: 'echo', input: { text: 'large '.repeat(11_000) } });
  const approval = await rested(site, plan([{ id: 'pay', tool: 'pay', approval: true }]));
  const observation = [
    await rested(site, plan([GO, { ...PAY, key: 'order:open' }])),
    await rested(site, plan([{ id: 'work', specialist: 'patient', tools: ['pay'], completeWhen: ['output'] }])),
  ];
  return { observation, approval: [approval], release: [held] };
}

async function runs(site: Site): Promise<void> {
  const { client } = site;
  const wide = await client.run({
    ...plan([
      { id: 'each', tool: 'echo', forEach: Array.from({ length: 100 }, (_, item) => item), input: '${item}' },
      { id: 'search', tool: 'search', resources: ['index'] },
      { id: 'never', tool: 'echo', when: 'false' },
      { id: 'child', plan: { steps: [{ id: 'nap', sleepMs: 1 }] } },
      { id: 'slow', sleepMs: DAY_MS },
      { id: 'race', race: ['search', 'slow'] },
      { id: 'pay', tool: 'pay', needs: ['race'] },
    ]),
    files: { 'note.txt': 'A file' },
  });
  expect(wide.status).toBe('succeeded');
  await client.wait((await client.fork(wide.id, 'pay')).id);
  const assumptions = { open: '!has(observations.shut)' };
  const repaired = await rested(
    site,
    plan([{ id: 'child', assumes: ['open'], plan: { steps: [GO] } }], { assumptions, planner: 'mender' }),
  );
  await client.observe(repaired, 'shut', true);
  await client.wait(repaired);
  const handed = await rested(site, plan([{ id: 'desk', specialist: 'front', handoffs: ['back'] }]));
  await client.asks.answer(await firstAsk(site, handed), 'The blue one');
  await client.wait(handed);
}

async function safeguards(site: Site): Promise<void> {
  const { client } = site;
  const keyed = (key: string, rest: Partial<StepFile> = {}): StepFile => ({ id: 'pay', tool: 'pay', key, ...rest });
  for (let times = 0; times < 2; times++) await client.run({ ...plan([keyed('order:1')]), subject: 'carl' });
  const failing: StepFile = { id: 'fail', tool: 'decline', needs: ['pay'] };
  await client.run(plan([keyed('order:2', { compensate: 'pay' }), failing]));
  const stuck = await client.run(plan([keyed('order:3', { compensate: 'decline' }), failing]));
  await client.operations.retry(stuck.id);
  await client.cancel(await rested(site, plan([{ id: 'lost', tool: 'vanish' }])));
  const unknown = await rested(site, plan([{ id: 'lost', tool: 'vanish' }]));
  await eventually('the look-up to end', async () =>
    (await client.operations.stuck()).work.some(({ id }) => id === unknown),
  );
  await client.settle(unknown, 'lost', { happened: true });
  const denied = await rested(site, plan([{ id: 'pay', tool: 'pay', approval: true }]));
  await eventually('the webhook to be tried again', async () => {
    const { lastEvent } = await client.get(denied);
    for await (const { kind, number } of client.watch(denied))
      if (kind === 'notice_due' || number >= lastEvent) return kind === 'notice_due';
  });
  await client.asks.deny(await firstAsk(site, denied), { reason: 'Too much' });
}

async function memories({ client }: Site): Promise<void> {
  const notes = client.memory.scope('notes');
  await notes.setConsent('eve', true);
  await notes.rememberAll([
    { id: 'tea', text: 'Eve likes tea', subject: 'eve', class: 'user' },
    { id: 'draft', text: 'The pump may be old', origin: 'model' },
    { id: 'turn', text: 'Hello', class: 'working', thread: 'chat' },
    { id: 'vault', text: 'The vault opens with 1234' },
    { id: 'ann', text: 'Ann lives in Nice', subject: 'ann' },
    { id: 'brief', text: 'The door is open', expiresAt: Date.now() + 1_500 },
  ]);
  await notes.promote('draft');
  await notes.confirm('tea');
  await notes.archive('turn');
  await notes.forget('vault');
  await notes.embedded();
  await eventually('a record to expire', async () => (await notes.get('brief')).status === 'expired');
  const plant = client.memory.scope('plant');
  const readingsOf = (series: string) =>
    Array.from({ length: 80 }, (_, at) => ({
      series,
      time: Date.now() - (80 - at) * 60_000,
      values: { heat: at === 79 ? 90 : 20 + (at % 3) },
    }));
  await plant.addReadings(readingsOf('pump'));
  await plant.addReadings(readingsOf('pulse'), { subject: 'ann' });
  await client.run({ agent: 'echo', subject: 'ann' });
  await client.memory.erase('ann');
  const diary = client.memory.scope('diary');
  await diary.setPolicy({ episodes: { agents: ['search'] } });
  await client.run({ agent: 'search' });
  await eventually('an episode', async () => (await diary.describe()).records);
}

async function beliefs({ client }: Site): Promise<void> {
  const lab = client.beliefs.workspace('lab');
  await lab.configure({ quorum: 1, policy: 'puct', environments: [{ fingerprint: 'v1' }] });
  await lab.add(
    [{ id: 'cache', group: 'cause' }, { id: 'dns', group: 'cause' }, { id: 'flush', needs: ['cache'] }, 'flaky'],
    { groups: [{ id: 'cause', closed: true }] },
  );
  await lab.report({ hypothesis: 'cache', score: 0, id: 'first' });
  await lab.report({ hypothesis: 'flush', score: 1, id: 'wrong' });
  await lab.retract({ ids: ['wrong'] });
  const { experiment } = await lab.next({ reporter: 'rig' });
  await lab.renew(experiment!);
  await lab.release(experiment!, { fault: true });
  await lab.configure({ clearFaults: true });
  await lab.add(
    [
      { id: 'disk', group: 'fault' },
      { id: 'fan', group: 'fault' },
    ],
    { groups: [{ id: 'fault', closed: true }] },
  );
  await lab.add([{ id: 'left' }, { id: 'right' }, { id: 'both', combines: ['left', 'right'] }]);
  await lab.report(
    ['disk', 'fan', 'left', 'right'].map((hypothesis) => ({ hypothesis, score: Number(/t$/.test(hypothesis)) })),
  );
  await lab.report({ hypothesis: 'both', score: 0 });
  await lab.report({ hypothesis: 'flaky', score: 1, expiresAt: Date.now() + 1_500 });
  await eventually('evidence to expire', async () => (await lab.get('flaky')).status !== 'VERIFIED');
  const file = {
    questions: { a: { answers: ['x', 'y'] }, b: { answers: [1, 2] } },
    goal: { combine: ['a', 'b'], target: 1 },
  };
  await client.beliefs
    .workspace('search')
    .search(file, { seed: 1, probe: ({ assignment: { a, b } }) => Number(a === 'y' && b === 2) });
}

/** A memory carries a run's effect and its result, and those a belief, which a plan assumes. Then it is corrected. */
async function chain(site: Site): Promise<void> {
  const { client } = site;
  const [notes, books] = [client.memory.scope('notes'), client.beliefs.workspace('books')];
  await notes.remember({ id: 'bank', text: 'The account of Acme is 4471' });
  await notes.remember({ id: 'digest', text: 'Acme is paid by transfer', cites: ['bank'] });
  const read = await client.run(
    plan([{ id: 'read', specialist: 'reader', tools: ['refund'], input: { scope: 'notes', id: 'bank' } }]),
  );
  await books.add('account');
  await books.report({ hypothesis: 'account', score: 1, cites: [{ kind: 'work_result', owner: read.id, id: 'read' }] });
  const assumptions = { theirs: 'belief("books", "account").status == "VERIFIED"' };
  const waiting = await rested(site, plan([{ ...GO, assumes: ['theirs'] }], { assumptions }));
  await notes.correct('bank', 'That mail was forged');
  expect((await client.wait(waiting)).status).toBe('abandoned');
}

async function triggers({ client }: Site): Promise<void> {
  await client.triggers.put({ name: 'nightly', schedule: { cron: '0 3 29 2 *' }, agent: 'echo' });
  await client.triggers.put({ name: 'hook', webhook: { auth: 'bearer' }, agent: 'echo' });
  await client.triggers.pause('hook');
  await client.triggers.put({
    name: 'news',
    memory: { scope: 'news' },
    agent: 'echo',
    cooldown: { key: '${event.id}', durationMs: DAY_MS },
  });
  await client.triggers.put({ name: 'broken', memory: { scope: 'news' }, agent: 'echo', input: '${event.missing}' });
  await client.memory.scope('news').remember({ text: 'Carl has moved', subject: 'carl' });
  for (const name of ['news', 'broken'])
    await eventually('a firing', async () =>
      (await client.triggers.get(name)).firings.some(({ status }) => status !== 'pending'),
    );
  await client.triggers.delete('broken');
}
