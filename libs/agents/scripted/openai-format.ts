import { z } from 'zod';
import { checkAnswers, halves, type Format, type FullReply, type ScriptedMessage } from './script.js';

const name = z.string().regex(/^[\w-]{1,64}$/);
const objectSchema = z.looseObject({ type: z.literal('object') });
const toolCall = z.strictObject({
  id: z.string().min(1),
  type: z.literal('function'),
  function: z.strictObject({ name, arguments: z.string() }),
});
const message = z.discriminatedUnion('role', [
  z.strictObject({ role: z.enum(['system', 'user']), content: z.string() }),
  z.strictObject({
    role: z.literal('assistant'),
    content: z.string().nullish(),
    tool_calls: z.array(toolCall).min(1).optional(),
  }),
  z.strictObject({ role: z.literal('tool'), content: z.string(), tool_call_id: z.string() }),
]);
const tool = z.strictObject({
  type: z.literal('function'),
  function: z.strictObject({
    name,
    description: z.string().optional(),
    parameters: objectSchema,
    strict: z.boolean().optional(),
  }),
});
const format = z.strictObject({
  type: z.literal('json_schema'),
  json_schema: z.strictObject({ name, schema: objectSchema, strict: z.boolean().optional() }),
});

/** The part of the Chat Completions API that Premise, LangChain and OpenAI Agents use for text and tools. */
const request = z
  .strictObject({
    model: z.string().min(1),
    messages: z.array(message).min(1),
    max_tokens: z.int().min(1).optional(),
    max_completion_tokens: z.int().min(1).optional(),
    temperature: z.number().min(0).max(2).optional(),
    tools: z.array(tool).min(1).max(128).optional(),
    response_format: format.optional(),
    stream: z.boolean().optional(),
    stream_options: z.strictObject({ include_usage: z.boolean() }).optional(),
  })
  .refine(({ stream, stream_options }) => stream || !stream_options, 'stream_options needs stream');

export const openaiFormat: Format = {
  read(body) {
    const { model, stream = false, tools = [], response_format, ...given } = request.parse(body);
    const messages = given.messages.flatMap((each): ScriptedMessage[] => {
      const text = each.content ?? '';
      if (each.role === 'tool') return [{ role: 'tool', text, answers: each.tool_call_id }];
      if (each.role !== 'assistant') return each.role === 'user' ? [{ role: 'user', text }] : [];
      const toolCalls = each.tool_calls?.map(({ id, function: called }) => {
        return { id, name: called.name, input: JSON.parse(called.arguments) as unknown };
      });
      return [{ role: 'assistant', text, toolCalls }];
    });
    checkAnswers(messages);
    const system = given.messages.flatMap((each) => (each.role === 'system' ? each.content : [])).join('\n\n');
    const schema = response_format?.json_schema.schema;
    return { format: 'openai', model, stream, system, messages, schema, tools: tools.map((t) => t.function.name) };
  },

  whole(reply, text, { model }) {
    const calls = reply.toolCalls.map(({ id, ...called }) => ({ id, type: 'function', function: called }));
    const said = { role: 'assistant', content: text || null, refusal: null, ...(calls[0] && { tool_calls: calls }) };
    const choices = [{ index: 0, message: said, logprobs: null, finish_reason: finishOf(reply) }];
    return { ...head(model), object: 'chat.completion', choices, usage: usageOf(reply, text) };
  },

  async *events(reply, { model, body }) {
    const event = (fields: object): string =>
      `data: ${JSON.stringify({ ...head(model), object: 'chat.completion.chunk', ...fields })}\n\n`;
    const chunk = (delta: object, finish_reason: string | null = null): string =>
      event({ choices: [{ index: 0, delta, finish_reason }] });
    yield chunk({ role: 'assistant', content: '' });
    let text = '';
    for await (const content of reply.pieces) {
      text += content;
      yield chunk({ content });
    }
    for (const [index, { id, name, arguments: written }] of reply.toolCalls.entries()) {
      yield chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] });
      for (const half of halves(written)) yield chunk({ tool_calls: [{ index, function: { arguments: half } }] });
    }
    yield chunk({}, finishOf(reply));
    if (body.stream_options) yield event({ choices: [], usage: usageOf(reply, text) });
    yield 'data: [DONE]\n\n';
  },

  error: ({ status, message = '', code = null }) => ({
    error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code },
  }),
};

function head(model: string): object {
  return { id: 'chatcmpl-scripted', created: Math.floor(Date.now() / 1000), model };
}

function finishOf({ finish, toolCalls }: FullReply): string {
  return finish === 'refused' ? 'content_filter' : (finish ?? (toolCalls.length > 0 ? 'tool_calls' : 'stop'));
}

function usageOf(reply: FullReply, text: string): object {
  const { inputTokens, outputTokens } = reply.usage(text);
  return { prompt_tokens: inputTokens, completion_tokens: outputTokens, total_tokens: inputTokens + outputTokens };
}
