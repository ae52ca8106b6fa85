import type { ContentId } from '#lib/contracts/decision.js';
import type { Budget, Citation, Standing, Usage, Versions } from '#lib/contracts/generated/premise/v1/common.js';
import {
  RunStatus,
  type AskStatus,
  type AssumptionStatus,
  type PlanStatus,
  type ReasonKind,
  type StepStatus,
} from '#lib/contracts/generated/premise/v1/run.js';
import type * as events from '#lib/contracts/generated/premise/v1/run_events.js';
import type { Reconciler } from '#lib/contracts/generated/premise/v1/worker.js';

/** A time that never comes. */
export const NEVER = Number.MAX_SAFE_INTEGER;

/** The numbers of no premises. */
export const UNCITED: readonly number[] = [];

/** A run with all its children, as ids, statuses and references. It holds no content. */
export interface RunState {
  erased?: boolean;
  /** It was erased for being past the retention period. */
  expired?: boolean;
  /** Set while it passes no gate, after a restore: the calls that have got that far. */
  held?: HeldEffect[];
  /** What a run of this id was granted, before a restore lost it. */
  lost?: events.LostEffect[];
  status: RunStatus;
  started: events.RunStarted | undefined;
  startedAtMs: number;
  endedAtMs: number;
  /** Why it waits or ended. */
  cause: events.Cause | undefined;
  readonly root: Frame;
  /** Every child there has been, oldest first. */
  readonly children: Frame[];
  /** The latest child at each path. */
  readonly byPath: Map<string, Frame>;
  /** The root and the children that have not ended, each after its parent. */
  readonly live: Set<Frame>;
  /** Those that are open, in every frame. */
  readonly orders: Map<number, Order>;
  lastOrder: number;
  /** By idempotency key. One that is known not to have happened is left out. */
  readonly effects: Map<string, Effect>;
  /** Those that are granted or unknown. */
  readonly unsettled: Set<Effect>;
  /** Those whose compensation has failed. */
  readonly undoFailed: Set<Effect>;
  lastTry: number;
  /** How often an agent wanted a tool that its order did not allow. */
  forbiddenCalls: number;
  /** Those whose real cost is not known yet. */
  readonly reservations: Map<string, Reservation>;
  readonly asks: Ask[];
  readonly openAsks: Set<Ask>;
  readonly keys: Map<string, KeyClaim>;
  /** Those whose key has yet to hear the last word. */
  readonly openKeys: Set<KeyClaim>;
  readonly observations: Map<string, ContentId>;
  /** Number N is at index N - 1. */
  readonly premises: Premise[];
  readonly premiseKeys: Map<string, Premise>;
  /** Those whose owners have yet to be asked. */
  readonly unread: Set<Premise>;
  /** Those that have fallen, or changed since they were first read. */
  readonly shaken: Set<Premise>;
  /** Its results that others cite, while they stand. */
  readonly citedResults: Map<string, events.CitedResult>;
  /** The paths of those that have been withdrawn, until the other services have heard. */
  readonly untold: string[];
}

/** Something outside the run that its work cites, or that one of its conditions reads. */
export interface Premise {
  readonly number: number;
  readonly citation: Citation;
  standing: Standing | undefined;
  /** Its version when it was first read. */
  firstVersion: number;
  /** The id of the run's latest try of an effect when it last changed. */
  changedAfterTry: number;
}

/** What a frame or an order has used, together with all that is under it. */
export interface Account {
  readonly usage: Usage;
  /** For calls that are under way. */
  readonly reserved: Usage;
  /** For compensations. */
  readonly setAside: Usage;
  /** The work orders for steps that are under it, and the tool calls of those that are a specialist's. */
  stepsBelow: number;
  /** Orders under it that are on offer or claimed. */
  working: number;
}

