import { consolePages, type ConsoleDefaults } from '#app/gateway/console-pages.js';
import type { HttpApi } from '#app/gateway/http/api.js';
import { foreignHostProblem } from '#app/gateway/http/host-check.js';
import { errorPage } from '#app/gateway/http/json-pages.js';
import { PremiseError } from '#lib/platform/errors.js';
import { startOpsServer, type OpsServer, type Pages } from '#lib/platform/ops-server.js';
import type { StandingConnection } from './standing-connection.js';

/** Beside those of `premise dev`, which may start later. */
const USUAL_PORT = 7442;

export interface ConsoleServer {
  readonly url: string;
  stop(): Promise<void>;
}

/** Serves the console and its API on loopback, through whichever gateway the connection has at the time. */
export async function startConsoleServer(
  connection: StandingConnection,
  { workspace, scope }: ConsoleDefaults,
  port: number | undefined,
): Promise<ConsoleServer> {
  const files = consolePages({ workspace, scope });
  let current: { server: string; api: Promise<HttpApi> } | undefined;
  const closeApi = async (): Promise<void> => (await current?.api)?.close();

  const pages: Pages = async (request, closed) => {
    if (!request.url?.startsWith('/v1/')) return files(request, closed);
    // Before a server is started for it.
    const problem = foreignHostProblem(request.headers, []);
    if (problem) return errorPage(new PremiseError('refused', problem), 403);
    try {
      // A body can be read only once, so a call that is safe to repeat finds out whether the gateway is still there.
      const server = await connection.use(
        (client) => client.agents({ signal: closed }).then(() => client.server),
        closed,
      );
      if (current?.server !== server) {
        void closeApi();
        current = { server, api: apiOf(server) };
      }
      return await (await current.api).serve(request, closed);
    } catch (error) {
      return errorPage(PremiseError.from(error));
    }
  };

  const listen = (on: number): Promise<OpsServer> =>
    startOpsServer({ host: '127.0.0.1', port: on, ready: () => Promise.resolve(true), service: () => ({ pages }) });
  const http = await (port === undefined ? listen(USUAL_PORT).catch(() => listen(0)) : listen(port));
  return {
    url: `http://${http.address}/beliefs?${new URLSearchParams({ workspace: workspace ?? '' }).toString()}`,
    stop: () => http.stop().then(closeApi),
  };
}

/** Its code is loaded by the first request, which keeps the command's start quick. */
async function apiOf(server: string): Promise<HttpApi> {
  const [{ HttpApi }, { HTTP_SERVICES }, { createLogger }] = await Promise.all([
    import('#app/gateway/http/api.js'),
    import('#app/gateway/grpc-transport.js'),
    import('#lib/platform/logger.js'),
  ]);
  return new HttpApi(HTTP_SERVICES, { server }, createLogger('gateway', 'error'));
}
