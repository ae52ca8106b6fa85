// What the rest of Premise knows of tracing. OpenTelemetry is loaded only by a `startTracing` that is asked to export.
import type { Env } from './config.js';
import type { Logger } from './logger.js';

/** Ids, names and counts, and never users' content. Those that are undefined are left out. */
export type Attributes = Readonly<Record<string, string | number | string[] | undefined>>;

export interface SpanStart {
  readonly name: string;
  readonly kind?: 'server' | 'client' | 'producer';
  /** A W3C traceparent. One that is empty or malformed starts a trace. Default: the span that this is within. */
  readonly parent?: string;
  readonly attributes: Attributes;
}

export interface Span {
  readonly traceparent: string;
  set(attributes: Attributes): void;
  /** `type` is one of a few words. A message could be content. */
  fail(type: string): void;
}

export interface Tracer {
  /** Runs `work` in a span, which fails if that throws. */
  within<T>(start: SpanStart, work: (span: Span) => Promise<T>): Promise<T>;
  /** Adds a span that is already over. */
  record(start: SpanStart & { startedAtMs: number; endedAtMs: number; failure?: string }): void;
  /** The traceparent of the span that this is within. */
  current(): string | undefined;
  /** Sends what is waiting, and soon gives up on a collector that does not answer. */
  flush(): Promise<void>;
}

// On the global object, since a user's module may import another copy of this package than the worker that loads it.
const TRACER = Symbol.for('premise.tracer');
const shared = globalThis as { [TRACER]?: Tracer };

/** Undefined unless this process exports spans. */
export function activeTracer(): Tracer | undefined {
  return shared[TRACER];
}

/** Runs `work` in a span. Without a tracer it only runs `work`, with no span. */
export function traced<T>(describe: () => SpanStart, work: (span?: Span) => Promise<T>): Promise<T> {
  return shared[TRACER]?.within(describe(), work) ?? work();
}

/** Starts to export spans if the standard variables ask for OTLP. A process has one tracer, named by its first start. */
export async function startTracing(service: string, logger: Logger, env: Env = process.env): Promise<void> {
  if (shared[TRACER] || !asksForOtlp(env)) return;
  const { otlpTracer } = await import('./otlp-tracer.js');
  const tracer = await otlpTracer(service, logger, env);
  shared[TRACER] ??= tracer;
}

function asksForOtlp(env: Env): boolean {
  const read = (name: string): string => env[name]?.trim().toLowerCase() ?? '';
  if (read('OTEL_SDK_DISABLED') === 'true') return false;
  const exporters = read('OTEL_TRACES_EXPORTER');
  if (exporters) return exporters.split(/\s*,\s*/).includes('otlp');
  return Boolean(read('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT') || read('OTEL_EXPORTER_OTLP_ENDPOINT'));
}
