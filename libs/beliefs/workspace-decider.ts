import { encode } from '#lib/contracts/codec.js';
import type { ContentId, Decision } from '#lib/contracts/decision.js';
import { DispatchPolicy } from '#lib/contracts/generated/premise/v1/belief.js';
import { WorkspaceEvent } from '#lib/contracts/generated/premise/v1/belief_events.js';
import type * as wire from '#lib/contracts/generated/premise/v1/belief_service.js';
import type { Citation } from '#lib/contracts/generated/premise/v1/common.js';
import { limits } from '#lib/contracts/limits.js';
import { checkKnown, checkWhole, invalid } from './checks.js';
import { lapseLeases, leaseNext, release, renew, type Grant } from './dispatch/leases.js';
import { checkedTaker } from './dispatch/next.js';
import {
  checkEnvironment,
  EvidenceBatch,
  expireEvidence,
  retract,
  setEnvironment,
  type Standings,
} from './evidence.js';
import { evolve } from './evolve.js';
import { checkClosable, GraphChange } from './graph-change.js';
import { importWorkspace } from './import-workspace.js';
import { hasUnchecked, watch, withdraw } from './links.js';
import { revise } from './revise.js';
import { startSearch } from './search/start-search.js';
import { event, findNode, initialState, nodeAt, resultAt, type Events, type WorkspaceState } from './state.js';
import { undisturbed, type Turn } from './turn.js';
import { briefOf } from './views/describe.js';

/** The request and the answer of each command. The request's `workspace` and `key` are not read. */
export interface WorkspaceCommands {
  put: [wire.PutHypothesesRequest, wire.PutHypothesesResponse];
  configure: [wire.ConfigureWorkspaceRequest, wire.ConfigureWorkspaceResponse];
  report: [
    wire.ReportEvidenceRequest & { standings?: Standings },
    Omit<wire.ReportEvidenceResponse, 'next'> & { grant?: Grant },
  ];
  retract: [wire.RetractEvidenceRequest, wire.RetractEvidenceResponse];
  next: [wire.NextExperimentRequest, Grant];
  renew: [wire.RenewLeaseRequest, wire.RenewLeaseResponse];
  release: [wire.ReleaseLeaseRequest, wire.ReleaseLeaseResponse];
  search: [wire.StartSearchRequest, wire.StartSearchResponse];
  import: [wire.ImportWorkspaceRequest, wire.ImportWorkspaceResponse];
  /** Something outside cites these hypotheses. */
  watch: [{ ids: readonly string[] }, undefined];
  /** These have fallen. `through` is the evidence up to which all citations have now been checked, or 0. */
  withdraw: [{ fallen: readonly Citation[]; through: number }, undefined];
  told: [{ count: number }, undefined];
  wake: [undefined, undefined];
}

export type CommandKind = keyof WorkspaceCommands;
export type RequestOf<Kind extends CommandKind> = WorkspaceCommands[Kind][0];
export type AnswerOf<Kind extends CommandKind> = WorkspaceCommands[Kind][1];

export type WorkspaceCommand = { [Kind in CommandKind]: { kind: Kind; request: RequestOf<Kind> } }[CommandKind];

/** The types of a workspace, as the log knows them. */
export interface WorkspaceModel {
  state: WorkspaceState;
  command: WorkspaceCommand;
  event: WorkspaceEvent;
  answer: AnswerOf<CommandKind>;
}

/** Answers are kept, and go into agents' prompts, so they list no more than this. */
const LISTED = 20;

/** Ends what is due, and brings the statuses up to date. It comes after all that can refuse the command. */
function* settle(turn: Turn): Events {
  yield* lapseLeases(turn);
  yield* expireEvidence(turn);
  yield* revise(turn);
}

function changesOf({ state, before }: Turn): wire.BeliefChanges {
  const changes: wire.BeliefChanges = { count: 0, first: [] };
  for (const [number, status] of before) {
    const node = nodeAt(state, number);
    if (node.standing.status !== status && ++changes.count <= LISTED) changes.first.push(briefOf(state, node));
  }
  return changes;
}

