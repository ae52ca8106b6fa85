import { loadConfig, type Env } from '#lib/platform/config.js';
import { Teardown, type Service, type ServiceOptions } from '#lib/platform/service.js';
import { whenAborted } from '#lib/platform/stop-signal.js';
import type { Definition } from '#lib/sdk/definitions.js';
import { RemoteWorker } from '#lib/sdk/remote/remote-worker.js';
import { WorkerCatalog } from '#lib/sdk/worker/catalog.js';
import { Credentials } from '#lib/sdk/worker/credentials.js';
import { closeTools } from '#lib/sdk/worker/referenced.js';
import { measured } from './attempt-metrics.js';
import { WorkConfig } from './config.js';
import { loadDefinitions, modulePaths } from './definitions.js';
import { surviveStrayExceptions, surviveStrayRejections } from './stray-exceptions.js';

const HTTP_TOOLS = ['http.get', 'http.post'];

/** Starts a worker for one tenant's own code. It waits for a gateway, and needs nothing else. */
export function startRemoteWorker({ env, logger, signal }: ServiceOptions): Promise<Service> {
  return Teardown.around(async (teardown) => {
    const { load, slots, drainMs } = loadConfig(WorkConfig, env);
    surviveStrayExceptions(modulePaths({ load }), logger);
    const credentials = Credentials.fromEnv(env);
    const own = await loadDefinitions({ load, builtInAgents: 'off' }, env, credentials);
    const definitions = [...(await builtInToolsFor(own, env, credentials)), ...own];
    teardown.add(() => closeTools(definitions));
    teardown.add(surviveStrayRejections(logger));
    const catalog = new WorkerCatalog(definitions, false);
    const server = env.PREMISE_SERVER;
    const worker = new RemoteWorker({ server, catalog, credentials, logger, slots, around: measured });
    teardown.add(() => worker.stop(drainMs));
    const tenant = await Promise.race([worker.welcomed, worker.ended, whenAborted(signal)]);
    signal.throwIfAborted();
    logger.info({ tenant, names: catalog.currentContracts.map(({ name }) => name) }, 'serving');
    return { ready: () => Promise.resolve(worker.connected), ended: worker.ended };
  });
}

/** An agent calls only tools of its own worker. The HTTP tools also come with hosts that only this worker allows. */
async function builtInToolsFor(own: readonly Definition[], env: Env, credentials: Credentials): Promise<Definition[]> {
  const wanted = new Set<unknown>(own.flatMap((each) => (each.kind === 'specialist' && each.tools) || []));
  if (env.PREMISE_ALLOW_HOSTS) for (const name of HTTP_TOOLS) wanted.add(name);
  for (const each of own) for (const named of [each, each.name]) wanted.delete(named);
  if (wanted.size === 0) return [];
  const { builtInDefinitions } = await import('#lib/agents/built-in.js');
  return builtInDefinitions(env, (name) => credentials.get(name)).filter(({ name }) => wanted.has(name));
}
