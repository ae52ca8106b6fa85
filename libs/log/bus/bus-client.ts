import { createInbox, type Msg } from 'nats';
import { encode } from '#lib/contracts/codec.js';
import { CallBatch, ReplyBatch, type Call, type Reply } from '#lib/contracts/generated/premise/v1/bus.js';
import { ChurnMap } from '#lib/platform/churn.js';
import { backoffMs, sleep, systemClock } from '#lib/platform/clock.js';
import { hasCode, messageOf, PremiseError } from '#lib/platform/errors.js';
import { checkId, type Address } from '../decider.js';
import type { Nats } from '../jetstream/connection.js';
import { NO_RESPONDERS } from '../jetstream/jetstream-errors.js';
import { readManifest } from '../jetstream/store.js';
import { partitionOf } from '../names.js';
import { Batcher } from './batcher.js';
import { INLINE_BODY_BYTES, Parcels } from './parcels.js';
import { ownerChangedSubject, partitionSubject, serviceSubject } from './subjects.js';

const REPLY_TIMEOUT_MS = 5_000;
const SWEEP_MS = 250;
const EMPTY = new Uint8Array();

/** An aggregate's owner, a partition's owner, or with only a tenant, any replica. */
export type Target = Address | { readonly tenant: string; readonly partition?: number };

export interface CallOptions {
  /** How long to keep trying while the service is unavailable. */
  readonly patienceMs: number;
  /** How long the service may hold its answer on purpose. */
  readonly holdMs?: number;
  /** Ends the retries, and the wait for an answer that is being held. */
  readonly signal?: AbortSignal;
  /** The span under which the service is to put its own. */
  readonly traceparent?: string;
}

/** For a caller that repeats calls by itself. The bus hears when a handover ends, and that caller would sleep through it. */
export const THROUGH_HANDOVER: CallOptions = { patienceMs: 1_000 };

interface Outstanding {
  readonly subject: string;
  readonly expiresAtMs: number;
  readonly abandoned: AbortSignal | undefined;
  resolve(reply: Reply): void;
  reject(error: PremiseError): void;
}

/** Calls one service. Every call must be safe to repeat, since one whose answer is lost is sent again. */
export class BusClient {
  private readonly inbox = createInbox();
  private readonly outstanding = new ChurnMap<number, Outstanding>();
  /** Calls that wait for their next try. */
  private readonly resting = new Set<{ target: Target; wake(): void }>();
  private readonly parcels: Parcels;
  private readonly calls: Batcher<Call>;
  private readonly cleanUps: (() => void)[];
  private lastId = 0;
  private partitionCount: number | undefined;
  private closed = false;

  constructor(
    private readonly nats: Nats,
    private readonly service: string,
  ) {
    this.parcels = new Parcels(nats);
    // If nobody listens, NATS says so on the message's own reply subject, which therefore names the subject.
    this.calls = new Batcher((subject, calls) => {
      if (!nats.connected) return this.fail('NATS is away', (call) => call.subject === subject);
      nats.tell(
        subject,
        encode(CallBatch, { replySubject: `${this.inbox}.replies`, calls }),
        `${this.inbox}.${subject}`,
      );
    });
    const replies = nats.subscribe(`${this.inbox}.>`, (message) => this.receive(message));
    const owners = nats.subscribe(ownerChangedSubject(service, '*'), ({ subject }) => {
      const partition = Number(subject.split('.').at(-1));
      const moved = partitionSubject(service, partition);
      this.fail('its owner changed', (call) => call.subject === moved);
      // By then the calls that have just failed are resting too.
      setImmediate(() => this.wake(partition));
    });
    const sweep = setInterval(() => {
      const nowMs = performance.now();
      this.fail('it did not answer in time', (call) => call.expiresAtMs < nowMs);
      this.fail('the caller has left', (call) => call.abandoned?.aborted === true);
      if (!nats.connected) this.fail('NATS is away', () => true);
    }, SWEEP_MS);
    this.cleanUps = [
      () => replies.unsubscribe(),
      () => owners.unsubscribe(),
      () => clearInterval(sweep),
      nats.onReconnect(() => this.fail('NATS was away', () => true)),
    ];
  }

