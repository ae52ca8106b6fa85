import { BusChain } from '#lib/chain/bus-chain.js';
import { connectBuses } from '#lib/chain/services.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { ContractRegistry } from '#lib/log/contract-registry.js';
import { Nats, untilReachable } from '#lib/log/jetstream/connection.js';
import { keepSweeping } from '#lib/log/jetstream/orphans.js';
import { logOptionsOf } from '#lib/log/log-config.js';
import { LogService } from '#lib/log/log-service.js';
import { LOG, LogController } from '#lib/log/log.controller.js';
import { originOf } from '#lib/log/names.js';
import { WorkQueue } from '#lib/log/work-queue.js';
import { systemClock } from '#lib/platform/clock.js';
import { loadConfig } from '#lib/platform/config.js';
import { startMicroservice } from '#lib/platform/nest.js';
import { Teardown, type Service, type ServiceOptions } from '#lib/platform/service.js';
import { webhookNotifier } from './ask-webhook.js';
import { reportOpenRuns } from './backlog-metrics.js';
import { ManagerConfig } from './config.js';
import { EffectList } from './effect-list.js';
import { feedsOn } from './feeds.js';
import { readFlowLimits } from './flow/flow-limits.js';
import { Throttle } from './flow/throttle.js';
import { LogTransport } from '#lib/log/log-transport.js';
import { managerDecider, notifyingManagerDecider } from './manager-decider.js';
import { managerViews } from './manager-views.js';
import { ownerControllers } from './owner-controllers.js';
import { peersOn } from '#lib/log/peers.js';
import { ChainController } from './chain.controller.js';
import { OperationsController } from './operations.controller.js';
import { PartitionOwner } from './partition-owner.js';
import { ProjectionsController } from './projections.controller.js';
import { expireRuns } from './retention.js';

class ManagerModule {}

/** Starts one replica of the manager. It waits for NATS and Postgres. */
export function startManager({ env, logger, signal, restoring }: ServiceOptions): Promise<Service> {
  return Teardown.around(async (teardown) => {
    const config = loadConfig(ManagerConfig, env);
    const { attemptLeaseMs } = config;
    const limits = config.limitsFile ? await readFlowLimits(config.limitsFile) : [];
    const notify = config.webhookUrl ? webhookNotifier(config.webhookUrl, config.webhookSecret, logger) : undefined;
    const nats = await Nats.connect({ ...config.nats, name: 'premise-manager', logger, signal });
    teardown.add(() => nats.close());

    const queue = new WorkQueue(nats);
    const catalogs = new ContractRegistry(nats);
    await untilReachable('JetStream', nats.options, () => queue.ensure());
    teardown.add(await untilReachable('JetStream', nats.options, () => catalogs.follow()));
    const buses = connectBuses(nats, teardown);
    const log = await LogService.open(nats, {
      service: 'manager',
      ...logOptionsOf(config, restoring),
      decider: notify ? notifyingManagerDecider : managerDecider,
      views: managerViews,
      logger,
    });
    const effects = config.erasuresDir ? new EffectList(config.erasuresDir, originOf(log.env)) : undefined;
    teardown.add(() => log.stop().finally(() => effects?.close()));
    await effects?.ensure();
    teardown.add(reportOpenRuns(log.database));

    const throttle = new Throttle(limits, log.env.partitions, systemClock);
    const ownerOptions = {
      clock: systemClock,
      logger,
      peers: peersOn(buses.manager),
      readFeed: feedsOn(buses),
      chain: new BusChain(buses),
      notify,
      queue,
      throttle,
      catalogs,
      attemptLeaseMs,
      effects,
    };
    const sweep = { generation: log.env.generation, archiveDir: config.archiveDir };
    const app = await startMicroservice({
      module: {
        module: ManagerModule,
        controllers: [...ownerControllers, ProjectionsController, ChainController, OperationsController, LogController],
        providers: [{ provide: LOG, useValue: log }],
      },
      transport: new LogTransport(log, managerMethods, (partition) => {
        const owner = new PartitionOwner(partition, ownerOptions);
        if (config.runRetentionMs) void expireRuns(owner.runs, log, config.runRetentionMs);
        if (partition.number === 0) void keepSweeping(nats, { ...sweep, signal: partition.stopped });
        return owner;
      }),
      logger,
    });
    teardown.add(() => app.close());
    return { ready: () => log.ready() };
  });
}
