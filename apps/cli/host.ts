import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { sleep, systemClock } from '#lib/platform/clock.js';
import type { Env } from '#lib/platform/config.js';
import { hasCode, PremiseError } from '#lib/platform/errors.js';
import type { Service, ServiceName, ServiceOptions } from '#lib/platform/service.js';
import { whenAborted } from '#lib/platform/stop-signal.js';
import { activeTracer, startTracing } from '#lib/platform/tracing.js';
import { erasuresDirIn } from './embedded/data-folder.js';
import { startInfrastructure, withdrawAddress } from './embedded/index.js';
import { splitPython, startPythonWorker } from './python-worker.js';
import { note, noteIfSlow, reserveStandardOutput } from './terminal.js';

const READY_POLL_MS = 10;
const SLOW_START_MS = 1_000;

export interface HostOptions {
  readonly dataDir: string;
  /** Over the process's own. */
  readonly env: Env;
  readonly resetDatabase?: boolean;
  /** `working` runs steps, and `offering` only offers the contracts. Default: there is no worker. */
  readonly worker?: 'offering' | 'working';
  /** The user's code runs in child processes, which are replaced when it changes. */
  readonly reload?: boolean;
  /** Gives up the start, or the wait for work to finish. */
  readonly signal: AbortSignal;
}

/** Every service in this process. */
export interface Host extends Service {
  /** The gateway's `host:port`. */
  readonly address: string;
  /** Resolves if an embedded server ends by itself. */
  readonly failed: Promise<Error>;
  /** Takes no more work, and waits for what is under way, so that a stop cuts off no effect. */
  finishWork(): Promise<void>;
}

/** Starts the embedded servers and the services on them, and resolves once they are ready. */
export async function startHost({ dataDir, resetDatabase, signal, ...options }: HostOptions): Promise<Host> {
  if (options.worker) reserveStandardOutput();
  const given = { ...process.env, ...options.env };
  const onWarning = (message: string): void => note(`warning: ${message}`);
  const starting = startInfrastructure({ dataDir, env: given, resetDatabase, onProgress: note, onWarning });
  // The services' code loads while the servers start.
  const [infrastructure, code] = await Promise.all([starting, import('./services.js')]);

  const started = new AbortController();
  const explaining = setTimeout(code.explainSlowStart, SLOW_START_MS, given, started.signal);
  return code.Teardown.around(async (teardown) => {
    teardown.add(() => infrastructure.stop());
    const { python: files, rest } = splitPython(given.PREMISE_LOAD);
    const reload = options.reload ?? false;
    const env = {
      // A replica that comes back under its old name need not wait for its leases to run out.
      PREMISE_REPLICA: createHash('sha256').update(`${hostname()} ${dataDir}`).digest('hex').slice(0, 12),
      PREMISE_ERASURES_DIR: erasuresDirIn(dataDir),
      ...given,
      PREMISE_LOAD: rest,
      PREMISE_NATS_URL: infrastructure.natsUrl,
      PREMISE_POSTGRES_URL: infrastructure.postgresUrl,
      PREMISE_MASTER_KEY: infrastructure.masterKey,
    };
    const { logLevel } = code.loadConfig(code.ProcessConfig, env);
    await startTracing('premise', code.createLogger('tracing', logLevel), env);
    teardown.add(() => activeTracer()?.flush());
    const start = async <S extends Service>(
      name: ServiceName,
      how: (options: ServiceOptions) => Promise<S>,
    ): Promise<S> => {
      const service = await how({ env, logger: code.createLogger(name, logLevel), signal });
      teardown.add(() => service.stop());
      return service;
    };
    const withRemedy = (error: unknown): never => {
      if (!hasCode(error, 'store_mismatch') || !infrastructure.embeddedPostgres) throw error;
      throw new PremiseError(error.code, `${error.message} (\`premise admin rebuild\` replaces the embedded database)`);
    };
    // These stop after the manager and the worker, whose last steps may still use them.
    const memory = await start('memory', code.startMemory).catch(withRemedy);
    const belief = await start('belief', code.startBelief).catch(withRemedy);
    const manager = await start('manager', code.startManager).catch(withRemedy);
    const startWorker = reload && rest ? code.startReloadingWorker : code.startWorker;
    const manner = { takesWork: options.worker === 'working', reclaimsNames: rest !== '' };
    // With nothing to serve here, the workers are Python's or remote.
    const serves = options.worker && (rest !== '' || code.loadConfig(code.WorkerConfig, env).builtInAgents === 'on');
    const worker = serves ? await start('worker', (each) => startWorker(each, manner)) : undefined;
    const gateway = await start('gateway', code.startGateway);
    teardown.add(() => withdrawAddress(dataDir));
    // The worker stops first, so that other commands are answered while it drains.
    if (worker)
      teardown.add(() => noteIfSlow(worker.stop(), drainNotice(code.loadConfig(code.WorkerConfig, env), signal)));
    const python =
      options.worker && files.length > 0
        ? await startPythonWorker({ files, env: given, server: gateway.address, reload })
        : undefined;
    teardown.add(() => python?.stop());

    const services = [gateway, ...(worker ? [worker] : []), manager, memory, belief];
    const ready = async (): Promise<boolean> => {
      for (const service of services) if (!(await service.ready())) return false;
      return true;
    };
    const finishWork = async (): Promise<void> => {
      if (!options.worker || signal.aborted) return;
      const finished = Promise.race([
        Promise.all([worker?.finishWork(), python?.stop()]),
        whenAborted(signal),
        infrastructure.failed,
      ]);
      await noteIfSlow(finished, 'Waiting for the steps under way to end, so that no effect is cut off');
    };
    while (!signal.aborted && !(await ready())) await sleep(systemClock, READY_POLL_MS);
    return { address: gateway.address, pages: gateway.pages, failed: infrastructure.failed, ready, finishWork };
  }).finally(() => {
    clearTimeout(explaining);
    started.abort();
  });
}

function drainNotice({ drainMs }: { drainMs: number }, signal: AbortSignal): string {
  const wait = `Waiting up to ${drainMs / 1000} s for the steps under way.`;
  return signal.aborted ? `${wait} A second Ctrl-C ends it now, and may leave an effect's outcome unknown.` : wait;
}
