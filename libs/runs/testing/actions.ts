import type { Usage } from '#lib/contracts/generated/premise/v1/common.js';
import { AskStatus } from '#lib/contracts/generated/premise/v1/run.js';
import { SubmitRunRequest } from '#lib/contracts/generated/premise/v1/run_service.js';
import {
  Await,
  EffectOutcome,
  Gate,
  Journal,
  Report,
  Suspend,
  TerminalReason,
  type Delegation,
  type Question,
  type WorkerRequest,
} from '#lib/contracts/generated/premise/v1/worker.js';
import { jsonBytes, stringifyJson } from '#lib/contracts/json.js';
import type { PlanFile, StepFile } from '#lib/contracts/plan-file.js';
import { toText } from '#lib/contracts/text.js';
import type { KeyNews, RunAnswer, WorkerCommand } from '../commands.js';
import { claimIsLogged, pathOf } from '../queries.js';
import { catalog } from './catalog.js';
import type { MemoryRun } from './memory-run.js';

/** Something that happens to a run. */
export type Action = (run: MemoryRun) => RunAnswer;

/**
 * Names an attempt: `book`, `each[2]` or `planner` for the latest attempt of the latest such order, and `book#1` for
 * its first. A child's is `trip/book`, and a compensation's `undo:book`.
 */
export type Who = string;

export function planOf(steps: StepFile[], rest: Partial<PlanFile> = {}): PlanFile {
  return { goal: 'Get to Lyon', ...rest, steps };
}

/** A step of the read-only tool. */
export function look(id: string, rest: Partial<StepFile> = {}): StepFile {
  return { id, tool: 'look', ...rest };
}

/** A step of the effect that is not idempotent. */
export function pay(id: string, rest: Partial<StepFile> = {}): StepFile {
  return { id, tool: 'pay', ...rest };
}

/** A step of the specialist, with every tool. */
export function clerk(id: string, rest: Partial<StepFile> = {}): StepFile {
  return { id, specialist: 'clerk', tools: ['look', 'pay', 'put'], ...rest };
}

export function submit(request: Partial<SubmitRunRequest>): Action {
  return (run) => run.execute({ kind: 'submit', request: SubmitRunRequest.fromPartial(request), catalog });
}

export function start(plan: PlanFile, input: unknown = {}, rest: Partial<SubmitRunRequest> = {}): Action {
  return submit({ plan: stringifyJson(plan), inputJson: stringifyJson(input), ...rest });
}

export const cancel: Action = (run) => run.execute({ kind: 'cancel' });

export function settle(stepId: string, happened: boolean, outputJson: string = '', effect: number = 0): Action {
  return (run) => run.execute({ kind: 'settle', stepId, happened, outputJson, effect });
}

/** Time passes, and nothing wakes the run. */
export function idle(durationMs: number): Action {
  return (run) => void (run.nowMs += durationMs);
}

/** Time passes, and the run is woken. */
export function wait(durationMs: number): Action {
  return (run) => {
    run.nowMs += durationMs;
    return run.execute({ kind: 'wake' });
  };
}

const PURPOSES: Record<string, string> = {
  ...{ compensates: 'undo:', reconciles: 'reconcile:', refreshesFor: 'refresh:' },
  ...{ compensation: 'undo:', reconciler: 'reconcile:', refresh: 'refresh:' },
};

type Labelled = { stepId: string; item?: number; role?: string; purpose?: { $case: string }; frame?: { path: string } };

/** Of an order, or of an event in the child at `path`. */
export function labelOf({ stepId, item, role, purpose, frame }: Labelled, path: string = frame?.path ?? ''): string {
  const prefix = PURPOSES[role ?? purpose?.$case ?? ''] ?? '';
  return `${prefix}${pathOf({ path }, stepId || 'planner')}${item === undefined ? '' : `[${item}]`}`;
}

/** The envelope of an attempt, whether or not its order is still open. */
export function attemptOf(run: MemoryRun, who: Who): Pick<WorkerRequest, 'order' | 'attempt' | 'holder'> {
  const [label, given] = who.split('#');
  let [order, latest] = [0, 1];
  for (const { event, child } of run.events()) {
    if (event?.$case === 'workOrdered' && labelOf(event.value, child) === label)
      [order, latest] = [event.value.order, 1];
    if (event?.$case === 'workResumed' && event.value.order === order) latest = event.value.attempt;
  }
  if (order === 0) throw new Error(`${label} was never ordered`);
  const attempt = Number(given ?? latest);
  return { order, attempt, holder: `holder-${order}-${attempt}` };
}

export function ask(
  who: Who,
  request: WorkerRequest['request'],
  { holder, ...rest }: Partial<WorkerCommand> & { holder?: string } = {},
): Action {
  return (run) => {
    const envelope = { ...attemptOf(run, who), ...(holder && { holder }), nextHolder: '', request };
    return run.execute({ kind: 'worker', request: envelope, catalog, ...rest });
  };
}

export function claim(who: Who, holder?: string): Action {
  return ask(who, { $case: 'claim', value: {} }, { holder });
}

export function heartbeat(who: Who, heldForMs?: number): Action {
  return ask(who, { $case: 'heartbeat', value: {} }, { heldForMs });
}

export function suspend(who: Who, resumeAtMs: number = 0): Action {
  return ask(who, { $case: 'suspend', value: Suspend.fromPartial({ resumeAtMs }) });
}

