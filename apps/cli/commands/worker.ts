import { startRemoteWorker } from '#app/worker/start-remote.js';
import { PremiseError } from '#lib/platform/errors.js';
import { runService } from '#lib/platform/service.js';
import { lockHolder } from '../embedded/data-lock.js';
import { runningAddress } from '../embedded/running-address.js';
import { dataDirOf, serverOf, workerSettings, type CommonOptions, type LoadOptions } from '../options.js';
import { reserveStandardOutput } from '../terminal.js';

interface WorkerOptions extends CommonOptions, LoadOptions {
  slots?: number;
}

export async function worker(load: string[], options: WorkerOptions): Promise<void> {
  const settings = workerSettings({ ...options, load });
  if (!settings.PREMISE_LOAD)
    throw new PremiseError('usage', 'name a module to serve, as in `premise worker agent.js`');
  if (options.json) reserveStandardOutput();
  const dataDir = dataDirOf(options);
  const running = serverOf(options) || !(await lockHolder(dataDir)) ? undefined : await runningAddress(dataDir);
  const env = {
    ...process.env,
    ...settings,
    PREMISE_SERVER: serverOf(options) ?? (running?.temporary ? undefined : running?.grpc),
    ...(options.slots && { PREMISE_SLOTS: String(options.slots) }),
  };
  await runService('worker', startRemoteWorker, env, { portIsOptional: true });
}
