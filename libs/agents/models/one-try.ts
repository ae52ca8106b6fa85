import { hash, randomBytes } from 'node:crypto';
import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { COMPILER_VERSION, type Tokenizer } from '#lib/context/index.js';
import { stringifyJson } from '#lib/contracts/json.js';
import { WorkError, type AgentContext, type Citation, type JsonSchema, type TextStream } from '#lib/sdk/index.js';
import { inChatSpan } from './chat-span.js';
import { exchange, type Generated } from './exchange.js';
import { usdOf, type Model } from './model.js';
import { compilePrompt, type Prompt } from './prompt.js';
import { hasFreeObject } from './structured.js';
import type { Failure, ModelCall, ModelRecord, ModelUsage, Said } from './types.js';

/** A model's own tokenizer may count this much more than the compiler's. */
const TOKENIZER_MARGIN = 1.35;
/** What a provider's own instructions on tools may add to a prompt. */
const TOOL_PREAMBLE_TOKENS = 600;
/** A budget with less room than this for the reply is spent. */
const LEAST_OUTPUT_TOKENS = 64;

export interface Try {
  /** In the journal. */
  readonly name: string;
  readonly call: ModelCall;
  readonly model: Model;
  /** The schema that the server is asked to keep to. */
  readonly format: JsonSchema | undefined;
  /** The prompt's room, once the server has found it too long. */
  readonly roomTokens: number;
  readonly tokenizer: Tokenizer;
  /** Gives the error for a failure that nothing follows. That is not journaled, so a later attempt tries again. */
  readonly fatal: (failure: Failure) => Error | undefined;
}

/** What model calls have spent of the budget that this attempt was given, and which texts the order's records hold. */
interface Ledger {
  tokens: number;
  usd: number;
  readonly digests: Set<string>;
}

const ledgers = new WeakMap<AgentContext, Ledger>();

/** Compiles a prompt, reserves the most that it can cost, sends it once, and journals the outcome. */
export async function tryOnce(context: AgentContext, attempt: Try): Promise<ModelRecord & { promptTokens: number }> {
  const { name, call, model, tokenizer } = attempt;
  const ledger = ledgers.get(context) ?? { tokens: 0, usd: 0, digests: new Set<string>() };
  ledgers.set(context, ledger);
  const wanted = Math.min(call.maxOutputTokens ?? Infinity, model.maxOutputTokens);
  const roomTokens = Math.min(attempt.roomTokens, (model.contextTokens - wanted) / TOKENIZER_MARGIN);
  const prompt = compilePrompt(call.items, call.tools ?? [], { model, roomTokens, tokenizer });
  const inputTokens = Math.ceil(prompt.tokens * TOKENIZER_MARGIN) + (call.tools?.length ? TOOL_PREAMBLE_TOKENS : 0);
  const outputTokens = affordableOutput(context, ledger, model, inputTokens, wanted);
  const reserved = usageOf(model, inputTokens, outputTokens);
  const versions = { model: model.name, prompt: call.promptVersion ?? versionOf(call), compiler: COMPILER_VERSION };

  const work = async (): Promise<ModelRecord & { promptTokens: number }> => {
    const outcome = await send(context, attempt, prompt, outputTokens);
    const { usage, ...result } =
      'kind' in outcome
        ? { failure: outcome, usage: outcome.mayBeCharged ? reserved : usageOf(model, 0, 0) }
        : replyOf(outcome, prompt, attempt);
    context.addUsage({ tokens: usage.inputTokens + usage.outputTokens, usd: usage.usd });
    ledger.tokens += usage.inputTokens + usage.outputTokens;
    ledger.usd += usage.usd;
    const error = 'failure' in result && attempt.fatal(result.failure);
    if (error) throw error;
    return { kind: 'model_call', model: model.name, usage, ...result, ...recordOf(prompt, ledger) };
  };
  const cost = { tokens: inputTokens + outputTokens, usd: reserved.usd };
  const record = await context.journal(name, work, { cost, versions });
  for (const { digest } of record.prompt) ledger.digests.add(digest);
  context.cite(record.citations.filter(isCitation));
  context.setVersions({ ...versions, model: record.model });
  return record;
}

