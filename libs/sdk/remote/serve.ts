import { limits } from '#lib/contracts/limits.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import { whenAborted } from '#lib/platform/stop-signal.js';
import { activeTracer, startTracing } from '#lib/platform/tracing.js';
import type { ConnectionOptions } from '../client/endpoint.js';
import { checkWhole } from '../client/submission.js';
import { isDefinition, type Definition } from '../definitions.js';
import { Credentials } from '../worker/credentials.js';
import { closeTools, withReferenced } from '../worker/referenced.js';

export interface ServeOptions extends ConnectionOptions {
  /** Work orders at once, for each definition that does not say. Default 64. */
  slots?: number;
  /** How long `stop` waits for work to finish. Default 20,000. */
  drainMs?: number;
  /** Default: the process's PREMISE_CREDENTIAL_ variables. */
  credentials?: Credentials;
  /** A pino logger, or its like. Default: warnings on standard error. */
  logger?: Logger;
  /** Gives up the wait for a gateway, or stops the worker. */
  signal?: AbortSignal;
}

export interface RunningWorker {
  /** That of its key. */
  readonly tenant: string;
  /** Whether it has a gateway now. Without one it keeps its work, and looks for another. */
  readonly connected: boolean;
  /** Resolves once it has stopped. It rejects if the gateway will no longer have it, as when its key is revoked. */
  readonly stopped: Promise<void>;
  /** Takes no more work, finishes what it can within `drainMs`, and gives the rest back. */
  stop(): Promise<void>;
}

/** Serves tools and agents from this process, through a gateway. It waits for one, and resolves once runs can name them. */
export async function serve(definitions: Iterable<Definition>, options: ServeOptions = {}): Promise<RunningWorker> {
  const { slots = 64, drainMs = 20_000, credentials = Credentials.fromEnv(process.env), signal } = options;
  checkWhole('slots', slots, 1, limits.workerSlots);
  checkWhole('drainMs', drainMs, 0, limits.durationMs);
  const given = [...definitions];
  if (given.length === 0 || !given.every(isDefinition)) {
    throw new PremiseError('config_invalid', 'serve takes a list of tools, specialists and planners');
  }
  // A program that is only a client never loads these.
  const [{ RemoteWorker }, { WorkerCatalog }, { createLogger }] = await Promise.all([
    import('./remote-worker.js'),
    import('../worker/catalog.js'),
    import('#lib/platform/logger.js'),
  ]);
  const all = withReferenced(given);
  const { logger = createLogger('worker', 'warn') } = options;
  await startTracing('premise-worker', logger);
  const worker = new RemoteWorker({ ...options, catalog: new WorkerCatalog(all, false), credentials, logger, slots });

  const asked = new AbortController();
  const wanted = whenAborted(signal ? AbortSignal.any([signal, asked.signal]) : asked.signal);
  const stopped = Promise.race([wanted.then(() => worker.stop(drainMs)), worker.ended])
    .catch(async (error: unknown) => {
      await worker.stop(0);
      throw error;
    })
    .finally(() => Promise.all([closeTools(all), activeTracer()?.flush()]));
  const tenant = await Promise.race([worker.welcomed, stopped]);
  if (typeof tenant !== 'string') throw signal?.reason;
  // A program that never looks at `stopped` would just end.
  stopped.catch((error: unknown) => logger.error({ cause: messageOf(error) }, 'the worker has stopped'));
  return {
    tenant,
    stopped,
    get connected() {
      return worker.connected;
    },
    stop() {
      asked.abort();
      return stopped.catch(() => undefined);
    },
  };
}
