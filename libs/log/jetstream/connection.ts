import {
  Events,
  nanos,
  StorageType,
  type JetStreamClient,
  type JetStreamManager,
  type Msg,
  type NatsConnection,
  type StreamConfig,
  type StreamInfo,
  type Subscription,
} from 'nats';
import { ChurnSet } from '#lib/platform/churn.js';
import { backoffMs, sleep, systemClock } from '#lib/platform/clock.js';
import type { TlsFiles } from '#lib/platform/config.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Revision } from '../ports.js';
import { dial } from './dial.js';
import { explain, refusedWith, STORE_FULL, STORE_SILENT, timedOut } from './jetstream-errors.js';
import { Publisher } from './publisher.js';

const REQUEST_TIMEOUT_MS = 5_000;
/** A full store takes no write, so word of it goes round outside JetStream, and counts for this long. */
const FULL_SUBJECT = 'premise.store.full';
const FULL_MS = 3_000;
/** Likewise for a request that got no answer. It lasts until the next has had time to fail. */
const SILENT_SUBJECT = 'premise.store.silent';
const SILENT_MS = 2 * REQUEST_TIMEOUT_MS;

type MessageQuery = { seq: number; next_by_subj?: string } | { last_by_subj: string };
type RawMessage = { smr: { message: { seq: number; subject: string; data?: string } } };

export interface NatsOptions {
  /** One URL, or several with commas between. The first may carry a user and password, or a token. */
  readonly url: string;
  readonly tls?: TlsFiles;
  readonly name: string;
  /** Copies of each stream. */
  readonly replicas: number;
  readonly logger: Logger;
  /** Gives up the first connection. Without it, Premise waits for NATS for as long as it takes. */
  readonly signal?: AbortSignal;
}

/** A connection that waits for NATS to appear, and comes back whenever NATS does. */
export class Nats {
  connected = true;
  readonly js: JetStreamClient;
  readonly publisher: Publisher;
  private readonly reconnected = new Set<() => void>();
  private readonly unanswered = new ChurnSet<(error: Error) => void>();

  private fullUntilMs = 0;
  private silentUntilMs = 0;

  private constructor(
    readonly core: NatsConnection,
    readonly jsm: JetStreamManager,
    readonly options: NatsOptions,
  ) {
    this.js = core.jetstream({ timeout: REQUEST_TIMEOUT_MS });
    this.publisher = new Publisher(core, REQUEST_TIMEOUT_MS);
    void this.followStatus();
    this.hear(FULL_SUBJECT, () => (this.fullUntilMs = performance.now() + FULL_MS));
    this.hear(SILENT_SUBJECT, () => (this.silentUntilMs = performance.now() + SILENT_MS));
    void core.closed().then(() => this.lose());
  }

  static async connect(options: NatsOptions): Promise<Nats> {
    return untilReachable('NATS', options, async () => {
      const core = await dial(options.url, options.name, REQUEST_TIMEOUT_MS, options.tls);
      return new Nats(core, await core.jetstreamManager({ checkAPI: false, timeout: REQUEST_TIMEOUT_MS }), options);
    });
  }

  get serverVersion(): string {
    return this.core.info?.version ?? '';
  }

  /** Whether JetStream has just refused some service's write for want of room. */
  get full(): boolean {
    return performance.now() < this.fullUntilMs;
  }

  /** Why a service is unavailable, given what its caller saw and what any service has just met in JetStream. */
  blame(seen: string): string {
    if (this.full) return STORE_FULL;
    return performance.now() < this.silentUntilMs ? `${seen}; ${STORE_SILENT}` : seen;
  }

  /** The result removes the listener. */
  onReconnect(listener: () => void): () => void {
    this.reconnected.add(listener);
    return () => this.reconnected.delete(listener);
  }

  /** A message that nobody must get: it is dropped while NATS is away. */
  tell(subject: string, data?: Uint8Array, reply?: string): void {
    if (this.connected && !this.core.isClosed()) this.core.publish(subject, data, reply ? { reply } : undefined);
  }

  /** The result ends the subscription. */
  hear(subject: string, listener: () => void): () => void {
    const subscription = this.subscribe(subject, listener);
    return () => subscription.unsubscribe();
  }

  /** Contains what the listener throws, which would otherwise end the client's reading for every subscription. */
  subscribe(subject: string, listener: (message: Msg) => void, queue?: string): Subscription {
    return this.core.subscribe(subject, {
      queue,
      callback: (error, message) => {
        try {
          if (error) throw error;
          listener(message);
        } catch (cause) {
          this.options.logger.warn({ subject, cause: messageOf(cause) }, 'dropped a message');
        }
      },
    });
  }

