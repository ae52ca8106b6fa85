import { BusChain } from '#lib/chain/bus-chain.js';
import { connectBuses } from '#lib/chain/services.js';
import { memoryMethods } from '#lib/contracts/memory-methods.js';
import { openModels } from '#lib/embeddings/index.js';
import { Nats } from '#lib/log/jetstream/connection.js';
import { LogConfig, logOptionsOf } from '#lib/log/log-config.js';
import { LogService } from '#lib/log/log-service.js';
import { LogTransport } from '#lib/log/log-transport.js';
import { LOG, LogController } from '#lib/log/log.controller.js';
import { originOf } from '#lib/log/names.js';
import { keyedDigest } from '#lib/log/seal.js';
import { erasureDecider } from '#lib/memory/erasure-decider.js';
import { scopeDecider } from '#lib/memory/scope-decider.js';
import { loadConfig } from '#lib/platform/config.js';
import { startMicroservice } from '#lib/platform/nest.js';
import { Teardown, type Service, type ServiceOptions } from '#lib/platform/service.js';
import { ErasureList } from './erasure-list.js';
import { MemoryController } from './memory.controller.js';
import { kinds, PartitionOwner } from './partition-owner.js';
import { scopeViews } from './views/scope-views.js';

class MemoryModule {}

/** What the memory service's log holds, and the tables that follow from it. */
export const memoryLog = {
  service: 'memory',
  decider: kinds.decider({ scope: scopeDecider, erasure: erasureDecider }),
  views: kinds.views('scope', scopeViews),
};

/** Starts one replica of the memory service. It waits for NATS and Postgres, and loads no model until it needs one. */
export function startMemory({ env, logger, signal, restoring }: ServiceOptions): Promise<Service> {
  return Teardown.around(async (teardown) => {
    const config = loadConfig(LogConfig, env);
    const models = openModels(env, logger);
    teardown.add(() => models.close());
    const nats = await Nats.connect({ ...config.nats, name: 'premise-memory', logger, signal });
    teardown.add(() => nats.close());
    const buses = connectBuses(nats, teardown);
    const stores = logOptionsOf(config, restoring);
    const log = await LogService.open(nats, { ...stores, ...memoryLog, logger });
    teardown.add(() => log.stop());

    const options = {
      log,
      ...buses,
      chain: new BusChain(buses),
      models,
      erasures: config.erasuresDir ? await new ErasureList(config.erasuresDir, originOf(log.env)).ensure() : undefined,
      logger,
      secret: keyedDigest(stores.masterKey, 'premise memory ids'),
    };
    const app = await startMicroservice({
      module: {
        module: MemoryModule,
        controllers: [MemoryController, LogController],
        providers: [{ provide: LOG, useValue: log }],
      },
      transport: new LogTransport(log, memoryMethods, (partition) => new PartitionOwner(partition, options)),
      logger,
    });
    teardown.add(() => app.close());
    return { ready: () => log.ready() };
  });
}
