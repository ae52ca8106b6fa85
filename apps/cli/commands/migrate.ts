import { beliefLog } from '#app/belief/start.js';
import { managerDecider } from '#app/manager/manager-decider.js';
import { managerViews } from '#app/manager/manager-views.js';
import { memoryLog } from '#app/memory/start.js';
import { Nats } from '#lib/log/jetstream/connection.js';
import { LogConfig, logOptionsOf } from '#lib/log/log-config.js';
import { LogService } from '#lib/log/log-service.js';
import { loadConfig } from '#lib/platform/config.js';
import { createLogger } from '#lib/platform/logger.js';
import { stopSignal } from '#lib/platform/stop-signal.js';
import type { CommonOptions } from '../options.js';
import { printResult } from '../run-output.js';

const managerLog = { service: 'manager', decider: managerDecider, views: managerViews };

/** Does to the stores what each service does as it starts, and takes no partition. It waits for both stores. */
export async function migrate(options: CommonOptions): Promise<void> {
  const config = loadConfig(LogConfig, process.env);
  const logger = createLogger('migrate', config.logLevel);
  const nats = await Nats.connect({ ...config.nats, name: 'premise-migrate', logger, signal: stopSignal() });
  const stores: { service: string; generation: string; partitions: number }[] = [];
  try {
    for (const kept of [managerLog, memoryLog, beliefLog]) {
      const log = await LogService.open(nats, { ...logOptionsOf(config), ...kept, logger });
      const { service, generation, partitions } = log.env;
      stores.push({ service, generation, partitions });
      await log.stop();
    }
  } finally {
    await nats.close();
  }
  printResult({ stores }, options, () =>
    stores
      .map(({ service, partitions }) => `The ${service}'s store is ready, with ${partitions} partitions`)
      .join('\n'),
  );
}
