import { AsyncLocalStorage } from 'node:async_hooks';
import * as api from '@opentelemetry/api';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import { systemClock, within } from './clock.js';
import { isUrlOf, type Env } from './config.js';
import { messageOf, PremiseError } from './errors.js';
import type { Logger } from './logger.js';
import { TRACEPARENT } from './traceparent.js';
import type { Span, SpanStart, Tracer } from './tracing.js';

const FLUSH_MS = 2_000;
const WARN_EVERY_MS = 60_000;
const KINDS = { server: api.SpanKind.SERVER, client: api.SpanKind.CLIENT, producer: api.SpanKind.PRODUCER };

const exporters = new Map<string, () => Promise<{ OTLPTraceExporter: new () => SpanExporter }>>([
  ['http/protobuf', () => import('@opentelemetry/exporter-trace-otlp-proto')],
  ['http/json', () => import('@opentelemetry/exporter-trace-otlp-http')],
  ['grpc', () => import('@opentelemetry/exporter-trace-otlp-grpc')],
]);

/** It registers nothing globally, so a process may have an OpenTelemetry setup of its own beside it. */
export async function otlpTracer(service: string, logger: Logger, env: Env): Promise<Tracer> {
  const named = resourceFromAttributes({ 'service.name': service });
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(named)
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(warningOfLoss(await exporterFor(env), logger))],
  });
  const tracer = provider.getTracer('premise');
  const enclosing = new AsyncLocalStorage<api.Span>();
  const begin = ({ name, kind, parent, attributes }: SpanStart, startTime?: Date): api.Span => {
    const above = parent === undefined ? enclosing.getStore()?.spanContext() : contextOf(parent);
    const context = above ? api.trace.setSpanContext(api.ROOT_CONTEXT, above) : api.ROOT_CONTEXT;
    return tracer.startSpan(name, { kind: kind && KINDS[kind], attributes, startTime }, context);
  };
  return {
    async within(start, work) {
      const span = begin(start);
      const handle = handleOf(span);
      // The API's context does nothing unless the process has set it up, and then its own spans nest in this one.
      const context = api.trace.setSpan(api.context.active(), span);
      try {
        return await enclosing.run(span, () => api.context.with(context, () => work(handle)));
      } catch (error) {
        handle.fail(typeOf(error));
        throw error;
      } finally {
        span.end();
      }
    },
    record({ startedAtMs, endedAtMs, failure, ...start }) {
      const span = begin(start, new Date(startedAtMs));
      if (failure) handleOf(span).fail(failure);
      span.end(new Date(endedAtMs));
    },
    current() {
      const span = enclosing.getStore();
      return span && traceparentOf(span);
    },
    flush: () => within(systemClock, FLUSH_MS, provider.forceFlush(), () => undefined).catch(() => undefined),
  };
}

/** The exporters read the other variables themselves, but would send to localhost in place of an address that is wrong. */
async function exporterFor(env: Env): Promise<SpanExporter> {
  const setting = (name: string): [string, string] => {
    const variable = [`OTEL_EXPORTER_OTLP_TRACES_${name}`, `OTEL_EXPORTER_OTLP_${name}`].find((it) => env[it]?.trim());
    return variable ? [variable, env[variable]?.trim() ?? ''] : ['', ''];
  };
  const [protocolVariable, protocol] = setting('PROTOCOL');
  const load = exporters.get(protocol || 'http/protobuf');
  if (!load) {
    throw new PremiseError('config_invalid', `${protocolVariable} must be one of ${[...exporters.keys()].join(', ')}`);
  }
  const [endpointVariable, endpoint] = setting('ENDPOINT');
  if (endpoint && protocol !== 'grpc' && !isUrlOf(endpoint, 'http', 'https')) {
    throw new PremiseError('config_invalid', `${endpointVariable} must be a URL such as http://collector:4318`);
  }
  return new (await load()).OTLPTraceExporter();
}

function warningOfLoss(exporter: SpanExporter, logger: Logger): SpanExporter {
  let warnedAtMs = -Infinity;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error && performance.now() - warnedAtMs >= WARN_EVERY_MS) {
          warnedAtMs = performance.now();
          logger.warn({ spans: spans.length, cause: messageOf(result.error) }, 'the collector did not take spans');
        }
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

function handleOf(span: api.Span): Span {
  return {
    traceparent: traceparentOf(span),
    set: (attributes) => void span.setAttributes(attributes),
    fail: (type) => void span.setAttribute('error.type', type).setStatus({ code: api.SpanStatusCode.ERROR }),
  };
}

function traceparentOf(span: api.Span): string {
  const { traceId, spanId, traceFlags } = span.spanContext();
  return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
}

function contextOf(traceparent: string): api.SpanContext | undefined {
  const [, traceId = '', spanId = '', flags = ''] = TRACEPARENT.exec(traceparent) ?? [];
  const context = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
  return api.isSpanContextValid(context) ? context : undefined;
}

/** The name of an error's class comes from code, whereas its own fields may come from data. */
function typeOf(error: unknown): string {
  if (error instanceof PremiseError) return error.code;
  return (error instanceof Error && error.constructor.name) || '_OTHER';
}
