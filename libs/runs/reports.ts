import type { ContentId } from '#lib/contracts/decision.js';
import type { Versions } from '#lib/contracts/generated/premise/v1/common.js';
import { ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import { TerminalReason, type Report } from '#lib/contracts/generated/premise/v1/worker.js';
import { parseJson } from '#lib/contracts/json.js';
import { limits } from '#lib/contracts/limits.js';
import { truncate, utf8 } from '#lib/contracts/text.js';
import { endAttempt, type Ending } from './attempts.js';
import { acceptCompensation } from './compensation.js';
import { Fault } from './faults.js';
import { handOff } from './handoffs.js';
import type { Catalog } from './plan.js';
import { adoptPlan, proposeRevision } from './planning.js';
import { checkCited, cite, note } from './premises.js';
import { checkedProposal } from './proposals.js';
import { unsettledEffects } from './queries.js';
import { findingOf, takeFinding } from './reconciling.js';
import { faultInResult, unreadable } from './result-check.js';
import type { Order } from './state.js';
import { termsOf, versionOf } from './terms.js';
import { naming, type Events, type Turn } from './turn.js';

const PASSED_ON = [TerminalReason.HANDED_OFF, TerminalReason.ESCALATED];

/** Judges the report of the attempt that holds `order`. A result counts only if it meets the order's contract. */
export function* judgeReport(turn: Turn, order: Order, report: Report, catalog: Catalog | undefined): Events {
  const versions = reportedVersions(report);
  const passesOn = PASSED_ON.includes(report.terminalReason);
  if (report.terminalReason !== TerminalReason.COMPLETED && !passesOn) {
    return yield* endAttempt(turn, order, { ...failure(order, report), versions });
  }
  if (unsettledEffects(turn.state, order).length > 0) {
    return yield* endAttempt(turn, order, { kind: ReasonKind.OUTCOME_UNKNOWN, versions });
  }
  // Each of these reads all of the report before its first event.
  try {
    checkCited(turn.state, report.citations);
    if (passesOn) yield* cite(turn, order, report.citations);
    if (passesOn) yield* handOff(turn, order, report);
    else if (order.role === 'planner') yield* judgePlan(turn, order, report, catalog ?? new Map());
    else if (order.role === 'reconciler') yield* takeFinding(turn, order, findingOf(report));
    else if (order.role === 'compensation')
      yield* acceptCompensation(turn, order, parseJson(report.artifact, 'the result'));
    else yield* judgeResult(turn, order, report);
  } catch (error) {
    const sentBack = error instanceof Fault && { kind: ReasonKind.CONTRACT_UNMET, detail: error.message };
    yield* endAttempt(turn, order, { ...(sentBack || unreadable(error)), versions });
  }
}

function* judgeResult(turn: Turn, order: Order, report: Report): Events {
  const { decision } = turn;
  const fault = faultInResult(turn, order, report);
  if (fault) {
    const artifactContent = fault.readable ? decision.store(report.artifact) : 0;
    return yield* endAttempt(turn, order, { ...fault, artifactContent, versions: reportedVersions(report) });
  }
  const proposal = termsOf(turn, order).isolated ? checkedProposal(turn, order, report.proposal) : undefined;
  const before = order.role === 'refresh' ? order.step?.outputs[0] : undefined;
  if (before && Buffer.compare(decision.read(before), report.artifact) === 0)
    yield turn.event('workAccepted', { ...naming(order), premises: yield* note(turn, report.citations) });
  else yield* accept(turn, order, report, proposal);
}

function* judgePlan(turn: Turn, order: Order, report: Report, catalog: Catalog): Events {
  const proposal = proposeRevision(turn, report.artifact, catalog);
  const sourceContent = yield* accept(turn, order, report);
  const premises = [...new Set([...order.given, ...(yield* note(turn, report.citations))])];
  yield* adoptPlan(
    turn,
    { ...proposal, premises },
    { ...reportedVersions(report), planner: versionOf(order.assignee) },
    sourceContent,
  );
}

function* accept(turn: Turn, order: Order, report: Report, proposal?: Uint8Array): Events<ContentId> {
  const { decision } = turn;
  const { artifact, evidence, citations } = report;
  const artifactContent = decision.store(artifact);
  const evidenceContent = order.step && evidence.length > 0 ? decision.store(evidence) : 0;
  const proposalContent = proposal && decision.store(proposal);
  const premises = yield* note(turn, citations);
  yield turn.event(
    'workAccepted',
    { artifactContent, evidenceContent, proposalContent, premises, ...naming(order) },
    { contract: versionOf(order.assignee), ...reportedVersions(report) },
  );
  return artifactContent;
}

/** The parts that only the worker knows. They are not sealed, so they are kept as short as an id. */
export function reportedVersions({ versions }: Pick<Report, 'versions'>): Partial<Versions> {
  const cut = (text: string = ''): string => truncate(text, limits.keyChars);
  return { prompt: cut(versions?.prompt), model: cut(versions?.model), compiler: cut(versions?.compiler) };
}

function failure({ role }: Order, { terminalReason, artifact }: Report): Ending {
  const detail = errorText(artifact);
  switch (terminalReason) {
    case TerminalReason.GAVE_UP:
      return { kind: role === 'planner' ? ReasonKind.PLANNER_GAVE_UP : ReasonKind.WORK_FAILED, detail, last: true };
    case TerminalReason.BUDGET_EXHAUSTED:
      return { kind: ReasonKind.BUDGET_EXHAUSTED, detail, last: true };
    case TerminalReason.DENIED:
      return { kind: ReasonKind.DENIED, detail, last: true };
    case TerminalReason.PREMISE_WITHDRAWN:
      return { kind: ReasonKind.PREMISE_WITHDRAWN, detail, last: true };
    case TerminalReason.TIMED_OUT:
      return { kind: ReasonKind.TIMED_OUT, detail };
    default:
      return { kind: ReasonKind.WORK_FAILED, detail };
  }
}

/** The protocol asks for a JSON string, but an error is worth keeping in whatever form it came. */
function errorText(artifact: Uint8Array): string {
  try {
    const value = parseJson(artifact);
    return typeof value === 'string' ? value : utf8(artifact);
  } catch {
    return utf8(artifact);
  }
}
