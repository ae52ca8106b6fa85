import { NAME_PATTERN } from '#lib/contracts/limits.js';
import { parseRate, RATE_FORM } from '#lib/contracts/rate.js';
import { EACH_TENANT, fieldsOf, fieldsOfFile, readSettingsFile } from '#lib/platform/settings-file.js';

const FIELDS = ['name', 'tenant', 'concurrency', 'rate', 'burst'];

/** One entry of the limits file. docs/flow-control.md explains it. */
export interface FlowLimit {
  /** Of a tool, specialist or planner. Without it, the limit covers all the tenant's work. */
  readonly name?: string;
  /** Without it, all tenants share the limit. */
  readonly tenant?: string;
  readonly concurrency?: number;
  readonly rate?: { readonly perMs: number; readonly burst: number };
}

/** What a limit covers, as a key. */
export function scopeOf({ tenant, name }: Pick<FlowLimit, 'tenant' | 'name'>): string {
  return `${name ?? ''} ${tenant ?? ''}`;
}

export function readFlowLimits(path: string): Promise<FlowLimit[]> {
  return readSettingsFile('PREMISE_LIMITS_FILE', path, parseFlowLimits);
}

/** Reads YAML or JSON. */
export function parseFlowLimits(text: string): FlowLimit[] {
  const { limits, ...others } = fieldsOfFile(text);
  const entries = limits ?? [];
  if (!Array.isArray(entries) || Object.keys(others).length > 0) {
    throw new Error('the file must have one field, "limits", which is a list');
  }
  const numbers = new Map<string, number>();
  return entries.map((entry, index) => {
    const limit = limitOf(entry, `limit ${index + 1}`);
    const earlier = numbers.get(scopeOf(limit));
    if (earlier) throw new Error(`limits ${earlier} and ${index + 1} have the same name and tenant: make them one`);
    numbers.set(scopeOf(limit), index + 1);
    return limit;
  });
}

function limitOf(entry: unknown, what: string): FlowLimit {
  const fields = fieldsOf(entry, what);
  const stray = Object.keys(fields).find((field) => !FIELDS.includes(field));
  if (stray !== undefined) throw new Error(`${what} has "${stray}", which is not one of ${FIELDS.join(', ')}`);
  const wrong = (field: string, expected: string): never => {
    throw new Error(`the ${field} of ${what} must be ${expected}, not ${JSON.stringify(fields[field])}`);
  };
  const text = (field: string, pattern: RegExp, expected: string): string | undefined => {
    const value = fields[field];
    return value === undefined || (typeof value === 'string' && pattern.test(value)) ? value : wrong(field, expected);
  };
  const count = (field: string): number | undefined => {
    const value = fields[field];
    if (value === undefined || (typeof value === 'number' && Number.isSafeInteger(value) && value > 0)) return value;
    return wrong(field, 'a whole number above 0');
  };

  const name = text('name', NAME_PATTERN, 'the name of one tool, specialist or planner');
  const tenant = text('tenant', /^(?:\*|[^*]+)$/, `a tenant's name as text, or "${EACH_TENANT}" for each`);
  const written = text('rate', /./, RATE_FORM);
  const starts = written === undefined ? undefined : (parseRate(written) ?? wrong('rate', RATE_FORM));
  const [concurrency, burst] = [count('concurrency'), count('burst')];
  if (!name && !tenant) throw new Error(`${what} needs a name, a tenant or both`);
  if (!starts && burst) throw new Error(`${what} has a burst, and so needs a rate`);
  if (!starts && !concurrency) throw new Error(`${what} needs a concurrency, a rate or both`);
  if (!starts) return { name, tenant, concurrency };
  const rate = {
    perMs: starts.count / starts.periodMs,
    burst: burst ?? Math.ceil((1_000 * starts.count) / starts.periodMs),
  };
  return { name, tenant, concurrency, rate };
}
