import type { ContentReader } from '#lib/contracts/decision.js';
import { ReasonKind, type Reason } from '#lib/contracts/generated/premise/v1/run.js';
import type { Cause } from '#lib/contracts/generated/premise/v1/run_events.js';
import { toText, utf8 } from '#lib/contracts/text.js';

/** A stored cause as clients see it. */
export function reasonOf(cause: Cause | undefined, content: ContentReader): Reason | undefined {
  return (
    cause && {
      kind: cause.kind,
      stepId: cause.stepId,
      assumption: cause.assumption,
      message: toText(explain(cause, content)),
    }
  );
}

/** The sentence for a cause. Logic never reads it. */
export function explain(cause: Cause, content: ContentReader): string {
  const detail = detailOf(cause.detailContent, content);
  return detail ? `${headline(cause)}: ${detail}` : headline(cause);
}

export function detailOf(id: number, content: ContentReader): string {
  return id === 0 ? '' : (JSON.parse(utf8(content.read(id))) as string);
}

/** A detail that says which item of a fan-out it is about, if it is about one. */
export function aboutItem(item: number | undefined, detail: string): string {
  if (item === undefined) return detail;
  return detail ? `item ${item}: ${detail}` : `item ${item}`;
}

function headline({ kind, stepId, assumption }: Cause): string {
  const worker = stepId ? `step "${stepId}"` : 'the planner';
  const owner = stepId ? `step "${stepId}"` : 'the run';
  switch (kind) {
    case ReasonKind.ASSUMPTION_BROKEN:
      return `the assumption "${assumption}" broke${stepId ? ` on the output of step "${stepId}"` : ''}`;
    case ReasonKind.WORK_FAILED:
      return `${worker} failed`;
    case ReasonKind.CONTRACT_UNMET:
      return stepId ? `the result of ${worker} did not meet its contract` : "the planner's plan was not valid";
    case ReasonKind.EVIDENCE_MISSING:
      return `${worker} lacks its expected evidence`;
    case ReasonKind.TIMED_OUT:
      return `${worker} timed out`;
    case ReasonKind.WORKER_LOST:
      return `the worker for ${worker} was lost`;
    case ReasonKind.EXPRESSION_FAILED:
      return `an expression of ${owner} failed`;
    case ReasonKind.INPUT_INVALID:
      return `the input of ${worker} is not valid`;
    case ReasonKind.BUDGET_EXHAUSTED:
      return `${owner} ran out of budget`;
    case ReasonKind.LIMIT_EXCEEDED:
      return `${owner} went past a limit`;
    case ReasonKind.DEADLINE_PASSED:
      return stepId ? `the deadline of ${owner} passed` : "the run's deadline passed";
    case ReasonKind.PLANNER_GAVE_UP:
      return 'the planner gave up';
    case ReasonKind.CANCELLED:
      return 'the run was cancelled';
    case ReasonKind.OUTCOME_UNKNOWN:
      return `it is not known whether an effect of ${worker} happened`;
    case ReasonKind.BRANCH_NOT_TAKEN:
      return 'its branch was not taken';
    case ReasonKind.PLAN_ENDED:
      return 'its plan ended first';
    case ReasonKind.SLEEPING:
      return `${worker} is sleeping`;
    case ReasonKind.NO_WORKER:
      return `${worker} waits for a worker`;
    case ReasonKind.AWAITING_APPROVAL:
      return `${worker} waits for approval`;
    case ReasonKind.AWAITING_ANSWER:
      return `${worker} waits for an answer`;
    case ReasonKind.AWAITING_OBSERVATION:
      return `${worker} waits for an observation`;
    case ReasonKind.AWAITING_CHILD:
      return `${worker} waits for a child`;
    case ReasonKind.KEY_TAKEN:
      return `${worker} waits for another run, which has claimed the key of its effect`;
    case ReasonKind.RESOURCE_HELD:
      return `${worker} waits for a resource that another branch holds`;
    case ReasonKind.QUEUED:
      return `${worker} waits its turn`;
    case ReasonKind.DENIED:
      return `${worker} was denied`;
    case ReasonKind.EXPIRED:
      return `the wait of ${worker} expired`;
    case ReasonKind.RACE_LOST:
      return `${worker} won the race`;
    case ReasonKind.DEADLOCK:
      return `${worker} needs a resource whose holder waits for one that it holds`;
    case ReasonKind.COMPENSATION_FAILED:
      return `an effect of ${worker} could not be compensated`;
    case ReasonKind.PREMISE_WITHDRAWN:
      return `a premise of ${stepId ? owner : 'the plan'} fell`;
    case ReasonKind.HELD:
      return `${worker} is held, since its effect may have happened after the backup that was restored`;
    case ReasonKind.UNSPECIFIED:
      return 'no reason is on record';
  }
}
