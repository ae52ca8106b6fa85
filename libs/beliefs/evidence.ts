// Reports, retractions and drift.
import { checkCitation, citationKey, describeWithdrawal } from '#lib/contracts/citations.js';
import { HypothesisKind, RetractionCause, type EvidenceDraft } from '#lib/contracts/generated/premise/v1/belief.js';
import { LeaseEnd } from '#lib/contracts/generated/premise/v1/belief_events.js';
import type { HypothesisDefined, StoredEvidence } from '#lib/contracts/generated/premise/v1/belief_events.js';
import type { EnvironmentDraft, RetractEvidenceRequest } from '#lib/contracts/generated/premise/v1/belief_service.js';
import type { Citation, Standing } from '#lib/contracts/generated/premise/v1/common.js';
import { limits } from '#lib/contracts/limits.js';
import { PremiseError } from '#lib/platform/errors.js';
import { quoted } from '#lib/runs/expressions/values.js';
import { ANONYMOUS, checkBetween, checkCount, checkName } from './checks.js';
import { checkTime, checkWhole, invalid } from './checks.js';
import { citedKey, event, findNode, resultAt, type Events, type Lease, type WorkspaceState } from './state.js';
import { evidenceLimit } from './statuses.js';
import { givenText, TextBatch } from './texts.js';
import type { Turn } from './turn.js';

/** Sums of many metrics, and their squares, stay finite. */
export const LARGEST_METRIC = 1e150;

/** Only an import gives evidence that is already retracted. */
export type Testimony = EvidenceDraft & { readonly retraction?: RetractionCause };

/** What the owners say of a report's citations, by `citationKey`. */
export type Standings = ReadonlyMap<string, Standing>;

interface BatchOptions {
  readonly standings?: Standings;
  readonly find?: (id: string) => HypothesisDefined | undefined;
}

export function unknownHypothesis(id: string): PremiseError {
  return new PremiseError('not_found', `there is no hypothesis ${quoted(id)}`);
}

/** Reports, which are checked together before any is added. */
export class EvidenceBatch {
  readonly receipts: { id: string; repeated: boolean; hypothesis: number }[] = [];
  private readonly fresh = new Map<string, StoredEvidence>();
  private readonly counts = new Map<number, number>();
  private readonly spent = new Set<number>();
  private readonly texts = new TextBatch();
  private readonly retracted: [RetractionCause, number][] = [];
  private readonly content: number;

  /** Throws if any is refused. */
  constructor(
    private readonly turn: Turn,
    drafts: readonly Testimony[],
    private readonly options: BatchOptions,
  ) {
    const { find = (id) => findNode(turn.state, id) } = options;
    for (const draft of drafts) {
      const hypothesis = find(draft.hypothesis);
      if (!hypothesis) throw unknownHypothesis(draft.hypothesis);
      this.take(draft, hypothesis);
    }
    this.content = this.texts.store(turn.decision);
  }

  *apply(): Events {
    const { retested } = this.turn;
    const evidence = [...this.fresh.values()];
    if (evidence.length > 0) yield event('evidenceAdded', { evidence, content: this.content });
    for (const { hypothesis } of evidence) retested.add(hypothesis);
    for (const cause of new Set(this.retracted.map(([each]) => each))) {
      const numbers = this.retracted.filter(([each]) => each === cause).map(([, number]) => number);
      yield event('evidenceRetracted', { numbers, cause });
    }
    for (const lease of this.spent) yield event('leaseEnded', { lease, end: LeaseEnd.REPORTED });
  }

  private take(draft: Testimony, hypothesis: HypothesisDefined): void {
    const { state, decision } = this.turn;
    checkReport(draft, hypothesis);
    const reporter = draft.reporter || ANONYMOUS;
    const node = state.nodes[hypothesis.number - 1];
    const lease = node?.lease && isOwn(node.lease, reporter, draft.lease) ? node.lease : undefined;
    const id = draft.id || (draft.lease ? leaseEvidenceId(draft.lease, reporter, decision) : this.freeId());
    const known = state.evidenceIds.get(id);
    const first = known ? resultAt(state, known) : this.fresh.get(id);
    this.receipts.push({ id, repeated: first !== undefined, hypothesis: hypothesis.number });
    if (first) {
      const isSame =
        first.hypothesis === hypothesis.number && first.score === draft.score && first.reporter === reporter;
      if (isSame && first.depth === (draft.depth ?? first.depth)) return;
      throw new PremiseError('key_reused', `evidence ${quoted(id)} was already reported, and said something else`);
    }

    const number = state.evidence.length + this.fresh.size + 1;
    checkCount('pieces of evidence', number, limits.workspaceEvidence);
    const count = (this.counts.get(hypothesis.number) ?? node?.unretracted ?? 0) + (draft.retraction ? 0 : 1);
    checkCount(`pieces of evidence for ${quoted(hypothesis.id)}`, count, evidenceLimit(hypothesis.kind));
    this.counts.set(hypothesis.number, count);
    if (draft.retraction) this.retracted.push([draft.retraction, number]);
    if (lease) this.spent.add(lease.lease);
    const [source, note] = [givenText('the source', draft.source), givenText('the note', draft.note)];
    this.fresh.set(id, {
      number,
      id,
      hypothesis: hypothesis.number,
      score: draft.score + 0,
      depth: draft.depth ?? lease?.depth ?? 0,
      reporter,
      source: source ? this.texts.add(source) : 0,
      note: note ? this.texts.add(note) : 0,
      fingerprint: draft.fingerprint,
      environment: draft.environment,
      observedAtMs: Math.min(draft.observedAtMs || decision.nowMs, decision.nowMs),
      expiresAtMs: draft.expiresAtMs,
      cites: draft.cites.map((citation) => this.pinned(citation)),
    });
  }