/** One line of plan versions: the run's own, or a child's. */
export interface Frame extends Account {
  /** Empty for the root. */
  readonly path: string;
  readonly parent: Order | undefined;
  /** The parent's call that awaits it, or 0. */
  readonly call: number;
  /** How often the parent had been handed off. */
  readonly tenure: number;
  readonly depth: number;
  /** The most that it may use. Undefined for the root. */
  readonly tools: readonly string[] | undefined;
  /** What the agent that started it cited. */
  readonly given: readonly number[];
  budget: Budget | undefined;
  inputContent: ContentId;
  /** Indexes into the run's files. */
  files: readonly number[];
  startedAtMs: number;
  /** 0 for none. */
  deadlineAtMs: number;
  closing: events.RunClosing | undefined;
  ended: events.RunEnded | undefined;
  /** The planner that was last given an order. */
  planner: events.Assignee | undefined;
  readonly plans: PlanRecord[];
  readonly steps: Map<string, StepState>;
  /** Pending steps of the active plan that wait for no other. */
  readonly ready: Set<string>;
  /** Steps of the active plan with items that have no order yet. */
  readonly fanningOut: Set<string>;
  /** Steps of the active plan that have not ended. */
  stepsLeft: number;
  stepsEnded: number;
  /** Its own open orders, and its children that have not ended. */
  readonly orders: Set<Order>;
  readonly children: Set<Frame>;
  /** The effects that have happened in it or under it, in the order in which they did. */
  readonly happened: Effect[];
  /** The effects that are to be compensated before anything else, in that order. */
  readonly undoing: Set<Effect>;
}

export interface PlanRecord {
  readonly version: number;
  status: PlanStatus;
  /** 0 for a plan that is written inside its parent's step. */
  readonly sourceContent: ContentId;
  readonly contractsContent: ContentId;
  readonly assumptions: Map<string, AssumptionStatus>;
  readonly versions: Versions | undefined;
  readonly cites: readonly number[];
  /** The premises that its conditions have read, by `watcherOf`. */
  readonly watched: Map<string, ReadonlySet<number>>;
  cause: events.Cause | undefined;
  observationContent: ContentId;
}

export interface StepState {
  readonly id: string;
  status: StepStatus;
  readonly planVersion: number;
  /** How many of the steps that it needs have not ended. */
  blockers: number;
  dependants: string[];
  /** Its place among the steps that have ended, from 1. */
  endedAs: number;
  /** When its output last came from a worker. */
  observedAtMs: number;
  cause: events.Cause | undefined;
  /** One for a plain step; one for each item of a step that fans out. */
  outputs: ContentId[];
  evidence: ContentId[];
  proposals: ContentId[];
  /** What its output rests on, and what its work has cited at any time. */
  cites: readonly number[];
  consulted: readonly number[];
  items: { readonly content: ContentId; readonly count: number; ordered: number; done: number } | undefined;
  readonly usage: Usage;
  readonly handoffs: Receipt[];
}

export interface Receipt extends events.HandedOff {
  readonly from: string;
}

export interface Order extends Account {
  readonly number: number;
  readonly role: 'step' | 'planner' | 'refresh' | 'compensation' | 'reconciler';
  readonly frame: Frame;
  /** Within its frame. Empty for a planner's. */
  readonly stepId: string;
  readonly item: number | undefined;
  /** For a step or a refresh. */
  readonly step: StepState | undefined;
  /** For a compensation or a reconciler. */
  readonly effect: Effect | undefined;
  readonly planVersion: number;
  readonly orderedAtMs: number;
  /** Nameless if no worker is needed. */
  assignee: events.Assignee;
  inputContent: ContentId;
  files: readonly number[];
  /** 0 until it is first offered or, if it needs no worker, begun. */
  attempt: number;
  phase: 'offered' | 'claimed' | 'resting';
  holder: string;
  /** While claimed, when it times out; while resting, when it resumes, or 0 if that is not a matter of time. */
  dueAtMs: number;
  /** How its last attempt ended, unless that was by suspending. */
  cause: events.Cause | undefined;
  /** What holds it back while it rests, besides a backoff. */
  waitsFor: ReasonKind;
  /** It resumes before its time if something that it awaits is ready. */
  awaiting: boolean;
  /** An answer or an outcome has come that its last attempt may not have seen. */
  news: boolean;
  /** No further attempt is due. */
  spent: boolean;
  rejectedContent: ContentId;
  failures: number;
  losses: number;
  /** Each call number that is recorded or granted, with its journal entry or 0. */
  readonly calls: Map<number, ContentId>;
  lastCall: number;
  toolCalls: number;
  readonly effectKeys: Set<string>;
  readonly resources: readonly string[];
  holdsResources: boolean;
  /** The effects of its latest attempt that wait for a key or a resource, by call. */
  readonly heldCalls: Map<number, events.CallHeld>;
  /** The questions and children that it has started, by call. */
  readonly awaits: Map<number, events.AwaitBegan>;
  /** The latest for each subject. */
  readonly asks: Map<string, Ask>;
  readonly children: Frame[];
  /** Which steps have been read again for which of its calls. */
  readonly refreshes: Set<string>;
  /** What it cited in its latest request, and what its input rests on: for a handoff or a repair. */
  cites: readonly number[];
  given: readonly number[];
  readonly handoffs: Receipt[];
}

