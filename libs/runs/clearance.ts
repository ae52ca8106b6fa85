import type { ContentId } from '#lib/contracts/decision.js';
import { AskKind, AskStatus, ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import type { Contract } from '#lib/contracts/generated/premise/v1/worker.js';
import { canonicalJson, type Json } from '#lib/contracts/json.js';
import { openAsk, refusalOf, type Expiry, type Refusal } from './asks.js';
import type { Refused } from './commands.js';
import { keyOf, mayUse } from './effect-keys.js';
import { evaluatedName } from './faults.js';
import { inheritedEffects } from './heritage.js';
import { holdEffect } from './holds.js';
import type { Condition, Evaluation, Scope } from './plan.js';
import { consult } from './premises.js';
import { known, lineOf, stepPath } from './queries.js';
import { mustWaitFor, resourceOf } from './resources.js';
import type { Order } from './state.js';
import { argsOf, policyOf, policyScope } from './tool-policy.js';
import { naming, type Events, type Turn } from './turn.js';

/** One call of a tool, as a worker asks for it or is about to. */
export interface Call {
  readonly tool: string;
  readonly args: Json;
  readonly occurrence: number;
  /** The arguments as content. They are stored only when an event needs them. */
  content(): ContentId;
  /** The gate's own check, for a call that has not been made before. */
  bar?(): Events<Refused | undefined>;
}

export type Clearance =
  | { readonly is: 'done'; readonly idempotencyKey: string; readonly outputContent: ContentId }
  | { readonly is: 'held'; readonly reason: ReasonKind; readonly resource?: string }
  | { readonly is: 'refused'; readonly refusal: Refusal }
  | { readonly is: 'barred'; readonly refused: Refused }
  | Cleared;

export interface Cleared {
  readonly is: 'cleared';
  readonly idempotencyKey: string;
  /** The arguments as the approver edited them, or 0. */
  readonly editedContent: ContentId;
  readonly resource: string;
  readonly key: string;
  /** The number of its approval, or 0. */
  readonly ask: number;
}

/** The call that a tool's order is for. */
export function soleCall(turn: Turn, { assignee, inputContent }: Order): Call {
  return { tool: assignee.name, args: turn.json(inputContent), occurrence: 0, content: () => inputContent };
}

/** Neither the attempt nor the plan's version is in it, so neither a retry nor a repair repeats the effect. */
function identityOf(turn: Turn, order: Order, { tool, occurrence, args }: Call): string {
  const place = order.effect ? [order.effect.key] : [stepPath(order), order.item ?? null];
  let identity = turn.decision.digest(canonicalJson([...place, tool, occurrence, args]));
  // What is done again after its compensation is a new effect, also to the provider.
  while (turn.state.effects.get(identity)?.status === 'compensated') identity = turn.decision.digest(identity);
  return identity;
}

/**
 * Takes a call as far as it can go without a worker: through its approval, its resource and its key. It asks for what
 * is missing, and may be repeated until nothing is. Throws a Fault for an expression that fails.
 */
export function* clear(turn: Turn, order: Order, call: Call): Events<Clearance> {
  const contract = turn.contractOf(order, call.tool);
  const identity = identityOf(turn, order, call);
  const inherited = contract.effect && order.role === 'step' ? inheritedEffects(turn, order, call) : undefined;
  if (inherited?.same && !turn.state.effects.has(identity)) {
    const from = known(turn.state.started, 'start').forkedFrom;
    const { input, output } = inherited.same;
    const made = { ...call, content: () => turn.decision.store(input) };
    yield* adopt(turn, order, made, identity, turn.decision.store(output), from);
  }
  const ask = order.asks.get(identity);
  const editedContent = ask?.closed?.answerContent ?? 0;
  const args = editedContent ? turn.json(editedContent) : call.args;
  const done = doneAs(turn, identity);
  if (done) return done;
  const key = contract.effect ? keyFor(turn, order, contract, args) : '';

  const demand =
    ask || turn.state.effects.has(identity)
      ? undefined
      : yield* demandOf(turn, order, contract, args, inherited?.other);
  const claimed = turn.state.keys.get(key);
  const isMade = claimed && (claimed.status === 'theirs' || doneAs(turn, claimed.idempotencyKey));
  const refused = call.bar && !isMade ? yield* call.bar() : undefined;
  if (refused) return { is: 'barred', refused };
  if (demand === 'unread') return { is: 'held', reason: ReasonKind.QUEUED };
  if (demand) {
    const [inputContent, textContent] = [call.content(), turn.storeText(demand.note)];
    const asked = { kind: AskKind.APPROVAL, subject: identity, tool: call.tool, inputContent, textContent };
    yield* openAsk(turn, order, asked, demand.expiry);
  }
  if (demand || ask?.status === AskStatus.OPEN) return { is: 'held', reason: ReasonKind.AWAITING_APPROVAL };
  const refusal = ask && refusalOf(turn, ask);
  if (refusal) return { is: 'refused', refusal };

  // The key comes last, so that no other run waits behind a call that is itself waiting.
  const resource = resourceFor(turn, contract, args);
  const wanted = [resource, ...(order.holdsResources ? [] : order.resources)].filter(Boolean);
  if (mustWaitFor(turn.state, order, wanted)) return { is: 'held', reason: ReasonKind.RESOURCE_HELD, resource };
  const idempotencyKey = key ? yield* claim(turn, order, call, key) : identity;
  if (typeof idempotencyKey !== 'string') return idempotencyKey;
  const cleared = { is: 'cleared', idempotencyKey, editedContent, resource, key, ask: ask?.ask ?? 0 } as const;
  if (!turn.state.held || !contract.effect) return cleared;
  yield* holdEffect(turn, order, call, cleared);
  return { is: 'held', reason: ReasonKind.HELD, resource };
}

/** What a call of the tool changes, if its contract says. */
export function resourceFor(turn: Turn, contract: Contract, args: Json): string {
  const name = policyOf(contract).resource?.render(policyScope(contract, args, turn.nowMs));
  return name ? resourceOf(turn, evaluatedName(`the resource of ${contract.name}`, name)) : '';
}

function doneAs(turn: Turn, idempotencyKey: string): Clearance | undefined {
  const effect = turn.state.effects.get(idempotencyKey);
  return effect?.status === 'happened'
    ? { is: 'done', idempotencyKey, outputContent: effect.outputContent }
    : undefined;
}

function* adopt(turn: Turn, order: Order, call: Call, key: string, outputContent: ContentId, runId: string): Events {
  const adopted = { tool: call.tool, occurrence: call.occurrence, inputContent: call.content(), outputContent, runId };
  yield turn.event('effectAdopted', { ...naming(order), ...adopted, idempotencyKey: key });
}

function callScope(turn: Turn, order: Order, contract: Contract, args: Json): Scope {
  return {
    ...turn.in(order.frame).scope(turn.nowMs, order),
    names: { tool: contract.name, args: argsOf(contract, args) },
  };
}

function keyFor(turn: Turn, order: Order, contract: Contract, args: Json): string {
  const name =
    policyOf(contract).key?.render(policyScope(contract, args, turn.nowMs)) ??
    turn.stepOf(order)?.key?.render(callScope(turn, order, contract, args));
  return name ? keyOf(evaluatedName('key', name)) : '';
}

type Demand = { expiry: Expiry | undefined; note?: string } | undefined;

/** Why a call needs approval, if it does. A condition that cannot be evaluated does not excuse it. */
function* demandOf(
  turn: Turn,
  order: Order,
  contract: Contract,
  args: Json,
  forkedFromOther: boolean | undefined,
): Events<Demand | 'unread'> {
  const asks = (condition: Condition, verdict: Evaluation<boolean>, expiry: Expiry | undefined): Demand => {
    if (verdict.ok) return verdict.value ? { expiry } : undefined;
    return { expiry, note: `${condition.source} could not be checked: ${verdict.error}` };
  };
  const own = turn.stepOf(order);
  if (forkedFromOther) {
    return { expiry: own, note: `in the run that this was forked from, this step has already called ${contract.name}` };
  }
  for (const level of order.role !== 'step' ? [] : contract.effect ? lineOf(order) : [order]) {
    const step = turn.stepOf(level);
    if (!step?.approval) continue;
    const scope = callScope(turn, level, contract, args);
    const verdict = yield* consult(turn.in(level.frame), step.approval, scope, { stepId: step.id });
    const demand = verdict ? asks(step.approval, verdict, step) : 'unread';
    if (demand) return demand;
  }
  const { approval } = policyOf(contract);
  return approval && asks(approval, approval.test(policyScope(contract, args, turn.nowMs)), own);
}

/** The idempotency key to try the effect with, once the order may use the run's claim. */
function* claim(turn: Turn, order: Order, call: Call, key: string): Events<string | Clearance> {
  const { keys, effects } = turn.state;
  const held = keys.get(key);
  if (!held) yield turn.event('keyWanted', { ...naming(order), key, serial: turn.decision.eventCount + 1 });
  const theirs = `${key}-${held?.runId}`;
  if (held?.status === 'theirs' && !effects.has(theirs))
    yield* adopt(turn, order, call, theirs, held.outputContent, held.runId);
  const done = held && doneAs(turn, held.status === 'theirs' ? theirs : held.idempotencyKey);
  if (done) return done;
  if (held?.status === 'held' && mayUse(turn.state, held, order)) return held.idempotencyKey;
  return { is: 'held', reason: held?.status === 'taken' ? ReasonKind.KEY_TAKEN : ReasonKind.QUEUED };
}