  /** A citation without a version gets the one that stands now. */
  private pinned(citation: Citation): Citation {
    const standing = this.options.standings?.get(citationKey(citation));
    if (standing?.stands !== false) return { ...citation, version: citation.version || (standing?.version ?? 0) };
    throw new PremiseError(
      'refused',
      `the evidence cites what does not stand: ${describeWithdrawal({ citation, ...standing })}`,
    );
  }

  private freeId(): string {
    const { evidence, evidenceIds } = this.turn.state;
    let serial = evidence.length + this.fresh.size + 1;
    while (evidenceIds.has(`#${serial}`) || this.fresh.has(`#${serial}`)) serial++;
    return `#${serial}`;
  }
}

/** A report that names no lease ends the one that its reporter has on the hypothesis. */
function isOwn(lease: Lease, reporter: string, named: number): boolean {
  return lease.reporter === reporter && (named === 0 || named === lease.lease);
}

/** The digest keeps it apart from another reporter's, and from one imported from another workspace. */
function leaseEvidenceId(lease: number, reporter: string, decision: Turn['decision']): string {
  return `lease-${lease}-${decision.digest(reporter).slice(0, 8)}`;
}

function checkReport(draft: EvidenceDraft, { id, kind }: HypothesisDefined): void {
  const isMetric = kind === HypothesisKind.MEASURED;
  checkBetween(
    `the score of ${quoted(id)}`,
    draft.score,
    isMetric ? -LARGEST_METRIC : 0,
    isMetric ? LARGEST_METRIC : 1,
  );
  checkWhole('the depth', draft.depth ?? 0, 0, limits.evidenceDepth);
  checkName('the id of the evidence', draft.id);
  checkName('the reporter', draft.reporter);
  checkName('the fingerprint', draft.fingerprint);
  checkName('the environment', draft.environment);
  checkTime('the time of the observation', draft.observedAtMs);
  checkTime('the expiry', draft.expiresAtMs);
  checkCount('citations', draft.cites.length, limits.evidenceCitations);
  draft.cites.forEach(checkCitation);
  if (!draft.id && !draft.lease && (isMetric || kind === HypothesisKind.NOISY)) {
    throw invalid(
      `every result for ${quoted(id)} counts, so give this one an id or a lease, which tells it from a repeat`,
    );
  }
}

/** Gives how much it retracted. */
export function* retract(turn: Turn, { ids, reporter, withdrawn }: RetractEvidenceRequest): Events<number> {
  const { state, retested } = turn;
  if (ids.length + withdrawn.length === 0 && !reporter) {
    throw invalid('say what to retract: the ids of evidence, a reporter or withdrawn citations');
  }
  const named = ids.map((id) => {
    const number = state.evidenceIds.get(id);
    if (!number) throw new PremiseError('not_found', `there is no evidence ${quoted(id)}`);
    return number;
  });
  const chosen: [RetractionCause, number[]][] = [
    [RetractionCause.BY_ID, named],
    [RetractionCause.BY_REPORTER, state.byReporter.get(reporter) ?? []],
    [RetractionCause.CITATION_WITHDRAWN, withdrawn.flatMap((citation) => citingUpTo(state, citation))],
  ];
  const before = state.unretracted;
  for (const [cause, all] of chosen) {
    const numbers = [...new Set(all)].filter((number) => !resultAt(state, number).retraction);
    if (numbers.length > 0) yield event('evidenceRetracted', { numbers, cause });
    for (const number of numbers) retested.add(resultAt(state, number).hypothesis);
  }
  return before - state.unretracted;
}

/** The evidence that cites this version or an earlier one. Version 0 stands for all. */
function citingUpTo(state: WorkspaceState, withdrawn: Citation): number[] {
  const key = citedKey(withdrawn);
  const isWithdrawn = (cited: Citation): boolean =>
    citedKey(cited) === key && (withdrawn.version === 0 || cited.version <= withdrawn.version);
  return (state.byCited.get(key) ?? []).filter((number) => resultAt(state, number).cites.some(isWithdrawn));
}

export function checkEnvironment({ name, fingerprint, sinceMs }: EnvironmentDraft): void {
  checkName('the environment', name);
  checkName('the fingerprint', fingerprint);
  checkTime('the time of the change', sinceMs);
}

export function* setEnvironment({ state, retested, decision }: Turn, draft: EnvironmentDraft): Events {
  const { name: environment, fingerprint } = draft;
  const current = state.environments.get(environment)?.at(-1);
  if ((current?.fingerprint ?? '') === fingerprint) return;
  const sinceMs = Math.max(current?.sinceMs ?? 0, Math.min(draft.sinceMs || decision.nowMs, decision.nowMs));
  yield event('environmentChanged', { environment, fingerprint, sinceMs });
  for (const number of state.byEnvironment.get(environment) ?? []) retested.add(resultAt(state, number).hypothesis);
}

export function* expireEvidence({ state, retested, decision }: Turn): Events {
  const due = state.expiring.findLastIndex((number) => resultAt(state, number).expiresAtMs > decision.nowMs) + 1;
  if (due === state.expiring.length) return;
  const numbers = state.expiring.slice(due).reverse();
  yield event('evidenceExpired', { numbers });
  for (const number of numbers) retested.add(resultAt(state, number).hypothesis);
}
