// A step's result as something that evidence and other runs cite.
import { MISSING } from '#lib/contracts/citations.js';
import type { Citation, Standing } from '#lib/contracts/generated/premise/v1/common.js';
import { StepStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { CitedResult } from '#lib/contracts/generated/premise/v1/run_events.js';
import { basisOf, watchedFor } from './basis.js';
import { hasFallen, premiseAt } from './premises.js';
import { findStep, lineOf, resultKey, undoneSteps } from './queries.js';
import type { RunView } from './run-view.js';
import type { Effect, RunState, StepState } from './state.js';
import type { Events, Turn } from './turn.js';

type Cited = Pick<Citation, 'id' | 'version'>;

/** The premises that a step's result rests on. */
function basisOfStep(run: RunView, path: string): number[] {
  const found = findStep(run.state, path);
  if (!found) return [];
  const { frame, step } = found;
  return [...new Set([...step.cites, ...basisOf(run, { frame, stepId: step.id, planVersion: step.planVersion })])];
}

function effectsUnder({ root }: RunState, step: StepState | undefined): Effect[] {
  return step ? root.happened.filter(({ order }) => lineOf(order).some((level) => level.step === step)) : [];
}

/** All that could withdraw a step's result: what it rests on, and what could flag one of its effects. */
export function premisesBehindResult(run: RunView, path: string): number[] {
  const effects = effectsUnder(run.state, findStep(run.state, path)?.step);
  const flagging = effects.flatMap(({ cites, order }) => [...cites, ...watchedFor(run, order)]);
  return [...new Set([...basisOfStep(run, path), ...flagging])];
}

/** It stands once the manager has accepted it, until it is replaced, its effect is undone, or a premise of it falls. */
export function standingOfResult(run: RunView, { id: path, version }: Cited): Standing {
  const { state } = run;
  const step = findStep(state, path)?.step;
  if (!step || version > step.planVersion) return MISSING;
  const fallen = (status: string): Standing => ({ stands: false, status, version: step.planVersion });
  if (version > 0 && version < step.planVersion) return fallen('replaced');
  if (step.status !== StepStatus.SUCCEEDED) return MISSING;
  if (undoneSteps(state.root).has(step)) return fallen('compensated');
  const isFlagged = state.shaken.size > 0 && effectsUnder(state, step).some(({ flags }) => flags.length > 0);
  if (isFlagged || basisOfStep(run, path).some((number) => hasFallen(premiseAt(state, number))))
    return fallen('withdrawn');
  return { stands: true, status: 'succeeded', version: step.planVersion };
}

/** From now on, the other services are told if one of these is withdrawn. */
export function* watchResults(turn: Turn, citations: readonly Cited[]): Events {
  for (const cited of citations) {
    const { stands, version } = standingOfResult(turn, cited);
    const result: CitedResult = { path: cited.id, version };
    if (stands && !turn.state.citedResults.has(resultKey(result))) yield turn.event('resultWatched', result);
  }
}

export function* withdrawResults(turn: Turn): Events {
  for (const result of turn.state.citedResults.values()) {
    const { stands } = standingOfResult(turn, { id: result.path, version: result.version });
    if (!stands) yield turn.event('resultWithdrawn', result);
  }
}
