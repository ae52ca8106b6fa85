// An agent's questions and children, as the protocol carries them.
import { budgetOf } from '#lib/contracts/amounts.js';
import type { Await } from '#lib/contracts/generated/premise/v1/worker.js';
import type { Json } from '#lib/contracts/json.js';
import { limits } from '#lib/contracts/limits.js';
import { jsonSchemaOf } from '#lib/contracts/standard-schema.js';
import { toText } from '#lib/contracts/text.js';
import { WorkError, type Delegation, type Question } from '../definitions.js';
import { payloadOf } from './calls.js';

const NONE = new Uint8Array();

function optional(value: unknown, what: string): Uint8Array {
  return value === undefined ? NONE : payloadOf(value, what);
}

export function nameOf(named: string | { name: string }): string {
  return typeof named === 'string' ? named : named.name;
}

export function questionOf({ text, input, schema, expiresMs, defaultAnswer }: Question): Await['subject'] {
  if (typeof text !== 'string' || text.trim() === '') throw new WorkError('a question needs a text', { retry: false });
  if (expiresMs !== undefined && !(expiresMs >= 1 && expiresMs <= limits.durationMs)) {
    throw new WorkError(`a question expires after 1 to ${limits.durationMs} ms, not ${expiresMs}`, { retry: false });
  }
  const value = {
    text: toText(text),
    input: optional(input, 'the input'),
    schema: optional(jsonSchemaOf(schema, 'input'), 'the schema'),
    expiresMs: Math.ceil(expiresMs ?? 0),
    defaultAnswer: optional(defaultAnswer, 'the default answer'),
  };
  return { $case: 'question', value };
}

export function delegationOf({
  agent = '',
  plan,
  input,
  tools = [],
  delegates = [],
  files = [],
  budget,
}: Delegation): Await['subject'] {
  const value = {
    agent: nameOf(agent),
    plan: typeof plan === 'string' ? Buffer.from(plan) : optional(plan, 'the plan'),
    input: optional(input, 'the input'),
    tools: tools.map(nameOf),
    delegates: delegates.map(nameOf),
    files: [...files],
    budget: budget && budgetOf(budget),
  };
  return { $case: 'delegation', value };
}

/** The answer or the child's result. Any other outcome is thrown, for the agent to catch if it knows a way on. */
export function valueOf(outcome: Json, what: string): Json {
  const { status, value, reason } = outcome as { status: string; value?: Json; reason?: string };
  if (value !== undefined || status === 'succeeded') return value ?? null;
  const code = status === 'denied' || status === 'expired' ? 'denied' : 'child_failed';
  throw new WorkError(`${what} ${status === 'failed' || status === 'expired' ? '' : 'was '}${status}: ${reason}`, {
    retry: false,
    code,
  });
}
