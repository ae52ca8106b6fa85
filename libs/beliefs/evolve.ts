// Applies events, and keeps the indexes that follow from them. It judges nothing.
import {
  BeliefReason,
  FindingKind,
  HypothesisKind,
  RetractionCause,
  VerdictKind,
  type Verdict,
} from '#lib/contracts/generated/premise/v1/belief.js';
import {
  EdgeKind,
  LeaseEnd,
  type EvidenceAdded,
  type Finding,
  type GraphChanged,
  type HypothesisDefined,
  type LeaseEnded,
  type StatusChange,
  type WorkspaceEvent,
} from '#lib/contracts/generated/premise/v1/belief_events.js';
import { countPrior } from './dispatch/priors.js';
import { rerank } from './graph-order.js';
import { append, citedKey, groupOf, isLeased, item, kinKeys, MAX_FAULTS, nodeAt, partsOf, resultAt } from './state.js';
import { NO_STANDING, NO_VERDICT, type Lease, type Node, type WorkspaceState } from './state.js';

export function evolve(state: WorkspaceState, applied: WorkspaceEvent, timeMs: number): WorkspaceState {
  if (!applied.event) throw new Error('it is of a kind that this build does not know');
  const { $case, value } = applied.event;
  switch ($case) {
    case 'workspaceConfigured':
      state.policy = value.policy;
      state.quorum = value.quorum;
      break;
    case 'graphChanged':
      changeGraph(state, value);
      break;
    case 'environmentChanged':
      append(state.environments, value.environment, value);
      break;
    case 'evidenceAdded':
      addEvidence(state, value, timeMs);
      break;
    case 'evidenceRetracted':
      for (const number of value.numbers) {
        const result = resultAt(state, number);
        result.retraction = value.cause;
        nodeAt(state, result.hypothesis).unretracted--;
        state.unretracted--;
      }
      break;
    case 'evidenceExpired':
      for (const number of value.numbers) {
        resultAt(state, number).expired = true;
        state.expiring.splice(state.expiring.lastIndexOf(number), 1);
      }
      break;
    case 'searchStarted':
      state.search = value;
      state.contents.add(value.content);
      break;
    case 'verdictsReached':
      value.hypotheses.forEach((number, at) => setVerdict(state, nodeAt(state, number), item(value.verdicts, at)));
      break;
    case 'findingsMade':
      for (const finding of value.findings) setFinding(state, finding);
      break;
    case 'statusesChanged':
      for (const change of value.changes) setStatuses(state, change, timeMs);
      break;
    case 'leaseGranted':
      state.lastLease = value.lease;
      holdLease(state, { ...value, expiresAtMs: 0 }, timeMs);
      break;
    case 'leaseRenewed':
      holdLease(state, leaseAt(state, value.lease), timeMs);
      break;
    case 'leaseEnded':
      endLease(state, value, timeMs);
      break;
    case 'hypothesesWatched':
      for (const number of value.hypotheses) state.watched.add(number);
      break;
    case 'changesAnnounced':
      state.untold.splice(0, value.count);
      break;
    case 'citationsChecked':
      state.lastChecked = value.through;
      break;
    case 'faultsCleared':
      for (const number of state.faulted) clearFaults(state, nodeAt(state, number));
      break;
  }
  return state;
}

function changeGraph(state: WorkspaceState, change: GraphChanged): void {
  const seeds: number[] = [];
  const known = state.nodes.length;
  if (change.content) state.contents.add(change.content);
  for (const { number, id, closed } of change.groups) {
    const group = (state.groups[number - 1] ??= { number, id, closed, members: [] });
    group.closed = closed;
    state.groupIds.set(id, number);
    seeds.push(...group.members);
  }
  for (const definition of change.hypotheses) {
    if (state.nodes[definition.number - 1]?.group !== definition.group) seeds.push(definition.number);
    define(state, definition, change.content);
  }
  const combinations = new Set<Node>();
  change.children.forEach((number, at) => {
    const [child, kind] = [nodeAt(state, number), item(change.kinds, at)];
    const parent = nodeAt(state, item(change.parents, at));
    if (number <= known) unlink(state, child, parent);
    if (kind === EdgeKind.UNSPECIFIED) return;
    child.edges.push({ parent: parent.number, kind });
    parent.children.push(number);
    state.edgeCount++;
    if (kind === EdgeKind.PART) combinations.add(child);
    if (child.rank <= parent.rank) seeds.push(number);
  });
  for (const node of combinations) combine(state, node);
  rerank(state, seeds);
}

