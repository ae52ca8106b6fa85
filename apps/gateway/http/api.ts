import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import type { GeneratedService } from '#lib/contracts/grpc.js';
import { limits } from '#lib/contracts/limits.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Page } from '#lib/platform/ops-server.js';
import { Channel } from '#lib/sdk/client/channel.js';
import type { ConnectionOptions } from '#lib/sdk/client/endpoint.js';
import { traceparentIn } from '../submit-span.js';
import { END_ID, eventStreamPage } from './event-stream.js';
import { errorPage, jsonPage } from './json-pages.js';
import { openApiDocument } from './openapi.js';
import { readMessage, type Fields } from './read-message.js';
import { readQuery } from './read-query.js';
import { readBody } from './request-body.js';
import { OPENAPI_PATH, routesOf, type Route } from './routes.js';
import { writeMessage } from './write-message.js';

const JSON_TYPE = /^application\/json\s*(?:;|$)/i;

/** Answers hold users' content, which no cache may keep and no other site may load. */
const PRIVATE = {
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
};

/** The gRPC API as JSON. Each request becomes a call to the gRPC server, and so meets the same checks. */
export class HttpApi {
  private readonly routes: ReadonlyMap<string, Route>;
  private readonly channel: Channel;
  private openApi: string | undefined;

  /** A request that has no credential of its own goes with that of `gateway`, or with none. */
  constructor(
    services: readonly GeneratedService[],
    gateway: ConnectionOptions,
    private readonly logger: Logger,
  ) {
    this.routes = new Map(routesOf(services).map((route) => [route.path, route]));
    this.channel = new Channel(gateway);
  }

  async serve(request: IncomingMessage, closed: AbortSignal): Promise<Page> {
    const page = await this.answer(request, closed).catch((thrown: unknown) => {
      if (!(thrown instanceof PremiseError) && !closed.aborted) {
        this.logger.error({ stack: thrown instanceof Error ? thrown.stack : undefined }, 'an HTTP request failed');
      }
      return errorPage(PremiseError.from(thrown));
    });
    return { ...page, headers: { ...PRIVATE, ...page.headers } };
  }

  close(): void {
    this.channel.close();
  }

  private async answer(request: IncomingMessage, closed: AbortSignal): Promise<Page> {
    const { method: verb, url = '', headers } = request;
    const [path = ''] = url.split('?', 1);
    const query = url.slice(path.length + 1);
    if (path === OPENAPI_PATH) {
      if (verb !== 'GET') return wrongVerb(['GET']);
      return jsonPage(200, (this.openApi ??= JSON.stringify(openApiDocument([...this.routes.values()]))));
    }
    const route = this.routes.get(path);
    if (!route) throw new PremiseError('not_found', `there is no such method. ${OPENAPI_PATH} lists them`);
    if (!route.verbs.some((allowed) => allowed === verb)) return wrongVerb(route.verbs);
    if (verb === 'GET') return this.call(route, readQuery(route.method.input, query), request, closed);
    // A browser sends this type to another origin only with leave, which is never given.
    if (!JSON_TYPE.test(headers['content-type'] ?? '') || (headers['content-encoding'] ?? 'identity') !== 'identity') {
      return errorPage(new PremiseError('usage', 'send uncompressed JSON, with Content-Type: application/json'), 415);
    }
    if (query) throw new PremiseError('input_invalid', 'a POST takes its fields in the body, not in the query');
    return this.call(route, readMessage(route.method.input, await bodyText(request)), request, closed);
  }

  private async call(route: Route, fields: Fields, { headers }: IncomingMessage, closed: AbortSignal): Promise<Page> {
    const { method, codecs, resumeField } = route;
    const service = method.parent.typeName;
    if (!codecs.responseStream) {
      const response = await this.channel.unary(
        service,
        codecs,
        // Only a request that has the field keeps it.
        codecs.requestType.fromPartial({ traceparent: traceparentIn(headers.traceparent), ...fields }),
        closed,
        headers.authorization,
      );
      return jsonPage(200, writeMessage(method.output, response as Fields));
    }
    const lastId = String(headers['last-event-id'] ?? '');
    if (lastId === END_ID) return { status: 204, body: '' };
    if (lastId && !(resumeField && /^\d{1,15}$/.test(lastId))) {
      throw new PremiseError('input_invalid', 'Last-Event-ID is not the id of an event of this stream');
    }
    const resumed = lastId && resumeField ? { ...fields, [resumeField.jsonName]: Number(lastId) } : fields;
    const messages = this.channel.stream(
      service,
      codecs,
      codecs.requestType.fromPartial(resumed),
      closed,
      headers.authorization,
    );
    return eventStreamPage(method.output, messages);
  }
}

async function bodyText(request: IncomingMessage): Promise<string> {
  const body = await readBody(request, limits.requestBytes);
  if (!isUtf8(body)) throw new PremiseError('input_invalid', 'the body is not UTF-8');
  // The decoder drops a byte-order mark.
  return new TextDecoder().decode(body) || '{}';
}

function wrongVerb(verbs: readonly string[]): Page {
  return errorPage(new PremiseError('usage', `use ${verbs.join(' or ')}`), 405, { allow: verbs.join(', ') });
}
