import type { IncomingMessage } from 'node:http';
import { Role } from '#lib/contracts/generated/premise/v1/access_service.js';
import type { BusClient } from '#lib/log/bus/bus-client.js';
import { formatAddress } from '#lib/platform/address.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Page, Pages } from '#lib/platform/ops-server.js';
import type { Authenticator } from './access/authenticator.js';
import { checkRole } from './access/rights.js';
import type { GatewayConfig } from './config.js';
import { consolePages } from './console-pages.js';
import { HTTP_SERVICES } from './grpc-transport.js';
import { foreignHostProblem, foreignOriginProblem } from './http/host-check.js';
import { errorPage } from './http/json-pages.js';
import { webhookPages } from './webhooks.js';

const API = /^\/v1(?:[/?]|$)/;
const OPENAPI = /^\/v1\/openapi\.json(?:\?|$)/;
const MCP = /^\/mcp\/?(?:\?|$)/;
const METRICS = /^\/metrics(?:\?|$)/;

interface Endpoint {
  readonly serve: Pages;
  close(): unknown;
}

export interface HttpParts {
  /** The gateway's own gRPC server, on loopback and without TLS. */
  readonly server: string;
  readonly config: GatewayConfig;
  readonly authenticator: Authenticator;
  readonly manager: BusClient;
  readonly logger: Logger;
}

/** All that a gateway serves on its HTTP port. The API and MCP go through its gRPC server, with the caller's credential. */
export function httpPages({ server, config, authenticator, manager, logger }: HttpParts): Endpoint {
  const hosts = `${formatAddress(config.host, 0).slice(0, -2)} ${config.httpHosts ?? ''}`
    .toLowerCase()
    .split(/[\s,]+/)
    .filter((host) => host && host !== '0.0.0.0' && host !== '[::]');
  const problemWith = authenticator.required ? foreignOriginProblem : foreignHostProblem;

  /** Before a body is read. The gRPC server then checks the role for each method. */
  const refusal = async ({ url = '', headers }: IncomingMessage): Promise<Page | undefined> => {
    const problem = problemWith(headers, hosts);
    if (problem) return errorPage(new PremiseError('refused', problem), 403);
    if (![API, MCP, METRICS].some((path) => path.test(url)) || OPENAPI.test(url)) return undefined;
    try {
      const identity = await authenticator.identify(headers.authorization);
      if (METRICS.test(url)) checkRole(identity, Role.OPERATOR, '/metrics');
      if (MCP.test(url)) checkRole(identity, Role.READER, 'MCP');
      return undefined;
    } catch (error) {
      return errorPage(PremiseError.from(error));
    }
  };

  const endpoints = [
    lazily(
      API,
      async () =>
        new (await import('./http/api.js')).HttpApi(HTTP_SERVICES, { server, tls: false, apiKey: '' }, logger),
    ),
    lazily(MCP, async () => new (await import('./mcp-endpoint.js')).McpEndpoint(server, logger)),
  ];
  // The first to answer wins. A webhook has a secret of its own, and may come under any name.
  const pages = [webhookPages(manager, logger), refusal, ...endpoints.map(({ serve }) => serve), consolePages()];
  return {
    async serve(request, closed) {
      for (const serve of pages) {
        const page = await serve(request, closed);
        if (page) return page;
      }
      return undefined;
    },
    close: () => Promise.all(endpoints.map((endpoint) => endpoint.close())),
  };
}

/** An endpoint whose code is loaded by its first request, which keeps a start quick. */
function lazily(path: RegExp, load: () => Promise<Endpoint>): Endpoint {
  let endpoint: Promise<Endpoint> | undefined;
  return {
    serve: async (request, closed) =>
      path.test(request.url ?? '') ? (await (endpoint ??= load())).serve(request, closed) : undefined,
    close: async () => (await endpoint)?.close(),
  };
}