async function send(
  context: AgentContext,
  { call, model, format }: Try,
  { messages, tools }: Prompt,
  maxOutputTokens: number,
): Promise<Generated | Failure> {
  const request: LanguageModelV3CallOptions = {
    ...{ prompt: messages, maxOutputTokens, temperature: call.temperature ?? model.temperature },
    ...(tools.length > 0 && { tools }),
    ...(format &&
      !(model.provider === 'anthropic' && hasFreeObject(format)) && {
        responseFormat: { type: 'json', schema: format },
      }),
    // OpenAI's strict mode refuses any schema with an optional property. The reply is checked here in any case.
    providerOptions: { openaiCompatible: { strictJsonSchema: false }, anthropic: { toolStreaming: false } },
  };
  let passage: TextStream | undefined;
  try {
    return await inChatSpan(model, request, () =>
      exchange(model, request, context.signal, (text) => {
        if (call.watch && text) (passage ??= context.stream()).write(text);
      }),
    );
  } finally {
    await passage?.end();
  }
}

/** Shortens the reply to what the work order can still pay for, so that a small budget is of use. */
function affordableOutput({ budget }: AgentContext, spent: Ledger, model: Model, input: number, most: number): number {
  const { tokens = Infinity, usd = Infinity } = budget;
  if (usd < Infinity && !model.price) {
    const advice = 'Set PREMISE_MODEL_PRICE, such as 3,15 for a million input and output tokens, or 0 if it is free';
    throw new WorkError(`a budget in usd needs the price of the model ${model.name}. ${advice}`, { retry: false });
  }
  const leftUsd = usd - spent.usd - usdOf(model, input, 0);
  const byMoney = model.price?.output ? Math.floor((leftUsd * 1e6) / model.price.output) - 1 : Infinity;
  return Math.min(most, Math.max(LEAST_OUTPUT_TOKENS, Math.min(tokens - spent.tokens - input, byMoney)));
}

function replyOf(
  { content, finishReason, usage }: Generated,
  prompt: Prompt,
  { call, model, tokenizer }: Try,
): { reply: Said; usage: ModelUsage } {
  const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('');
  const reasoning = content.flatMap((part) =>
    part.type === 'reasoning' ? { text: part.text, metadata: part.providerMetadata } : [],
  );
  // Some servers give no ids, or the same one twice. Anthropic refuses an id that any earlier turn has.
  const earlier = model.provider === 'anthropic' ? call.items.flatMap((item) => item.reply?.toolCalls ?? []) : [];
  const ids = new Set(['', ...earlier.map(({ id }) => id)]);
  const toolCalls = content.flatMap((part) => {
    if (part.type !== 'tool-call') return [];
    const id = ids.has(part.toolCallId) ? `call_${randomBytes(8).toString('hex')}` : part.toolCallId;
    ids.add(id);
    return { id, name: prompt.names.fromWire(part.toolName), arguments: part.input, metadata: part.providerMetadata };
  });
  const { unified } = finishReason;
  const finish = unified === 'length' ? unified : unified === 'content-filter' ? 'refused' : 'stop';
  // A server that reports no usage is charged by the compiler's count.
  const counted = (reported: number | undefined, estimate: () => number): number =>
    reported !== undefined && reported > 0 ? Math.ceil(reported) : estimate();
  const written = [text, ...reasoning.map((each) => each.text), ...toolCalls.map((each) => each.arguments)];
  const inputTokens = counted(usage.inputTokens.total, () => prompt.tokens);
  const outputTokens = counted(usage.outputTokens.total, () => tokenizer.count(written.join('')));
  return { reply: { text, toolCalls, reasoning, finish }, usage: usageOf(model, inputTokens, outputTokens) };
}

function recordOf(
  { items, tools, names, manifest, tokens }: Prompt,
  { digests }: Ledger,
): Pick<ModelRecord, 'prompt' | 'tools' | 'manifest' | 'citations'> & { promptTokens: number } {
  const prompt = items.map(({ id, role, text }) => {
    const digest = digestOf(text);
    return { id, role, digest, ...(!digests.has(digest) && { text }) };
  });
  const citations = items.flatMap(({ citation }) => (citation === undefined ? [] : [citation]));
  return { prompt, tools: tools.map(({ name }) => names.fromWire(name)), manifest, citations, promptTokens: tokens };
}

function isCitation(given: unknown): given is Citation {
  const { kind, owner, id } = (given ?? {}) as Partial<Citation>;
  return [kind, owner, id].every((part) => typeof part === 'string');
}

function usageOf(model: Model, inputTokens: number, outputTokens: number): ModelUsage {
  return { inputTokens, outputTokens, usd: usdOf(model, inputTokens, outputTokens) };
}

function versionOf({ items, tools, output }: ModelCall): string {
  return digestOf(stringifyJson([items.flatMap(({ role, text }) => (role === 'system' ? text : [])), tools, output]));
}

function digestOf(text: string): string {
  return hash('sha256', text).slice(0, 16);
}
