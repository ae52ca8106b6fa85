import { ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import { EffectOutcome, JournalEntry, RefusalKind, type Journal } from '#lib/contracts/generated/premise/v1/worker.js';
import { checkSize, limits } from '#lib/contracts/limits.js';
import { fromText } from '#lib/contracts/text.js';
import { PremiseError } from '#lib/platform/errors.js';
import { advance } from './advance.js';
import { endAttempt } from './attempts.js';
import { beginAwait } from './awaits.js';
import { callsLeft, recordUsage, reserve, settleCost } from './budgets.js';
import type { RunAnswer, WorkerCommand } from './commands.js';
import { earlierGrant, gate } from './effect-gate.js';
import { recordOutcome } from './effect-outcomes.js';
import { claimIsLogged, isWanted } from './queries.js';
import { judgeReport, reportedVersions } from './reports.js';
import { waitsForItself } from './resources.js';
import type { Order, RunState } from './state.js';
import { termsOf } from './terms.js';
import { naming, type Events, type Turn } from './turn.js';

const OVER = { refusal: RefusalKind.ATTEMPT_OVER };
const NOT_CURRENT = { refusal: RefusalKind.PLAN_NOT_CURRENT };
const STARTS_WORK = ['claim', 'heartbeat', 'reserve', 'await'];

export function checkHolder(holder: string): void {
  if (holder.length > limits.keyChars)
    throw new PremiseError('limit_exceeded', `a holder may have at most ${limits.keyChars} characters`);
}

/** The order, if this attempt of it is on offer or is this holder's. */
export function currentOrder(
  state: RunState,
  { order: number, attempt, holder }: { order: number; attempt: number; holder: string },
): Order | undefined {
  const order = state.orders.get(number);
  if (order?.attempt !== attempt) return undefined;
  return order.phase === 'offered' || (order.phase === 'claimed' && order.holder === holder) ? order : undefined;
}

/** Decides what a worker asks. An attempt that is over can record only its usage and the outcome of an effect. */
export function* serveWorker(
  root: Turn,
  { request: envelope, heldByAnother, heldForMs = 0, catalog, readings }: WorkerCommand,
): Events<RunAnswer> {
  const { holder, request } = envelope;
  if (!request || !holder) throw new PremiseError('input_invalid', 'a worker request needs a holder and a known kind');
  checkHolder(holder);
  // A deadline or an assumption may have lapsed since the last command, and no work may start or go on after that.
  if (STARTS_WORK.includes(request.$case)) yield* advance(root);
  const order = heldByAnother ? undefined : currentOrder(root.state, envelope);
  const turn = order ? root.in(order.frame) : root;
  const claimed = order?.phase === 'claimed' ? order : undefined;
  const held = order && !claimIsLogged(order.assignee) ? order : claimed;

  switch (request.$case) {
    case 'claim':
    case 'heartbeat': {
      // Work that lasts until its first heartbeat is worth a claim in the log, whatever its kind.
      const claiming = request.$case === 'claim' ? order : held;
      if (claiming?.phase !== 'offered') return claiming ? undefined : OVER;
      const timeoutAtMs = turn.nowMs + Math.max(1, termsOf(turn, claiming).timeoutMs - Math.floor(heldForMs));
      yield turn.event('workClaimed', { holder, timeoutAtMs, ...naming(claiming) });
      return undefined;
    }
    case 'journal':
      checkSize('the output', request.value.entry?.output.length ?? 0);
      if (request.value.idempotencyKey) yield* recordOutcome(turn, holder, request.value);
      yield* settleCost(
        turn,
        envelope.order,
        holder,
        request.value,
        request.value.outcome === EffectOutcome.NOT_HAPPENED,
      );
      yield* recordUsage(turn, envelope.order, request.value.usage);
      if (!claimed) return OVER;
      return request.value.idempotencyKey ? undefined : yield* recordCall(turn, claimed, request.value);
    case 'gate':
      return claimed
        ? yield* gate(turn, claimed, holder, request.value, readings)
        : refuseLateGate(turn.state, holder, request.value.call);
    case 'reserve':
    case 'await':
      if (!claimed || !isWanted(turn.state, claimed)) return claimed ? NOT_CURRENT : OVER;
      return yield* request.$case === 'await'
        ? beginAwait(turn, claimed, request.value)
        : reserve(turn, claimed, request.value);
    case 'streamText': {
      if (!claimed) return OVER;
      const text = fromText(request.value.text);
      if (text.length > limits.detailChars)
        throw new PremiseError('limit_exceeded', `a piece of text may have at most ${limits.detailChars} characters`);
      const piece = { attempt: claimed.attempt, passage: request.value.passage, textContent: turn.storeJson(text) };
      yield turn.event('textStreamed', { ...naming(claimed), ...piece });
      return undefined;
    }
    case 'suspend': {
      yield* recordUsage(turn, envelope.order, request.value.usage);
      if (!held) return OVER;
      const { resumeAtMs: wanted, awaits } = request.value;
      if (waitsForItself(turn.state, held)) {
        yield* endAttempt(turn, held, { kind: ReasonKind.OUTCOME_UNKNOWN });
        return undefined;
      }
      const resumeAtMs = awaits && !wanted ? 0 : Math.min(Math.max(wanted, turn.nowMs), turn.nowMs + limits.durationMs);
      yield turn.event('attemptEnded', { resumeAtMs, awaits, ...naming(held) });
      return undefined;
    }
    case 'report':
      yield* recordUsage(turn, envelope.order, request.value.usage);
      if (!held) return OVER;
      yield* judgeReport(turn, held, request.value, catalog);
      return undefined;
  }
}

/** If the answer to an earlier copy was a grant and got lost, the worker can still say that it never tried. */
function refuseLateGate(state: RunState, holder: string, call: number): RunAnswer {
  const granted = earlierGrant(state, holder, call);
  return granted ? { ...OVER, idempotencyKey: granted.key } : OVER;
}

function* recordCall(turn: Turn, order: Order, { call, tool, entry, versions, refused }: Journal): Events<RunAnswer> {
  if (order.calls.has(call) || order.awaits.has(call)) return undefined;
  if (!isWanted(turn.state, order)) return NOT_CURRENT;
  if (tool && !termsOf(turn, order).tools.includes(tool)) return { refusal: RefusalKind.TOOL_NOT_ALLOWED };
  if (tool && callsLeft(turn, order) === 0) return { refusal: RefusalKind.BUDGET_EXHAUSTED };
  const entryContent = entry ? turn.decision.store(JournalEntry.encode(entry).finish()) : 0;
  yield turn.event(
    'callRecorded',
    { call, tool, entryContent, refused, ...naming(order) },
    versions && reportedVersions({ versions }),
  );
  return undefined;
}
