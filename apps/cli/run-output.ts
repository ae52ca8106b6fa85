import { stringifyJson } from '#lib/contracts/json.js';
import type { Progress, Run } from '#lib/sdk/run.js';
import { askAdvice } from './ask-output.js';
import type { Connection } from './connection.js';
import { devHint, heldHint, releaseHint, settleHint, waitHint } from './hints.js';
import type { CommonOptions, LoadOptions } from './options.js';
import { note, oneLine, print, table } from './terminal.js';

const MAX_STEP_ROWS = 40;

/** As JSON if that was asked for, and otherwise as `forPeople` writes it. */
export function printResult<T>(
  value: T,
  options: CommonOptions,
  forPeople: (value: T, options: CommonOptions) => string,
): void {
  print(options.json ? stringifyJson(value) : forPeople(value, options));
}

export function formatProgress({ number, time, message }: Progress): string {
  return `${String(number).padStart(4)}  ${time.slice(11, 23)}  ${oneLine(message)}`;
}

/** Prints a run that this command leaves as it is, and says if nothing will carry it on. */
export function printUnattended(run: Run, connection: Connection, options: CommonOptions & LoadOptions): void {
  printResult(run, options, formatRun);
  noteIfUnattended(run, connection, options);
}

export function noteIfUnattended(run: Run, { embedded }: Connection, options: CommonOptions & LoadOptions): void {
  if (!embedded || run.endedAt) return;
  note(
    `No server is running, so the run rests until one of these:\n  ${waitHint(run.id, options)}\n  ${devHint(options)}`,
  );
}

/** Prints a run that has ended. The command succeeds only if the run did. */
export function printOutcome(run: Run, options: CommonOptions): void {
  printResult(run, options, formatRun);
  if (run.status !== 'succeeded') process.exitCode = 1;
}

export function formatRun(run: Run, options: CommonOptions): string {
  const parts = [
    `Run ${run.id} ${run.endedAt ? run.status : `is ${run.status}`}${run.reason ? `: ${run.reason}` : ''}`,
  ];
  if (run.goal) parts.push(`Goal: ${oneLine(run.goal)}`);
  if (run.plans.length > 0) parts.push(table([...planRows(run), ...stepRows(run)]));
  for (const { stepId, tool, status, reason, withdrawn } of run.effects) {
    for (const it of withdrawn)
      parts.push(
        oneLine(`Flagged: ${tool} of step ${stepId} rested on ${it.owner}/${it.id}, which is now ${it.status}`),
      );
    if (status === 'compensated') parts.push(`Compensated: ${tool} of step ${stepId}`);
    if (status === 'compensation_failed') parts.push(`Still in effect: ${tool}; ${oneLine(reason ?? '')}`);
  }
  if (run.usage.tokens + run.usage.usd > 0) parts.push(`Used: ${run.usage.tokens} tokens, $${run.usage.usd}`);
  parts.push(...adviceFor(run, options));
  if (run.status === 'succeeded' && run.result !== null) parts.push(`Result: ${stringifyJson(run.result, 2)}`);
  return parts.join('\n');
}

/** The command for each thing that the run needs from a person. */
export function adviceFor({ id, steps, effects, asks }: Run, options: CommonOptions): string[] {
  const unknown = effects.filter(({ status, stepId }) => status === 'unknown' && steps[stepId]?.status === 'unknown');
  const settlements = unknown.map((effect) => {
    const isAlone = unknown.every((other) => other === effect || other.stepId !== effect.stepId);
    const alone = effect.compensates ? `its compensation, ${effect.tool},` : 'it';
    const call = isAlone ? alone : oneLine(`${effect.tool} ${stringifyJson(effect.input)}`);
    return `Settle ${call} with: ${settleHint(id, effect.stepId, options)}${isAlone ? '' : ` --effect ${effect.id}`}`;
  });
  const held = effects
    .filter(({ status }) => status === 'held')
    .map(({ id: effect, stepId, tool, input }) => {
      const call = oneLine(`${tool} ${stringifyJson(input)}`);
      return `Held: ${call}. If it has happened: ${heldHint(id, stepId, effect, options)}`;
    });
  const release = held.length > 0 ? [`To let what is held happen: ${releaseHint(id, options)}`] : [];
  return [
    ...settlements,
    ...held,
    ...release,
    ...asks.filter(({ status }) => status === 'open').map((ask) => askAdvice(ask, options)),
  ];
}

function planRows({ plans }: Run): string[][] {
  return plans.flatMap(({ version, status, reason, observation }) => [
    [`  plan ${version}`, status, status === 'superseded' ? oneLine(reason ?? '') : ''],
    ...(observation === null ? [] : [['', '', `observed ${oneLine(stringifyJson(observation))}`]]),
  ]);
}

/** Of many steps, those that did not succeed come first. */
function stepRows({ steps }: Run): string[][] {
  const all = Object.entries(steps);
  const notable = all.filter(([, { status }]) => status !== 'succeeded' && status !== 'pending');
  const shown = all.length <= MAX_STEP_ROWS ? all : notable.slice(0, MAX_STEP_ROWS);
  const rows = shown.map(([id, { status, reason }]) => [`  step ${id}`, status, oneLine(reason ?? '')]);
  return shown.length === all.length
    ? rows
    : [...rows, [`  ${all.length - shown.length} other steps`, '', 'see --json']];
}
