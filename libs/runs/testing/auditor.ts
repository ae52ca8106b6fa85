import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import type { Usage } from '#lib/contracts/generated/premise/v1/common.js';
import { AskKind, AskStatus, RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type * as events from '#lib/contracts/generated/premise/v1/run_events.js';
import type { BudgetFile, PlanFile, StepFile } from '#lib/contracts/plan-file.js';
import type { MemoryRun } from './memory-run.js';
import { FRESH_UNTIL_MS, LARGE } from './random-plans.js';

type Args = { amount?: number; path?: number };

/** The run's own plan or a child's. */
interface Level {
  readonly parent?: Job;
  readonly startedAtMs: number;
  /** What its parent gave it, and then that of each version. */
  readonly budgets: (BudgetFile | undefined)[];
  readonly outputs: Map<string, { value: unknown; atMs: number }>;
  /** Undefined while no version is current. */
  plan?: Omit<PlanFile, 'goal'>;
  closed?: boolean;
  ended?: RunStatus;
  /** When the effect happened whose compensation was last ordered under this version. */
  undoneAs: number;
}

/** A work order. */
interface Job extends events.WorkOrdered {
  readonly level: Level;
  readonly plan: Level['plan'];
  readonly step: StepFile | undefined;
  holder?: string;
  working: boolean;
  begun: boolean;
  open: boolean;
  readonly refreshedFor: Set<number>;
  /** The children that it has started since its last handoff. */
  readonly children: Set<Level>;
}

interface Try {
  readonly job: Job;
  readonly args: Args;
  readonly grant: events.EffectGranted;
  tries: number;
  /** Its place among those that have happened, from 1. */
  happenedAs?: number;
  undo?: 'ordered' | 'ended';
}

interface Approval {
  readonly order: number;
  readonly tool: string;
  args: unknown;
  status: AskStatus;
  spentOn?: string;
}

const MAY_COME_LATE = ['usageRecorded', 'effectSettled', 'keyLetGo', 'keyInformed', 'keyAnswered', 'noticeTried'];
/** How old an output may be that was read for the very call. */
const OWN_READING_MS = 5_000;

function lineOf(job: Job | undefined): Job[] {
  return job ? [job, ...lineOf(job.level.parent)] : [];
}

/** Judges each event of a random run by the events before it and the text of its plans, without the rules' state. */
export class Auditor {
  private readonly root: Level;
  private readonly levels = new Map<string, Level>();
  private readonly jobs = new Map<number, Job>();
  private readonly tries = new Map<string, Try>();
  private readonly asks = new Map<number, Approval>();
  /** What each call has reserved or, once that is known, cost. */
  private readonly costs = new Map<string, { job: Job; amount: Usage }>();
  private happened = 0;
  private alarmed = false;

  constructor(private readonly run: MemoryRun) {
    this.root = this.begin('', undefined, undefined);
  }

  get ended(): boolean {
    return this.root.ended !== undefined;
  }

  see({ event, child }: events.RunEvent): void {
    const { $case, value } = event!;
    assert(!this.ended || MAY_COME_LATE.includes($case), `${$case} came after the end`);
    const level = this.levels.get(child)!;
    const job = this.jobs.get('order' in value ? value.order : 0)!;
    switch ($case) {
      case 'childStarted':
        return this.childStarted(child, job, value);
      case 'planAdopted':
        return this.adopted(level, value);
      case 'planSuperseded':
      case 'runClosing':
      case 'childClosing':
        return void Object.assign(level, { plan: undefined, closed: $case !== 'planSuperseded', undoneAs: Infinity });
      case 'childEnded':
      case 'runEnded':
        return this.levelEnded(level, value.status);
      case 'observationReceived':
        return void (this.alarmed ||= value.name === 'alarm');
      case 'workOrdered':
        return this.ordered(level, value);
      case 'workResumed':
        return this.offered(job);
      case 'workClaimed':
        this.checkMayWork(job);
        return void (job.holder = value.holder);
      case 'handedOff':
      case 'attemptEnded':
        if ($case === 'handedOff') job.children.clear();
        return void Object.assign(job, { holder: undefined, working: false });
      case 'workAccepted':
      case 'workWithdrawn':
        if ($case === 'workAccepted' && job.step && job.item === undefined) this.observed(job, value.artifactContent);
        return void Object.assign(job, { holder: undefined, working: false, open: false });
      case 'askOpened': {
        const args = value.kind === AskKind.APPROVAL ? this.json(value.inputContent) : undefined;
        return void this.asks.set(value.ask, { ...value, args, status: AskStatus.OPEN });
      }
      case 'askClosed': {
        const ask = this.asks.get(value.ask)!;
        assert.equal(ask.status, AskStatus.OPEN, 'an ask was closed twice');
        return void Object.assign(ask, { status: value.status, args: this.json(value.answerContent) ?? ask.args });
      }
      case 'budgetReserved':
        return this.reserved(job, value);
      case 'usageRecorded':
        return void this.costs.set(`${value.order} ${value.call}`, { job, amount: value.usage! });
      case 'effectGranted':
        return this.granted(job, value);
      case 'effectSettled':
        return this.settled(value);
      case 'compensationEnded':
        return this.undone(value);
      default:
    }
  }

  private json(content: number): unknown {
    return this.run.view.json(content);
  }

  private begin(path: string, parent: Job | undefined, budget: BudgetFile | undefined): Level {
    const level = { parent, startedAtMs: this.run.nowMs, budgets: [budget], outputs: new Map(), undoneAs: Infinity };
    assert(this.levels.get(path)?.ended ?? !this.levels.has(path), 'two children have one path');
    this.levels.set(path, level);
    return level;
  }

  private childStarted(path: string, job: Job, { budget }: events.ChildStarted): void {
    this.takeResources(job);
    for (const [below, { step, level }] of lineOf(job).entries()) {
      for (const it of [step?.budget, ...level.budgets]) assert(below < (it?.depth ?? Infinity), 'a child is too deep');
    }
    const usd = budget?.microUsd === undefined ? undefined : budget.microUsd / 1e6;
    job.children.add(this.begin(path, job, { ...budget, usd }));
  }

  private adopted(level: Level, { sourceContent, steps }: events.PlanAdopted): void {
    assert(!level.closed && !level.plan, 'a plan was adopted out of turn');
    this.checkAtRest(level, true);
    level.plan = sourceContent ? (this.json(sourceContent) as PlanFile) : level.parent?.step?.plan;
    level.budgets.push(level.plan?.budget);
    level.undoneAs = Infinity;
    for (const { id, carriedOver } of steps) if (!carriedOver) level.outputs.delete(id);
  }

  private levelEnded(level: Level, status: RunStatus): void {
    Object.assign(level, { plan: undefined, closed: true, ended: status });
    this.checkAtRest(level, status !== RunStatus.CANCELLED);
    if (level !== this.root) return;
    assert(![...this.asks.values()].some((ask) => ask.status === AskStatus.OPEN), 'an ask outlived its run');
    for (const { job, grant, undo } of this.tries.values()) {
      const stands = lineOf(job).every((each) => each.level.ended === RunStatus.SUCCEEDED);
      const isCompensable = !job.purpose && (grant.tool === 'book' || job.step?.compensate);
      assert(stands || !isCompensable || undo === 'ended', `the effect of ${grant.stepId} was never compensated`);
    }
  }

  private checkAtRest(level: Level, mustBeSettled: boolean): void {
    assert(!this.under(level).some(({ open }) => open), 'an order outlived its plan');
    const children = [...this.levels.values()].filter(({ parent }) => parent?.level === level);
    assert(
      children.every(({ ended }) => ended),
      'a child outlived its plan',
    );
    const unsettled = [...this.tries.values()].some(({ job, happenedAs }) => !happenedAs && job.level === level);
    assert(!mustBeSettled || !unsettled || this.root.closed, 'a plan left an effect unsettled');
    assert(!mustBeSettled || !unsettled || level !== this.root, 'a run left an effect unsettled');
  }

  private under(account: Level | Job): Job[] {
    return [...this.jobs.values()].filter((job) => lineOf(job).some((it) => it === account || it.level === account));
  }

  /** Each limit on the way up from an order, with the orders that it bounds. A step's own counts if `own`. */
  private *bounds(job: Job, dimension: keyof BudgetFile, own: boolean): Generator<[number, Job[]]> {
    for (const each of lineOf(job)) {
      const limit = each.step?.budget?.[dimension];
      if (limit !== undefined && (own || each !== job))
        yield [limit, this.under(each).filter((it) => own || it !== each)];
      // What was set aside for a compensation stands, whatever a later version allows.
      const budgets = each.level.budgets.slice(0, job.purpose?.$case === 'compensates' ? 2 : undefined);
      for (const it of budgets) if (it?.[dimension] !== undefined) yield [it[dimension], this.under(each.level)];
    }
  }

  private ordered(level: Level, ordered: events.WorkOrdered): void {
    const { purpose, stepId, assignee, held } = ordered;
    const step = typeof purpose?.value === 'string' ? undefined : level.plan?.steps.find(({ id }) => id === stepId);
    const fresh = {
      working: false,
      begun: false,
      open: true,
      refreshedFor: new Set<number>(),
      children: new Set<Level>(),
    };
    const job = { ...ordered, ...fresh, level, plan: level.plan, step };
    this.jobs.set(job.order, job);
    this.checkMayWork(job);
    if (purpose?.$case === 'compensates') this.undoing(level, purpose.value);
    if (purpose?.$case === 'refreshesFor') this.jobs.get(purpose.value.order)!.refreshedFor.add(purpose.value.call);
    const isStep = (it: Job): boolean => !!it.assignee && !!it.step && !it.purpose;
    for (const [limit, jobs] of assignee && isStep(job) ? this.bounds(job, 'steps', false) : []) {
      assert(jobs.filter(isStep).length <= limit, 'too many steps were ordered');
    }
    if (!held) this.offered(job);
  }

  private offered(job: Job): void {
    this.checkMayWork(job);
    if (job.purpose) return;
    this.takeResources(job);
    job.working = true;
    for (const [limit, jobs] of this.bounds(job, 'concurrency', false)) {
      assert(jobs.filter(({ working }) => working).length <= limit, 'too many orders are at work');
    }
  }

  private observed({ level, stepId }: Job, content: number): void {
    const value = content ? this.json(content) : level.outputs.get(stepId)?.value;
    level.outputs.set(stepId, { value, atMs: this.run.nowMs });
  }

  private checkMayWork({ level, plan, step, stepId, purpose }: Job): void {
    if (typeof purpose?.value === 'string') return;
    assert(!level.closed, 'work went on in a plan that is ending');
    if (stepId === '') return;
    assert(step && plan && plan === level.plan, 'work went on under a superseded plan');
    assert(this.run.nowMs < level.startedAtMs + (plan.deadlineMs ?? Infinity), 'work went on past a deadline');
    const holds = (name: string): boolean => {
      if (name === 'fresh') return this.run.nowMs < FRESH_UNTIL_MS;
      return name === 'calm' ? !this.alarmed : level.outputs.get(name.slice('ok_'.length))?.value === true;
    };
    assert(purpose ?? (step.assumes ?? []).every(holds), 'work went on though an assumption does not hold');
  }

  private takeResources(job: Job): void {
    if (!job.begun) this.checkFree(job, [job.step?.resources ?? []].flat());
    job.begun = true;
  }

  private checkFree(job: Job, names: string[], ownKey?: string): void {
    const holds = (it: Job): boolean => it.begun && (it.open || [...it.children].some(({ ended }) => !ended));
    const others = [...this.jobs.values()].filter((it) => holds(it) && !lineOf(job).includes(it));
    const writes = [...this.tries.values()].filter(
      (it) => !it.happenedAs && it.grant.tool === 'write' && it.grant.idempotencyKey !== ownKey,
    );
    const held = [
      ...others.flatMap(({ step }) => step?.resources ?? []),
      ...writes.map(({ args }) => `file:${args.path}`),
    ];
    assert(!names.some((name) => held.includes(name)), 'two branches hold one resource');
  }

  private reserved(job: Job, { call, amount }: events.BudgetReserved): void {
    this.costs.set(`${job.order} ${call}`, { job, amount: amount! });
    for (const [dimension, field, unit] of [
      ['tokens', 'tokens', 1],
      ['usd', 'microUsd', 1e6],
    ] as const) {
      for (const [limit, jobs] of amount![field] > 0 ? this.bounds(job, dimension, true) : []) {
        const costs = [...this.costs.values()].filter((cost) => jobs.includes(cost.job));
        assert(costs.reduce((sum, cost) => sum + cost.amount[field], 0) <= limit * unit, 'a budget was passed');
      }
    }
  }

  private granted(job: Job, grant: events.EffectGranted): void {
    const args = this.json(grant.inputContent) as Args;
    const line = job.purpose ? [] : lineOf(job);
    assert.equal(job.holder, grant.holder, 'an effect was granted to one who does not hold the attempt');
    assert(!job.step?.isolated, 'an isolated order was granted an effect');
    for (const each of line) {
      this.checkMayWork(each);
      this.checkFresh(each, job.refreshedFor.has(grant.call));
      assert(each.open && (each.level.parent?.children.has(each.level) ?? true), 'nobody awaits the effect');
    }
    const demands = [...line.map(({ step }) => step?.approval), grant.tool === 'refund' && LARGE];
    if (demands.some((demand) => demand === true || (demand === LARGE && args.amount! > 50))) this.spend(grant, args);
    if (grant.tool === 'write') this.checkFree(job, [`file:${args.path}`], grant.idempotencyKey);

    const earlier = this.tries.get(grant.idempotencyKey);
    assert(!earlier?.happenedAs, 'an effect that has happened was granted again');
    assert(!earlier || grant.idempotent, 'an effect with an unknown outcome was granted again');
    this.tries.set(grant.idempotencyKey, { job, args, grant, tries: (earlier?.tries ?? 0) + 1 });
    const others = [...this.tries.values()].filter((it) => it.grant !== grant && it.undo !== 'ended');
    assert(!grant.key || !others.some((it) => it.grant.key === grant.key), 'two effects have one named key');
    assert(!job.purpose || !others.some((it) => it.job === job), 'a compensation was made twice');
  }

  private checkFresh({ plan, step, level }: Job, wasReadForIt: boolean): void {
    for (const name of step?.assumes ?? []) {
      const { maxAgeMs } = Object(plan?.assumptions?.[name]) as { maxAgeMs?: number };
      if (maxAgeMs === undefined) continue;
      const ageMs = this.run.nowMs - level.outputs.get(name.slice('ok_'.length))!.atMs;
      assert(ageMs <= (wasReadForIt ? OWN_READING_MS : maxAgeMs), 'an effect rests on an output that is too old');
    }
  }

  private spend({ order, tool, idempotencyKey }: events.EffectGranted, args: Args): void {
    const matching = [...this.asks.values()].filter(
      (ask) =>
        ask.status === AskStatus.APPROVED && isDeepStrictEqual([ask.order, ask.tool, ask.args], [order, tool, args]),
    );
    const approval =
      matching.find(({ spentOn }) => spentOn === idempotencyKey) ??
      matching.find(({ spentOn }) => !spentOn || !this.tries.has(spentOn));
    assert(approval, 'an effect was granted without an unspent approval of its arguments');
    approval.spentOn = idempotencyKey;
  }

  private settled({ idempotencyKey, happened, byPerson, byReconciler }: events.EffectSettled): void {
    const effect = this.tries.get(idempotencyKey)!;
    assert(!effect.happenedAs, 'an effect was settled twice');
    if (happened) effect.happenedAs = ++this.happened;
    // A worker speaks only for its own try.
    else if (effect.tries === 1 || byPerson || byReconciler) this.tries.delete(idempotencyKey);
  }

  private undoing(level: Level, key: string): void {
    const effect = this.tries.get(key);
    assert(effect?.happenedAs, 'an effect that did not happen was compensated');
    assert(!effect.undo, 'an effect was compensated twice');
    assert(effect.happenedAs < level.undoneAs, 'compensations ran out of order');
    assert(
      !this.under(level).some(({ open, purpose }) => open && purpose?.value !== key),
      'a compensation ran beside other work',
    );
    effect.undo = 'ordered';
    level.undoneAs = effect.happenedAs;
  }

  private undone({ idempotencyKey }: events.CompensationEnded): void {
    const effect = this.tries.get(idempotencyKey)!;
    assert(effect.happenedAs && effect.undo !== 'ended', 'a compensation ended twice');
    effect.undo = 'ended';
  }
}
