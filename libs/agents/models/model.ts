import type { LanguageModelV3 } from '@ai-sdk/provider';
import { z } from 'zod';
import { isLoopback } from '#lib/platform/address.js';
import { PremiseError } from '#lib/platform/errors.js';

/** Dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
}

export interface ModelOptions {
  /** The provider's name for it. */
  name: string;
  /** The format of requests. Default: `anthropic` for Anthropic's address, and otherwise `openai`. */
  provider?: 'openai' | 'anthropic';
  /** The API's address, such as `http://127.0.0.1:11434/v1`. Default: the provider's own. */
  url?: string;
  key?: string;
  /** Needed under a budget in dollars. A model on this machine is free unless this says otherwise. */
  price?: Price;
  /** How much of the model's window a prompt and its reply may fill. Default 32,768. */
  contextTokens?: number;
  /** Default 4,096, or a quarter of `contextTokens` if that is less. */
  maxOutputTokens?: number;
  /** Default: the server's. */
  temperature?: number;
  /** How long the server may say nothing. Default 120,000. */
  timeoutMs?: number;
  /** Further tries after a failure that may pass. Default 2. */
  retries?: number;
  /** False for a server that cannot stream. Default true. */
  stream?: boolean;
  /** Asked when this one fails. */
  fallback?: Model;
  /** Makes the requests, as for a proxy. */
  fetch?: typeof fetch;
  /** A model of any other AI SDK provider, in place of `provider`, `url` and `key`. */
  languageModel?: LanguageModelV3;
}

type Defaulted = 'provider' | 'url' | 'contextTokens' | 'maxOutputTokens' | 'timeoutMs' | 'retries' | 'stream';

/** Where a language model is, and how it is to be used. */
export type Model = Readonly<ModelOptions & Required<Pick<ModelOptions, Defaulted>>>;

const URLS = { openai: 'https://api.openai.com/v1', anthropic: 'https://api.anthropic.com/v1' };

/** Node's `fetch` gives up by itself after this much silence. */
const LONGEST_SILENCE_MS = 300_000;

const whole = (least: number, most: number): [z.ZodType, string] => [
  z.int().min(least).max(most),
  `a whole number from ${least} to ${most}`,
];
const dollars = z.number().min(0).max(1e6);
const RULES: Record<keyof ModelOptions, [z.ZodType, string]> = {
  name: [z.string().regex(/^[^\p{Cc}]{1,200}$/u), "a model's name, of at most 200 characters"],
  provider: [z.enum(['openai', 'anthropic']), 'openai or anthropic'],
  url: [z.string().refine(isApiUrl), 'an http or https URL without a password, such as http://127.0.0.1:11434/v1'],
  key: [z.string().regex(/^[!-~]*$/), 'a key in ASCII, without spaces'],
  price: [z.strictObject({ input: dollars, output: dollars }), 'the dollars for a million input and output tokens'],
  contextTokens: whole(512, 10_000_000),
  maxOutputTokens: whole(1, 1_000_000),
  temperature: [z.number().min(0).max(2), 'a number from 0 to 2'],
  timeoutMs: whole(1, LONGEST_SILENCE_MS),
  retries: whole(0, 10),
  stream: [z.boolean(), 'on or off'],
  fallback: [z.object({ timeoutMs: z.number() }), 'what model() gives'],
  fetch: [z.instanceof(Function), 'a function'],
  languageModel: [z.object({ specificationVersion: z.literal('v3') }), 'a language model of AI SDK 6'],
};

/** Describes a model. Nothing is loaded or sent until it is called. */
export function model(options: ModelOptions): Model {
  return checkedModel(options, (option) => `a model's ${option}`);
}

/** `label` names an option in errors, which never show its value. */
export function checkedModel(options: ModelOptions, label: (option: keyof ModelOptions) => string): Model {
  const given = Object.entries({ ...options, name: options.name ?? '' }).filter(([, value]) => value !== undefined);
  for (const [option, value] of given as [keyof ModelOptions, unknown][]) {
    if (!Object.hasOwn(RULES, option)) throw invalid(`a model has no option "${option}"`);
    const [rule, expected] = RULES[option];
    if (!rule.safeParse(value).success) throw invalid(`${label(option)} must be ${expected}`);
  }
  const { url, contextTokens = 32_768, timeoutMs = 120_000, retries = 2, stream = true } = options;
  const { maxOutputTokens = Math.min(4_096, Math.floor(contextTokens / 4)) } = options;
  if (maxOutputTokens >= contextTokens) {
    throw invalid(`${label('maxOutputTokens')} must be less than ${label('contextTokens')}, which is ${contextTokens}`);
  }
  const isAnthropic = url !== undefined && new URL(url).host === new URL(URLS.anthropic).host;
  const { provider = isAnthropic ? 'anthropic' : 'openai' } = options;
  const settled = { provider, contextTokens, maxOutputTokens, timeoutMs, retries, stream };
  const isLocal = url !== undefined && isLoopback(new URL(url).hostname);
  const { price = isLocal ? { input: 0, output: 0 } : undefined } = options;
  return { ...options, ...settled, price, url: baseOf(url ?? URLS[provider]) };
}

/** What a number of tokens costs, rounded up to the millionth of a dollar in which budgets count. */
export function usdOf({ price }: Model, inputTokens: number, outputTokens: number): number {
  return price ? Math.ceil(inputTokens * price.input + outputTokens * price.output) / 1e6 : 0;
}

/** People paste the bare host, or the whole endpoint, as often as the base. */
function baseOf(text: string): string {
  const url = new URL(text);
  url.pathname = url.pathname === '/' ? '/v1' : url.pathname.replace(/(\/chat\/completions|\/messages)?\/*$/, '');
  return url.href;
}

function isApiUrl(text: string): boolean {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return false;
  const { username, password } = new URL(text);
  return !username && !password;
}

function invalid(message: string): PremiseError {
  return new PremiseError('config_invalid', message);
}
