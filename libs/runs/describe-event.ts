import type { ContentId, ContentReader } from '#lib/contracts/decision.js';
import type { Usage } from '#lib/contracts/generated/premise/v1/common.js';
import {
  AskKind,
  AskStatus,
  AssumptionStatus,
  RunStatus,
  type Progress,
} from '#lib/contracts/generated/premise/v1/run.js';
import type { Cause, RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import { toText } from '#lib/contracts/text.js';
import { known, pathOf } from './queries.js';
import { detailOf, explain } from './reasons.js';

type Payload = NonNullable<RunEvent['event']>;

const LISTED = 3;
const PURPOSES = {
  compensates: 'the compensation of ',
  reconciles: 'a look-up for ',
  refreshesFor: 'a new reading of ',
};

/** The content that `describeEvent` reads. */
export function contentOfEvent({ event }: RunEvent): ContentId[] {
  if (event?.$case === 'assumptionChecked') return [event.value.errorContent];
  if (event?.$case === 'textStreamed') return [event.value.textContent];
  if (event?.$case === 'askClosed') return [event.value.byContent];
  return event && 'cause' in event.value && event.value.cause ? [event.value.cause.detailContent] : [];
}

/** An event as watchers see it. */
export function describeEvent(
  number: number,
  timeMs: number,
  { event, versions, child }: RunEvent,
  content: ContentReader,
): Progress {
  const payload = known(event, 'such kind of event');
  const stepId = pathOf({ path: child }, 'stepId' in payload.value ? payload.value.stepId : '');
  const message = narrate(payload, stepId, content);
  const streamed = payload.$case === 'textStreamed' ? payload.value : undefined;
  return {
    number,
    timeMs,
    kind: kindOf(payload),
    stepId: stepId || child,
    message: toText(child && !stepId && !streamed ? `${child}: ${message}` : message),
    versions,
    passage: streamed ? `${streamed.order}.${streamed.attempt}.${streamed.passage}` : '',
  };
}

function kindOf({ $case, value }: Payload): string {
  if ($case === 'callRecorded' && value.refused) return 'call_refused';
  return $case.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function narrate({ $case, value }: Payload, stepId: string, content: ContentReader): string {
  const why = (cause: Cause | undefined): string => (cause ? `: ${explain(cause, content)}` : '');
  const who = stepId || 'planner';
  switch ($case) {
    case 'runStarted':
      return value.agent ? `started ${value.agent}` : 'started';
    case 'planAdopted': {
      const carried = value.steps.filter(({ carriedOver }) => carriedOver).length;
      return `plan ${value.version} adopted, with ${count(value.steps.length, 'step')}${carried ? ` (${carried} carried over)` : ''}`;
    }
    case 'assumptionChecked': {
      const error = detailOf(value.errorContent, content);
      return `assumption ${value.name} ${value.status === AssumptionStatus.HOLDING ? 'holds' : 'is broken'}${error && `: ${error}`}`;
    }
    case 'planSuperseded':
      return `plan ${value.version} superseded${why(value.cause)}`;
    case 'stepExpanded':
      return `${who} fans out over ${count(value.itemCount, 'item')}`;
    case 'stepSkipped':
      return `${who} skipped${why(value.cause)}`;
    case 'stepConcluded':
      return value.winner ? `${who} won by ${value.winner}` : `${who} keeps its output from before the fork`;
    case 'stepDenied':
    case 'stepFailed':
      return value.cause ? explain(value.cause, content) : `${who} failed`;
    case 'workOrdered': {
      const what = `${value.purpose ? PURPOSES[value.purpose.$case] : ''}${who}${value.item === undefined ? '' : `[${value.item}]`}`;
      return value.assignee ? `${what} ordered from ${value.assignee.name}` : `${what} begun`;
    }
    case 'workHeld':
      return explain({ kind: value.reason, stepId, assumption: '', detailContent: 0 }, content);
    case 'resourcesTaken':
      return `${who} holds its resources`;
    case 'callHeld':
      return `${who} must wait to call ${value.tool}`;
    case 'awaitBegan':
      return `${who} awaits an outcome`;
    case 'handedOff':
      return value.assignee ? `${who} handed off to ${value.assignee.name}` : `${who} escalated to a person`;
    case 'askOpened':
      return value.kind === AskKind.APPROVAL
        ? `${who} asks for approval to call ${value.tool}`
        : `${who} asks a question`;
    case 'askClosed': {
      const by = detailOf(value.byContent, content);
      return `what ${who} asked is ${AskStatus[value.status].toLowerCase()}${by && ` by ${by}`}`;
    }
    case 'noticeDue':
      return 'the webhook is tried again';
    case 'noticeTried':
      return value.delivered
        ? 'the webhook was told'
        : `the webhook failed${value.retryAtMs ? '' : ' for the last time'}`;
    case 'observationReceived':
      return `${value.name} observed`;
    case 'premisesNoted': {
      const names = value.citations.slice(0, LISTED).map(({ owner, id }) => `${owner}/${id}`);
      return `relies on ${names.join(', ')}${value.citations.length > LISTED ? ` and ${value.citations.length - LISTED} more` : ''}`;
    }
    case 'premisesRead': {
      const statuses = new Set(value.standings.map(({ status }) => status));
      return `${count(value.premises.length, 'premise')} read: ${[...statuses].join(', ')}`;
    }
    case 'premisesWatched':
      return `${value.assumption ? `assumption ${value.assumption}` : who} reads ${count(value.premises.length, 'premise')}`;
    case 'premisesCited':
      return `${who} cites ${count(value.premises.length, 'premise')}`;
    case 'effectsFlagged':
      return `flagged: ${count(value.idempotencyKeys.length, 'effect')} rested on what is now ${value.status}`;
    case 'resultWatched':
      return `the result of ${value.path} is cited`;
    case 'resultWithdrawn':
      return `the result of ${value.path} is withdrawn`;
    case 'withdrawalsAnnounced':
      return `those who cite it have heard of ${count(value.count, 'withdrawn result')}`;
    case 'budgetReserved':
      return `${who} reserved ${amount(value.amount)}`;
    case 'keyWanted':
      return `${who} claims the key of its effect`;
    case 'keyAnswered':
      return value.runId ? `a key is held by run ${value.runId}` : 'a key is now held by this run';
    case 'keyLetGo':
      return 'a key is let go';
    case 'keyInformed':
      return 'a key has heard what became of its effect';
    case 'effectAdopted':
      return `the effect of ${who} has already happened, in run ${value.runId}`;
    case 'reconcileEnded':
      return `the effect of ${who} is still unknown, ${value.againAtMs ? 'and will be looked up again' : 'until a person says'}`;
    case 'compensationsQueued':
      return `${count(value.idempotencyKeys.length, 'effect')} to compensate`;
    case 'compensationEnded':
      return value.cause ? explain(value.cause, content) : `an effect of ${who} is compensated`;
    case 'childStarted':
      return 'started';
    case 'workClaimed':
      return `${who} claimed by a worker`;
    case 'callRecorded':
      if (value.refused) return `${who} wanted a tool that its work order does not allow`;
      return value.tool ? `${who} called ${value.tool}` : `${who} journaled a result`;
    case 'textStreamed':
      return detailOf(value.textContent, content);
    case 'attemptEnded':
      return value.cause ? `attempt ended${why(value.cause)}` : `${who} suspended`;
    case 'workResumed':
      return value.attempt > 1 ? `${who} offered again, as attempt ${value.attempt}` : `${who} offered`;
    case 'workAccepted':
      return `${who} done`;
    case 'workWithdrawn':
      return `${who} withdrawn`;
    case 'usageRecorded':
      return `${value.presumed ? 'charged for a lost call:' : 'used'} ${amount(value.usage)}`;
    case 'effectGranted':
      return `${who} may try ${value.tool}`;
    case 'effectSettled': {
      const source = value.byPerson ? ', a person says' : value.byReconciler ? ', its reconciler says' : '';
      return `the effect of ${who} ${value.happened ? 'happened' : 'did not happen'}${source}`;
    }
    case 'runWaitChanged':
      return value.cause ? `waiting${why(value.cause)}` : 'running again';
    case 'childClosing':
    case 'runClosing':
      return `ending${why(value.cause)}`;
    case 'childEnded':
    case 'runEnded':
      return RunStatus[value.status].toLowerCase();
    case 'runErased':
      return 'erased';
    case 'runHeld':
      return 'held after a restore: it passes no gate until it is released';
    case 'runReleased':
      return 'released';
    case 'effectHeld':
      return `${who} is held before calling ${value.tool}`;
    case 'compensationRetried':
      return `the compensation ${value.tool} is tried again`;
    case 'compensationRetryEnded':
      return value.compensated ? 'an effect is compensated after all' : 'the compensation has failed again';
  }
}

function amount(usage: Usage | undefined): string {
  return `${count(usage?.tokens ?? 0, 'token')} and $${(usage?.microUsd ?? 0) / 1e6}`;
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
