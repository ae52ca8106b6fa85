import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { traced, type SpanStart } from '#lib/platform/tracing.js';
import type { Generated } from './exchange.js';
import type { Model } from './model.js';
import type { Failure } from './types.js';

/** Runs one request to a model in a span, by OpenTelemetry's conventions for generative AI. It holds no messages. */
export function inChatSpan(
  model: Model,
  request: LanguageModelV3CallOptions,
  send: () => Promise<Generated | Failure>,
): Promise<Generated | Failure> {
  return traced(
    () => spanOf(model, request),
    async (span) => {
      const outcome = await send();
      if ('kind' in outcome) span?.fail(outcome.kind);
      else {
        span?.set({
          'gen_ai.usage.input_tokens': outcome.usage.inputTokens.total,
          'gen_ai.usage.output_tokens': outcome.usage.outputTokens.total,
          'gen_ai.response.finish_reasons': [outcome.finishReason.unified.replace('-', '_')],
        });
      }
      return outcome;
    },
  );
}

function spanOf({ name, provider, url, languageModel }: Model, request: LanguageModelV3CallOptions): SpanStart {
  const server = languageModel ? undefined : new URL(url);
  return {
    name: `chat ${name}`,
    kind: 'client',
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': languageModel?.provider ?? provider,
      'gen_ai.request.model': name,
      'gen_ai.request.max_tokens': request.maxOutputTokens,
      'gen_ai.request.temperature': request.temperature,
      'server.address': server?.hostname,
      'server.port': server && Number(server.port || (server.protocol === 'https:' ? 443 : 80)),
    },
  };
}
