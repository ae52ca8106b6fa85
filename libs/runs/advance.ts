import { ReasonKind, RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { Cause } from '#lib/contracts/generated/premise/v1/run_events.js';
import { tendAsks } from './asks.js';
import { checkAssumptions, liveAssumptions } from './assumptions.js';
import { chargeLostCalls } from './budgets.js';
import { endFrame } from './children.js';
import { withdrawResults } from './cited-results.js';
import { compensateNext, isUndoneFromAbove, queueCompensations } from './compensation.js';
import { letGoOfIdleKeys, letGoOfUnusedKeys } from './effect-keys.js';
import { asFault, evaluated, payload } from './faults.js';
import { hasOrdersToTend, tendOrders } from './orders.js';
import { bringDownPlan, close, denialOf, failFrame, orderPlan, repairer } from './planning.js';
import { activePlan, isLive, isParked, isStillAwaited, known, stepPath } from './queries.js';
import { decideRaces } from './races.js';
import { orderReconcilers } from './reconciling.js';
import type { Order, RunState } from './state.js';
import { failForSize, isTooLarge, startSteps } from './steps.js';
import type { Events, Turn } from './turn.js';
import { flagEffects, stopUnfounded } from './withdrawals.js';

/** What makes a run `waiting` once nothing else is under way. The first that applies is given as the reason. */
const WAITS = [
  ReasonKind.HELD,
  ReasonKind.AWAITING_APPROVAL,
  ReasonKind.AWAITING_ANSWER,
  ReasonKind.KEY_TAKEN,
  ReasonKind.AWAITING_OBSERVATION,
  ReasonKind.SLEEPING,
];

/** Decides all that follows from the run's state and the time. Every command that changes something ends here. */
export function* advance(turn: Turn): Events {
  const { state, decision } = turn;
  const root = turn.in(state.root);
  if (state.shaken.size > 0) yield* flagEffects(root);
  // One change leads to another: a failed step ends its plan, which withdraws its siblings, which calls the planner.
  for (let before = -1; isLive(state) && decision.eventCount !== before;) {
    before = decision.eventCount;
    if (state.openAsks.size > 0) yield* tendAsks(root);
    for (const frame of state.live) yield* advanceFrame(turn.in(frame));
    if (state.unsettled.size > 0) yield* orderReconcilers(root);
    if (state.openKeys.size > 0) yield* letGoOfUnusedKeys(root);
  }
  if (state.openKeys.size > 0) yield* letGoOfUnusedKeys(root);
  // A held run keeps its keys, since their effects may have happened.
  if (state.openKeys.size > 0 && !state.held) yield* letGoOfIdleKeys(root);
  if (state.reservations.size > 0) yield* chargeLostCalls(root);
  if (state.citedResults.size > 0) yield* withdrawResults(root);
  if (!isLive(state)) return;
  const cause = causeOfWait(state);
  const { kind, stepId } = state.cause ?? {};
  if (cause?.kind !== kind || cause?.stepId !== stepId) yield root.event('runWaitChanged', { cause });
}

function* advanceFrame(turn: Turn): Events {
  const { frame, state } = turn;
  if (!frame.closing && !isStillAwaited(state, frame)) {
    const kind = state.root.closing?.status === RunStatus.CANCELLED ? ReasonKind.CANCELLED : ReasonKind.PLAN_ENDED;
    yield* close(turn, RunStatus.CANCELLED, turn.cause(kind));
  }
  if (!frame.closing && frame.deadlineAtMs > 0 && frame.deadlineAtMs <= turn.nowMs) {
    yield* failFrame(turn, ReasonKind.DEADLINE_PASSED);
  }
  if (!frame.closing && isTooLarge(turn)) yield* failForSize(turn);
  turn.awaitsReadings = false;
  const plan = activePlan(frame) && turn.plan();
  if (plan?.assumptions.size) yield* checkAssumptions(turn, liveAssumptions(turn));
  if (!frame.closing && state.shaken.size > 0) yield* stopUnfounded(turn);
  if (plan?.racing.size && activePlan(frame)) yield* decideRaces(turn);
  const { stepsEnded } = frame;
  if (hasOrdersToTend(turn)) yield* tendOrders(turn);
  // A step that has just ended may break an assumption or win a race, and the next round looks at that first.
  if ((frame.stepsEnded !== stepsEnded || turn.awaitsReadings) && activePlan(frame)) return;

  const isIdle = frame.orders.size + frame.children.size === 0;
  if (activePlan(frame) && frame.undoing.size === 0 && frame.stepsLeft > 0) {
    if (frame.ready.size + frame.fanningOut.size > 0) yield* startSteps(turn);
  } else if (!isIdle) return;
  else if (frame.undoing.size > 0) yield* compensateNext(turn);
  else if (activePlan(frame)) yield* conclude(turn);
  else if (!frame.closing) yield* orderPlan(turn, known(repairer(turn), 'planner'));
  else if (isUndoneFromAbove(frame) || !(yield* queueCompensations(turn))) {
    yield* end(turn, frame.closing.status, frame.closing.cause);
  }
}

/** Every step has ended. */
function* conclude(turn: Turn): Events {
  const denial = denialOf(turn);
  if (denial) return yield* close(turn, RunStatus.FAILED, denial);
  try {
    const { result } = turn.plan();
    const value = result && payload('the result', evaluated('result', result.render(turn.scope(turn.nowMs))));
    yield* end(turn, RunStatus.SUCCEEDED, undefined, value && turn.decision.store(value));
  } catch (error) {
    const { kind, message: detail } = asFault(error);
    yield* bringDownPlan(turn, turn.cause(kind, { detail }));
  }
}

/** What is still open for the run as a whole is closed first, so that a watcher's last event is the end. */
function* end(...[turn, ...ending]: Parameters<typeof endFrame>): Events {
  if (!turn.frame.parent) {
    yield* tendAsks(turn);
    yield* chargeLostCalls(turn);
  }
  yield* endFrame(turn, ...ending);
}

function causeOfWait(state: RunState): Cause | undefined {
  const because = (kind: ReasonKind, order: Order): Cause => ({
    kind,
    stepId: stepPath(order),
    assumption: '',
    detailContent: 0,
  });
  const orders = [...state.orders.values()];
  const parked = orders.find((order) => isParked(state, order));
  if (parked) return because(ReasonKind.OUTCOME_UNKNOWN, parked);
  if (orders.some(({ phase, waitsFor }) => phase !== 'resting' || !waitsFor)) return undefined;
  for (const kind of WAITS) {
    const order = orders.find(({ waitsFor }) => waitsFor === kind);
    if (order) return because(kind, order);
  }
  return undefined;
}
