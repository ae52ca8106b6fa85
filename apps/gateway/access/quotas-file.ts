import { TENANT_PATTERN } from '#lib/contracts/limits.js';
import { parseRate, RATE_FORM, type Rate } from '#lib/contracts/rate.js';
import { EACH_TENANT, fieldsOf, fieldsOfFile, readSettingsFile } from '#lib/platform/settings-file.js';

/** docs/access.md explains each. */
export interface TenantQuota {
  readonly calls?: Rate;
  readonly runs?: Rate;
  readonly openRuns?: number;
  readonly streams?: number;
}

export function readQuotas(path: string): Promise<Map<string, TenantQuota>> {
  return readSettingsFile('PREMISE_QUOTAS_FILE', path, parseQuotas);
}

/** Reads YAML or JSON. */
export function parseQuotas(text: string): Map<string, TenantQuota> {
  const { quotas, ...others } = fieldsOfFile(text);
  if (Object.keys(others).length > 0) throw new Error('the file must have one field, "quotas"');
  return new Map(
    Object.entries(fieldsOf(quotas ?? {}, 'quotas')).map(([tenant, quota]) => {
      if (tenant !== EACH_TENANT && !TENANT_PATTERN.test(tenant)) throw new Error(`"${tenant}" is not a tenant's name`);
      const fields = Object.entries(fieldsOf(quota ?? {}, `the quota of ${tenant}`));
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
