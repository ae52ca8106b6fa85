// What can be told from a run's state alone.
import { PlanStatus, RunStatus, StepStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { Assignee, CitedResult } from '#lib/contracts/generated/premise/v1/run_events.js';
import { ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import type { Effect, Frame, Order, PlanRecord, RunState, StepState } from './state.js';

export function isLive({ status }: { status: RunStatus }): boolean {
  return status === RunStatus.RUNNING || status === RunStatus.WAITING;
}

export function hasEnded({ status }: StepState): boolean {
  return status !== StepStatus.PENDING && status !== StepStatus.RUNNING;
}

export function activePlan(frame: Frame): PlanRecord | undefined {
  const plan = frame.plans.at(-1);
  return plan?.status === PlanStatus.ACTIVE ? plan : undefined;
}

/** A step's id as clients see it: after the path of the child that it is in. */
export function pathOf({ path }: Pick<Frame, 'path'>, stepId: string): string {
  return path && stepId ? `${path}/${stepId}` : stepId;
}

/** The step at a path, with the frame that it is in. */
export function findStep(state: RunState, path: string): { frame: Frame; step: StepState } | undefined {
  const cut = path.lastIndexOf('/');
  const frame = cut < 0 ? state.root : state.byPath.get(path.slice(0, cut));
  const step = frame?.steps.get(path.slice(cut + 1));
  return frame && step && { frame, step };
}

export function resultKey({ path, version }: CitedResult): string {
  return `${version} ${path}`;
}

/** Whose condition reads a premise. */
export interface Watcher {
  readonly assumption?: string;
  readonly stepId?: string;
}

export function watcherOf({ assumption, stepId }: Watcher): string {
  return assumption ? `assumption ${assumption}` : `step ${stepId}`;
}

export function stepPath({ frame, stepId }: Order): string {
  return pathOf(frame, stepId);
}

/** The order, and those that it is a descendant of, nearest first. */
export function lineOf(order: Order): Order[] {
  const line: Order[] = [];
  for (let each: Order | undefined = order; each; each = each.frame.parent) line.push(each);
  return line;
}

/** The root and its children, each after its parent, but for those that a later child has replaced. */
export function currentFrames({ root, children, byPath }: RunState): Frame[] {
  const current = new Set([root]);
  for (const child of children) {
    if (child.parent && current.has(child.parent.frame) && byPath.get(child.path) === child) current.add(child);
  }
  return [...current];
}

export function isOpen(order: Order): boolean {
  return order.frame.orders.has(order);
}

export function needsWorker({ assignee }: Order): boolean {
  return assignee.kind !== ContractKind.UNSPECIFIED;
}

/** Whether the run still wants what an order is for. */
export function isWanted(state: RunState, order: Order): boolean {
  const { role, frame, step, effect } = order;
  if (role === 'compensation') return true;
  if (effect) return effect.status === 'unknown' && state.unsettled.has(effect) && isOpen(effect.order);
  if (!isStillAwaited(state, frame)) return false;
  if (!step) return !frame.closing;
  if (activePlan(frame)?.version !== order.planVersion) return false;
  return role === 'refresh' ? frame.stepsLeft > 0 : !hasEnded(step);
}

/** Whether the order that started a child or asked a question still wants its outcome. */
export function isStillAwaited(state: RunState, { parent, tenure }: Pick<Frame, 'parent' | 'tenure'>): boolean {
  return !parent || (isOpen(parent) && parent.handoffs.length === tenure && isWanted(state, parent));
}

/** The order's effects that were granted and have no known outcome. */
export function unsettledEffects(state: RunState, order: Order): Effect[] {
  return order.effectKeys.size === 0 ? [] : [...state.unsettled].filter((effect) => effect.order === order);
}

/** Whether an order can go no further until someone says what became of an effect. */
export function isParked(state: RunState, order: Order): boolean {
  if (order.phase !== 'resting' || order.effectKeys.size === 0) return false;
  const canRetry = !order.spent && isWanted(state, order);
  return unsettledEffects(state, order).some(({ idempotent }) => !idempotent || !canRetry);
}

/** Whether an effect has happened or may have, and has a compensation that has not been tried. */
export function mayNeedUndoing({ compensationCost, status, undoFailure }: Effect): boolean {
  return compensationCost !== undefined && status !== 'compensated' && !undoFailure;
}

/** The steps, at every level, under which an effect has been compensated. Their outputs are no longer true. */
export function undoneSteps({ happened }: Frame): Set<StepState | undefined> {
  const undone = happened.filter(({ status }) => status === 'compensated');
  return new Set(undone.flatMap(({ order }) => lineOf(order).map(({ step }) => step)));
}

/** Whether an order is a single tool call, whose output is that of a step or item that is still under way. */
export function standsForStep({ role, assignee, step }: Order): boolean {
  return role === 'step' && assignee.kind === ContractKind.TOOL && step?.status === StepStatus.RUNNING;
}

/** A lone read-only tool call that is free costs nothing to repeat, so its claim need not be in the log. */
export function claimIsLogged({ kind, effect, metered }: Assignee): boolean {
  return kind !== ContractKind.TOOL || effect || metered;
}

/** What the log guarantees to be there. */
export function known<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`the run has no ${what}`);
  return value;
}
