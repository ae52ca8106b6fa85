// A workspace's part of `why` and `impact`.
import { citedNodeKey, FragmentDraft, nodeKey, unversioned } from '#lib/contracts/chain-fragment.js';
import { CONCLUSIONS } from '#lib/contracts/citations.js';
import { BeliefStatus, RetractionCause } from '#lib/contracts/generated/premise/v1/belief.js';
import type { TracedPart } from '#lib/contracts/generated/premise/v1/chain_calls.js';
import { CitationKind, type Citation } from '#lib/contracts/generated/premise/v1/common.js';
import { limits } from '#lib/contracts/limits.js';
import { fromText } from '#lib/contracts/text.js';
import { evolve } from '../evolve.js';
import { citersOf } from '../links.js';
import { revise } from '../revise.js';
import { append, event, findNode, initialState, nodeAt, resultAt } from '../state.js';
import type { Node, Result, WorkspaceState } from '../state.js';
import { storedText } from '../texts.js';
import { undisturbed } from '../turn.js';
import { hasDrifted } from '../verdicts.js';
import { statusOf, type View } from './describe.js';
import { groundsOf } from './explain.js';
import type { History } from './history.js';
import { because, figure } from './sentences.js';

/** Of one hypothesis's evidence, the latest are drawn: these many that cite something, and as many that do not. */
const RESULTS_DRAWN = 20;

/** What a hypothesis was, and what it rested on, at a version that it has left. */
export interface FormerGround {
  readonly status: BeliefStatus;
  readonly restsOn: readonly string[];
}

/** For these and all that they rested on, by id, as they were just before each left the version that is cited. */
export async function formerGrounds(history: History, left: readonly Citation[]): Promise<Map<string, FormerGround>> {
  const state = initialState();
  const former = new Map<string, FormerGround>();
  const pending = new Set(left);
  for await (const page of history) {
    for (const { event: applied, timeMs } of page) {
      for (const cited of applied.event?.$case === 'statusesChanged' ? pending : []) {
        const node = findNode(state, cited.id);
        if (!node || node.version < cited.version || !isChangedBy(applied, node)) continue;
        pending.delete(cited);
        const reached = new Set([node]);
        for (const each of reached) {
          const grounds = groundsOf(state, each);
          former.set(each.id, { status: each.standing.status, restsOn: grounds.map(({ id }) => id) });
          if (reached.size < limits.chainNodes) for (const ground of grounds) reached.add(ground);
        }
      }
      if (pending.size === 0) return former;
      evolve(state, applied, timeMs);
    }
  }
  return former;
}

function isChangedBy({ event: payload }: ReturnType<typeof event>, { number, standing }: Node): boolean {
  const changes = payload?.$case === 'statusesChanged' ? payload.value.changes : [];
  return changes.some(({ status, hypotheses }) => status !== standing.status && hypotheses.includes(number));
}

/** Retracted evidence is drawn too, since it is why something was once believed. */
export function whyInWorkspace(
  view: View,
  owner: string,
  citations: readonly Citation[],
  former: ReadonlyMap<string, FormerGround>,
): TracedPart {
  const { state } = view;
  const draft = new FragmentDraft();
  const reached = new Set(citations.flatMap(({ id }) => findNode(state, id) ?? []));
  for (const node of reached) {
    if (draft.nodes.size >= limits.chainNodes) {
      draft.truncated = true;
      break;
    }
    const { status = node.standing.status, restsOn = [] } = former.get(node.id) ?? {};
    const fallen = status !== node.standing.status && CONCLUSIONS.includes(BeliefStatus[status]);
    const key = drawBelief(draft, view, owner, node, fallen);
    for (const ground of [...groundsOf(state, node), ...restsOn.flatMap((id) => findNode(state, id) ?? [])]) {
      reached.add(ground);
      draft.link(key, nodeKey('belief', owner, ground.id));
    }
    const results = node.evidence.map((number) => resultAt(state, number));
    const drawn = [true, false].flatMap((cites) =>
      results.filter((result) => result.cites.length > 0 === cites).slice(-RESULTS_DRAWN),
    );
    draft.truncated ||= drawn.length < results.length;
    for (const result of drawn) {
      const resultKey = drawEvidence(draft, view, owner, result);
      draft.link(key, resultKey);
      for (const citation of result.cites) draft.cite(resultKey, citation);
    }
  }
  return draft.finish();
}

