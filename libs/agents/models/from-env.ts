import { AsyncLocalStorage } from 'node:async_hooks';
import { PremiseError } from '#lib/platform/errors.js';
import { WorkError } from '#lib/sdk/index.js';
import { checkedModel, type Model, type ModelOptions } from './model.js';

type Env = Readonly<Record<string, string | undefined>>;

const MAIN = 'PREMISE_MODEL';
const FALLBACK = 'PREMISE_FALLBACK_MODEL';
const SWITCH = new Map([
  ['on', true],
  ['off', false],
]);

const SETTINGS = {
  name: ['', String],
  provider: ['_PROVIDER', (text) => text.toLowerCase()],
  url: ['_URL', String],
  key: ['_KEY', String],
  price: ['_PRICE', priceOf],
  contextTokens: ['_CONTEXT_TOKENS', Number],
  maxOutputTokens: ['_OUTPUT_TOKENS', Number],
  temperature: ['_TEMPERATURE', Number],
  timeoutMs: ['_TIMEOUT_MS', Number],
  retries: ['_RETRIES', Number],
  stream: ['_STREAM', (text) => SWITCH.get(text) ?? text],
} satisfies { [Option in keyof ModelOptions]?: [suffix: string, parse: (text: string) => unknown] };

/** The model that `PREMISE_MODEL` and its companions describe, with its fallback. Undefined if none is set. */
export function modelFromEnv(env: Env = process.env): Model | undefined {
  const [main, second] = [optionsIn(env, MAIN), optionsIn(env, FALLBACK)];
  if (!main) return undefined;
  // A fallback without an address of its own is another model of the same server. The key goes to no other server.
  const { provider, url, key, stream } = main;
  const isElsewhere = second?.url !== undefined || (second?.provider ?? provider) !== provider;
  const fallback = second && checked({ ...(!isElsewhere && { provider, url, key, stream }), ...second }, FALLBACK);
  return checked({ ...main, fallback }, MAIN);
}

/** The given model, or else that of the environment. With neither, it throws an error that says how to set one. */
export function requireModel(given?: Model, env: Env = process.env): Model {
  let found: Model | undefined;
  try {
    found = standInModel.getStore() ?? given ?? modelFromEnv(env);
  } catch (cause) {
    throw cause instanceof PremiseError ? new WorkError(cause.message, { retry: false, cause }) : cause;
  }
  if (found) return found;
  throw new WorkError(
    `no model is set. Where the worker runs, set ${MAIN} to a model's name, ${MAIN}_URL to its server ` +
      `(for Ollama, http://127.0.0.1:11434/v1) and, if it needs one, ${MAIN}_KEY. See docs/models.md`,
    { retry: false },
  );
}

function optionsIn(env: Env, prefix: string): ModelOptions | undefined {
  const given = Object.entries(SETTINGS).flatMap(([option, [suffix, parse]]) => {
    const text = env[prefix + suffix]?.trim();
    return text ? [[option, parse(text)]] : [];
  });
  const options = Object.fromEntries(given) as Partial<ModelOptions>;
  return (options.name ?? options.url) ? (options as ModelOptions) : undefined;
}

function checked(options: ModelOptions, prefix: string): Model {
  // A name alone may well mean a local model, whose prompts must not go to a hosted one.
  if (!options.url && !options.key && !options.provider) {
    throw new PremiseError('config_invalid', `${prefix} is set, so set ${prefix}_URL too, or ${prefix}_KEY for OpenAI`);
  }
  const provider = options.provider ?? (!options.url && options.key?.startsWith('sk-ant-') ? 'anthropic' : undefined);
  return checkedModel({ ...options, provider }, (option) => prefix + SETTINGS[option as keyof typeof SETTINGS][0]);
}

function priceOf(text: string): unknown {
  const [, input, output] = /^\$?([\d.]+)\s*[,/]\s*\$?([\d.]+)$/.exec(text === '0' ? '0,0' : text) ?? [];
  return { input: Number(input), output: Number(output) };
}

/** Set by the test kit around its work, so that no test reaches a real model. */
export const standInModel: AsyncLocalStorage<Model | undefined> = new AsyncLocalStorage();