  /** Whether the service has ever started. An installation may do without one. */
  async hasStarted(): Promise<boolean> {
    this.partitionCount ??= await readManifest(this.nats, this.service).then(
      (manifest) => manifest?.partitions,
      (cause: unknown) => Promise.reject(this.unavailable(messageOf(cause))),
    );
    return this.partitionCount !== undefined;
  }

  /** How many partitions the service has. Unavailable until that service has started once. */
  async partitions(): Promise<number> {
    if (!(await this.hasStarted()) || this.partitionCount === undefined)
      throw this.unavailable('it has not started yet');
    return this.partitionCount;
  }

  async call(method: string, target: Target, body: Uint8Array, options: CallOptions): Promise<Uint8Array> {
    // A name that overfills a message would throw where the batch is sent, and one that is not Unicode would change.
    if (target.tenant) checkId('a tenant', target.tenant);
    if ('id' in target) checkId('an id', target.id);
    let giveUpAtMs: number | undefined;
    for (let failures = 1; ; failures++) {
      try {
        return await this.callOnce(method, target, body, options);
      } catch (error) {
        giveUpAtMs ??= performance.now() + options.patienceMs;
        if (!hasCode(error, 'unavailable') || performance.now() >= giveUpAtMs || this.closed) throw error;
        await this.rest(target, backoffMs(systemClock, failures, 10, 500), options.signal);
        if (options.signal?.aborted) throw error;
      }
    }
  }

  close(): void {
    this.closed = true;
    for (const cleanUp of this.cleanUps) cleanUp();
    this.fail('this service is stopping', () => true);
  }

  /** Ends early if the target gets a new owner. */
  private rest(target: Target, delayMs: number, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => (this.resting.delete(call), resolve());
      const call = { target, wake };
      this.resting.add(call);
      void sleep(systemClock, delayMs, signal).then(wake);
    });
  }

  private wake(partition: number): void {
    const count = this.partitionCount;
    for (const call of this.resting) {
      const { target } = call;
      if (partition === ('id' in target ? count && partitionOf(target, count) : target.partition)) call.wake();
    }
  }

  private async callOnce(method: string, target: Target, body: Uint8Array, options: CallOptions): Promise<Uint8Array> {
    const { holdMs = 0, signal, traceparent = '' } = options;
    if (!this.nats.connected) throw this.unavailable('NATS is away');
    const { tenant } = target;
    const partition =
      'id' in target ? partitionOf(target, this.partitionCount ?? (await this.partitions())) : target.partition;
    const subject = partition === undefined ? serviceSubject(this.service) : partitionSubject(this.service, partition);
    const parcel = body.length > INLINE_BODY_BYTES ? await this.parcels.send(tenant, body) : undefined;
    if (this.closed) throw this.unavailable('this service is stopping');

    const id = (this.lastId = (this.lastId + 1) >>> 0);
    // A large body is moved several times before it is answered: allow a second for each megabyte.
    const expiresAtMs = performance.now() + REPLY_TIMEOUT_MS + holdMs + body.length / 1_000;
    const reply = await new Promise<Reply>((resolve, reject) => {
      this.outstanding.set(id, { subject, expiresAtMs, abandoned: holdMs > 0 ? signal : undefined, resolve, reject });
      const aggregateId = 'id' in target ? target.id : '';
      this.calls.add(subject, { id, method, tenant, aggregateId, body: parcel ? EMPTY : body, parcel, traceparent });
    });
    if (reply.error) throw PremiseError.fromWire(reply.error.code, reply.error.message);
    return reply.parcel ? this.parcels.receive(reply.parcel) : reply.body;
  }

  private receive(message: Msg): void {
    if (message.headers?.code === NO_RESPONDERS) {
      const subject = message.subject.slice(this.inbox.length + 1);
      return this.fail('no replica is serving', (call) => call.subject === subject);
    }
    for (const reply of ReplyBatch.decode(message.data).replies) {
      this.outstanding.get(reply.id)?.resolve(reply);
      this.outstanding.delete(reply.id);
    }
  }

  private fail(why: string, which: (call: Outstanding) => boolean): void {
    for (const [id, call] of this.outstanding) {
      if (!which(call)) continue;
      this.outstanding.delete(id);
      call.reject(this.unavailable(why));
    }
  }

  private unavailable(why: string): PremiseError {
    return new PremiseError('unavailable', `the ${this.service} is unavailable: ${this.nats.blame(why)}`);
  }
}
