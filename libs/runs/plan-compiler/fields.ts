import type { Budget } from '#lib/contracts/generated/premise/v1/common.js';
import { type Json, stringifyJson } from '#lib/contracts/json.js';
import { ID_PATTERN, limits } from '#lib/contracts/limits.js';
import { truncate } from '#lib/contracts/text.js';
import { suggestion } from '../expressions/suggestion.js';
import { quoted } from '../expressions/values.js';
import { type Path, Problem } from './problem.js';

const BUDGET_KEYS = ['steps', 'tokens', 'usd', 'depth', 'concurrency'];
const MAX_BUDGET_STEPS = 2 ** 32 - 1;
const MAX_BUDGET_USD = 1_000_000_000;

/** A string of a list, and where it stands. */
export interface Located<T = string> {
  readonly value: T;
  readonly path: Path;
}

export function isMapping(value: Json | undefined): value is Record<string, Json> {
  return value !== null && typeof value === 'object' && !Array.isArray(value);
}

/** A file may name its JSON Schema, for editors. */
export function withoutSchemaKey(file: Json): Json {
  if (!isMapping(file) || typeof file.$schema !== 'string') return file;
  return Object.fromEntries(Object.entries(file).filter(([key]) => key !== '$schema'));
}

/** A value as a message shows it. */
export function shown(value: Json | undefined): string {
  if (value === null || value === undefined) return 'empty';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a mapping';
  return truncate(stringifyJson(value), 80);
}

/** Refuses what cannot be the id of a step or an assumption. */
export function checkId(id: string, path: Path, what: string): void {
  if (ID_PATTERN.test(id)) return;
  const rule = 'use at most 64 letters, digits, _ and -, starting with a letter or _';
  throw new Problem(path, `${quoted(id)} cannot be the id of ${what}: ${rule}`);
}

/** One mapping of the plan, whose fields are checked for shape as they are read. */
export class Fields {
  private readonly mapping: Readonly<Record<string, Json>>;

  /** `owner` names the mapping in messages, as in `step "book"`. */
  constructor(
    value: Json | undefined,
    readonly path: Path,
    readonly owner: string,
    known: readonly string[],
  ) {
    if (!isMapping(value))
      throw new Problem(path, `${owner} must be a mapping of keys to values, but is ${shown(value)}`);
    this.mapping = value;
    for (const key of Object.keys(value)) {
      if (known.includes(key)) continue;
      const hint = suggestion(key, known) || `; the keys are ${known.join(', ')}`;
      throw this.problem(key, `has the unknown key ${quoted(key)}${hint}`);
    }
  }

  get(key: string): Json | undefined {
    return this.mapping[key];
  }

  keys(): string[] {
    return Object.keys(this.mapping);
  }

  at(key: string): Path {
    return [...this.path, key];
  }

  /** A problem at `key`, in a sentence whose subject is the owner. */
  problem(key: string, predicate: string): Problem {
    return new Problem(this.at(key), `${this.owner} ${predicate}`);
  }

  wrong(key: string, expected: string): Problem {
    return new Problem(this.at(key), `${key} of ${this.owner} must be ${expected}, but is ${shown(this.get(key))}`);
  }

  text(key: string): string | undefined {
    const value = this.get(key);
    if (value === undefined || (typeof value === 'string' && value.trim() !== '')) return value;
    throw this.wrong(key, 'text');
  }

  requiredText(key: string): string {
    const value = this.text(key);
    if (value === undefined) throw this.problem(key, `has no ${key}`);
    return value;
  }

  name(key: string): Located {
    return { value: this.requiredText(key), path: this.at(key) };
  }

  flag(key: string): boolean {
    const value = this.get(key);
    if (value === undefined || typeof value === 'boolean') return value ?? false;
    throw this.wrong(key, 'true or false');
  }

  integer(key: string, least: number, most: number): number | undefined {
    const value = this.get(key);
    if (value === undefined) return undefined;
    if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return value;
    throw this.wrong(key, `a whole number from ${least} to ${most}`);
  }

  /** The items of a list. A single value stands for a list of one, and an empty value for an empty list. */
  items(key: string): Located<Json>[] {
    const value = this.get(key) ?? [];
    if (!Array.isArray(value)) return [{ value, path: this.at(key) }];
    return value.map((item, index) => ({ value: item, path: [...this.path, key, index] }));
  }

  names(key: string): Located[] {
    return this.items(key).map(({ value, path }) => {
      if (typeof value === 'string') return { value, path };
      throw new Problem(path, `${key} of ${this.owner} must list names, but one is ${shown(value)}`);
    });
  }

  budget(): Budget {
    const written = this.get('budget');
    if (written === undefined) return {};
    const fields = new Fields(written, this.at('budget'), `the budget of ${this.owner}`, BUDGET_KEYS);
    const depth = fields.integer('depth', 0, limits.depth);
    const concurrency = fields.integer('concurrency', 1, limits.treeOrders);
    const steps = fields.integer('steps', 0, MAX_BUDGET_STEPS);
    const tokens = fields.integer('tokens', 0, Number.MAX_SAFE_INTEGER);
    const usd = fields.get('usd');
    if (usd !== undefined && (typeof usd !== 'number' || usd < 0 || usd > MAX_BUDGET_USD)) {
      throw fields.wrong('usd', `a number from 0 to ${MAX_BUDGET_USD}`);
    }
    return {
      ...(steps !== undefined && { steps }),
      ...(depth !== undefined && { depth }),
      ...(concurrency !== undefined && { concurrency }),
      ...(tokens !== undefined && { tokens }),
      ...(usd !== undefined && { microUsd: Math.round(usd * 1_000_000) }),
    };
  }
}
