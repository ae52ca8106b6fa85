// JSON Schema is checked before Zod sees a value, so it must not refuse what Zod would take.
import { linearPattern } from './linear-pattern.js';

type Written = Record<string, unknown>;

interface Check {
  readonly check?: string;
  readonly pattern?: RegExp;
}

/** What is read of a schema's definition, which Zod documents for libraries. */
interface Def extends Check {
  readonly type: string;
  readonly coerce?: boolean;
  readonly checks?: readonly { _zod: { def: Check } }[];
  readonly in?: { _zod: { def: Def } };
}

interface Visit {
  readonly zodSchema: { _zod: { def: Def } };
  readonly jsonSchema: Written;
  readonly path: readonly (string | number)[];
}

/** What JSON cannot carry, each with what to write in its place. */
const NOT_JSON = new Map([
  ['date', 'z.iso.datetime(), or in an input z.coerce.date()'],
  ['map', 'z.record()'],
  ['set', 'z.array()'],
  ['file', "z.base64(), or the run's files"],
  ['symbol', 'z.string()'],
  ['nan', 'z.null()'],
  ['function', 'data'],
]);
const COERCED_FROM = new Map([
  ['number', ['string', 'boolean']],
  ['bigint', ['integer', 'string']],
  ['date', ['string', 'number']],
  ['string', ['number', 'boolean']],
  ['boolean', ['string', 'number']],
]);
/** These take all that Zod's own checks of the same name do, and tell a model more than its long patterns. */
const FORMATS = ['email', 'uuid', 'date', 'date-time'];
const ANNOTATIONS = ['title', 'description', 'default', 'examples'];

/** Marks what JSON cannot carry. A `preprocess` around it may still make one, and then drops the mark. */
const MISFIT = 'x-premise-misfit';

/** Throws for the first part that JSON cannot carry. */
export function checkFit(written: unknown): void {
  if (typeof written !== 'object' || written === null) return;
  if (MISFIT in written) throw new Error(String(written[MISFIT]));
  Object.values(written).forEach(checkFit);
}

/** The options of Zod's conversion, for what a schema takes or gives. */
export function zodOptions(side: 'input' | 'output'): Record<string, unknown> {
  return { unrepresentable: 'any', override: (visit: Visit) => loosen(visit, side) };
}

function loosen({ zodSchema, jsonSchema: written, path }: Visit, side: 'input' | 'output'): void {
  const { def } = zodSchema._zod;
  const isTaken = side === 'input';
  const coerced = isTaken && def.coerce ? COERCED_FROM.get(def.type) : undefined;
  const isPrepared = isTaken && (def.type === 'catch' || def.in?._zod.def.type === 'transform');
  if (coerced) written.type = [written.type ?? [], coerced].flat();
  else if (isPrepared) keepAnnotations(written);
  else if (def.type === 'bigint' && !isTaken) written.type = 'integer';
  else if (def.type === 'bigint')
    written[MISFIT] = notJson(def, path, 'z.coerce.bigint(), since a small one arrives as a number');
  else if (NOT_JSON.has(def.type)) written[MISFIT] = notJson(def, path, NOT_JSON.get(def.type)!);

  if (def.type === 'string') loosenText(def, written);
  if (written.minimum === Number.MIN_SAFE_INTEGER) delete written.minimum;
  if (written.maximum === Number.MAX_SAFE_INTEGER) delete written.maximum;
  // JSON Schema divides in binary, where 0.07 is no multiple of 0.01.
  if (!Number.isInteger(written.multipleOf)) delete written.multipleOf;
}

function loosenText(def: Def, written: Written): void {
  const checks = [def, ...(def.checks ?? []).map((each) => each._zod.def)];
  const isRewritten = checks.some(({ check }) => check === 'overwrite');
  const hasFlags = checks.some(({ pattern }) => pattern instanceof RegExp && /[imsv]/.test(pattern.flags));
  const hasFormat = FORMATS.includes(written.format as string);
  if (isRewritten) delete written.maxLength;
  if (isRewritten || !hasFormat) delete written.format;
  if (isRewritten || hasFlags || hasFormat || !isLinear(written.pattern)) delete written.pattern;
  delete written.allOf;
}

function isLinear(pattern: unknown): boolean {
  try {
    return typeof pattern === 'string' && linearPattern(pattern).size > 0;
  } catch {
    return false;
  }
}

function notJson({ type }: Def, path: Visit['path'], remedy: string): string {
  const where = path.filter((_part, at) => path[at - 1] === 'properties').join('.') || 'the value';
  return `${where} is a ${type}, which JSON cannot carry; use ${remedy}`;
}

function keepAnnotations(written: Written): void {
  for (const key of Object.keys(written)) if (!ANNOTATIONS.includes(key)) delete written[key];
}
