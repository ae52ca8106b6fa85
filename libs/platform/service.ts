import { IsOptional } from 'class-validator';
import { DEFAULT_HTTP_PORTS } from './address.js';
import { IntegerSetting, loadConfig, ProcessConfig, type Env } from './config.js';
import { PremiseError } from './errors.js';
import { allocateYoung, limitHeapGrowth } from './heap.js';
import { createLogger, type Logger } from './logger.js';
import { startOpsServer, type Pages } from './ops-server.js';
import { serverCertificate } from './server-certificate.js';
import { stopSignal, whenAborted } from './stop-signal.js';
import { activeTracer, startTracing } from './tracing.js';

/** A service that has started. */
export interface Service {
  /** What it serves on the HTTP port, besides the probes. */
  readonly pages?: Pages;
  /** Rejects if it cannot go on. */
  readonly ended?: Promise<void>;
  ready(): Promise<boolean>;
  /** Finishes or hands over what it is doing. */
  stop(): Promise<void>;
}

export interface ServiceOptions {
  readonly env: Env;
  readonly logger: Logger;
  /** Gives up a start that is still waiting for NATS or Postgres. */
  readonly signal: AbortSignal;
  /** The generation of the unfinished restore that hosts this service. Until that ends, any other start is refused. */
  readonly restoring?: string;
}

export type ServiceName = keyof typeof DEFAULT_HTTP_PORTS;

/** Runs one service as this process, until SIGINT or SIGTERM. It answers probes while it waits for its stores. */
export async function runService(
  name: ServiceName,
  start: (options: ServiceOptions) => Promise<Service>,
  env: Env,
  { portIsOptional = false }: { portIsOptional?: boolean } = {},
): Promise<void> {
  class OpsConfig extends ProcessConfig {
    @IsOptional()
    @IntegerSetting('PREMISE_HTTP_PORT', 0, 65_535)
    httpPort: number | undefined = portIsOptional ? undefined : DEFAULT_HTTP_PORTS[name];

    @IsOptional()
    @IntegerSetting('PREMISE_OPS_PORT', 0, 65_535)
    opsPort: number | undefined;
  }
  const { host, httpPort, opsPort, logLevel } = loadConfig(OpsConfig, env);
  allocateYoung();
  if (name === 'manager') limitHeapGrowth();
  const logger = createLogger(name, logLevel);
  const signal = stopSignal();
  await startTracing(`premise-${name}`, logger, env);
  let service: Service | undefined;
  const ready = async (): Promise<boolean> => !signal.aborted && service !== undefined && service.ready();
  const certificate = name === 'gateway' ? serverCertificate(env) : undefined;
  const http =
    httpPort === undefined
      ? undefined
      : await startOpsServer({ host, port: httpPort, certificate, ready, service: () => service });
  const ops =
    opsPort === undefined ? undefined : await startOpsServer({ host, port: opsPort, ready, service: () => ({}) });
  logger.info({ http: http?.address, ops: ops?.address }, 'starting');
  try {
    service = await start({ env, logger, signal });
    logger.info({}, 'started');
    try {
      await Promise.race([whenAborted(signal), ...(service.ended ? [service.ended] : [])]);
    } finally {
      logger.info({}, 'stopping');
      await service.stop();
    }
  } catch (error) {
    if (service || !signal.aborted) throw error;
  } finally {
    await Promise.all([activeTracer()?.flush(), http?.stop(), ops?.stop()]);
  }
}

/** The whole of a service's `main.ts`. */
export async function serviceMain(
  name: ServiceName,
  start: (options: ServiceOptions) => Promise<Service>,
): Promise<never> {
  try {
    await runService(name, start, process.env);
  } catch (thrown) {
    const { code, kind, message } = PremiseError.from(thrown);
    createLogger(name, 'error').error({ code }, message);
    process.exit(kind === 'invalid' ? 2 : 1);
  }
  process.exit(0);
}

/** What a start has opened so far, to be closed in the opposite order. */
export class Teardown {
  private readonly steps: (() => unknown)[] = [];

  add(step: () => unknown): void {
    this.steps.push(step);
  }

  /** Runs every step, even after one that fails, and then throws the first failure. */
  async run(): Promise<void> {
    const failures: unknown[] = [];
    for (const step of this.steps.splice(0).reverse()) {
      try {
        await step();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  /** Runs a start. If it fails, all that it opened is closed. */
  static async around<T extends object>(start: (teardown: Teardown) => Promise<T>): Promise<T & Pick<Service, 'stop'>> {
    const teardown = new Teardown();
    try {
      return { ...(await start(teardown)), stop: () => teardown.run() };
    } catch (error) {
      await teardown.run().catch(() => undefined);
      throw error;
    }
  }
}
