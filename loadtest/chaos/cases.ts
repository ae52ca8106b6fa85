// What a client does in each kind of case, and how it looks for its writes afterwards.
import { sleep, systemClock } from '#lib/platform/clock.js';
import { hasCode } from '#lib/platform/errors.js';
import type { PlanFile, Run, StepFile } from '#lib/sdk/index.js';
import { booked, type BankCall } from './bank.js';
import type { Clients } from './clients.js';
import type { Case, Ending, Found } from './history.js';

/** Several attempts in a row may meet a fault. */
const RETRIES = 10;
/** Each has a share of the cases, so that every partition has work. */
const OWNERS = 16;

export interface World {
  readonly clients: Clients;
  readonly bank: readonly BankCall[];
  /** Resolves at a moment when no worker is paused or cut off, so that the bank's count is final. */
  readonly calm: () => Promise<void>;
}

function ownerOf({ key }: Case): string {
  return `owner-${Number(/\d+$/.exec(key)?.[0]) % OWNERS}`;
}

function planOf(each: Case): PlanFile {
  const step = (id: string, fields: Partial<StepFile>): StepFile => ({
    id,
    input: '${input}',
    retries: RETRIES,
    ...fields,
  });
  const around = (act: Partial<StepFile>): PlanFile => ({
    goal: 'Act once',
    steps: [
      step('before', { tool: 'look' }),
      step('act', { needs: ['before'], ...act }),
      step('after', { needs: ['act'], tool: 'look' }),
    ],
    result: '${steps.after}',
  });
  const names = `"${ownerOf(each)}", "${each.key}"`;
  switch (each.kind) {
    case 'agent':
      return around({ specialist: 'clerk', tools: ['look', 'pay'] });
    case 'approved':
      return around({ tool: 'pay', approval: true });
    case 'corrected':
    case 'retracted':
      return {
        ...around({ tool: 'pay', approval: true, assumes: ['so'] }),
        planner: 'stand-down',
        assumptions: {
          so: each.kind === 'corrected' ? `memory(${names}).current` : `belief(${names}).status == "VERIFIED"`,
        },
      };
    default:
      return around({ tool: each.kind });
  }
}

/** Plays one case to its end, and notes in it what the client is told. */
export async function play(each: Case, world: World): Promise<void> {
  const { clients } = world;
  const { key, ref, acknowledged } = each;
  await layPremise(each, clients);
  const { id } = await clients.call((client, options) =>
    client.submit({ key, plan: planOf(each), input: { ref } }, options),
  );
  each.runId = id;
  acknowledged.push('run');
  for (let looks = 1; !each.ending; looks++) {
    await sleep(systemClock, Math.min(2_000, 400 * looks));
    const run = await clients.call((client, options) => client.get(id, options));
    const ask = run.asks.find(({ status }) => status === 'open');
    if (run.endedAt) each.ending = endingOf(run);
    else if (ask && !each.askId) await answer(each, ask.id, clients);
    else if (run.steps.act?.status === 'unknown') await settle(each, run, world);
  }
}

async function layPremise(each: Case, clients: Clients): Promise<void> {
  const { kind, key: id, acknowledged } = each;
  const owner = ownerOf(each);
  if (kind === 'corrected') {
    await clients.call((client, options) => client.memory.scope(owner).remember({ id, text: `${id} stands` }, options));
    acknowledged.push('memory');
  } else if (kind === 'retracted') {
    await clients.call((client, options) => client.beliefs.workspace(owner).add(id, options));
    await clients.call((client, options) =>
      client.beliefs.workspace(owner).report({ id, hypothesis: id, score: 1 }, options),
    );
    acknowledged.push('evidence');
  }
}

/** Where the premise is withdrawn first, the approval races the news of that. */
async function answer(each: Case, askId: string, clients: Clients): Promise<void> {
  const { kind, key, acknowledged } = each;
  const owner = ownerOf(each);
  each.askId = askId;
  if (kind !== 'approved') {
    await clients.call<unknown>((client, options) =>
      kind === 'corrected'
        ? client.memory.scope(owner).correct(key, `${key} fell`, options)
        : client.beliefs.workspace(owner).retract({ ids: [key], key: `retract-${key}`, ...options }),
    );
    acknowledged.push('withdrawal');
  }
  each.approvedAtMs = Date.now();
  await clients
    .call((client, options) => client.asks.approve(askId, options))
    .then(() => acknowledged.push('approval'), ignoring('already_closed'));
}

/** As a person would: by asking the bank. */
async function settle(each: Case, run: Run, { clients, bank, calm }: World): Promise<void> {
  const effect = run.effects.find(({ status }) => status === 'unknown')?.id;
  if (effect === undefined) return;
  const unknown = (each.unknowns[effect] ??= { seenAtMs: Date.now() });
  await calm();
  const happened = booked(bank).some(({ ref }) => ref === each.ref);
  await clients
    .call((client, options) => client.settle(run.id, 'act', { happened, effect, ...options }))
    // It is refused if its worker has spoken meanwhile, or if the answer to an earlier try was lost.
    .then(() => (unknown.happened = happened), ignoring('refused'));
}

export async function lookUp(each: Case, clients: Clients, listed: ReadonlySet<string>): Promise<Found> {
  const { kind, key, runId = '', askId } = each;
  const owner = ownerOf(each);
  const read = <T>(wanted: unknown, send: Parameters<typeof clients.call<T>>[0]): Promise<T | undefined> =>
    wanted ? clients.call(send).catch(ignoring('not_found')) : Promise.resolve(undefined);
  const run = await read(runId, (client, options) => client.get(runId, options));
  const ask = await read(askId, (client, options) => client.asks.get(askId ?? '', options));
  const record = await read(kind === 'corrected', (client, options) => client.memory.scope(owner).get(key, options));
  const belief = await read(kind === 'retracted', (client, options) =>
    client.beliefs.workspace(owner).get(key, options),
  );
  const [evidence] = belief?.evidence ?? [];
  return {
    ...{ run: run && endingOf(run), listed: listed.has(runId), approval: ask?.status },
    memory: record && (record.text === `${key} fell` ? 'corrected' : 'standing'),
    evidence: evidence && (evidence.retracted ? 'retracted' : 'standing'),
  };
}

function endingOf({ status, reason, result }: Run): Ending {
  return { status, reason, result };
}

function ignoring(code: Parameters<typeof hasCode>[1]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, code)) throw error;
  };
}