function define(state: WorkspaceState, definition: HypothesisDefined, content: number): void {
  const { number, id, statement, choices } = definition;
  const node = (state.nodes[number - 1] ??= newNode(number, id));
  countPrior(state, node, -1);
  if (node.group !== definition.group) {
    const left = groupOf(state, node)?.members;
    left?.splice(left.indexOf(number), 1);
    node.group = definition.group;
    const joined = groupOf(state, node)?.members;
    joined?.splice(joined.findLastIndex((member) => member < number) + 1, 0, number);
  }
  Object.assign(node, definition, statement ? { content } : { statement: node.statement });
  countPrior(state, node, 1);
  state.nodeIds.set(id, number);
  if (node.kind === HypothesisKind.GOAL) state.goals.add(number);
  if (choices.length > 0) state.trials.set(choices.join(), number);
  refile(state, node);
}

/** With every field in one literal, all nodes have one shape, which keeps them small and quick. */
function newNode(number: number, id: string): Node {
  return {
    number,
    id,
    kind: HypothesisKind.UNSPECIFIED,
    group: 0,
    target: 0,
    depth: 0,
    quorum: 0,
    confidence: 0,
    cost: 0,
    prior: undefined,
    statement: 0,
    choices: [],
    content: 0,
    edges: [],
    children: [],
    rank: 0,
    evidence: [],
    unretracted: 0,
    verdict: NO_VERDICT,
    standing: NO_STANDING,
    version: 0,
    changedAtMs: 0,
    lease: undefined,
    faults: 0,
    bucket: '',
    slot: 0,
    combination: undefined,
    usage: undefined,
  };
}

function unlink(state: WorkspaceState, child: Node, parent: Node): void {
  const at = child.edges.findIndex((edge) => edge.parent === parent.number);
  if (at < 0) return;
  child.edges.splice(at, 1);
  parent.children.splice(parent.children.indexOf(child.number), 1);
  state.edgeCount--;
}

function combine(state: WorkspaceState, node: Node): void {
  const parts = node.edges.map(({ parent }) => parent).sort((a, b) => a - b);
  node.combination = { parts, finding: { kind: FindingKind.UNSPECIFIED, parts: [] } };
  for (const key of kinKeys(parts)) append(state.kin, key, node.number);
  for (const part of partsOf(state, node)) {
    (part.usage ??= { all: [], passed: new Set(), named: new Set() }).all.push(node.number);
  }
}

function addEvidence(state: WorkspaceState, { evidence, content }: EvidenceAdded, learnedAtMs: number): void {
  if (content) state.contents.add(content);
  for (const stored of evidence) {
    const { number, observedAtMs, expiresAtMs } = stored;
    state.evidence.push({ content, learnedAtMs, expired: false, retraction: RetractionCause.UNSPECIFIED, ...stored });
    state.evidenceIds.set(stored.id, number);
    state.unretracted++;
    append(state.byReporter, stored.reporter, number);
    if (stored.fingerprint) append(state.byEnvironment, stored.environment, number);
    for (const citation of stored.cites) append(state.byCited, citedKey(citation), number);
    if (stored.cites.length > 0) state.lastCiting = number;
    if (expiresAtMs) insert(state.expiring, number, (other) => resultAt(state, other).expiresAtMs >= expiresAtMs);
    const node = nodeAt(state, stored.hypothesis);
    insert(node.evidence, number, (other) => resultAt(state, other).observedAtMs <= observedAtMs);
    node.unretracted++;
    if (node.faults > 0) clearFaults(state, node);
  }
}

/** Into a sorted list. */
function insert(list: number[], value: number, goesBefore: (other: number) => boolean): void {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (goesBefore(item(list, middle))) low = middle + 1;
    else high = middle;
  }
  list.splice(low, 0, value);
}

function setVerdict(state: WorkspaceState, node: Node, verdict: Verdict): void {
  countPrior(state, node, -1);
  node.verdict = verdict;
  countPrior(state, node, 1);
  for (const { usage } of partsOf(state, node)) {
    if (verdict.kind === VerdictKind.PASSED) usage?.passed.add(node.number);
    else usage?.passed.delete(node.number);
  }
  refile(state, node);
}

