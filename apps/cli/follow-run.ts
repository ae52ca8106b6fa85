import { hasCode } from '#lib/platform/errors.js';
import type { Progress, Run } from '#lib/sdk/run.js';
import type { Connection } from './connection.js';
import { waitHint } from './hints.js';
import { NoWorkerNotice } from './no-worker-notice.js';
import type { CommonOptions, LoadOptions } from './options.js';
import { adviceFor, formatProgress } from './run-output.js';
import { note, notePiece } from './terminal.js';

/** What live progress leaves out, and `runs watch` shows. */
const ROUTINE = new Set([
  'work_claimed',
  'call_recorded',
  'usage_recorded',
  'effect_granted',
  'run_ended',
  'work_held',
  'call_held',
  'await_began',
  'budget_reserved',
  'resources_taken',
  'key_wanted',
  'key_answered',
  'key_let_go',
  'key_informed',
  'notice_due',
  'premises_watched',
  'premises_cited',
  'result_watched',
  'withdrawals_announced',
]);

/** What has been said about one run. */
interface Told {
  lastEvent: number;
  stepsWithEffects: Set<string | null>;
  advice: string[];
}

/**
 * Makes a function that waits for a run's end. Standard error gets the run's id, what a person must do for it and,
 * without `--json`, its progress. Called again for a run, as on another server, it goes on from where it was.
 */
export function runFollower(
  options: CommonOptions & LoadOptions,
): (connection: Connection, id: string) => Promise<Run> {
  const followed = new Map<string, Told>();
  return async (connection, id) => {
    const told = followed.get(id) ?? { lastEvent: 0, stepsWithEffects: new Set(), advice: [] };
    followed.set(id, told);
    const notice = new NoWorkerNotice(connection.client, id);
    try {
      return await follow(connection, id, told, notice, options);
    } catch (error) {
      const fate = connection.embedded ? 'is kept' : 'goes on';
      if (connection.signal.aborted) note(`\nThe run ${fate}. Follow it with: ${waitHint(id, options)}`);
      throw error;
    } finally {
      notice.stop();
    }
  };
}

async function follow(
  connection: Connection,
  id: string,
  told: Told,
  notice: NoWorkerNotice,
  options: CommonOptions,
): Promise<Run> {
  const { client, signal } = connection;
  for (const watch = client.watch(id, { afterEvent: told.lastEvent, signal }); ;) {
    const { done, value } = await watch.next();
    if (done) return value;
    notice.sawProgress();
    let run: Run | undefined;
    try {
      if (mayNeedPerson(value, told)) run = await client.get(id, { signal });
    } catch (error) {
      // A watch outlasts any outage, and gives this event again.
      if (hasCode(error, 'unavailable')) return follow(connection, id, told, notice, options);
      throw error;
    }
    if (told.lastEvent === 0) note(`Run ${id}`);
    told.lastEvent = value.number;
    if (value.kind === 'effect_granted') told.stepsWithEffects.add(value.stepId);
    if (!options.json && value.passage) notePiece(value.passage, value.message);
    else if (!options.json && !ROUTINE.has(value.kind)) note(formatProgress(value));
    if (!run) continue;
    const advice = adviceFor(run, options);
    for (const line of advice) if (!told.advice.includes(line)) note(line);
    told.advice = advice;
  }
}

/** A run that already waits for one step does not say so again for the next. */
function mayNeedPerson({ kind, stepId }: Progress, { stepsWithEffects }: Told): boolean {
  return (
    kind === 'run_wait_changed' || kind === 'ask_opened' || (kind === 'attempt_ended' && stepsWithEffects.has(stepId))
  );
}
