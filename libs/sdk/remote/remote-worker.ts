import { randomBytes } from 'node:crypto';
import type { PulledOffer, WorkResponse } from '#lib/contracts/generated/premise/v1/worker_service.js';
import { limits } from '#lib/contracts/limits.js';
import { backoffMs, sleep, systemClock } from '#lib/platform/clock.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import { Channel } from '../client/channel.js';
import type { ConnectionOptions } from '../client/endpoint.js';
import type { Served, WorkerCatalog } from '../worker/catalog.js';
import type { Credentials } from '../worker/credentials.js';
import type { DeliveredOffer } from '../worker/link.js';
import { Worker, type WorkerOptions } from '../worker/worker.js';
import { GatewayLink } from './gateway-link.js';
import { WorkStream } from './work-stream.js';

/** A gateway that has gone silent is left well within an attempt's lease. */
const KEEPALIVE_MS = 3_000;

export interface RemoteWorkerOptions extends ConnectionOptions {
  readonly catalog: WorkerCatalog;
  readonly credentials: Credentials;
  readonly logger: Logger;
  readonly slots: number;
  readonly around?: WorkerOptions['around'];
}

interface Lane {
  readonly served: Served;
  free: number;
}

/** A worker that reaches only a gateway, and keeps its attempts when it loses one. */
export class RemoteWorker {
  /** Resolves with its tenant, when a gateway first has its contracts. */
  readonly welcomed: Promise<string>;
  /** Resolves once it is closed. It rejects if the gateway will not have it, as when its key is revoked. */
  readonly ended: Promise<void>;
  private readonly id = randomBytes(9).toString('base64url');
  private readonly link = new GatewayLink();
  private readonly closed = new AbortController();
  private readonly lanes = new Map<string, Lane>();
  private readonly channel: Channel;
  private readonly worker: Worker;
  private welcome: (tenant: string) => void = () => undefined;
  private resumed = false;
  private draining = false;
  private failures = 0;

  constructor(private readonly options: RemoteWorkerOptions) {
    const { catalog, credentials, logger, slots, around } = options;
    this.channel = new Channel(options, { keepaliveMs: KEEPALIVE_MS });
    this.worker = new Worker({
      catalog,
      link: this.link,
      clock: systemClock,
      logger,
      id: this.id,
      credentials,
      around,
    });
    for (const served of catalog.all) {
      const free = Math.min(served.definition.slots ?? slots, limits.workerSlots);
      this.lanes.set(`${served.contract.name} ${served.contract.version}`, { served, free });
    }
    this.welcomed = new Promise((resolve) => (this.welcome = resolve));
    this.ended = this.keepConnected();
  }

  get connected(): boolean {
    return this.link.stream !== undefined;
  }

  /** Takes no more work. Attempts still running after `graceMs` go back to the manager. */
  async stop(graceMs: number): Promise<void> {
    this.draining = true;
    this.link.stream?.send({ draining: true });
    await this.worker.drain(graceMs);
    this.closed.abort();
    this.channel.close();
  }

  private async keepConnected(): Promise<void> {
    const { signal } = this.closed;
    while (!signal.aborted) {
      const reason = await this.converse().catch((error: unknown) => PremiseError.from(error));
      this.link.stream = undefined;
      if (signal.aborted) return;
      if (!reason.retryable && reason.code !== 'quota_exceeded') throw reason;
      if (this.failures++ === 0) this.options.logger.warn({ cause: reason.message }, 'waiting for the gateway');
      await sleep(systemClock, backoffMs(systemClock, this.failures, 25, reason.retryable ? 500 : 5_000), signal);
    }
  }

  private async converse(): Promise<PremiseError> {
    const stream = await WorkStream.open(this.channel, (response, from) => this.hear(response, from));
    const contracts = this.options.catalog.all.map(({ contract }) => contract);
    stream.send({ hello: { workerId: this.id, contracts, resumed: this.resumed }, draining: this.draining });
    return stream.ended;
  }

  private hear({ welcome, offers, hints }: WorkResponse, stream: WorkStream): void {
    if (welcome) {
      if (this.failures > 0) this.options.logger.info({}, 'reached the gateway');
      [this.failures, this.resumed, this.link.stream] = [0, true, stream];
      if (this.draining) stream.send({ draining: true });
      for (const lane of this.lanes.values()) this.pull(lane, lane.free);
      this.welcome(welcome.tenant);
    }
    for (const offer of offers) void this.take(offer, stream);
    for (const holder of hints) this.worker.hint(holder);
  }

  private async take({ name, version, offer }: PulledOffer, stream: WorkStream): Promise<void> {
    const lane = this.lanes.get(`${name} ${version}`);
    if (!lane || !offer) return;
    // The gateway settles the offer itself, when it passes on the manager's answer to the claim.
    const delivered: DeliveredOffer = { offer, ack: () => undefined, nak: () => stream.send({ returned: [offer] }) };
    if (this.draining) return delivered.nak();
    lane.free--;
    await this.worker.take(lane.served, delivered);
    lane.free++;
    this.pull(lane, 1);
  }

  private pull({ served: { contract } }: Lane, slots: number): void {
    if (this.draining || slots <= 0) return;
    this.link.stream?.send({ pulls: [{ name: contract.name, version: contract.version, slots }] });
  }
}
