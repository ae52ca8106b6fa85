import { TRACEPARENT } from '#lib/platform/traceparent.js';
import { traced } from '#lib/platform/tracing.js';

/** The trace context in a header or in gRPC metadata, or empty. Proxies add these, so a malformed one is no error. */
export function traceparentIn(header: unknown): string {
  const parts = typeof header === 'string' && TRACEPARENT.exec(header)?.slice(1);
  return parts ? ['00', ...parts].join('-') : '';
}

/** `submit` gets the trace context for the run. */
export function traceSubmit<T>(runId: string, parent: string, submit: (traceparent: string) => Promise<T>): Promise<T> {
  const name = 'premise.v1.RunService/SubmitRun';
  const attributes = { 'rpc.system.name': 'grpc', 'rpc.method': name, 'premise.run.id': runId };
  return traced(
    () => ({ name, kind: 'server', parent, attributes }),
    (span) => submit(span?.traceparent ?? parent),
  );
}
