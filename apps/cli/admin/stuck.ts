import { parseJson } from '#lib/contracts/json.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { StuckKind, StuckWork } from '#lib/sdk/client/operations.js';
import { withServer, type Connection } from '../connection.js';
import { readJsonOption } from '../input-files.js';
import type { CommonOptions, LoadOptions } from '../options.js';
import { printResult } from '../run-output.js';
import { counted, table } from '../terminal.js';

const ADVICE: Record<StuckKind, string> = {
  stalled_view: 'mend the cause, then: premise admin retry ID',
  no_worker: 'start a worker with that version, or: premise runs cancel ID',
  unknown_outcome: 'ask its provider, then: premise runs settle ID STEP --happened true|false',
  failed_compensation: 'premise admin retry ID, or with --compensated if it was undone by hand',
  held_run:
    'for each effect that has happened, premise runs settle ID STEP --happened true; then: premise admin release ID',
  held_trigger: 'premise admin release ID',
};

export function stuck(options: CommonOptions): Promise<void> {
  return withServer(options, async ({ client, signal }) =>
    printResult(
      await client.operations.stuck({ signal }),
      options,
      (found) => formatStuck(found) + formatOthers(found.otherTenants),
    ),
  );
}

function formatStuck({ work, truncated }: { work: StuckWork[]; truncated: boolean }): string {
  if (work.length === 0) return 'Nothing is stuck';
  const rows = work.map(({ kind, id, stepId, effect, idempotencyKey, message }) => [
    ...[kind, id, stepId ?? '', String(effect ?? '')],
    idempotencyKey ? `${message} (idempotency key ${idempotencyKey})` : message,
  ]);
  const advice = [...new Set(work.map(({ kind }) => kind))].map((kind) => `${kind}: ${ADVICE[kind]}`);
  const more = truncated ? ['There is more, which shows once this is dealt with.'] : [];
  return [table([['KIND', 'ID', 'STEP', 'EFFECT', 'WHAT'], ...rows]), ...more, '', ...advice].join('\n');
}

function formatOthers(tenants: string[]): string {
  if (tenants.length === 0) return '';
  const remedy = 'To see it, use a key from: premise keys create NAME --tenant TENANT --role admin';
  return `\n\nOther tenants have stuck work: ${tenants.join(', ')}\n${remedy}`;
}

export function retry(
  id: string,
  options: CommonOptions & LoadOptions & { effect?: number; compensated?: boolean },
): Promise<void> {
  const { effect, compensated } = options;
  return withServer({ ...options, worker: compensated ? undefined : 'working' }, async ({ client, signal }) => {
    const outcomes = await client.operations.retry(id, { effect, compensated, signal });
    printResult(outcomes, options, (all) => {
      const lines = all.map(({ message, runId }) => `${id}: ${message}${runId ? `, in run ${runId}` : ''}`);
      return lines.join('\n') || `Nothing of ${id} is stuck`;
    });
    if (outcomes.some(({ resolved }) => !resolved)) process.exitCode = 1;
  });
}

export function release(ids: string[], options: CommonOptions & { all?: boolean }): Promise<void> {
  if (ids.length > 0 === Boolean(options.all)) throw new PremiseError('usage', 'name what to release, or give --all');
  return withServer(options, async (connection) => {
    const released = await (options.all ? releaseAll(connection) : releaseEach(connection, ids));
    const notHeld = ids.filter((id) => !released.includes(id)).map((id) => `${id} was not held`);
    const triggers = released.filter((id) => id.startsWith('trigger:')).length;
    const summary = `Released ${counted(released.length - triggers, 'run')} and ${counted(triggers, 'trigger')}`;
    printResult({ released }, options, () => [...notHeld, summary].join('\n'));
  });
}

async function releaseEach({ client, signal }: Connection, ids: Iterable<string>): Promise<string[]> {
  const released: string[] = [];
  for (const id of new Set(ids)) if (await client.operations.release(id, { signal })) released.push(id);
  return released;
}

/** A trigger may start another held run until it is released, so this goes on until it finds none. */
async function releaseAll(connection: Connection): Promise<string[]> {
  const { client, signal } = connection;
  const { work } = await client.operations.stuck({ signal, kinds: ['held_run', 'held_trigger'] });
  const held = work.map(({ id }) => id);
  const released = await releaseEach(connection, held);
  return released.length === 0 ? [] : released.concat(await releaseAll(connection));
}

export async function recordKey(
  key: string,
  options: CommonOptions & { output?: string; subject?: string },
): Promise<void> {
  const output = options.output === undefined ? undefined : parseJson(await readJsonOption('--output', options.output));
  await withServer(options, async ({ client, signal }) =>
    printResult(
      { recorded: await client.operations.recordKey(key, { output, subject: options.subject, signal }) },
      options,
      ({ recorded }) =>
        recorded ? `The effect of ${key} now counts as done` : `The effect of ${key} was on record already`,
    ),
  );
}
