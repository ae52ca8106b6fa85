import type { WorkQueue } from '#lib/log/work-queue.js';
import type { Clock } from '#lib/platform/clock.js';
import { contractLabel, managerMetrics, versionLabel } from '../metrics.js';
import { Outbox, type Offerable, type OfferQueue } from '../outbox.js';
import type { Throttle, Ticket } from './throttle.js';
import { UnservedLanes } from './unserved-lanes.js';

/** How often it asks whether lanes that have stalled have a worker. */
const LOOK_EVERY_MS = 1_000;
/** How long an attempt waits before its run says that no worker serves it. */
const UNSERVED_AFTER_MS = 2_000;

export type ServedQueue = OfferQueue & Pick<WorkQueue, 'isServed'>;

/** An open attempt, on its way to a worker or with one. */
export interface Pending extends Offerable {
  readonly assignee: { readonly name: string; readonly version: string };
  holder: string | undefined;
  /** Undefined if no limit covers it. */
  ticket: Ticket | undefined;
  /** In the time that `tick` counts. */
  openedAtMs: number;
}

export interface OffersOptions {
  readonly partition: number;
  readonly queue: ServedQueue;
  readonly throttle: Throttle;
  readonly clock: Clock;
  readonly stopped: AbortSignal;
}

/** Takes one partition's attempts through the limits and the outbox, and knows which of them no worker serves. */
export class Offers {
  private readonly outbox: Outbox;
  private readonly unserved: UnservedLanes;
  private tickedMs = 0;
  private lookedAtMs = 0;
  /** Whether the last look found work in a lane with no worker. */
  private stranded = false;
  private gauged: { partition: number; name: string; version: string }[] = [];

  constructor(
    private readonly options: OffersOptions,
    private readonly all: () => Iterable<Pending>,
  ) {
    const { queue, clock, throttle, stopped } = options;
    this.outbox = new Outbox(queue, clock);
    this.unserved = new UnservedLanes(queue);
    throttle.join(stopped);
    stopped.addEventListener('abort', () => {
      for (const { ticket } of all()) if (ticket) throttle.leave(ticket);
      this.gauge([]);
    });
  }

  get allServed(): boolean {
    return this.unserved.empty;
  }

  isUnserved({ holder, subject, openedAtMs }: Pending): boolean {
    return holder === undefined && this.unserved.has(subject) && this.tickedMs - openedAtMs >= UNSERVED_AFTER_MS;
  }

  withholds(item: Pending | undefined): boolean {
    return item?.ticket?.state === 'out' || item?.ticket?.state === 'waiting';
  }

  /** Call it first, for each attempt. */
  open(item: Pending): void {
    const { throttle } = this.options;
    item.openedAtMs = this.tickedMs;
    if (!throttle.active) return;
    item.ticket = throttle.ticket(item.offer.tenant, item.assignee.name, item.priority, () => this.outbox.add(item));
  }

  offer(item: Pending): void {
    if (!item.ticket) this.outbox.add(item);
    else if (this.unserved.has(item.subject)) this.stranded = true;
    else this.options.throttle.wait(item.ticket);
  }

  /** Whether it may go straight to a worker: no limit covers it, and nothing more urgent waits. */
  maySkipQueue(item: Pending): boolean {
    return !item.ticket && !this.outbox.outranks(item);
  }

  claimed(item: Pending): void {
    this.outbox.remove(item, true);
    this.unserved.forget(item.subject);
    if (item.ticket) this.options.throttle.start(item.ticket);
  }

  close(item: Pending): void {
    if (item.holder === undefined) this.outbox.remove(item, false);
    if (item.ticket) this.options.throttle.leave(item.ticket);
  }

  tick(tickMs: number): void {
    this.tickedMs += tickMs;
    // Before the outbox resends, which would make a stalled offer look new.
    const stalled = this.outbox.stalled();
    void this.outbox.resendLost();
    if (stalled.length === 0 && !this.stranded && this.unserved.empty) return;
    if (this.tickedMs - this.lookedAtMs < LOOK_EVERY_MS) return;
    this.lookedAtMs = this.tickedMs;
    const stranded = this.stranded || !this.unserved.empty ? this.sortOut() : [];
    this.stranded = stranded.length > 0;
    this.gauge(stranded.filter((item) => this.isUnserved(item)));
    this.unserved.check(new Set([...stalled, ...stranded.map(({ subject }) => subject)]));
  }

  /** Gives the attempts that no worker serves. They leave the limits, whose room they would otherwise keep for ever. */
  private sortOut(): Pending[] {
    const { throttle } = this.options;
    const stranded: Pending[] = [];
    for (const item of this.all()) {
      if (item.holder !== undefined) continue;
      if (this.unserved.has(item.subject)) {
        stranded.push(item);
        if (item.ticket) this.close(item);
      } else if (item.ticket) throttle.wait(item.ticket);
    }
    return stranded;
  }

  private gauge(unserved: readonly Pending[]): void {
    for (const labels of this.gauged.splice(0)) managerMetrics.unservedOrders.remove(labels);
    const counts = new Map<string, { name: string; version: string; count: number }>();
    for (const { assignee } of unserved) {
      const [name, version] = versionLabel.of(contractLabel.of(assignee.name), assignee.version);
      const key = `${name} ${version}`;
      counts.set(key, { name, version, count: (counts.get(key)?.count ?? 0) + 1 });
    }
    for (const { name, version, count } of counts.values()) {
      const labels = { partition: this.options.partition, name, version };
      managerMetrics.unservedOrders.set(labels, count);
      this.gauged.push(labels);
    }
  }
}
