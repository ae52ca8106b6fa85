import { createHash } from 'node:crypto';
import {
  AckPolicy,
  createInbox,
  DiscardPolicy,
  ErrorCode,
  nanos,
  NatsError,
  RetentionPolicy,
  StorageType,
  type Msg,
} from 'nats';
import { utf8 } from '#lib/contracts/text.js';
import { systemClock } from '#lib/platform/clock.js';
import { hasCode, messageOf } from '#lib/platform/errors.js';
import type { Nats } from './jetstream/connection.js';
import { refusedWith } from './jetstream/jetstream-errors.js';
import { token } from './names.js';

const STREAM = 'PREMISE_WORK';
/** Longer than the manager ever waits before it offers again, so that a queue nobody serves stays small. */
const OFFER_TTL_MS = 600_000;
/** Each lane has a consumer, and since 2.15 the server allows 1,000 unless the stream names a number. */
const MAX_LANES = 100_000;
/** The server allows 255. */
const MAX_CONSUMER_NAME_CHARS = 200;
const PULL_EXPIRES_MS = 2_000;
const PRESENCE_TIMEOUT_MS = 2_000;
const ACK = Buffer.from('+ACK');
const NAK = Buffer.from('-NAK');
/** The statuses with which the server ends a pull and says how much of it was left. */
const PULL_ENDED = [408, 409];

/** One kind of work: a contract's name and version. Shared workers serve it for every tenant. */
export interface Lane {
  readonly tenant: string;
  readonly shared: boolean;
  readonly name: string;
  readonly version: string;
}

/** One message from the queue. */
export interface Delivery {
  readonly data: Uint8Array;
  ack(): void;
  /** Gives it back for another worker. */
  nak(): void;
}

/** Where a lane's messages go. */
export function laneSubject({ tenant, shared, name, version }: Lane): string {
  return `premise.work.${token(tenant)}.${shared ? 'shared' : 'own'}.${token(name)}.${token(version)}`;
}

/** Where a lane's workers say that they are there, whether or not they have a slot free. */
function presenceSubject(subject: string): string {
  return subject.replace('premise.work.', 'premise.presence.');
}

function hintSubject(workerId: string): string {
  return `premise.hints.${token(workerId)}`;
}

function consumerOf(lane: Lane): { name: string; filter: string } {
  const tokens = laneSubject(lane).split('.');
  if (lane.shared) tokens[2] = '*';
  const name = tokens.slice(lane.shared ? 3 : 2).join('~');
  return {
    name: name.length > MAX_CONSUMER_NAME_CHARS ? createHash('sha256').update(name).digest('hex') : name,
    filter: tokens.join('.'),
  };
}

/** A queue in memory that only delivers. It may vanish, or deliver twice, and its users allow for both. */
export class WorkQueue {
  constructor(private readonly nats: Nats) {}

  /** Makes the queue if it is gone. The result changes whenever it has been made again. */
  async ensure(): Promise<string> {
    const config = {
      name: STREAM,
      subjects: ['premise.work.>'],
      storage: StorageType.Memory,
      retention: RetentionPolicy.Workqueue,
      discard: DiscardPolicy.Old,
      max_consumers: MAX_LANES,
    };
    return (await this.nats.ensureStream(config, OFFER_TTL_MS)).created;
  }

  /** Sends without waiting to hear that it arrived. */
  offer(subject: string, data: Uint8Array): void {
    systemClock.soon(() => this.nats.tell(subject, data));
  }

  /** How many messages of a subject are waiting or unacknowledged. A queue that is gone has none. */
  async depth(subject: string): Promise<number> {
    return (await this.nats.findStream(STREAM, subject))?.state.subjects?.[subject] ?? 0;
  }

  /** Whether a worker that is connected takes a subject's messages. One that is too busy to answer counts. */
  async isServed(subject: string): Promise<boolean> {
    const { nats } = this;
    return nats.ask(async () => {
      try {
        await nats.core.request(presenceSubject(subject), undefined, { timeout: PRESENCE_TIMEOUT_MS });
        return true;
      } catch (error) {
        const code = error instanceof NatsError ? error.code : undefined;
        if (code !== ErrorCode.NoResponders && code !== ErrorCode.Timeout) throw error;
        return code === ErrorCode.Timeout;
      }
    });
  }

  /** Tells a holder, `<worker id>.<n>`, that its attempt may be over. The hint may be lost. */
  hint(holder: string): void {
    this.nats.tell(hintSubject(holder.replace(/\.\d+$/, '')), Buffer.from(holder));
  }

  /** Passes on the hints for one worker's holders, until the result is called. */
  hearHints(workerId: string, listener: (holder: string) => void): () => void {
    const subscription = this.nats.subscribe(hintSubject(workerId), ({ data }) => listener(utf8(data)));
    return () => subscription.unsubscribe();
  }

