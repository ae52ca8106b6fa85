import { ReasonKind, StepStatus } from '#lib/contracts/generated/premise/v1/run.js';
import { failStep } from './planning.js';
import { activePlan, hasEnded, known } from './queries.js';
import type { StepState } from './state.js';
import type { Events, Turn } from './turn.js';

/** Gives each race the output of its first contender to succeed, and stops the others. */
export function* decideRaces(turn: Turn): Events {
  const { racing, steps } = turn.plan();
  const stateOf = (id: string): StepState => known(turn.frame.steps.get(id), 'such step');
  for (const stepId of new Set(racing.values())) {
    if (!activePlan(turn.frame)) return;
    const contenders = known(steps.get(stepId), 'such step').needs.map(stateOf);
    const [winner] = contenders
      .filter(({ status }) => status === StepStatus.SUCCEEDED)
      .sort((a, b) => a.endedAs - b.endedAs);
    if (!hasEnded(stateOf(stepId))) yield* decide(turn, stepId, contenders, winner);
    for (const loser of winner ? contenders.filter((step) => !hasEnded(step)) : []) {
      yield turn.event('stepSkipped', {
        stepId: loser.id,
        cause: turn.cause(ReasonKind.RACE_LOST, { stepId: winner?.id }),
      });
    }
  }
}

function* decide(turn: Turn, stepId: string, contenders: StepState[], winner: StepState | undefined): Events {
  if (winner) {
    const dense = (ids: number[]): number[] => Array.from(ids, (id) => id ?? 0);
    yield turn.event('stepConcluded', {
      stepId,
      winner: winner.id,
      fannedOut: winner.items !== undefined,
      outputContents: dense(winner.outputs),
      evidenceContents: dense(winner.evidence),
      proposalContents: dense(winner.proposals),
    });
  } else if (contenders.every(hasEnded)) {
    const lost = contenders.filter(({ status }) => status !== StepStatus.SKIPPED).sort((a, b) => b.endedAs - a.endedAs);
    const denial = contenders.find(({ cause }) => cause?.kind === ReasonKind.DENIED)?.cause;
    const cause = lost[0]?.cause;
    if (denial) yield turn.event('stepDenied', { stepId, cause: denial });
    else if (cause) yield* failStep(turn, stepId, cause);
    else yield turn.event('stepSkipped', { stepId, cause: turn.cause(ReasonKind.BRANCH_NOT_TAKEN, { stepId }) });
  }
}