function setFinding(state: WorkspaceState, { combination: number, kind, parts }: Finding): void {
  const { combination } = nodeAt(state, number);
  if (!combination) throw new Error(`hypothesis ${number} is not a combination`);
  for (const part of combination.finding.parts) nodeAt(state, part).usage?.named.delete(number);
  combination.finding = { kind, parts };
  for (const part of parts) nodeAt(state, part).usage?.named.add(number);
  if (kind === FindingKind.SUSPECTS) state.conflicts.add(number);
  else state.conflicts.delete(number);
}

function setStatuses(state: WorkspaceState, change: StatusChange, timeMs: number): void {
  const { status, reason, urgency } = change;
  const count = ({ standing }: Node, by: number): void => {
    if (!standing.status) return;
    state.statusCounts[standing.status] = (state.statusCounts[standing.status] ?? 0) + by;
    state.reasonCounts[standing.reason] = (state.reasonCounts[standing.reason] ?? 0) + by;
  };
  change.hypotheses.forEach((number, at) => {
    const node = nodeAt(state, number);
    leaveFrontier(state, node);
    count(node, -1);
    if (node.standing.status !== status) {
      node.version++;
      node.changedAtMs = timeMs;
      if (state.watched.has(number)) state.untold.push(number);
    }
    node.standing = { status, reason, cause: item(change.causes, at), urgency };
    count(node, 1);
    refile(state, node);
  });
}

function leaseAt(state: WorkspaceState, number: number): Lease {
  const lease = state.leases.get(number) ?? state.lapsed.get(number);
  if (!lease) throw new Error(`there is no lease ${number}`);
  return lease;
}

function holdLease(state: WorkspaceState, lease: Lease, timeMs: number): void {
  const node = nodeAt(state, lease.hypothesis);
  if (node.lease) state.lapsed.delete(node.lease.lease);
  lease.expiresAtMs = timeMs + lease.ttlMs;
  node.lease = lease;
  state.leases.set(lease.lease, lease);
  refile(state, node);
}

function endLease(state: WorkspaceState, { lease: number, end }: LeaseEnded, timeMs: number): void {
  const lease = leaseAt(state, number);
  const node = nodeAt(state, lease.hypothesis);
  state.leases.delete(number);
  state.lapsed.delete(number);
  if (end === LeaseEnd.LAPSED) state.lapsed.set(number, Object.assign(lease, { lapsedAtMs: timeMs }));
  else node.lease = undefined;
  if (end === LeaseEnd.FAULT) {
    node.faults++;
    state.faulted.add(node.number);
  }
  refile(state, node);
}

function clearFaults(state: WorkspaceState, node: Node): void {
  node.faults = 0;
  state.faulted.delete(node.number);
  refile(state, node);
}

function leaveFrontier(state: WorkspaceState, node: Node): void {
  const buckets = node.bucket ? state.frontier.get(node.standing.urgency) : undefined;
  const members = buckets?.get(node.bucket);
  const last = members?.pop();
  if (!buckets || !members || !last) return;
  if (last !== node.number) {
    members[node.slot] = last;
    nodeAt(state, last).slot = node.slot;
  }
  if (members.length === 0) buckets.delete(node.bucket);
  node.bucket = '';
}

/** Puts a hypothesis in its place on the frontier, if it has one. */
function refile(state: WorkspaceState, node: Node): void {
  leaveFrontier(state, node);
  const buckets = state.frontier.get(node.standing.urgency);
  if (!buckets || isLeased(state, node) || node.faults >= MAX_FAULTS) return;
  const { verdict, cost, prior, standing } = node;
  // Who may test a culprit again depends on more than its verdict.
  const apart = standing.reason === BeliefReason.CULPRIT ? node.number : 0;
  const names = prior || verdict.heard.length > 0 ? JSON.stringify([prior, verdict.heard]) : '';
  node.bucket = `${verdict.results} ${verdict.sum} ${cost} ${apart} ${names}`;
  node.slot = buckets.get(node.bucket)?.length ?? 0;
  append(buckets, node.bucket, node.number);
}
