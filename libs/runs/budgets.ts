import type { Budget, Usage } from '#lib/contracts/generated/premise/v1/common.js';
import {
  ContractKind,
  RefusalKind,
  type Contract,
  type Journal,
  type Reserve,
} from '#lib/contracts/generated/premise/v1/worker.js';
import { limits } from '#lib/contracts/limits.js';
import type { Refused, RunAnswer } from './commands.js';
import { reservationKey } from './evolve/accounts.js';
import { isOpen } from './queries.js';
import type { RunView } from './run-view.js';
import type { Account, Frame, Order } from './state.js';
import { naming, type Events, type Turn } from './turn.js';

const SPENDABLE = ['tokens', 'microUsd'] as const;
const NOTHING: Usage = { tokens: 0, microUsd: 0 };

/** One budget on the way up to the root, with the account that it bounds. */
interface Bound {
  readonly account: Account;
  readonly limit: number;
  readonly owner: string;
  /** That of its frame. */
  readonly depth: number;
}

/** Every budget that sets this dimension, from a frame or an order upwards. */
function boundsOf(run: RunView, from: Frame | Order, dimension: keyof Budget): Bound[] {
  const bounds: Bound[] = [];
  for (
    let account: Frame | Order | undefined = from;
    account;
    account = isOrder(account) ? account.frame : account.parent
  ) {
    const limit = isOrder(account) ? run.stepOf(account)?.budget[dimension] : run.in(account).budget(dimension);
    if (limit === undefined || limit === Infinity) continue;
    const [owner, { depth }] = isOrder(account) ? [`step "${account.stepId}"`, account.frame] : ['the plan', account];
    bounds.push({ account, limit, owner, depth });
  }
  return bounds;
}

function isOrder(account: Account): account is Order {
  return 'role' in account;
}

function allows({ owner, limit }: Bound, dimension: (typeof SPENDABLE)[number]): string {
  return `${owner} allows ${dimension === 'tokens' ? `${limit} tokens` : `$${limit / 1e6}`}`;
}

function stepsUsed(account: Account): number {
  return account.stepsBelow + (isOrder(account) ? account.toolCalls : 0);
}

/** The budget of a frame that starts from `agent`. A planner's own holds before it has written any plan. */
export function startingBudget(given: Budget | undefined, agent: Contract | undefined): Budget | undefined {
  if (agent?.kind !== ContractKind.PLANNER || !agent.budget) return given;
  const least = { ...given };
  for (const [dimension, most] of Object.entries(agent.budget) as [keyof Budget, number | undefined][]) {
    if (most !== undefined) least[dimension] = Math.min(most, least[dimension] ?? most);
  }
  return least;
}

/** Why the frame may order no further step from a worker, if it may not. */
export function barToSteps(turn: Turn): string | undefined {
  const full = boundsOf(turn, turn.frame, 'steps').find(({ account, limit }) => stepsUsed(account) >= limit);
  if (full) return `${full.owner} allows ${full.limit} steps`;
  for (const dimension of SPENDABLE) {
    const broken = boundsOf(turn, turn.frame, dimension).find(({ account, limit }) => account.usage[dimension] > limit);
    if (broken) return allows(broken, dimension);
  }
  return undefined;
}

/** How many more tool calls an order may make. The call that a tool's order is for was counted above when ordered. */
export function callsLeft(run: RunView, order: Order): number {
  const isTool = order.assignee.kind === ContractKind.TOOL;
  const bounds = boundsOf(run, order, 'steps').filter(({ account }) => !isTool || account === order);
  return Math.max(0, Math.min(...bounds.map(({ account, limit }) => limit - stepsUsed(account))));
}

/** Why the order may have no child, if it may not. */
export function barToChild(turn: Turn, order: Order): string | undefined {
  const depth = order.frame.depth + 1;
  const reached = boundsOf(turn, order, 'depth').find((bound) => depth - bound.depth > bound.limit);
  if (reached) return `${reached.owner} allows a depth of ${reached.limit}`;
  return depth > limits.depth ? `a run may have ${limits.depth} levels of children` : undefined;
}

/** Whether one more of the frame's orders may be with a worker. */
export function hasTurn(turn: Turn): boolean {
  return boundsOf(turn, turn.frame, 'concurrency').every(({ account, limit }) => account.working < limit);
}

/** What an order could yet spend. Undefined if nothing bounds it. */
export function leftFor(run: RunView, order: Order, dimension: (typeof SPENDABLE)[number]): number | undefined {
  const left = boundsOf(run, order, dimension).map(
    ({ account, limit }) => limit - account.usage[dimension] - account.setAside[dimension],
  );
  return left.length > 0 ? Math.max(0, Math.min(...left)) : undefined;
}

/** Refuses a call that does not fit. It may ask again if it would fit but for the reservations of others. */
export function refuseCost(turn: Turn, order: Order, ...costs: (Usage | undefined)[]): Refused | undefined {
  // What was set aside for a compensation is its own to spend.
  const own = order.role === 'compensation' ? order.effect?.compensationCost : undefined;
  let refused: Refused | undefined;
  for (const dimension of SPENDABLE) {
    const amount = costs.reduce((sum, cost) => sum + (cost?.[dimension] ?? 0), 0);
    for (const bound of amount > 0 ? boundsOf(turn, order, dimension) : []) {
      const { usage, setAside, reserved } = bound.account;
      const left = bound.limit - usage[dimension] - setAside[dimension] + (own?.[dimension] ?? 0);
      if (amount > left) return { refusal: RefusalKind.BUDGET_EXHAUSTED, message: allows(bound, dimension) };
      if (amount > left - reserved[dimension]) refused = { refusal: RefusalKind.ASK_AGAIN };
    }
  }
  return refused;
}

/** Sets the cost of a call aside, if it fits every budget up to the root. */
export function* reserve(turn: Turn, order: Order, { call, cost = NOTHING }: Reserve): Events<RunAnswer> {
  const { holder } = order;
  const earlier = turn.state.reservations.get(reservationKey(order.number, call));
  if (earlier?.holder === holder) return undefined;
  if (earlier || call === 0 || order.calls.has(call)) return { refusal: RefusalKind.ATTEMPT_OVER };
  const refused = refuseCost(turn, order, cost);
  if (!refused) yield turn.event('budgetReserved', { call, holder, amount: cost, ...naming(order) });
  return refused;
}

/** Replaces a call's reservation, or the charge that stood in for it, with what the call really cost. */
export function* settleCost(turn: Turn, order: number, holder: string, journal: Journal, free: boolean): Events {
  const { call, cost } = journal;
  const reservation = turn.state.reservations.get(reservationKey(order, call));
  if (reservation?.holder !== holder) return yield* recordUsage(turn, order, cost);
  yield turn.event('usageRecorded', { order, call, usage: cost ?? (free ? NOTHING : reservation.amount) });
}

/** Records what was spent without a reservation. */
export function* recordUsage(turn: Turn, order: number, usage: Usage | undefined): Events {
  if (order >= 1 && order <= turn.state.lastOrder && usage && usage.tokens + usage.microUsd > 0) {
    yield turn.event('usageRecorded', { order, usage });
  }
}

/** Charges in full each call whose attempt has ended without saying what it cost. */
export function* chargeLostCalls(turn: Turn): Events {
  for (const { order, call, holder, amount, presumed } of turn.state.reservations.values()) {
    if (presumed || (isOpen(order) && order.holder === holder)) continue;
    yield turn.event('usageRecorded', { order: order.number, call, usage: amount, presumed: true });
  }
}