  /** Starts taking a lane's messages, never more than `free()` allows. */
  async consume(lane: Lane, ackWaitMs: number, receiver: Receiver): Promise<LaneConsumer> {
    const { name, filter } = consumerOf(lane);
    const ensure = (): Promise<void> => this.ensureConsumer(name, filter, ackWaitMs);
    // If NATS is away, the first pull goes unanswered, and the consumer is made then.
    await ensure().catch((error: unknown) => {
      if (!hasCode(error, 'unavailable')) throw error;
    });
    return new LaneConsumer(this.nats, name, filter, ensure, receiver);
  }

  private async ensureConsumer(name: string, filter: string, ackWaitMs: number): Promise<void> {
    const { consumers } = this.nats.jsm;
    const changeable = { ack_wait: nanos(ackWaitMs), max_ack_pending: -1, inactive_threshold: nanos(OFFER_TTL_MS) };
    const fixed = {
      durable_name: name,
      filter_subject: filter,
      ack_policy: AckPolicy.Explicit,
      max_waiting: 65_536,
      mem_storage: true,
    };
    await this.ensure();
    try {
      await this.nats.ask(() => consumers.add(STREAM, { ...fixed, ...changeable }));
    } catch (error) {
      if (!refusedWith(error, 'consumerExists')) throw error;
      await this.nats.ask(() => consumers.update(STREAM, name, changeable));
    }
  }
}

export interface Receiver {
  /** How many more messages can be worked on now. */
  free(): number;
  receive(delivery: Delivery): void;
}

/** Pulls for free slots on one standing subscription: the client's `fetch` makes a new one each time. */
export class LaneConsumer {
  /** Messages that have been asked for and have not come. */
  private asked = 0;
  private askedAtMs = 0;
  private scheduled = false;
  private broken = false;
  private repairing = false;
  private stopped = false;
  private reconnections = 0;
  private readonly inbox = createInbox();
  private readonly cleanUps: (() => void)[];

  constructor(
    private readonly nats: Nats,
    private readonly consumer: string,
    filter: string,
    private readonly ensure: () => Promise<void>,
    private readonly receiver: Receiver,
  ) {
    const subscription = nats.subscribe(this.inbox, (message) => this.hear(message));
    const presence = nats.subscribe(presenceSubject(filter), (message) => message.respond(), 'workers');
    const watchdog = setInterval(() => {
      if (this.asked > 0 && performance.now() - this.askedAtMs > 2 * PULL_EXPIRES_MS) this.broken = true;
      if (this.broken) void this.repair();
    }, PULL_EXPIRES_MS / 4);
    this.cleanUps = [
      // Draining hands back what is already on its way, which would otherwise wait out the ack wait.
      () => void subscription.drain().catch(() => undefined),
      () => presence.unsubscribe(),
      () => clearInterval(watchdog),
      nats.onReconnect(() => {
        this.reconnections++;
        void this.repair();
      }),
    ];
    this.refill();
  }

  /**
   * Asks for as much as there is room for. Call it whenever a slot is freed. There is one pull at a time, since the
   * server deals messages out among pulls, and a worker with more of them would get more than its share.
   */
  refill(): void {
    if (this.scheduled || this.asked > 0) return;
    this.scheduled = true;
    systemClock.soon(() => {
      this.scheduled = false;
      const batch = this.receiver.free();
      if (batch <= 0 || this.broken || this.stopped) return;
      this.asked = batch;
      this.askedAtMs = performance.now();
      const request = Buffer.from(JSON.stringify({ batch, expires: nanos(PULL_EXPIRES_MS) }));
      this.nats.tell(`$JS.API.CONSUMER.MSG.NEXT.${STREAM}.${this.consumer}`, request, this.inbox);
    });
  }

  stop(): void {
    this.stopped = true;
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
  }

  private hear(message: Msg): void {
    const { data, reply, headers } = message;
    if (reply) {
      this.asked = Math.max(0, this.asked - 1);
      const { reconnections } = this;
      // A queue that was made again counts from 1, so a late answer would settle another message.
      const answer = (verdict: Buffer): void => {
        if (reconnections === this.reconnections) this.nats.tell(reply, verdict);
      };
      const delivery = { data, ack: () => systemClock.soon(() => answer(ACK)), nak: () => answer(NAK) };
      if (this.stopped || this.receiver.free() <= 0) delivery.nak();
      else this.receiver.receive(delivery);
      this.refill();
    } else if (headers && PULL_ENDED.includes(headers.code) && headers.has('Nats-Pending-Messages')) {
      this.asked = Math.max(0, this.asked - Number(headers.get('Nats-Pending-Messages')));
      this.refill();
    } else this.broken = true;
  }

  /** The consumer, or the whole queue, may be gone, and with it every pull. */
  private async repair(): Promise<void> {
    this.broken = true;
    if (this.repairing || this.stopped || !this.nats.connected) return;
    this.repairing = true;
    try {
      await this.ensure();
      this.broken = false;
      this.asked = 0;
      this.refill();
    } catch (error) {
      this.nats.options.logger.debug({ consumer: this.consumer, cause: messageOf(error) }, 'cannot reach the queue');
    } finally {
      this.repairing = false;
    }
  }
}
