import { ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import type { RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import type { ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import { limits } from '#lib/contracts/limits.js';
import { addressKey, type Address } from '#lib/log/decider.js';
import { laneSubject, type WorkQueue } from '#lib/log/work-queue.js';
import { ChurnMap, ChurnSet } from '#lib/platform/churn.js';
import { sleep, type Clock } from '#lib/platform/clock.js';
import { claimIsLogged } from '#lib/runs/queries.js';
import type { Order, RunState } from '#lib/runs/state.js';
import { reportBacklog, type Backlogged } from './backlog-metrics.js';
import { Offers, type Pending, type ServedQueue } from './flow/offers.js';
import type { Throttle } from './flow/throttle.js';
import { managerMetrics } from './metrics.js';
import { traceWait } from './run-spans.js';

const HEARTBEATS_PER_LEASE = 4;
const MAX_TICK_MS = 500;
/** The causes with which only its holder's own report ends an attempt. */
const REPORTED = new Set([
  ReasonKind.WORK_FAILED,
  ReasonKind.CONTRACT_UNMET,
  ReasonKind.EVIDENCE_MISSING,
  ReasonKind.BUDGET_EXHAUSTED,
  ReasonKind.PLANNER_GAVE_UP,
  ReasonKind.OUTCOME_UNKNOWN,
  ReasonKind.DENIED,
]);

export type DispatchQueue = ServedQueue & Pick<WorkQueue, 'hint'>;

/** An attempt that is on offer or held. */
export interface OpenAttempt extends Pending {
  readonly address: Address;
  readonly kind: ContractKind;
  readonly shared: boolean;
  readonly needsLoggedClaim: boolean;
  readonly traceparent: string;
  /** When this owner learnt of it. */
  readonly orderedAtMs: number;
  /** Whether the log has the holder's claim. */
  logged: boolean;
  heldSinceMs: number;
  /** Counted in ticks and not in time, so that a pause of this process loses no worker. */
  silentTicks: number;
}

/** A worker's wish for the attempt that follows its report. */
export interface Wish {
  readonly address: Address;
  readonly subject: string;
  readonly holder: string;
  /** Kept off the queue for it. */
  kept: OpenAttempt | undefined;
}

export interface DispatcherOptions {
  readonly partition: number;
  readonly queue: DispatchQueue;
  readonly throttle: Throttle;
  readonly clock: Clock;
  readonly attemptLeaseMs: number;
  readonly stopped: AbortSignal;
  /** Ends an attempt whose holder has fallen silent. */
  lose(attempt: OpenAttempt): Promise<unknown>;
}

/** Follows a partition's committed orders: offers those that are open, and watches those that are held. */
export class Dispatcher {
  readonly heartbeatIntervalMs: number;
  private readonly runs = new ChurnMap<string, Map<number, OpenAttempt>>();
  private readonly held = new ChurnSet<OpenAttempt>();
  private readonly wishes = new ChurnMap<string, Wish>();
  private readonly offers: Offers;
  private openCount = 0;

  constructor(private readonly options: DispatcherOptions) {
    this.heartbeatIntervalMs = Math.ceil(options.attemptLeaseMs / HEARTBEATS_PER_LEASE);
    this.offers = new Offers(options, () => this.all());
    reportBacklog(() => this.backlog(), options.stopped);
    void this.tick();
  }

  find(address: Address, { order, attempt }: { order: number; attempt: number }): OpenAttempt | undefined {
    const open = this.runs.get(addressKey(address))?.get(order);
    return open?.offer.attempt === attempt ? open : undefined;
  }

  /** The run's attempt that is kept for a holder, or held by it. */
  meantFor(address: Address, holder: string): OpenAttempt | undefined {
    const key = addressKey(address);
    const wish = this.wishes.get(key);
    if (wish?.holder === holder) return wish.kept;
    for (const open of this.runs.get(key)?.values() ?? []) if (open.holder === holder) return open;
    return undefined;
  }

  /** Keeps the run's next attempt in the same lane off the queue, until `endWish`. A run has one wish at a time. */
  wish({ address, subject }: OpenAttempt, holder: string): Wish | undefined {
    const key = addressKey(address);
    if (this.wishes.has(key)) return undefined;
    const wish = { address, subject, holder, kept: undefined };
    this.wishes.set(key, wish);
    return wish;
  }

  /** Offers what was kept, unless it has been claimed. */
  endWish({ address, kept }: Wish): void {
    this.wishes.delete(addressKey(address));
    if (kept && kept.holder === undefined && this.find(address, kept.offer) === kept) this.offers.offer(kept);
  }

  /** Whether a limit holds the attempt back. An offer from before that may still be on the queue. */
  withholds(address: Address, attempt: { order: number; attempt: number }): boolean {
    return this.options.throttle.active && this.offers.withholds(this.find(address, attempt));
  }

  /** The run's orders that have waited a while for a contract that no live worker serves. */
  unserved(address: Address, state: RunState): Order[] {
    if (this.offers.allServed) return [];
    return [...state.orders.values()].filter((order) => {
      const open = this.find(address, { order: order.number, attempt: order.attempt });
      return order.phase === 'offered' && open !== undefined && this.offers.isUnserved(open);
    });
  }

  /** The ids of a tenant's runs that have such an order. */
  unservedRuns(tenant: string): string[] {
    const ids = new Set<string>();
    for (const open of this.offers.allServed ? [] : this.all())
      if (open.address.tenant === tenant && this.offers.isUnserved(open)) ids.add(open.address.id);
    return [...ids];
  }

  /** Why it should be given no new run, if it should not. All that is on offer is in memory. */
  get overload(): string | undefined {
    return this.openCount < limits.partitionOrders
      ? undefined
      : `${this.openCount} work orders are waiting for workers`;
  }

  /** Takes the attempt off offer, and starts or renews its holder's lease. */
  hold(open: OpenAttempt, holder: string, logged: boolean): void {
    if (open.holder === undefined) {
      const nowMs = this.options.clock.now();
      managerMetrics.orderWaitSeconds.observe((nowMs - open.orderedAtMs) / 1_000);
      traceWait(open, nowMs);
    }
    this.renew(open, holder, logged);
  }

  private renew(open: OpenAttempt, holder: string, logged: boolean): void {
    if (open.holder !== holder) open.heldSinceMs = this.options.clock.now();
    open.holder = holder;
    open.logged ||= logged;
    open.silentTicks = 0;
    this.held.add(open);
    this.offers.claimed(open);
  }

  loaded(address: Address, state: RunState): void {
    for (const [number, { offer }] of this.runs.get(addressKey(address)) ?? []) {
      const order = state.orders.get(number);
      if (order?.attempt !== offer.attempt || order.phase === 'resting') this.close(address, number, true);
    }
    for (const order of state.orders.values()) if (order.phase !== 'resting') this.follow(address, state, order, true);
  }

  /** Goes by the events, since `state` may hold orders that are not committed yet. */
  committed(address: Address, events: readonly RunEvent[], state: RunState): void {
    for (const { event } of events) {
      switch (event?.$case) {
        case 'workOrdered':
        case 'workResumed': {
          const order = state.orders.get(event.value.order);
          const attempt = event.$case === 'workResumed' ? event.value.attempt : event.value.held ? undefined : 1;
          if (order && order.attempt === attempt && order.phase !== 'resting')
            this.follow(address, state, order, false);
          break;
        }
        case 'workClaimed': {
          const open = this.runs.get(addressKey(address))?.get(event.value.order);
          if (open) this.hold(open, event.value.holder, true);
          break;
        }
        case 'attemptEnded': {
          const { order, cause } = event.value;
          this.close(address, order, cause !== undefined && !REPORTED.has(cause.kind));
          break;
        }
        case 'handedOff':
        case 'workAccepted':
        case 'workWithdrawn':
          this.close(address, event.value.order, event.$case === 'workWithdrawn');
          break;
        default:
      }
    }
  }

  private follow(address: Address, state: RunState, order: Order, trustClaim: boolean): void {
    const { number, attempt, assignee } = order;
    const { name, version, shared } = assignee;
    const known = this.find(address, { order: number, attempt });
    const open = known ?? {
      address,
      offer: { tenant: address.tenant, runId: address.id, order: number, attempt },
      subject: laneSubject({ tenant: address.tenant, shared, name, version }),
      priority: state.started?.priority ?? 0,
      assignee,
      ticket: undefined,
      openedAtMs: 0,
      kind: assignee.kind,
      shared,
      needsLoggedClaim: claimIsLogged(assignee),
      traceparent: state.started?.traceparent ?? '',
      orderedAtMs: this.options.clock.now(),
      holder: undefined,
      logged: false,
      heldSinceMs: 0,
      silentTicks: 0,
    };
    if (!known) {
      this.close(address, number, true);
      const key = addressKey(address);
      this.runs.set(key, (this.runs.get(key) ?? new Map<number, OpenAttempt>()).set(number, open));
      this.openCount++;
      this.offers.open(open);
    }
    if (trustClaim && order.phase === 'claimed') {
      if (!open.logged) this.renew(open, order.holder, true);
    } else if (!known) {
      const wish = this.wishes.get(addressKey(address));
      if (wish?.subject === open.subject && !wish.kept && this.offers.maySkipQueue(open)) wish.kept = open;
      else this.offers.offer(open);
    }
  }

  /** `unasked` says that a holder would not know. It gets a hint, so that it need not wait for its next heartbeat. */
  private close(address: Address, order: number, unasked: boolean): void {
    const key = addressKey(address);
    const orders = this.runs.get(key);
    const open = orders?.get(order);
    if (!orders || !open) return;
    orders.delete(order);
    if (orders.size === 0) this.runs.delete(key);
    this.openCount--;
    this.held.delete(open);
    this.offers.close(open);
    if (unasked && open.holder !== undefined) this.options.queue.hint(open.holder);
  }

  private *all(): Iterable<OpenAttempt> {
    for (const orders of this.runs.values()) yield* orders.values();
  }

  private *backlog(): Iterable<Backlogged> {
    const nowMs = this.options.clock.now();
    for (const { address, assignee, shared, holder, ticket, orderedAtMs } of this.all()) {
      const phase = holder !== undefined ? 'held' : ticket?.state === 'waiting' ? 'throttled' : 'waiting';
      yield { tenant: shared ? undefined : address.tenant, name: assignee.name, phase, ageMs: nowMs - orderedAtMs };
    }
  }

  private async tick(): Promise<void> {
    const { attemptLeaseMs, clock, partition, stopped } = this.options;
    const tickMs = Math.min(MAX_TICK_MS, this.heartbeatIntervalMs);
    while (!stopped.aborted) {
      this.offers.tick(tickMs);
      for (const open of this.held) {
        if (open.silentTicks++ * tickMs < attemptLeaseMs) continue;
        // If this fails, it is tried again after another lease.
        open.silentTicks = 0;
        managerMetrics.attemptsLost.inc();
        this.options.lose(open).catch(() => undefined);
      }
      managerMetrics.openOrders.set({ partition, phase: 'waiting' }, this.openCount - this.held.size);
      managerMetrics.openOrders.set({ partition, phase: 'held' }, this.held.size);
      await sleep(clock, tickMs, stopped);
    }
    for (const phase of ['waiting', 'held']) managerMetrics.openOrders.remove({ partition, phase });
  }
}