/** What would change its status if these fell: found by retracting their evidence in a copy, so that other support counts. */
export function impactInWorkspace(view: View, owner: string, citations: readonly Citation[]): TracedPart {
  const { state } = view;
  const draft = new FragmentDraft();
  const results = new Set(citations.flatMap((citation) => citersOf(state, citation)));
  const own = citations.filter((it) => it.kind === CitationKind.BELIEF && it.owner === owner);
  const named = own.flatMap(({ id }) => findNode(state, id) ?? []);
  const changed = new Set([
    ...changedWithout(state, results),
    ...(results.size === 0 ? restingOn(state, named) : named),
  ]);
  const cited = new Set(citations.map(citedNodeKey));
  draft.truncated = changed.size + results.size > limits.chainNodes;
  const drawn = [...results].slice(0, limits.chainNodes);
  for (const result of drawn) {
    const key = drawEvidence(draft, view, owner, result);
    for (const citation of result.cites.map(unversioned).map(citedNodeKey))
      if (cited.has(citation)) draft.link(key, citation);
  }
  for (const node of [...changed].slice(0, limits.chainNodes)) {
    const key = drawBelief(draft, view, owner, node, false);
    draft.goOn({ kind: CitationKind.BELIEF, owner, id: node.id, version: 0 });
    const grounds = groundsOf(state, node).filter((ground) => changed.has(ground));
    const evidence = node.evidence.map((number) => resultAt(state, number)).filter((result) => results.has(result));
    for (const ground of grounds) draft.link(key, nodeKey('belief', owner, ground.id));
    // What changes by way of a rival or a conflict has no ground among the others.
    const causes = grounds.length + evidence.length > 0 ? evidence : drawn.slice(0, 1);
    for (const { id } of causes) draft.link(key, nodeKey('evidence', owner, id));
  }
  return draft.finish();
}

function changedWithout(state: WorkspaceState, results: ReadonlySet<Result>): Node[] {
  if (results.size === 0) return [];
  const copy = structuredClone(state);
  const disturbance = undisturbed(copy);
  const numbers = [...results].map(({ number }) => number);
  evolve(copy, event('evidenceRetracted', { numbers, cause: RetractionCause.CITATION_WITHDRAWN }), 0);
  for (const { hypothesis } of results) disturbance.retested.add(hypothesis);
  for (const revision of revise(disturbance)) evolve(copy, revision, 0);
  return [...disturbance.before]
    .filter(([number, status]) => nodeAt(copy, number).standing.status !== status)
    .map(([number]) => nodeAt(state, number));
}

/** These, and the conclusions that have one of them among their grounds, however indirectly. */
function restingOn(state: WorkspaceState, named: readonly Node[]): Set<Node> {
  const above = new Map<Node, Node[]>();
  for (const node of named.length > 0 ? state.nodes : []) {
    if (!CONCLUSIONS.includes(BeliefStatus[node.standing.status])) continue;
    for (const ground of groundsOf(state, node)) append(above, ground, node);
  }
  const reached = new Set(named);
  for (const node of reached) for (const other of above.get(node) ?? []) reached.add(other);
  return reached;
}

function drawBelief(draft: FragmentDraft, { state, reader }: View, owner: string, node: Node, fallen: boolean): string {
  const statement = fromText(storedText(reader, node.content, node.statement));
  const [status, text] = [BeliefStatus[statusOf(state, node)], statement || because(state, node)];
  return draft.add({ kind: 'belief', owner, name: node.id, version: node.version, status, fallen, text });
}

function drawEvidence(draft: FragmentDraft, { state, reader }: View, owner: string, result: Result): string {
  const { id: name, score, reporter, retraction, content, note } = result;
  const status = retraction ? 'retracted' : hasDrifted(state, result) ? 'drifted' : 'standing';
  const text = [`${reporter} reported ${figure(score)}`, fromText(storedText(reader, content, note))];
  return draft.add({
    kind: 'evidence',
    owner,
    name,
    status,
    fallen: status !== 'standing',
    text: text.filter(Boolean).join(': '),
  });
}
