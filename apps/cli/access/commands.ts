import type { ApiKey, Role } from '#lib/sdk/index.js';
import { withServer } from '../connection.js';
import type { CommonOptions } from '../options.js';
import { printResult } from '../run-output.js';
import { note, table } from '../terminal.js';

interface KeyOptions extends CommonOptions {
  tenant?: string;
}

export function create(name: string, options: KeyOptions & { role: string[]; expires?: string }): Promise<void> {
  const { tenant, role, expires: expiresAt } = options;
  const roles = role.flatMap((each) => each.split(',')) as Role[];
  return withServer(options, async ({ client, signal }) => {
    const key = await client.keys.create(name, { tenant, roles, expiresAt, signal });
    printResult(key, options, ({ secret }) => secret);
    if (!options.json) note(`Made the key ${key.id} for the tenant ${key.tenant}. It cannot be shown again.`);
  });
}

export function list(options: KeyOptions): Promise<void> {
  return withServer(options, async ({ client, signal }) =>
    printResult(await client.keys.list({ tenant: options.tenant, signal }), options, (keys) => {
      const rows = keys.map((key) => [key.id, key.name, key.roles.join(','), key.createdAt, endOf(key)]);
      return keys.length > 0 ? table([['ID', 'NAME', 'ROLES', 'MADE', 'ENDS'], ...rows]) : 'No keys';
    }),
  );
}

export function revoke(id: string, options: KeyOptions): Promise<void> {
  return withServer(options, async ({ client, signal }) =>
    printResult(await client.keys.revoke(id, { tenant: options.tenant, signal }), options, () => `Revoked ${id}`),
  );
}

export function whoami(options: CommonOptions): Promise<void> {
  return withServer(options, async ({ client, signal }) =>
    printResult(await client.caller({ signal }), options, ({ tenant, name, roles }) =>
      table([
        ['Tenant', tenant],
        ['Name', name || '(no key)'],
        ['Roles', roles.join(', ')],
      ]),
    ),
  );
}

function endOf({ revokedAt, expiresAt }: ApiKey): string {
  return revokedAt ? `${revokedAt} (revoked)` : (expiresAt ?? '-');
}
