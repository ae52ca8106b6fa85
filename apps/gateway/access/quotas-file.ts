import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { decodeText } from '#lib/contracts/decode-text.js';
import { TENANT_PATTERN } from '#lib/contracts/limits.js';
import { parseRate, RATE_FORM, type Rate } from '#lib/contracts/rate.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';

/** In place of a tenant's name: what holds for each that does not say otherwise. */
export const EACH_TENANT = '*';

/** docs/access.md explains each. */
export interface TenantQuota {
  readonly calls?: Rate;
  readonly runs?: Rate;
  readonly openRuns?: number;
  readonly streams?: number;
}

export async function readQuotas(path: string): Promise<Map<string, TenantQuota>> {
  try {
    return parseQuotas(decodeText(await readFile(path)).text);
  } catch (cause) {
    throw new PremiseError('config_invalid', `PREMISE_QUOTAS_FILE (${path}): ${messageOf(cause)}`, { cause });
  }
}

/** Reads YAML or JSON. */
export function parseQuotas(text: string): Map<string, TenantQuota> {
  const { quotas, ...others } = fieldsOf(parse(text, { logLevel: 'error' }), 'the file');
  if (Object.keys(others).length > 0) throw new Error('the file must have one field, "quotas"');
  return new Map(
    Object.entries(fieldsOf(quotas, 'quotas')).map(([tenant, quota]) => {
      if (tenant !== EACH_TENANT && !TENANT_PATTERN.test(tenant)) throw new Error(`"${tenant}" is not a tenant's name`);
      const fields = Object.entries(fieldsOf(quota, `the quota of ${tenant}`));
      return [tenant, Object.fromEntries(fields.map(([name, value]) => [name, valueOf(tenant, name, value)]))];
    }),
  );
}

function valueOf(tenant: string, name: string, value: unknown): Rate | number {
  const wrong = (expected: string): never => {
    throw new Error(`${name} of ${tenant} must be ${expected}, not ${JSON.stringify(value)}`);
  };
  if (name === 'calls' || name === 'runs') return parseRate(String(value)) ?? wrong(RATE_FORM);
  if (name !== 'openRuns' && name !== 'streams') {
    throw new Error(`the quota of ${tenant} has "${name}", which is not one of calls, runs, openRuns, streams`);
  }
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : wrong('a whole number');
}

function fieldsOf(value: unknown, what: string): Record<string, unknown> {
  if (typeof value === 'object' && !Array.isArray(value)) return { ...value };
  if (value === undefined) return {};
  throw new Error(`${what} must be a set of fields`);
}
