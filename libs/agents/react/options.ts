import { z } from 'zod';
import { limits } from '#lib/contracts/limits.js';
import { isStandardSchema } from '#lib/contracts/standard-schema.js';
import type { MemoryClass, Schema, SpecialistOptions } from '#lib/sdk/index.js';
import type { Model } from '../models/model.js';

/** True if all is well. Otherwise false, or what is wrong. */
export type Verdict = boolean | string;

/** What an agent takes unless it has an `input` of its own. */
export interface Task {
  task: string;
  /** Runs with the same name and subject are one conversation. */
  conversation?: string;
}

/** What an agent gives unless it, or its step, has a schema for its result. */
export interface Answer {
  answer: string;
}

export interface AgentMemoryOptions {
  scope: string;
  /** How many records that bear on the task go into the prompt. Default 5. */
  k?: number;
  /** Default: all but `working`. */
  classes?: readonly MemoryClass[];
  /** Saves what a subject who consents says of themselves. Default true. */
  facts?: boolean;
}

export interface ReflectionOptions<I = Task> {
  /** Tries after the first. Default 1. */
  retries?: number;
  /** A lesson applies only to tasks of the class on which it was learned. Default: one class. */
  taskClass?: string | ((input: I) => string);
  /** Where lessons are kept. Default `reflections`. */
  scope?: string;
  /** How long a lesson lasts. Default: 30 days. */
  ttlMs?: number;
}

export interface AgentOptions<
  I = Task,
  O = Answer,
  In extends Schema = Schema,
  Out extends Schema = Schema,
> extends Omit<SpecialistOptions<I, O, In, Out>, 'run' | 'credentials'> {
  instructions: string;
  /** Default: that of the worker's environment. */
  model?: Model;
  /** A name stands for `{ scope }`. */
  memory?: string | AgentMemoryOptions;
  /** The replies that the model may give in one try. Default 20. */
  maxTurns?: number;
  /** It gives up after this many replies in a row that bring nothing new. Default 3. */
  patience?: number;
  /** The model may put questions to a person. Default false. */
  asks?: boolean;
  /** The effects and delegates that may be called again with the same arguments. Default: none. */
  repeatable?: readonly string[];
  /** By tool or delegate. The model is shown what is wrong with an output, and not the output. */
  checks?: Readonly<Record<string, (output: never, args: never) => Verdict | Promise<Verdict>>>;
  /** The model is told what is wrong with its result, and goes on. */
  check?: (result: O, input: I) => Verdict | Promise<Verdict>;
  /** A try that fails is criticised, and made again with that critique. Default false. */
  reflection?: boolean | ReflectionOptions<I>;
}

/** An agent's options, whatever it takes and gives. */
export type AnyAgent = AgentOptions<unknown, unknown>;

const name = z.string().min(1).max(limits.keyChars);
const named = z.array(z.union([z.string(), z.object({ name: z.string() })], 'expected a definition or its name'));
const callable = z.instanceof(Function, { error: 'expected a function' });
const mapping = z.record(z.string(), z.unknown());
const schema = z.union([z.custom(isStandardSchema), mapping], 'expected a schema');
const memory = z.strictObject({
  scope: name,
  k: z.int().min(0).max(100).optional(),
  classes: z
    .array(z.enum(['working', 'episodic', 'semantic', 'procedural', 'user']))
    .min(1)
    .optional(),
  facts: z.boolean().optional(),
});
const reflection = z
  .strictObject({
    retries: z.int().min(0).max(limits.reflectionRetries),
    taskClass: z.union([name, callable], 'expected a name or a function'),
    scope: name,
    ttlMs: z.int().min(1).max(limits.durationMs),
  })
  .partial();
const OPTIONS = z
  .strictObject({
    ...{ name: z.unknown(), version: z.unknown(), slots: z.unknown(), description: z.string() },
    ...{ input: schema, output: schema, budget: mapping, tools: named, handoffs: named, delegates: named },
    model: z.object({ contextTokens: z.number('expected what model() gives') }, 'expected what model() gives'),
    memory: z.preprocess((given) => (typeof given === 'string' ? { scope: given } : given), memory),
    maxTurns: z.int().min(1).max(limits.agentTurns),
    patience: z.int().min(1).max(limits.agentTurns),
    asks: z.boolean(),
    repeatable: z.array(z.string()),
    checks: z.record(z.string(), callable),
    check: callable,
    reflection: z.preprocess((given) => (typeof given === 'boolean' ? {} : given), reflection),
  })
  .partial()
  .extend({ instructions: z.string().trim().min(1, 'expected some text') });

/** The first option that is unknown or of the wrong kind. `specialist` checks the rest. */
export function problemWithOptions(options: object): { path: (string | number)[]; message: string } | undefined {
  const [issue] = OPTIONS.safeParse(options).error?.issues ?? [];
  if (!issue) return undefined;
  const path = issue.path as (string | number)[];
  return { path, message: [path.join('.'), issue.message.replace(/^Invalid input: /, '')].filter(Boolean).join(': ') };
}

export function memoryOf({ memory: given }: AnyAgent): AgentMemoryOptions | undefined {
  return typeof given === 'string' ? { scope: given } : given;
}

/** What a check finds wrong, if anything. One that throws has not passed. */
export async function problemFrom(check: () => Verdict | Promise<Verdict>): Promise<string | undefined> {
  try {
    const verdict = await check();
    return verdict === true ? undefined : verdict || 'it fails its check';
  } catch (error) {
    return `its check could not be made: ${error instanceof Error ? error.message : String(error)}`;
  }
}
