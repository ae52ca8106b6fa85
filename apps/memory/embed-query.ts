import type { Embedder } from '#lib/embeddings/index.js';
import { activeTracer } from '#lib/platform/tracing.js';

/** If the recall has a span, this gets one within it, by OpenTelemetry's conventions for generative AI. */
export function embedQuery(embedder: Embedder, query: string): Promise<Float32Array[]> {
  const embed = (): Promise<Float32Array[]> => embedder.embed([query], 'query');
  const tracer = activeTracer();
  if (!tracer?.current()) return embed();
  const attributes = { 'gen_ai.operation.name': 'embeddings', 'gen_ai.request.model': embedder.model };
  return tracer.within({ name: `embeddings ${embedder.model}`, kind: 'client', attributes }, embed);
}
