import type { DispatchQueue } from '#app/manager/dispatcher.js';
import { standInModel } from '#lib/agents/models/from-env.js';
import type { Model } from '#lib/agents/models/model.js';
import type { Buses } from '#lib/chain/services.js';
import { Offer } from '#lib/contracts/generated/premise/v1/worker.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { DEFAULT_TENANT } from '#lib/contracts/methods.js';
import { agentBeliefLink } from '#lib/log/bus/agent-beliefs.js';
import { agentMemoryLink } from '#lib/log/bus/agent-memory.js';
import { callMethod } from '#lib/log/bus/caller.js';
import { laneSubject } from '#lib/log/work-queue.js';
import type { Served, WorkerCatalog } from '#lib/sdk/worker/catalog.js';
import type { Credentials } from '#lib/sdk/worker/credentials.js';
import type { WorkerLink } from '#lib/sdk/worker/link.js';
import { Worker } from '#lib/sdk/worker/worker.js';
import type { Surroundings } from './local-service.js';

export interface LocalWorkerOptions extends Surroundings {
  readonly catalog: WorkerCatalog;
  readonly credentials: Credentials;
  readonly model: Model | undefined;
  buses(): Buses;
}

interface Lane {
  readonly served: Served;
  readonly waiting: Offer[];
  freeSlots: number;
}

/** A real worker, and the queue from which it takes its offers. */
export class LocalWorker implements DispatchQueue {
  private readonly worker: Worker;
  private readonly lanes = new Map<string, Lane>();

  constructor(private readonly options: LocalWorkerOptions) {
    const link: WorkerLink = {
      request: ({ tenant, runId: id }, request) =>
        callMethod(options.buses().manager, managerMethods.work, { tenant, id }, request, { patienceMs: 0 }),
      memory: (...call) => agentMemoryLink(options.buses().memory)(...call),
      beliefs: (...call) => agentBeliefLink(options.buses().belief)(...call),
    };
    this.worker = new Worker({ ...options, link, id: 'test' });
    for (const served of options.catalog.all) {
      const lane = { served, waiting: [], freeSlots: served.definition.slots ?? Infinity };
      this.lanes.set(laneSubject({ tenant: DEFAULT_TENANT, ...served.contract }), lane);
    }
  }

  ensure(): Promise<string> {
    return Promise.resolve('test');
  }

  depth(subject: string): Promise<number> {
    return Promise.resolve(this.lanes.get(subject)?.waiting.length ?? 0);
  }

  isServed(subject: string): Promise<boolean> {
    return Promise.resolve(this.lanes.has(subject));
  }

  hint(holder: string): void {
    this.worker.hint(holder);
  }

  offer(subject: string, data: Uint8Array): void {
    const lane = this.lanes.get(subject);
    lane?.waiting.push(Offer.decode(data));
    if (lane && lane.freeSlots > 0) void this.options.clock.during(this.work(lane));
  }

  stop(): Promise<void> {
    this.lanes.clear();
    return this.worker.drain(0);
  }

  private async work(lane: Lane): Promise<void> {
    lane.freeSlots--;
    for (let offer = lane.waiting.shift(); offer; offer = lane.waiting.shift()) {
      const delivered = { offer, ack: () => undefined, nak: () => undefined };
      await standInModel.run(this.options.model, () => this.worker.take(lane.served, delivered));
    }
    lane.freeSlots++;
  }
}
