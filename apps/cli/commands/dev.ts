import { loadConfig, ProcessConfig } from '#lib/platform/config.js';
import { PremiseError } from '#lib/platform/errors.js';
import { startOpsServer } from '#lib/platform/ops-server.js';
import { stopSignal, whenAborted } from '#lib/platform/stop-signal.js';
import { lockHolder, lockedError } from '../embedded/data-lock.js';
import { publishAddress } from '../embedded/running-address.js';
import { startHost, type Host } from '../host.js';
import { dataDirOf, workerSettings, type CommonOptions, type LoadOptions } from '../options.js';
import { print, table } from '../terminal.js';
import { workerSetup } from '../worker-setup.js';

interface DevOptions extends CommonOptions, LoadOptions {
  port: number;
  httpPort: number;
}

export async function dev(options: DevOptions): Promise<void> {
  const dataDir = dataDirOf(options);
  // Before the ports, which the holder probably has too: the folder is the cause worth naming.
  const holder = await lockHolder(dataDir).catch(() => undefined);
  if (holder) throw lockedError(dataDir, holder);

  const signal = stopSignal();
  const logLevel = process.env.PREMISE_LOG_LEVEL || 'warn';
  const env = { PREMISE_GRPC_PORT: String(options.port), PREMISE_LOG_LEVEL: logLevel, ...workerSettings(options) };
  let serving: Host | undefined;
  const ready = async (): Promise<boolean> => !signal.aborted && serving !== undefined && serving.ready();
  const ops = await startOpsServer({
    host: loadConfig(ProcessConfig, process.env).host,
    port: options.httpPort,
    ready,
    service: () => serving,
  });
  let host: Host | undefined;
  try {
    host = await startHost({ dataDir, env, signal, worker: 'working', reload: true });
    const addresses = { grpc: host.address, http: ops.address };
    await publishAddress(dataDir, { ...addresses, worker: workerSetup(env) });
    serving = host;
    print(
      options.json ? JSON.stringify({ ...addresses, data: dataDir }) : banner(addresses.grpc, addresses.http, dataDir),
    );
    const failure = await Promise.race([whenAborted(signal), host.failed]);
    if (failure) throw new PremiseError('unavailable', failure.message, { cause: failure });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await host?.stop();
    await ops.stop();
  }
}

function banner(grpc: string, http: string, dataDir: string): string {
  const rows = [
    ['  Console', `http://${http}/`],
    ['  gRPC', grpc],
    ['  HTTP API', `http://${http}/v1/openapi.json`],
    ['  MCP', `http://${http}/mcp`],
    ['  Metrics', `http://${http}/metrics`],
    ['  Data', dataDir],
  ];
  return `Premise is ready. Stop it with Ctrl-C.\n${table(rows)}`;
}
