import { ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import { ContractKind, RefusalKind, type Gate } from '#lib/contracts/generated/premise/v1/worker.js';
import { parseJson } from '#lib/contracts/json.js';
import { checkSize } from '#lib/contracts/limits.js';
import { advance } from './advance.js';
import { basisOfOrder } from './basis.js';
import { callsLeft, refuseCost } from './budgets.js';
import { clear, type Call, type Clearance, type Cleared } from './clearance.js';
import type { Readings, Refused, RunAnswer } from './commands.js';
import { compensationOf } from './compensation.js';
import { asFault } from './faults.js';
import { ensureFresh } from './freshness.js';
import { checkCited } from './premises.js';
import { isWanted } from './queries.js';
import { explain } from './reasons.js';
import { isChanging } from './resources.js';
import type { Effect, Order, RunState } from './state.js';
import { termsOf } from './terms.js';
import { naming, type Events, type Turn } from './turn.js';
import { barToEffect } from './withdrawals.js';

/** The try that an earlier copy of a gate request was granted, while its outcome is not known. */
export function earlierGrant(state: RunState, holder: string, call: number): Effect | undefined {
  return [...state.unsettled].find((effect) => effect.holder === holder && effect.call === call);
}

/** Grants one try of an effect, only while its plan is current and all that it rests on still holds. */
export function* gate(turn: Turn, order: Order, holder: string, request: Gate, readings?: Readings): Events<RunAnswer> {
  const { state, decision } = turn;
  const { tool, input, occurrence, citations } = request;
  checkCited(state, citations);
  checkSize('the input', input.length);
  let stored = 0;
  const call: Call = {
    tool,
    occurrence,
    args: parseJson(input, 'the input'),
    content: () => (stored ||= decision.store(input)),
    bar: order.role === 'compensation' ? undefined : () => barToEffect(turn, order, citations, readings),
  };

  yield* advance(turn);
  const earlier = earlierGrant(state, holder, request.call);
  const refuse = (refusal: RefusalKind): Refused => (earlier ? { refusal, idempotencyKey: earlier.key } : { refusal });
  if (!isWanted(state, order)) return refuse(RefusalKind.PLAN_NOT_CURRENT);
  if (order.holder !== holder) return refuse(RefusalKind.ATTEMPT_OVER);
  const { tools, isolated } = termsOf(turn, order);
  if (isolated || !tools.includes(tool)) return refuse(RefusalKind.TOOL_NOT_ALLOWED);
  // The installation's worker would run its own tool, under the approval, key and cost that the tenant has written.
  if (order.assignee.shared && !turn.contractOf(order, tool).shared) {
    const { name } = order.assignee;
    const remedy = `serve ${name} beside it, or run \`premise agents remove ${tool}\``;
    const message = `${name} can call only the installation's ${tool}, which the tenant's own has replaced; ${remedy}`;
    return { ...refuse(RefusalKind.INVALID), message };
  }
  try {
    const clearance = yield* clear(turn, order, call);
    if (clearance.is === 'barred') return { ...refuse(clearance.refused.refusal), ...clearance.refused };
    // A tool's order is one call, so other arguments from a later attempt cannot make it two.
    const isSecond =
      'idempotencyKey' in clearance && order.effectKeys.size > 0 && !order.effectKeys.has(clearance.idempotencyKey);
    if (isSecond && order.assignee.kind === ContractKind.TOOL) return refuse(RefusalKind.TOOL_NOT_ALLOWED);
    if (earlier?.status === 'granted' && !state.held) {
      const { editedContent } = clearance.is === 'cleared' ? clearance : { editedContent: earlier.inputContent };
      return { idempotencyKey: earlier.key, ...(editedContent > 0 && { editedContent }) };
    }
    // A late copy of a request that has been granted and settled since: nobody would use a second grant.
    if (clearance.is !== 'done' && order.calls.has(request.call)) return { refusal: RefusalKind.ATTEMPT_OVER };
    return yield* answer(turn, order, request.call, call, clearance);
  } catch (error) {
    const { kind, message: detail } = asFault(error);
    const headline = explain({ kind, stepId: order.stepId, assumption: '', detailContent: 0 }, decision);
    return { ...refuse(RefusalKind.INVALID), message: detail || headline };
  }
}

function* answer(
  turn: Turn,
  order: Order,
  number: number,
  call: Call,
  clearance: Exclude<Clearance, { is: 'barred' }>,
): Events<RunAnswer> {
  switch (clearance.is) {
    case 'done':
      return { idempotencyKey: clearance.idempotencyKey, recordedContent: clearance.outputContent };
    case 'refused':
      return { refusal: RefusalKind.DENIED, message: clearance.refusal.detail };
    case 'held':
      // Its ask is on record, and resumes the order when it closes.
      if (clearance.reason === ReasonKind.AWAITING_APPROVAL) return { refusal: RefusalKind.NEEDS_APPROVAL };
      return yield* hold(turn, order, number, call, clearance.resource);
    case 'cleared':
      return yield* grant(turn, order, number, call, clearance);
  }
}

function* hold(turn: Turn, order: Order, number: number, call: Call, resource: string = ''): Events<RunAnswer> {
  if (order.heldCalls.get(number)?.resource !== resource) {
    const { tool, occurrence } = call;
    const held = { call: number, tool, occurrence, resource, inputContent: call.content() };
    yield turn.event('callHeld', { ...naming(order), ...held });
  }
  return { refusal: RefusalKind.BUSY };
}

function* grant(turn: Turn, order: Order, number: number, call: Call, cleared: Cleared): Events<RunAnswer> {
  const { tool, occurrence } = call;
  const { idempotencyKey, editedContent, resource, key, ask } = cleared;
  const { cost, reconciler, ...contract } = turn.contractOf(order, tool);
  const effect = turn.state.effects.get(idempotencyKey);
  if (effect && !effect.idempotent) return { refusal: RefusalKind.OUTCOME_UNKNOWN };
  if (!effect && isChanging(turn.state, order, resource)) return yield* hold(turn, order, number, call, resource);
  if (!effect && callsLeft(turn, order) === 0) return { refusal: RefusalKind.BUDGET_EXHAUSTED };
  const compensation = effect ? undefined : compensationOf(turn, order, tool);
  const compensationCost = compensation && (compensation.contract.cost ?? { tokens: 0, microUsd: 0 });
  // The first paid try of a compensation was paid for when its effect was granted.
  const prepaid = order.role === 'compensation' && order.usage.tokens + order.usage.microUsd === 0;
  const unaffordable = prepaid ? undefined : refuseCost(turn, order, cost, compensationCost);
  if (unaffordable) return unaffordable;
  // Last, so that no other wait comes between the reading and the grant.
  if (!(yield* ensureFresh(turn, order, number))) return { refusal: RefusalKind.ASK_AGAIN };

  const named = { call: number, holder: order.holder, ...naming(order) };
  if (cost) yield turn.event('budgetReserved', { ...named, amount: cost });
  yield turn.event('effectGranted', {
    ...named,
    ...{ tool, occurrence, idempotencyKey, resource, key, compensationCost, reconciler, ask },
    premises: order.role === 'compensation' ? [] : [...basisOfOrder(turn, order)],
    inputContent: editedContent || call.content(),
    idempotent: termsOf(turn, order).idempotent || contract.idempotent,
  });
  return { idempotencyKey, ...(editedContent > 0 && { editedContent }) };
}
