import { Offer, type Contract, type Pull } from '#lib/contracts/generated/premise/v1/worker.js';
import type { PulledOffer } from '#lib/contracts/generated/premise/v1/worker_service.js';
import { limits } from '#lib/contracts/limits.js';
import type { Delivery, LaneConsumer, WorkQueue } from '#lib/log/work-queue.js';
import { PremiseError } from '#lib/platform/errors.js';

/** How long the queue waits for a claim before it delivers an offer again. */
const ACK_WAIT_MS = 5_000;

interface Lane {
  free: number;
  consumer?: LaneConsumer;
}

/** Pulls from a tenant's own lanes of the queue, for one worker. */
export class PulledLanes {
  private readonly lanes = new Map<string, Lane>();
  /** Offers that were sent and are not yet claimed, oldest first. */
  private readonly unclaimed = new Map<string, { delivery: Delivery; sentAtMs: number }>();
  private stopped = false;

  constructor(
    private readonly tenant: string,
    private readonly send: (offer: PulledOffer) => void,
  ) {}

  async open(queue: WorkQueue, contracts: readonly Contract[]): Promise<void> {
    for (const { name, version } of contracts) {
      const lane: Lane = { free: 0 };
      this.lanes.set(`${name} ${version}`, lane);
      lane.consumer = await queue.consume({ tenant: this.tenant, shared: false, name, version }, ACK_WAIT_MS, {
        free: () => lane.free,
        receive: (delivery) => {
          const offer = Offer.decode(delivery.data);
          lane.free--;
          this.hold(offer, delivery);
          this.send({ name, version, offer });
        },
      });
      if (this.stopped) return lane.consumer.stop();
    }
  }

  pull({ name, version, slots }: Pull): void {
    const lane = this.lanes.get(`${name} ${version}`);
    if (!lane) throw new PremiseError('input_invalid', "a pull must name one of the hello's contracts");
    lane.free = Math.min(lane.free + slots, limits.workerSlots);
    lane.consumer?.refill();
  }

  /** The manager has answered about this offer, so it need not come again. */
  settle(offer: Offer): void {
    this.release(offer)?.ack();
  }

  giveBack(offer: Offer): void {
    this.release(offer)?.nak();
  }

  /** Sends no more offers. */
  stop(): void {
    this.stopped = true;
    for (const { consumer } of this.lanes.values()) consumer?.stop();
  }

  close(): void {
    this.stop();
    for (const { delivery } of this.unclaimed.values()) delivery.nak();
    this.unclaimed.clear();
  }

  private hold(offer: Offer, delivery: Delivery): void {
    const sentAtMs = performance.now();
    // The queue has taken these back by itself.
    for (const [key, held] of this.unclaimed) {
      if (sentAtMs - held.sentAtMs < 2 * ACK_WAIT_MS) break;
      this.unclaimed.delete(key);
    }
    this.unclaimed.delete(keyOf(offer));
    this.unclaimed.set(keyOf(offer), { delivery, sentAtMs });
  }

  private release(offer: Offer): Delivery | undefined {
    const key = keyOf(offer);
    const held = this.unclaimed.get(key);
    this.unclaimed.delete(key);
    return held?.delivery;
  }
}

function keyOf({ runId, order, attempt }: Offer): string {
  return `${order} ${attempt} ${runId}`;
}