  /** Runs a request to JetStream, and fails it as soon as NATS is away: the client would wait out its time-out. */
  ask<T>(request: () => Promise<T>): Promise<T> {
    if (!this.connected) return Promise.reject(away());
    return new Promise((resolve, reject) => {
      const answer = request();
      this.unanswered.add(reject);
      answer
        .finally(() => this.unanswered.delete(reject))
        .then(resolve, (error: unknown) => {
          if (refusedWith(error, 'noRoom') && this.fullUntilMs - performance.now() < FULL_MS * 0.9)
            this.tell(FULL_SUBJECT);
          if (timedOut(error) && this.silentUntilMs - performance.now() < SILENT_MS * 0.9) this.tell(SILENT_SUBJECT);
          reject(explain(error));
        });
    });
  }

  /** One message, from the stream's leader. */
  async fetch(stream: string, query: MessageQuery): Promise<Revision<Uint8Array> | undefined> {
    const found = await this.fetchWithSubject(stream, query);
    return found && { revision: found.revision, value: found.value };
  }

  async fetchWithSubject(
    stream: string,
    query: MessageQuery,
  ): Promise<(Revision<Uint8Array> & { subject: string; header(name: string): string }) | undefined> {
    try {
      const stored = await this.ask(() => this.jsm.streams.getMessage(stream, query));
      const { smr } = stored as unknown as RawMessage;
      // The client's own base64 decoder goes byte by byte.
      return {
        revision: smr.message.seq,
        subject: smr.message.subject,
        header: (name) => stored.header.get(name),
        value: Buffer.from(smr.message.data ?? '', 'base64'),
      };
    } catch (error) {
      if (!refusedWith(error, 'noMessage')) throw error;
      return undefined;
    }
  }

  /** With `subjects`, the state counts the messages of each subject that matches. */
  async findStream(name: string, subjects?: string): Promise<StreamInfo | undefined> {
    try {
      return await this.ask(() => this.jsm.streams.info(name, { subjects_filter: subjects }));
    } catch (error) {
      if (!refusedWith(error, 'streamNotFound')) throw error;
      return undefined;
    }
  }

  /** Makes the stream unless it exists, in which case an operator's changes to it stay. */
  async ensureStream(config: Partial<StreamConfig> & { name: string }, maxAgeMs: number = 0): Promise<StreamInfo> {
    const defaults = { storage: StorageType.File, num_replicas: this.options.replicas, max_age: nanos(maxAgeMs) };
    const add = (): Promise<StreamInfo> => this.jsm.streams.add({ ...defaults, ...config });
    try {
      return (await this.findStream(config.name)) ?? (await this.ask(add));
    } catch (cause) {
      if (!refusedWith(cause, 'replicasNeedCluster')) throw cause;
      const problem = `${this.options.replicas} copies of each stream were asked for, but NATS is not a cluster`;
      throw new PremiseError('config_invalid', problem, { cause });
    }
  }

  async deleteStream(name: string): Promise<void> {
    if (await this.findStream(name)) await this.ask(() => this.jsm.streams.delete(name));
  }

  async close(): Promise<void> {
    if (this.core.isClosed()) return;
    const giveUp = new AbortController();
    if (this.connected)
      await Promise.race([this.core.flush().catch(() => undefined), sleep(systemClock, 500, giveUp.signal)]);
    giveUp.abort();
    await this.core.close();
  }

  private lose(): void {
    this.connected = false;
    for (const reject of this.unanswered) reject(away());
    this.unanswered.clear();
  }

  private async followStatus(): Promise<void> {
    for await (const { type } of this.core.status()) {
      if (type === Events.Disconnect) {
        this.lose();
        this.options.logger.warn({}, 'lost NATS');
      } else if (type === Events.Reconnect) {
        this.connected = true;
        this.options.logger.info({}, 'reached NATS again');
        for (const listener of this.reconnected) listener();
      }
    }
  }
}

function away(): PremiseError {
  return new PremiseError('unavailable', 'NATS is away');
}

/** Repeats `work` until it goes through, or fails in a way that trying again cannot mend. */
export async function untilReachable<T>(
  what: string,
  { logger, signal }: Pick<NatsOptions, 'logger' | 'signal'>,
  work: () => Promise<T>,
): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await work();
    } catch (cause) {
      if (cause instanceof PremiseError && !cause.retryable) throw cause;
      if (failures % 30 === 1) logger.warn({ cause: messageOf(cause) }, `waiting for ${what}`);
      await sleep(systemClock, backoffMs(systemClock, failures), signal);
      if (signal?.aborted)
        throw new PremiseError('unavailable', `cannot reach ${what}: ${messageOf(cause)}`, { cause });
    }
  }
}
