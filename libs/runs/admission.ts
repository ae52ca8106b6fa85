import { AskKind, AskStatus, ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import { ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import { refuseOrder } from './attempts.js';
import { hasTurn } from './budgets.js';
import { clear, soleCall } from './clearance.js';
import { asFault, Fault } from './faults.js';
import { isOpen, needsWorker } from './queries.js';
import { isHeldByAnother, mustWaitFor } from './resources.js';
import type { Order } from './state.js';
import { routing } from './terms.js';
import { naming, type Events, type Turn } from './turn.js';
import { pursue } from './waits.js';

/** Takes a resting order as far as it can go: on offer, to its end if it needs no worker, or to its next wait. */
export function* admit(turn: Turn, order: Order): Events {
  const isDue = order.dueAtMs <= turn.nowMs;
  if (needsWorker(order) && !isDue && !order.awaiting) return;
  if (!(isDue && order.dueAtMs > 0) && stillWaits(turn, order)) return;
  try {
    const reason = needsWorker(order)
      ? yield* offer(turn, order, isDue)
      : ((yield* takeResources(turn, order)) ?? (yield* pursue(turn, order)));
    // A time that has passed is struck out too, or it would wake the run again and again.
    const changed = reason !== order.waitsFor || (isDue && order.dueAtMs > 0);
    if (reason && changed && isOpen(order)) yield turn.event('workHeld', { reason, ...naming(order) });
  } catch (error) {
    const { kind, message: detail } = asFault(error);
    yield* refuseOrder(turn, order, { ending: 'stepFailed', kind, detail });
  }
}

/** Whether what holds the order back is plainly still there. Every command asks this of every resting order. */
function stillWaits(turn: Turn, order: Order): boolean {
  const { waitsFor, holdsResources, resources, asks, children, assignee } = order;
  switch (waitsFor) {
    case ReasonKind.RESOURCE_HELD:
      // A deadlock is found by the wait that completes it, so one that has begun need not look again.
      return !holdsResources && isHeldByAnother(turn.state, order, resources);
    case ReasonKind.AWAITING_APPROVAL:
      return assignee.kind === ContractKind.TOOL && [...asks.values()].some(({ status }) => status === AskStatus.OPEN);
    case ReasonKind.AWAITING_CHILD:
      return !needsWorker(order) && !children[0]?.ended;
    default:
      return false;
  }
}

/** Offers the order's next attempt, or says what holds it back. */
function* offer(turn: Turn, order: Order, isDue: boolean): Events<ReasonKind | undefined> {
  const { assignee, role } = order;
  const awaited = isDue || order.news ? undefined : yield* awaitedBy(turn, order);
  if (awaited) return awaited;
  if (assignee.kind === ContractKind.TOOL && (role === 'step' || role === 'compensation')) {
    const clearance = yield* clear(turn, order, soleCall(turn, order));
    if (clearance.is === 'held') return clearance.reason;
    if (clearance.is === 'refused') return void (yield* refuseOrder(turn, order, clearance.refusal));
  }
  const blocked = yield* takeResources(turn, order);
  if (blocked) return blocked;
  if ((role === 'step' || role === 'planner') && !hasTurn(turn)) return ReasonKind.QUEUED;
  yield turn.event('workResumed', { attempt: order.attempt + 1, ...naming(order) }, routing(assignee));
  return undefined;
}

/** What a suspended agent waits for. Undefined if it has a reason to run again. */
function* awaitedBy(turn: Turn, order: Order): Events<ReasonKind | undefined> {
  const reasons: ReasonKind[] = [];
  for (const { tool, inputContent, occurrence } of order.heldCalls.values()) {
    try {
      const call = { tool, occurrence, args: turn.json(inputContent), content: () => inputContent };
      const clearance = yield* clear(turn, order, call);
      if (clearance.is !== 'held') return undefined;
      reasons.push(clearance.reason);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      // The agent hears of it from the gate.
      return undefined;
    }
  }
  const open = [...order.asks.values()].filter(({ status }) => status === AskStatus.OPEN);
  if (open.some(({ kind }) => kind === AskKind.APPROVAL)) return ReasonKind.AWAITING_APPROVAL;
  if (open.length > 0) return ReasonKind.AWAITING_ANSWER;
  const hasChild = order.children.some(({ ended, tenure }) => !ended && tenure === order.handoffs.length);
  return reasons[0] ?? (hasChild ? ReasonKind.AWAITING_CHILD : undefined);
}

function* takeResources(turn: Turn, order: Order): Events<ReasonKind | undefined> {
  if (order.holdsResources || order.resources.length === 0) return undefined;
  if (mustWaitFor(turn.state, order, order.resources)) return ReasonKind.RESOURCE_HELD;
  yield turn.event('resourcesTaken', naming(order));
  return undefined;
}
