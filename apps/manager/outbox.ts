import { encode } from '#lib/contracts/codec.js';
import { Offer } from '#lib/contracts/generated/premise/v1/worker.js';
import type { WorkQueue } from '#lib/log/work-queue.js';
import type { Clock } from '#lib/platform/clock.js';
import { managerMetrics } from './metrics.js';
import { PriorityLine } from './priority-line.js';

/** How many unclaimed offers one partition keeps on the queue for one tenant's lane. */
export const OFFER_WINDOW = 16;
/** An offer that is unclaimed this long may have been lost. */
const SUSPECT_MS = 1_500;
const FIRST_RESEND_MS = 30_000;
const LAST_RESEND_MS = 300_000;

export type OfferQueue = Pick<WorkQueue, 'ensure' | 'offer' | 'depth'>;

/** An attempt that is to be offered. */
export interface Offerable {
  readonly offer: Offer;
  readonly subject: string;
  readonly priority: number;
}

interface Sent {
  readonly serial: number;
  /** That of its first copy, which may be the one that is claimed. */
  readonly firstSerial: number;
  readonly atMs: number;
  readonly patienceMs: number;
}

interface Lane {
  readonly waiting: PriorityLine<Offerable>;
  readonly sent: Map<Offerable, Sent>;
  /** The latest offer that a worker has claimed. */
  claimedSerial: number;
}

/** Releases a bounded number of offers to the queue, highest priority first, and resends those that it has lost. */
export class Outbox {
  private readonly lanes = new Map<string, Lane>();
  private serial = 0;
  private generation: string | undefined;
  private checking = false;

  constructor(
    private readonly queue: OfferQueue,
    private readonly clock: Clock,
  ) {}

  add(item: Offerable): void {
    let lane = this.lanes.get(item.subject);
    if (!lane)
      this.lanes.set(item.subject, (lane = { waiting: new PriorityLine(), sent: new Map(), claimedSerial: 0 }));
    if (lane.sent.size < OFFER_WINDOW) this.send(lane, item, FIRST_RESEND_MS);
    else lane.waiting.add(item);
  }

  /** Makes room for the next. It does nothing for an item that is not here. */
  remove(item: Offerable, claimed: boolean): void {
    const lane = this.lanes.get(item.subject);
    if (!lane) return;
    const sent = lane.sent.get(item);
    if (!sent) return lane.waiting.delete(item);
    lane.sent.delete(item);
    if (claimed) lane.claimedSerial = Math.max(lane.claimedSerial, sent.firstSerial);
    const next = lane.waiting.first();
    if (!next) return;
    lane.waiting.delete(next);
    this.send(lane, next, FIRST_RESEND_MS);
  }

  /** Whether its lane has an unclaimed item of a higher priority. */
  outranks({ subject, priority }: Offerable): boolean {
    const lane = this.lanes.get(subject);
    if (!lane) return false;
    for (const item of lane.sent.keys()) if (item.priority > priority) return true;
    return !lane.waiting.empty && lane.waiting.highest > priority;
  }

  /** The subjects of the lanes in which an offer has gone unclaimed for a while. */
  stalled(): string[] {
    const nowMs = this.clock.now();
    const isOld = ({ atMs }: Sent): boolean => Math.abs(nowMs - atMs) >= SUSPECT_MS;
    return [...this.lanes].flatMap(([subject, { sent }]) => ([...sent.values()].some(isOld) ? [subject] : []));
  }

  /** Call it now and then. It never rejects: a queue that cannot be reached is looked at again next time. */
  async resendLost(): Promise<void> {
    if (this.checking) return;
    this.checking = true;
    await this.check().catch(() => undefined);
    this.checking = false;
  }

  private async check(): Promise<void> {
    const nowMs = this.clock.now();
    const ageMs = ({ atMs }: Sent): number => Math.abs(nowMs - atMs);
    for (const [subject, { sent }] of this.lanes) if (sent.size === 0) this.lanes.delete(subject);
    const stalled = new Set(this.stalled());
    const suspect = [...this.lanes].filter(([subject]) => stalled.has(subject));
    if (suspect.length === 0 && this.generation !== undefined) return;

    const sentBefore = this.serial;
    const generation = await this.queue.ensure();
    const remade = generation !== (this.generation ?? generation);
    this.generation = generation;
    for (const [subject, lane] of remade ? [...this.lanes] : suspect) {
      const emptied = remade || (await this.queue.depth(subject)) === 0;
      for (const [item, sent] of [...lane.sent]) {
        if (sent.serial > sentBefore || (!remade && ageMs(sent) < SUSPECT_MS)) continue;
        // The queue is first in, first out, so an offer that a later one has passed is not in it.
        const lost = emptied || sent.serial < lane.claimedSerial;
        if (!lost && ageMs(sent) < sent.patienceMs) continue;
        managerMetrics.offersResent.inc();
        this.send(lane, item, lost ? sent.patienceMs : Math.min(2 * sent.patienceMs, LAST_RESEND_MS));
      }
    }
  }

  private send(lane: Lane, item: Offerable, patienceMs: number): void {
    const serial = ++this.serial;
    const firstSerial = lane.sent.get(item)?.firstSerial ?? serial;
    lane.sent.set(item, { serial, firstSerial, atMs: this.clock.now(), patienceMs });
    this.queue.offer(item.subject, encode(Offer, item.offer));
  }
}
