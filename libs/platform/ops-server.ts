import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { collectDefaultMetrics, register } from 'prom-client';
import { formatAddress } from './address.js';
import { messageOf, PremiseError } from './errors.js';
import type { ServerCertificate } from './server-certificate.js';

/** The HTTP server that operators and probes talk to. */
export interface OpsServer {
  readonly address: string;
  stop(): Promise<void>;
}

export interface OpsOptions {
  readonly host: string;
  /** 0 takes any free one. */
  readonly port: number;
  /** With it, the server speaks HTTPS. */
  readonly certificate?: ServerCertificate;
  readonly ready: () => Promise<boolean>;
  /** The service, once it has started. */
  readonly service: () => { readonly pages?: Pages } | undefined;
}

export interface Page {
  readonly status: number;
  readonly body: string | Readable;
  readonly type?: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** A service's own pages. Undefined for a path that is not one of them. `closed` aborts if the caller leaves first. */
export type Pages = (request: IncomingMessage, closed: AbortSignal) => Promise<Page | undefined>;

/** Longer than a proxy's usual minute. A request fails if it is sent on a connection that the server is just closing. */
const IDLE_CONNECTION_MS = 75_000;

const NOT_READY: Page = { status: 503, body: 'not ready\n' };
/** A browser gives up an event stream for good on any status but 200, and opens again one that just ends. */
const NOT_READY_STREAM: Page = {
  status: 200,
  body: ': not ready\nretry: 1000\n\n',
  type: 'text/event-stream',
  headers: { 'cache-control': 'no-store' },
};

/** Serves `/livez`, `/readyz` and `/metrics`, and the service's own pages. */
export async function startOpsServer(options: OpsOptions): Promise<OpsServer> {
  const { host, port, certificate } = options;
  if (!register.getSingleMetric('process_cpu_seconds_total')) collectDefaultMetrics();
  const answer: RequestListener = (request, response) => {
    const closed = new AbortController();
    response.on('close', () => response.writableFinished || closed.abort());
    void pageFor(request, closed.signal, options)
      .catch((error: unknown): Page => ({ status: 500, body: `${messageOf(error)}\n` }))
      .then(({ status, body, headers, type = 'text/plain; charset=utf-8' }) => {
        response.writeHead(status, { ...headers, 'content-type': type });
        if (typeof body === 'string') response.end(body);
        else pipeline(body, response, () => request.resume());
      });
  };
  const settings = { keepAliveTimeout: IDLE_CONNECTION_MS };
  const secure = certificate && createSecureServer({ ...settings, ...certificate.current }, answer);
  const server = secure ?? createServer(settings, answer);
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    throw cannotListen('HTTP', formatAddress(host, port), cause);
  }
  const unwatch = certificate?.watch((pair) => secure?.setSecureContext(pair));
  return {
    address: formatAddress(host, (server.address() as AddressInfo).port),
    async stop() {
      unwatch?.();
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

/** The error for a port that cannot be had. */
export function cannotListen(protocol: string, address: string, cause: unknown): PremiseError {
  const why = messageOf(cause).includes('EADDRINUSE') ? 'the port is in use' : messageOf(cause);
  return new PremiseError('setup_failed', `cannot listen for ${protocol} on ${address}: ${why}`, { cause });
}

async function pageFor(request: IncomingMessage, closed: AbortSignal, { ready, service }: OpsOptions): Promise<Page> {
  switch (request.url?.split('?')[0]) {
    case '/livez':
      return { status: 200, body: 'alive\n' };
    case '/readyz':
      return (await ready()) ? { status: 200, body: 'ready\n' } : NOT_READY;
    case '/metrics':
      // A gateway may refuse.
      return (
        (await service()?.pages?.(request, closed)) ?? {
          status: 200,
          body: await register.metrics(),
          type: register.contentType,
        }
      );
    default:
      // A sender that is told 404 during a start may never try again.
      if (!service()) return request.headers.accept === NOT_READY_STREAM.type ? NOT_READY_STREAM : NOT_READY;
      return (
        (await service()?.pages?.(request, closed)) ?? { status: 404, body: 'not found; try /readyz or /metrics\n' }
      );
  }
}
