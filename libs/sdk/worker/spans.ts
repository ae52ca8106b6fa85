import { TerminalReason, type Offer, type WorkOrder } from '#lib/contracts/generated/premise/v1/worker.js';
import type { Span, SpanStart } from '#lib/platform/tracing.js';
import type { Definition } from '../definitions.js';
import type { Ending } from './endings.js';

/** The span of a tool or an agent, by OpenTelemetry's conventions for generative AI. */
export function spanOf({ kind, name }: Pick<Definition, 'kind' | 'name'>): SpanStart {
  const [operation, named] = kind === 'tool' ? ['execute_tool', 'tool'] : ['invoke_agent', 'agent'];
  return {
    name: `${operation} ${name}`,
    attributes: { 'gen_ai.operation.name': operation, [`gen_ai.${named}.name`]: name },
  };
}

/** The span of one attempt, in its run's trace. */
export function attemptSpanOf(definition: Definition, offer: Offer, order: WorkOrder | undefined): SpanStart {
  const { name, attributes } = spanOf(definition);
  return {
    name,
    parent: order?.parent?.traceparent ?? '',
    attributes: {
      ...attributes,
      'premise.tenant': offer.tenant,
      'premise.run.id': offer.runId,
      'premise.step.id': order?.parent?.stepId || undefined,
      'premise.order': offer.order,
      'premise.attempt': offer.attempt,
    },
  };
}

export function noteEnding(span: Span, ending: Ending): void {
  span.set({ 'premise.attempt.ending': ending.kind });
  if (ending.kind === 'failed') span.fail(TerminalReason[ending.reason].toLowerCase());
}
