import { randomBytes } from 'node:crypto';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { DEFAULT_TENANT } from '#lib/contracts/methods.js';
import { agentBeliefLink } from '#lib/log/bus/agent-beliefs.js';
import { agentMemoryLink } from '#lib/log/bus/agent-memory.js';
import { BusClient, THROUGH_HANDOVER } from '#lib/log/bus/bus-client.js';
import { callMethod } from '#lib/log/bus/caller.js';
import { ContractRegistry } from '#lib/log/contract-registry.js';
import { Nats, untilReachable } from '#lib/log/jetstream/connection.js';
import { laneSubject, WorkQueue } from '#lib/log/work-queue.js';
import { systemClock } from '#lib/platform/clock.js';
import { loadConfig, ServiceConfig } from '#lib/platform/config.js';
import { startMicroservice } from '#lib/platform/nest.js';
import { Teardown, type Service, type ServiceOptions } from '#lib/platform/service.js';
import { WorkerCatalog } from '#lib/sdk/worker/catalog.js';
import { Credentials } from '#lib/sdk/worker/credentials.js';
import type { WorkerLink } from '#lib/sdk/worker/link.js';
import { closeTools } from '#lib/sdk/worker/referenced.js';
import { Worker } from '#lib/sdk/worker/worker.js';
import { measured } from './attempt-metrics.js';
import { WorkerConfig } from './config.js';
import { loadDefinitions, modulePaths } from './definitions.js';
import { JetStreamTransport } from './jetstream-transport.js';
import { OrdersController } from './orders.controller.js';
import { surviveStrayExceptions, surviveStrayRejections } from './stray-exceptions.js';

class WorkerModule {}

/** A worker that has started. */
export interface WorkerService extends Service {
  /** Takes no more work, and resolves once all that is under way has ended, however long that takes. */
  finishWork(): Promise<void>;
}

export interface WorkerManner {
  /** Otherwise it only offers its contracts. */
  readonly takesWork?: boolean;
  /** Takes its names back from the default tenant's workers that have left, as when code moves to another language. */
  readonly reclaimsNames?: boolean;
}

/** Starts a worker. It waits for NATS, and needs neither Postgres nor the master key. */
export function startWorker(
  { env, logger, signal }: ServiceOptions,
  { takesWork = true, reclaimsNames = false }: WorkerManner = {},
): Promise<WorkerService> {
  return Teardown.around(async (teardown) => {
    const { nats: connection } = loadConfig(ServiceConfig, env);
    const config = loadConfig(WorkerConfig, env);
    const { slots, ackWaitMs, drainMs } = config;
    surviveStrayExceptions(modulePaths(config), logger);
    const credentials = Credentials.fromEnv(env);
    const catalog = new WorkerCatalog(await loadDefinitions(config, env, credentials), true);
    teardown.add(() => closeTools(catalog.all.map(({ definition }) => definition)));
    const nats = await Nats.connect({ ...connection, name: 'premise-worker', logger, signal });
    teardown.add(() => nats.close());
    const bus = new BusClient(nats, 'manager');
    teardown.add(() => bus.close());
    const memory = new BusClient(nats, 'memory');
    teardown.add(() => memory.close());
    const beliefs = new BusClient(nats, 'belief');
    teardown.add(() => beliefs.close());
    teardown.add(surviveStrayRejections(logger));

    const link: WorkerLink = {
      request: ({ tenant, runId: id }, request) =>
        callMethod(bus, managerMethods.work, { tenant, id }, request, THROUGH_HANDOVER),
      memory: agentMemoryLink(memory),
      beliefs: agentBeliefLink(beliefs),
    };
    const id = randomBytes(6).toString('base64url');
    const worker = new Worker({ catalog, link, clock: systemClock, logger, id, credentials, around: measured });
    teardown.add(new WorkQueue(nats).hearHints(id, (holder) => worker.hint(holder)));
    teardown.add(() => worker.drain(drainMs));
    const transport = new JetStreamTransport(nats, {
      served: takesWork ? catalog.all : [],
      ackWaitMs,
      slotsOf: ({ definition }) => definition.slots ?? slots,
    });
    teardown.add(() => transport.close());
    const module = {
      module: WorkerModule,
      controllers: [OrdersController],
      providers: [{ provide: Worker, useValue: worker }],
    };
    const app = await startMicroservice({ module, transport, logger });
    teardown.add(() => app.close());

    const registry = new ContractRegistry(nats);
    await untilReachable('JetStream', nats.options, () => registry.offer(DEFAULT_TENANT, catalog.currentContracts));
    if (reclaimsNames) await reclaimNames(nats, registry, catalog);
    const finishWork = (): Promise<void> => {
      transport.close();
      return worker.drain(Infinity);
    };
    return { ready: () => Promise.resolve(nats.connected), finishWork };
  });
}

async function reclaimNames(nats: Nats, registry: ContractRegistry, catalog: WorkerCatalog): Promise<void> {
  const queue = new WorkQueue(nats);
  for (const { name, version, shared } of (await registry.catalog(DEFAULT_TENANT)).values()) {
    if (shared || !catalog.find(name)) continue;
    const isServed = await queue.isServed(laneSubject({ tenant: DEFAULT_TENANT, shared, name, version }));
    if (!isServed) await registry.remove(DEFAULT_TENANT, name);
  }
}
