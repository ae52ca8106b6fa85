import assert from 'node:assert/strict';
import { ReasonKind, RunStatus, type Run } from '#lib/contracts/generated/premise/v1/run.js';
import type { EffectGranted, RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import {
  ContractKind,
  type NextAttempt,
  type Offer,
  type WorkerReply,
  type WorkerRequest,
} from '#lib/contracts/generated/premise/v1/worker.js';
import type { Clock } from '#lib/platform/clock.js';

const MAY_COME_LATE = ['usageRecorded', 'effectSettled', 'keyLetGo', 'keyInformed'];

interface LoggedOrder {
  readonly planVersion: number;
  readonly mustClaim: boolean;
  /** It compensates or reconciles, and so goes on whatever becomes of the plan. */
  readonly exempt: boolean;
  /** The holder of attempt n is at n - 1. */
  readonly holders: (string | undefined)[];
  readonly recordedCalls: Set<number>;
  /** Whether its latest attempt is on offer or held. */
  open: boolean;
}

/** Leave for one try of an effect. */
export interface LoggedGrant extends EffectGranted {
  readonly attempt: number;
  readonly committedAtMs: number;
}

/** One run as its committed events tell it. It shares no code with the rules that it checks. */
export class RunAudit {
  readonly grants: LoggedGrant[] = [];
  ended: RunStatus | undefined;
  cancelled = false;
  private events = 0;
  private closing = false;
  /** 0 while no plan is current. */
  private planVersion = 0;
  private readonly orders = new Map<number, LoggedOrder>();
  private readonly effects = new Map<string, 'tried' | 'happened'>();

  constructor(
    private readonly met: Set<string>,
    private readonly clock: Clock,
  ) {}

  committed({ event, child }: RunEvent): void {
    assert(event);
    const { $case, value } = event;
    this.met.add($case);
    assert.equal($case === 'runStarted', this.events++ === 0, 'a run starts once');
    assert(this.ended === undefined || MAY_COME_LATE.includes($case), `${$case} came after the end of its run`);
    switch ($case) {
      case 'planAdopted':
        assert(!this.closing, 'a plan was adopted for a run that is ending');
        if (!child) this.planVersion = value.version;
        break;
      case 'planSuperseded':
        if (!child) this.planVersion = 0;
        break;
      case 'runClosing':
        this.closing = true;
        this.cancelled ||= value.status === RunStatus.CANCELLED;
        break;
      case 'runEnded':
        assert.equal(value.status === RunStatus.CANCELLED, this.cancelled, 'a cancel decides how a run ends');
        this.ended = value.status;
        break;
      case 'workOrdered': {
        const { assignee, purpose, held } = value;
        const exempt = purpose !== undefined && purpose.$case !== 'refreshesFor';
        assert(!this.closing || exempt, 'work was ordered for a run that is ending');
        const mustClaim = assignee?.kind !== ContractKind.TOOL || assignee.effect || assignee.metered;
        const order = {
          mustClaim,
          exempt,
          holders: held ? [] : [undefined],
          recordedCalls: new Set<number>(),
          open: !held,
        };
        if (purpose) this.met.add(purpose.$case);
        this.orders.set(value.order, { ...order, planVersion: this.planVersion });
        break;
      }
      case 'workResumed': {
        const order = this.order(value);
        assert(!order.open, 'an order has two attempts at once');
        assert.equal(value.attempt, order.holders.push(undefined));
        order.open = true;
        break;
      }
      case 'workClaimed': {
        const { holders, open } = this.order(value);
        assert(open && holders.at(-1) === undefined, 'an attempt has two holders');
        holders[holders.length - 1] = value.holder;
        break;
      }
      case 'callRecorded':
        assert(!this.closing, 'a call was remembered for a run that is ending');
        assert(!this.order(value).recordedCalls.has(value.call), 'a call was recorded twice');
        this.order(value).recordedCalls.add(value.call);
        break;
      case 'attemptEnded':
        this.met.add(value.cause ? ReasonKind[value.cause.kind] : 'suspended');
        this.order(value).open = false;
        break;
      case 'workAccepted':
        assert(
          !this.closing || this.order(value).exempt || this.hasHappened(value.order),
          'a result was accepted for a run that is ending',
        );
        this.order(value).open = false;
        break;
      case 'handedOff':
      case 'workWithdrawn':
        this.order(value).open = false;
        break;
      case 'effectGranted':
        this.granted(value);
        break;
      case 'effectSettled':
        if (value.byPerson) this.met.add(value.happened ? 'settledAsHappened' : 'settledAsNotHappened');
        if (value.byReconciler) this.met.add(value.happened ? 'reconciledAsHappened' : 'reconciledAsNotHappened');
        if (value.happened) this.effects.set(value.idempotencyKey, 'happened');
        else this.effects.delete(value.idempotencyKey);
        break;
      case 'effectAdopted':
        this.effects.set(value.idempotencyKey, 'happened');
        break;
      case 'usageRecorded':
        if (value.presumed) this.met.add('usagePresumed');
        break;
      default:
    }
  }

  checkOffer({ order, attempt }: Pick<Offer, 'order' | 'attempt'>): void {
    assert(attempt <= (this.orders.get(order)?.holders.length ?? 0), 'an attempt left before its commit');
  }

  checkReply(envelope: WorkerRequest, { reply }: WorkerReply): void {
    const { attempt, holder, request } = envelope;
    assert(reply && request);
    if (reply.$case === 'refusal') return void this.met.add(`${request.$case}Refused`);
    this.checkOffer(envelope);
    const { holders, mustClaim, open, recordedCalls } = this.order(envelope);
    assert(!mustClaim || holders[attempt - 1] === holder, `a ${request.$case} was accepted without a logged claim`);
    if (request.$case === 'report' || request.$case === 'suspend') {
      assert(!open || attempt < holders.length, `a ${request.$case} was answered before its commit`);
      if (reply.$case === 'acknowledged' && reply.value.next) this.checkHandedOver(envelope, reply.value.next);
    } else if (request.$case === 'journal' && !request.value.idempotencyKey) {
      assert(recordedCalls.has(request.value.call), 'a journal entry was answered before its commit');
    } else if (request.$case === 'gate' && reply.$case === 'grant') {
      const { idempotencyKey, recordedOutput } = reply.value;
      const logged = recordedOutput
        ? this.effects.get(idempotencyKey) === 'happened'
        : this.grants.some((grant) => grant.holder === holder && grant.call === request.value.call);
      assert(logged, 'a grant left before its commit');
      if (recordedOutput) this.met.add('effectReplayed');
    } else if (reply.$case === 'assignment' && reply.value.journal.length > 0) this.met.add('journalReplayed');
  }

  checkView({ lastEvent, status }: Run): void {
    assert(lastEvent > 0 && lastEvent <= this.events, 'a view left before its commit');
    if (status !== RunStatus.RUNNING && status !== RunStatus.WAITING) assert.equal(status, this.ended);
  }

  private checkHandedOver({ nextHolder: holder }: WorkerRequest, { order, attempt, assignment }: NextAttempt): void {
    assert(holder && assignment, 'a worker was handed work that it had not asked for');
    this.met.add('nextHandedOver');
    this.checkReply(
      { order, attempt, holder, nextHolder: '', request: { $case: 'claim', value: {} } },
      { reply: { $case: 'assignment', value: assignment } },
    );
  }

  private granted(grant: EffectGranted): void {
    const { holders, open, planVersion, exempt } = this.order(grant);
    const earlier = this.effects.get(grant.idempotencyKey);
    assert(exempt || !this.closing, 'an effect was granted after a cancel or a deadline');
    assert(exempt || planVersion === this.planVersion, 'an effect was granted under a superseded plan');
    assert(open && holders.at(-1) === grant.holder, 'an effect was granted to one who does not hold the attempt');
    assert(earlier !== 'happened', 'an effect that has happened was granted again');
    assert(!earlier || grant.idempotent, 'an effect with an unknown outcome was granted again');
    if (earlier) this.met.add('effectTriedAgain');
    this.effects.set(grant.idempotencyKey, 'tried');
    this.grants.push({ ...grant, attempt: holders.length, committedAtMs: this.clock.now() });
  }

  private hasHappened(order: number): boolean {
    return this.grants.some((grant) => grant.order === order && this.effects.get(grant.idempotencyKey) === 'happened');
  }

  private order({ order }: { order: number }): LoggedOrder {
    const logged = this.orders.get(order);
    assert(logged, `order ${order} is not in the log`);
    return logged;
  }
}