export function lose(who: Who): Action {
  return (run) => run.execute({ kind: 'lose', ...attemptOf(run, who) });
}

/** Reports, after claiming the attempt if it is on offer and its claim belongs in the log. */
export function report(who: Who, output: unknown = {}, rest: Partial<Report> = {}): Action {
  const value = Report.fromPartial({ terminalReason: TerminalReason.COMPLETED, artifact: jsonBytes(output), ...rest });
  return (run) => {
    const { order: number, attempt } = attemptOf(run, who);
    const order = run.state.orders.get(number);
    if (order?.attempt === attempt && order.phase === 'offered' && claimIsLogged(order.assignee)) claim(who)(run);
    return ask(who, { $case: 'report', value })(run);
  };
}

export function fail(who: Who, error: string = 'boom', terminalReason: TerminalReason = TerminalReason.FAILED): Action {
  return report(who, error, { terminalReason });
}

export function giveUp(who: Who, error: string = 'no way'): Action {
  return fail(who, error, TerminalReason.GAVE_UP);
}

export function journal(who: Who, entry: Partial<Journal>): Action {
  return ask(who, { $case: 'journal', value: Journal.fromPartial(entry) });
}

export function gate(
  who: Who,
  { input = {}, ...rest }: Partial<Omit<Gate, 'input'>> & { input?: unknown } = {},
): Action {
  const value = Gate.fromPartial({ call: 1, tool: 'pay', ...rest, input: jsonBytes(input) });
  return ask(who, { $case: 'gate', value });
}

function outcome(who: Who, told: EffectOutcome, output?: unknown): Action {
  return (run) => {
    const { holder } = attemptOf(run, who);
    const grants = run.events().flatMap(({ event }) => (event?.$case === 'effectGranted' ? [event.value] : []));
    const grant = grants.findLast((each) => each.holder === holder);
    if (!grant) throw new Error(`${who} was granted nothing`);
    const { call, tool, idempotencyKey } = grant;
    const entry = output === undefined ? undefined : { fingerprint: tool, output: jsonBytes(output) };
    return journal(who, { call, tool, idempotencyKey, outcome: told, entry })(run);
  };
}

/** The attempt says that the last effect it was granted took place. */
export function happened(who: Who, output: unknown = 'paid'): Action {
  return outcome(who, EffectOutcome.HAPPENED, output);
}

export function didNotHappen(who: Who): Action {
  return outcome(who, EffectOutcome.NOT_HAPPENED);
}

/** An effect's step, from its claim to its accepted report. */
export function perform(who: Who, output: unknown = 'done'): Action {
  return (run) => {
    const order = run.state.orders.get(attemptOf(run, who).order)!;
    claim(who)(run);
    gate(who, { call: order.lastCall + 1, tool: order.assignee.name, input: run.view.json(order.inputContent) })(run);
    happened(who, output)(run);
    return report(who, output)(run);
  };
}

function close(number: number, status: AskStatus, value: unknown, reason: string = ''): Action {
  const answerJson = value === undefined ? '' : stringifyJson(value);
  return (run) => run.execute({ kind: 'answer', ask: number, status, answerJson, by: 'reviewer', reason });
}

export function approve(number: number, edited?: unknown): Action {
  return close(number, AskStatus.APPROVED, edited);
}

export function deny(number: number, reason?: string): Action {
  return close(number, AskStatus.DENIED, undefined, reason);
}

export function answer(number: number, value: unknown): Action {
  return close(number, AskStatus.ANSWERED, value);
}

export function observe(name: string, value: unknown): Action {
  return (run) => run.execute({ kind: 'observe', name, valueJson: stringifyJson(value) });
}

export function usd(amount: number): Usage {
  return { tokens: 0, microUsd: Math.round(amount * 1e6) };
}

export function reserve(who: Who, call: number, cost: Usage): Action {
  return ask(who, { $case: 'reserve', value: { call, cost } });
}

/** The attempt gives its worker back until something that it awaits is ready. */
export function rest(who: Who): Action {
  return ask(who, { $case: 'suspend', value: Suspend.create({ awaits: true }) });
}

export function delegate(who: Who, call: number, value: Partial<Delegation>): Action {
  const subject = { $case: 'delegation', value } as Await['subject'];
  return ask(who, { $case: 'await', value: Await.create({ call, fingerprint: `child ${call}`, subject }) });
}

export function question(who: Who, call: number, text: string, rest: Partial<Question> = {}): Action {
  const subject = { $case: 'question', value: { text: toText(text), ...rest } } as Await['subject'];
  return ask(who, { $case: 'await', value: Await.create({ call, fingerprint: text, subject }) });
}

export function handOff(who: Who, to: string, input: unknown = {}, note: string = ''): Action {
  const terminalReason = to ? TerminalReason.HANDED_OFF : TerminalReason.ESCALATED;
  return report(who, input, { terminalReason, handoffTo: to, note: toText(note) });
}

type Outcome<News = KeyNews> = News extends KeyNews ? Omit<News, 'kind' | 'key' | 'serial'> : never;

/** The key that the run has last claimed answers its errand. */
export function keySays(outcome: Outcome): Action {
  return (run) => {
    const { key, serial } = [...run.state.keys.values()].at(-1)!;
    return run.execute({ kind: 'key', key, serial, ...outcome });
  };
}
