import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface CollectedSpan {
  service: string;
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  failed: boolean;
  attributes: Record<string, unknown>;
}

/** An OTLP/HTTP collector on loopback. It keeps every request, and reads the spans of those in JSON. */
export async function startCollector() {
  const requests: { path?: string; headers: IncomingHttpHeaders; body: Buffer }[] = [];
  const spans: CollectedSpan[] = [];
  const server = createServer((request, response) => {
    const keep = (body: Buffer): void => {
      requests.push({ path: request.url, headers: request.headers, body });
      if (request.headers['content-type'] === 'application/json') spans.push(...spansIn(body.toString()));
      response.end();
    };
    buffer(request).then(keep, () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    requests,
    spans,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json', OTEL_BSP_SCHEDULE_DELAY: '50' },
    close: () => server.close().closeAllConnections(),
  };
}

type Attributes = { key: string; value: object }[];
interface Exported {
  resourceSpans: {
    resource: { attributes: Attributes };
    scopeSpans: {
      spans: (Omit<CollectedSpan, 'attributes'> & { attributes: Attributes; status: { code: number } })[];
    }[];
  }[];
}

function spansIn(json: string): CollectedSpan[] {
  const read = (attributes: Attributes) =>
    Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
  return (JSON.parse(json) as Exported).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({
        ...span,
        service: read(resource.attributes)['service.name'],
        failed: span.status.code === 2,
        attributes: read(span.attributes),
      })),
  );
}