export interface Effect {
  readonly key: string;
  readonly order: Order;
  readonly tool: string;
  readonly inputContent: ContentId;
  readonly occurrence: number;
  readonly idempotent: boolean;
  readonly resource: string;
  /** The name of its claim, if it has one. */
  readonly claimed: string;
  /** Set if it has a compensation. */
  readonly compensationCost: Usage | undefined;
  readonly reconciler: Reconciler | undefined;
  /** The other run in which it happened, if it did. */
  readonly fromRun: string;
  /** Its latest try, and who was granted it. */
  id: number;
  holder: string;
  call: number;
  /** An earlier try may have happened, whatever becomes of this one. */
  retried: boolean;
  status: 'granted' | 'unknown' | 'happened' | 'compensated';
  outputContent: ContentId;
  unknownAtMs: number;
  /** When its reconciler is next asked. */
  reconcileAtMs: number;
  /** Why its compensation failed. */
  undoFailure: events.Cause | undefined;
  /** The run that is trying it again. */
  undoRetry?: events.CompensationRetried;
  readonly grantedAtMs: number;
  readonly cites: readonly number[];
  /** Its premises that have fallen since. */
  flags: readonly { readonly premise: number; readonly status: string }[];
}

export interface HeldEffect extends Omit<events.EffectHeld, 'order'> {
  readonly order: Order;
  /** From the same series as the ids of tries. */
  readonly id: number;
}

export interface Reservation {
  readonly order: Order;
  readonly call: number;
  readonly holder: string;
  readonly amount: Usage;
  /** Its attempt ended, so it has been charged in full. */
  presumed: boolean;
}

export interface Ask extends Omit<events.AskOpened, 'order'> {
  readonly order: Order;
  /** How often the order had been handed off. */
  readonly tenure: number;
  readonly askedAtMs: number;
  status: AskStatus;
  closed: events.AskClosed | undefined;
  closedAtMs: number;
  /** When the webhook is next tried: 0 for now. */
  noticeAtMs: number;
  noticeTries: number;
  /** What its order cited when it asked. */
  readonly cites: readonly number[];
  /** An effect has been granted on it. */
  spent: boolean;
}

/** This run's side of a key that is shared by all the tenant's runs. */
export interface KeyClaim {
  readonly key: string;
  readonly serial: number;
  readonly order: number;
  /** `taken`: another run has it. `theirs`: the effect has happened there. */
  status: 'wanted' | 'taken' | 'theirs' | 'held' | 'recorded' | 'releasing';
  /** Once held. */
  idempotencyKey: string;
  /** The other run that has it. */
  runId: string;
  compensated: boolean;
  outputContent: ContentId;
}

export function emptyAccount(): Account {
  const none = (): Usage => ({ tokens: 0, microUsd: 0 });
  return { usage: none(), reserved: none(), setAside: none(), stepsBelow: 0, working: 0 };
}

export function newFrame(): Frame {
  return {
    path: '',
    parent: undefined,
    call: 0,
    tenure: 0,
    depth: 0,
    tools: undefined,
    given: UNCITED,
    budget: undefined,
    inputContent: 0,
    files: [],
    startedAtMs: 0,
    deadlineAtMs: 0,
    closing: undefined,
    ended: undefined,
    planner: undefined,
    plans: [],
    steps: new Map(),
    ready: new Set(),
    fanningOut: new Set(),
    stepsLeft: 0,
    stepsEnded: 0,
    orders: new Set(),
    children: new Set(),
    happened: [],
    undoing: new Set(),
    ...emptyAccount(),
  };
}

export function initialState(): RunState {
  return {
    status: RunStatus.UNSPECIFIED,
    started: undefined,
    startedAtMs: 0,
    endedAtMs: 0,
    cause: undefined,
    root: newFrame(),
    children: [],
    byPath: new Map(),
    live: new Set(),
    orders: new Map(),
    lastOrder: 0,
    effects: new Map(),
    unsettled: new Set(),
    undoFailed: new Set(),
    lastTry: 0,
    forbiddenCalls: 0,
    reservations: new Map(),
    asks: [],
    openAsks: new Set(),
    keys: new Map(),
    openKeys: new Set(),
    observations: new Map(),
    premises: [],
    premiseKeys: new Map(),
    unread: new Set(),
    shaken: new Set(),
    citedResults: new Map(),
    untold: [],
  };
}
