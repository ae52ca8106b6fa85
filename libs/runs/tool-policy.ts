import type { Contract } from '#lib/contracts/generated/premise/v1/worker.js';
import { parseJson, type Json } from '#lib/contracts/json.js';
import { messageOf } from '#lib/platform/errors.js';
import { compileCondition } from './expressions/condition.js';
import { compileTemplate } from './expressions/template.js';
import { isMapping } from './plan-compiler/fields.js';
import type { Condition, Scope, Template } from './plan.js';

/** What a tool's contract asks of each call, whatever plan it is in. */
export interface ToolPolicy {
  readonly key?: Template;
  readonly resource?: Template;
  readonly approval?: Condition;
}

const CONTEXT = { steps: new Set<string>(), names: ['args'] };
const policies = new WeakMap<Contract, ToolPolicy>();

/** Throws, naming the field, if one of the contract's expressions is wrong. */
export function policyOf(contract: Contract): ToolPolicy {
  const compiled = <T>(field: keyof ToolPolicy, compile: (source: string) => T): T | undefined => {
    try {
      return contract[field] ? compile(contract[field]) : undefined;
    } catch (cause) {
      throw new Error(`in its ${field}, ${messageOf(cause)}`, { cause });
    }
  };
  const policy = policies.get(contract) ?? {
    key: compiled('key', (source) => compileTemplate(source, CONTEXT)),
    resource: compiled('resource', (source) => compileTemplate(source, CONTEXT)),
    approval: compiled('approval', (source) => compileCondition(source, CONTEXT)),
  };
  policies.set(contract, policy);
  return policy;
}

/** A tool knows no run, so to its expressions `input` is its arguments too. */
export function policyScope(contract: Contract, given: Json, nowMs: number): Scope {
  const args = argsOf(contract, given);
  return { input: args, names: { args }, stepOutput: () => undefined, files: [], nowMs };
}

/** A call's arguments as expressions read them: with the schema's defaults, which the worker will fill in. */
export function argsOf({ inputSchema }: Contract, given: Json): Json {
  return inputSchema.length > 0 ? withDefaults(parseJson(inputSchema), given) : given;
}

function withDefaults(schema: Json, value: Json): Json {
  if (!isMapping(schema) || !isMapping(schema.properties) || !isMapping(value)) return value;
  const filled = Object.entries(schema.properties).flatMap(([key, property]): [string, Json][] => {
    const own = Object.hasOwn(value, key) ? value[key] : isMapping(property) ? property.default : undefined;
    return own === undefined ? [] : [[key, withDefaults(property, own)]];
  });
  return { ...value, ...Object.fromEntries(filled) };
}
