// Values that a run will have, and how they are written into a plan. Whatever is not a reference is written as itself.
import { stringifyJson } from '#lib/contracts/json.js';
import { literally } from '#lib/contracts/plan-file.js';
import { PremiseError } from '#lib/platform/errors.js';

declare const TYPE: unique symbol;

/** Stands for a `T`. */
export interface Standing<T> {
  readonly [TYPE]: T;
}

/** A value that the run will have, such as a step's output. Its fields and items are references too. */
export type Ref<T = unknown> = unknown extends T
  ? // eslint-disable-next-line @typescript-eslint/no-explicit-any -- what has no type may be read in any way
    any
  : Standing<T> & Members<NonNullable<T>>;

type Members<T> = [T] extends [readonly (infer Item)[]]
  ? { readonly [index: number]: Ref<Item> }
  : [T] extends [object]
    ? { readonly [Key in keyof T]-?: Ref<T[Key]> }
    : unknown;

/** A `T` in which any part may be a reference. */
export type Template<T> = Standing<T> | (T extends object ? { readonly [Key in keyof T]: Template<T[Key]> } : T);

/** CEL, or the pieces of a text. `id` is set for a step's whole output. */
type Meaning = { readonly source: string; readonly id?: string } | { readonly pieces: string };

const meanings = new WeakMap<object, Meaning>();
const RESERVED = new Set(
  'true false null in as break const continue else for function if import let loop package namespace return var void while'.split(
    ' ',
  ),
);

export function refusal(problem: string): PremiseError {
  return new PremiseError('plan_invalid', `cannot build the plan: ${problem}`);
}

/** The reference for an expression. */
export function reference(source: string, id?: string): never {
  const misuse = (): never => {
    throw refusal(`${source} has no value until the run; put it in text\`...\` or cel\`...\`, or pass it whole`);
  };
  const proxy = new Proxy(
    {},
    {
      get(_target, key) {
        if (key === Symbol.toPrimitive || key === Symbol.iterator || key === 'toJSON') return misuse;
        if (typeof key === 'symbol' || key === 'then') return undefined;
        return reference(/^(0|[1-9]\d*)$/.test(key) ? `${source}[${key}]` : member(source, key));
      },
      ownKeys: misuse,
    },
  );
  meanings.set(proxy, { source, id });
  return proxy as never;
}

export function member(source: string, key: string): string {
  return /^[A-Za-z_]\w*$/.test(key) && !RESERVED.has(key) ? `${source}.${key}` : `${source}[${JSON.stringify(key)}]`;
}

/** An expression in CEL. Each reference in it is read, and each other value is a literal. */
export function cel<T = boolean>(parts: TemplateStringsArray, ...values: unknown[]): Ref<T> {
  return reference(`(${String.raw(parts, ...values.map(sourceOf))})`);
}

/** A text. Each reference in it is filled in by the run, and nothing else is. */
export function text(parts: TemplateStringsArray, ...values: unknown[]): Ref<string> {
  let [pieces, literal] = ['', parts[0] ?? ''];
  const flush = (): void => {
    // A dollar sign before an expression would escape it.
    pieces += literally(literal).replace(/\$+$/, (signs) => `\${"${signs}"}`);
    literal = '';
  };
  for (const [at, value] of values.entries()) {
    const meaning = meaningOf(value);
    if (meaning) {
      flush();
      pieces += 'pieces' in meaning ? meaning.pieces : `\${${meaning.source}}`;
    } else literal += typeof value === 'string' ? value : stringifyJson(value);
    literal += parts[at + 1] ?? '';
  }
  flush();
  const standing = {};
  // One whole expression would keep its type.
  meanings.set(standing, { pieces: parts.join('') === '' && values.length > 0 ? `${pieces}\${""}` : pieces });
  return standing as Ref<string>;
}

/** A value as a plan's template. */
export function templateOf(value: unknown): unknown {
  const meaning = meaningOf(value);
  if (meaning) return 'pieces' in meaning ? meaning.pieces : `\${${meaning.source}}`;
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map(templateOf);
  if (typeof value !== 'object' || value === null) return literally(value);
  return Object.fromEntries(entriesOf(value).map(([key, each]) => [key, templateOf(each)]));
}

/** A value as CEL. */
export function sourceOf(value: unknown): string {
  const meaning = meaningOf(value);
  if (meaning && 'pieces' in meaning) throw refusal('text`...` cannot stand in an expression; join strings with +');
  if (meaning) return meaning.source;
  if (Array.isArray(value)) return `[${value.map(sourceOf).join(', ')}]`;
  if (typeof value !== 'object' || value === null || value instanceof Date) {
    if (value !== null && stringifyJson(value) === 'null')
      throw refusal(`an expression holds a ${typeof value} that is not JSON`);
    return stringifyJson(value);
  }
  const members = entriesOf(value).map(([key, each]) => `${JSON.stringify(key)}: ${sourceOf(each)}`);
  return `{${members.join(', ')}}`;
}

/** A string is refused, since it may be a user's, and would be read as CEL. */
export function conditionOf(value: unknown): string | boolean {
  if (typeof value === 'boolean') return value;
  if (!meaningOf(value)) throw refusal('a condition is cel`...`, a reference or a boolean');
  return sourceOf(value).replace(/^\((.*)\)$/s, '$1');
}

export function stepIdOf(value: unknown): string {
  const meaning = meaningOf(value);
  if (meaning && 'id' in meaning && meaning.id !== undefined) return meaning.id;
  throw refusal('a step is named by what the builder gave for it');
}

function meaningOf(value: unknown): Meaning | undefined {
  return typeof value === 'object' && value !== null ? meanings.get(value) : undefined;
}

function entriesOf(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, each]) => each !== undefined);
}
