import { DEFAULT_TENANT } from '#lib/contracts/methods.js';
import { hasCode, PremiseError } from '#lib/platform/errors.js';
import type { Client, Trigger, TriggerSummary, Triggers } from '#lib/sdk/index.js';
import { withServer, type Connection } from '../connection.js';
import { readInputFile } from '../input-files.js';
import type { CommonOptions, LoadOptions } from '../options.js';
import { printResult } from '../run-output.js';
import { note, table } from '../terminal.js';
import { readTriggerFile } from '../trigger-file.js';

const SECRET_FILE_BYTES = 1_024;

type ShownTrigger = Omit<Trigger, 'files'> & { files?: string[]; secret?: string };

interface PutOptions extends CommonOptions, LoadOptions {
  secretFile?: string;
}

export async function put(path: string, options: PutOptions): Promise<void> {
  const { planPath, ...definition } = await readTriggerFile(path);
  const { secretFile } = options;
  const secret =
    secretFile === undefined ? undefined : (await readInputFile(secretFile, SECRET_FILE_BYTES)).toString().trim();
  await withServer({ ...options, worker: 'offering' }, async ({ client, signal, embedded }) => {
    const trigger = await client.triggers.put(definition, { secret, signal }).catch((error: unknown) => {
      if (!hasCode(error, 'plan_invalid')) throw error;
      // A plan that is written in place is sent as JSON, whose lines are not the file's.
      const inPlace = `${path}: ${error.message.replace(/^line \d+: /, '')}`;
      throw new PremiseError(error.code, planPath ? `${planPath}: ${error.message}` : inPlace);
    });
    await printTrigger(trigger, options, client);
    if (embedded) note('No server is running, so the trigger rests until `premise dev`');
  });
}

export function list(options: CommonOptions): Promise<void> {
  return withServer(options, async ({ client, signal }) =>
    printResult(await client.triggers.list({ signal }), options, formatList),
  );
}

function printing(method: keyof Pick<Triggers, 'get' | 'pause' | 'resume'>) {
  return (name: string, options: CommonOptions): Promise<void> =>
    withServer(options, async ({ client, signal }: Connection) =>
      printTrigger(await client.triggers[method](name, { signal }), options, client),
    );
}

export const show = printing('get');
export const pause = printing('pause');
export const resume = printing('resume');

export function remove(name: string, options: CommonOptions): Promise<void> {
  return withServer(options, async ({ client, signal }) => {
    await client.triggers.delete(name, { signal });
    printResult({ deleted: name }, options, () => `Deleted the trigger ${name}`);
  });
}

function formatList(triggers: TriggerSummary[]): string {
  if (triggers.length === 0) return 'No triggers';
  const rows = triggers.map(({ name, source, paused, nextFiringAt, lastFiringAt, lastFiringStatus }) => [
    name,
    source,
    paused ? 'paused' : (nextFiringAt ?? '-'),
    lastFiringAt ? `${lastFiringAt} ${lastFiringStatus}` : '-',
  ]);
  return table([['NAME', 'SOURCE', 'NEXT', 'LAST'], ...rows]);
}

/** Its files are only named. */
function shown({ files, ...trigger }: Trigger): ShownTrigger {
  return { ...trigger, ...(files && { files: Object.keys(files) }) };
}

async function printTrigger(trigger: Trigger, options: CommonOptions, client: Client): Promise<void> {
  const tenant = trigger.webhook ? (await client.caller()).tenant : DEFAULT_TENANT;
  printResult(shown(trigger), options, (each) => formatTrigger(each, tenant));
}

function formatTrigger(trigger: ShownTrigger, tenant: string): string {
  const {
    name,
    schedule,
    webhook,
    memory,
    beliefs,
    agent,
    budget,
    filter,
    cooldown,
    paused,
    nextFiringAt,
    firings,
    secret,
  } = trigger;
  const facts = Object.entries({
    Schedule: schedule && `${schedule.cron} (${schedule.timeZone})`,
    Memory: memory && [memory.scope, ...(memory.origins ?? [])].join(', '),
    Beliefs: beliefs && [beliefs.workspace, ...(beliefs.statuses ?? [])].join(', '),
    Webhook:
      webhook &&
      `POST ${tenant === DEFAULT_TENANT ? '' : `/tenants/${tenant}`}/triggers/${name} (auth: ${webhook.auth})`,
    Runs: agent ?? 'a plan',
    Files: trigger.files?.join(', '),
    Budget: budget && JSON.stringify(budget),
    Filter: filter,
    Cooldown: cooldown && `${cooldown.durationMs} ms${cooldown.key ? ` for each ${cooldown.key}` : ''}`,
    Next: nextFiringAt,
    Secret: secret && `${secret} (keep it: it is not shown again)`,
  }).flatMap(([label, text]) => (text ? [[`  ${label}`, text]] : []));
  const rows = firings.map(({ number, time, status, runId, error }) => [
    `  ${number}`,
    time,
    status,
    runId ?? error?.message ?? '',
  ]);
  const parts = [`Trigger ${name}${paused ? ' is paused' : ''}`, table(facts)];
  return (rows.length > 0 ? [...parts, 'Latest firings', table(rows)] : parts).join('\n');
}
