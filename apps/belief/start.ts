import { workspaceDecider } from '#lib/beliefs/workspace-decider.js';
import { BusChain } from '#lib/chain/bus-chain.js';
import { connectBuses } from '#lib/chain/services.js';
import { ChainWalks } from '#lib/chain/walks.js';
import { beliefMethods } from '#lib/contracts/belief-methods.js';
import { Nats } from '#lib/log/jetstream/connection.js';
import { LogConfig, logOptionsOf } from '#lib/log/log-config.js';
import { LogService } from '#lib/log/log-service.js';
import { LogTransport } from '#lib/log/log-transport.js';
import { LOG, LogController } from '#lib/log/log.controller.js';
import { systemClock } from '#lib/platform/clock.js';
import { loadConfig } from '#lib/platform/config.js';
import { startMicroservice } from '#lib/platform/nest.js';
import { Teardown, type Service, type ServiceOptions } from '#lib/platform/service.js';
import type { Why } from './circles.js';
import { BeliefController } from './belief.controller.js';
import { kinds, WorkspaceOwner } from './workspace-owner.js';
import { workspaceViews } from './workspace-views.js';

/** A workspace is loaded whole, and its users think between calls. */
const IDLE_MS = 600_000;

class BeliefModule {}

/** What the belief service's log holds, and the tables that follow from it. */
export const beliefLog = {
  service: 'belief',
  decider: kinds.decider({ workspace: workspaceDecider }),
  views: kinds.views('workspace', workspaceViews),
};

/** Starts one replica of the belief service. It waits for NATS and Postgres. */
export function startBelief({ env, logger, signal, restoring }: ServiceOptions): Promise<Service> {
  return Teardown.around(async (teardown) => {
    const config = loadConfig(LogConfig, env);
    const nats = await Nats.connect({ ...config.nats, name: 'premise-belief', logger, signal });
    teardown.add(() => nats.close());
    const buses = connectBuses(nats, teardown);
    const why: Why = (tenant, ground) => new ChainWalks(buses, tenant).why(ground, 0);
    const options = { chain: new BusChain(buses), why, clock: systemClock, logger };
    const stores = logOptionsOf(config, restoring);
    const log = await LogService.open(nats, {
      ...stores,
      ...beliefLog,
      tuning: { ...stores.tuning, idleMs: IDLE_MS },
      logger,
    });
    teardown.add(() => log.stop());
    const app = await startMicroservice({
      module: {
        module: BeliefModule,
        controllers: [BeliefController, LogController],
        providers: [{ provide: LOG, useValue: log }],
      },
      transport: new LogTransport(log, beliefMethods, (partition) => new WorkspaceOwner(partition, options)),
      logger,
    });
    teardown.add(() => app.close());
    return { ready: () => log.ready() };
  });
}