const rules: { [Kind in CommandKind]: (turn: Turn, request: RequestOf<Kind>) => Events<AnswerOf<Kind>> } = {
  *put(turn, { hypotheses: drafts, groups }) {
    const { state } = turn;
    checkClosable(state, drafts, groups);
    const change = new GraphChange(turn, drafts, groups);
    yield* change.apply();
    yield* settle(turn);
    const nodes = drafts.slice(0, LISTED).flatMap(({ id }) => findNode(state, id) ?? []);
    return { added: change.added, hypotheses: nodes.map((node) => briefOf(state, node)), changes: changesOf(turn) };
  },
  *configure(turn, request) {
    const { state } = turn;
    const [policy, quorum] = [request.policy || state.policy, request.quorum ?? state.quorum];
    checkKnown('the policy', policy, DispatchPolicy);
    checkWhole('the quorum', quorum, 1, limits.quorum);
    request.environments.forEach(checkEnvironment);
    if (quorum !== state.quorum) for (const { hypothesis } of state.evidence) turn.reshaped.add(hypothesis);
    if (policy !== state.policy || quorum !== state.quorum) yield event('workspaceConfigured', { policy, quorum });
    for (const environment of request.environments) yield* setEnvironment(turn, environment);
    if (request.clearFaults && state.faulted.size > 0) yield event('faultsCleared', {});
    yield* settle(turn);
    return { changes: changesOf(turn) };
  },
  *report(turn, { evidence, next, standings }) {
    const { state } = turn;
    if (evidence.length === 0) throw invalid('the report has no evidence');
    const taker = next && checkedTaker(state, next);
    const batch = new EvidenceBatch(turn, evidence, { standings });
    yield* batch.apply();
    yield* settle(turn);
    const receipts = batch.receipts.map((receipt) => ({
      ...receipt,
      hypothesis: briefOf(state, nodeAt(state, receipt.hypothesis)),
    }));
    return { receipts, changes: changesOf(turn), grant: taker && (yield* leaseNext(turn, taker)) };
  },
  *retract(turn, request) {
    const retracted = yield* retract(turn, request);
    yield* settle(turn);
    return { retracted, changes: changesOf(turn) };
  },
  *next(turn, request) {
    const taker = checkedTaker(turn.state, request.taker);
    yield* settle(turn);
    return yield* leaseNext(turn, taker);
  },
  renew,
  *release(turn, request) {
    yield* release(turn, request);
    return {};
  },
  *search(turn, request) {
    const resumed = yield* startSearch(turn, request);
    yield* settle(turn);
    return { resumed };
  },
  *import(turn, { file }) {
    yield* importWorkspace(turn, file);
    yield* settle(turn);
    return { hypotheses: turn.state.nodes.length, evidence: turn.state.evidence.length };
  },
  *watch(turn, { ids }) {
    yield* watch(turn, ids);
    yield* settle(turn);
    return undefined;
  },
  *withdraw(turn, { fallen, through }) {
    yield* withdraw(turn, fallen);
    if (through > turn.state.lastChecked) yield event('citationsChecked', { through });
    yield* settle(turn);
    return undefined;
  },
  *told(_turn, request) {
    yield event('changesAnnounced', request);
    return undefined;
  },
  *wake(turn) {
    yield* settle(turn);
    return undefined;
  },
};

function decide<Kind extends CommandKind>(
  state: WorkspaceState,
  { kind, request }: { kind: Kind; request: RequestOf<Kind> },
  decision: Decision,
): Events<AnswerOf<Kind>> {
  return rules[kind]({ ...undisturbed(state), decision }, request);
}

function wakeAtMs(state: WorkspaceState): number {
  const soonest = state.expiring.at(-1);
  let atMs = soonest ? resultAt(state, soonest).expiresAtMs : Infinity;
  for (const { expiresAtMs } of state.leases.values()) atMs = Math.min(atMs, expiresAtMs);
  return atMs === Infinity ? 0 : atMs;
}

/** The rules of a workspace, in the shape that the log takes. */
export const workspaceDecider = {
  stateVersion: 2,
  // A workspace has no end, so the keys of older commands are looked up in the index.
  rememberedCommands: 1_000,
  wake: { kind: 'wake', request: undefined } satisfies WorkspaceCommand as WorkspaceCommand,
  initial: initialState,
  decide,
  evolve,
  encodeEvent: (decided: WorkspaceEvent): Uint8Array => encode(WorkspaceEvent, decided),
  decodeEvent: (bytes: Uint8Array): WorkspaceEvent => WorkspaceEvent.decode(bytes),
  contentInUse: (state: WorkspaceState): Iterable<ContentId> => state.contents,
  wakeAtMs,
  busy: (state: WorkspaceState): boolean => hasUnchecked(state) || state.untold.length > 0,
};
