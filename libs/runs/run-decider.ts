import { encode } from '#lib/contracts/codec.js';
import type { Decision } from '#lib/contracts/decision.js';
import { ReasonKind, RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import { RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import { limits } from '#lib/contracts/limits.js';
import { PremiseError } from '#lib/platform/errors.js';
import { advance } from './advance.js';
import { answerAsk, recordNotice } from './asks.js';
import { endAttempt } from './attempts.js';
import { watchResults } from './cited-results.js';
import type { RunAnswer, RunCommand } from './commands.js';
import { contentInUse } from './content-in-use.js';
import { busy, wakeAtMs } from './due.js';
import { hearFromKey } from './effect-keys.js';
import { settle } from './effect-outcomes.js';
import { isTombstone } from './erasure.js';
import { evolve } from './evolve/evolve.js';
import { observe } from './observations.js';
import { close } from './planning.js';
import { recordReadings } from './premises.js';
import { isLive } from './queries.js';
import { initialState, type RunState } from './state.js';
import { isStuck, retry, takeRetryResult } from './stuck.js';
import { submit } from './submission.js';
import { Turn, type Events } from './turn.js';
import { serveWorker } from './worker-requests.js';

/** The types of a run, as the log knows them. */
export interface RunModel {
  state: RunState;
  command: RunCommand;
  event: RunEvent;
  answer: RunAnswer;
}

const NEED_A_RUN: readonly RunCommand['kind'][] = ['cancel', 'settle', 'observe', 'watch', 'release', 'retry'];

export function runNotFound(): PremiseError {
  return new PremiseError('not_found', 'there is no run with that id');
}

/** The decisions of a manager that does, or does not, have a webhook to tell of each ask. */
export function deciding(
  notifies: boolean,
): (state: RunState, command: RunCommand, decision: Decision) => Events<RunAnswer> {
  return function* (state, command, decision) {
    if (!state.started && NEED_A_RUN.includes(command.kind)) throw runNotFound();
    if (command.kind === 'erased') {
      if (!state.erased) yield RunEvent.create({ event: { $case: 'runErased', value: { expired: command.expired } } });
      return undefined;
    }
    const turn = new Turn(state, decision, { notifies, turns: new Map() });
    if ('readings' in command && command.readings) yield* recordReadings(turn, command.readings);
    const answer = yield* obey(turn, command);
    yield* advance(turn);
    return answer;
  };
}

function* obey(turn: Turn, command: Exclude<RunCommand, { kind: 'erased' }>): Events<RunAnswer> {
  const { state } = turn;
  switch (command.kind) {
    case 'worker':
      return yield* serveWorker(turn, command);
    case 'submit':
      yield* submit(turn, command.request, command.catalog, command.fork);
      if (command.held && isLive(state)) yield turn.event('runHeld', {});
      break;
    case 'release':
      if (state.held) yield turn.event('runReleased', {});
      break;
    case 'retry':
      yield* retry(turn, command);
      break;
    case 'retried':
      yield* takeRetryResult(turn, command);
      break;
    case 'cancel':
      if (isLive(state) && state.root.closing?.status !== RunStatus.CANCELLED) {
        yield* close(turn, RunStatus.CANCELLED, turn.cause(ReasonKind.CANCELLED));
      }
      break;
    case 'settle':
      yield* settle(turn, command);
      break;
    case 'answer':
      yield* answerAsk(turn, command.ask, command);
      break;
    case 'observe':
      yield* observe(turn, command.name, command.valueJson);
      break;
    case 'key':
      yield* hearFromKey(turn, command);
      break;
    case 'noticeTried':
      yield* recordNotice(turn, command.ask, command.tries, command.delivered);
      break;
    case 'lose': {
      const order = state.orders.get(command.order);
      if (order?.attempt === command.attempt && order.phase !== 'resting')
        yield* endAttempt(turn.in(order.frame), order, { kind: ReasonKind.WORKER_LOST });
      break;
    }
    case 'watch':
      yield* watchResults(turn, command.citations);
      break;
    case 'told':
      yield turn.event('withdrawalsAnnounced', { count: command.count });
      break;
    case 'read':
    case 'wake':
      break;
  }
  return undefined;
}

function decodeEvent(bytes: Uint8Array): RunEvent {
  const decoded = RunEvent.decode(bytes);
  if (!decoded.event) throw new Error('it is of a kind that this build does not know');
  return decoded;
}

/** The rules of a run, in the shape that the log takes. */
export const runDecider = {
  stateVersion: 6,
  // A run is bounded, so all its commands are remembered and none costs a look-up.
  rememberedCommands: 2 * limits.runEvents,
  wake: { kind: 'wake' } satisfies RunCommand as RunCommand,
  initial: initialState,
  decide: deciding(false),
  evolve,
  encodeEvent: (decided: RunEvent): Uint8Array => encode(RunEvent, decided),
  decodeEvent,
  contentInUse,
  wakeAtMs,
  busy,
  stuck: isStuck,
  isTombstone,
};
