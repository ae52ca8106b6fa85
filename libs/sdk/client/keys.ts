import * as wire from '#lib/contracts/generated/premise/v1/access_service.js';
import type { Time } from '../memory/options.js';
import { laterMsOf, member } from './arguments.js';
import type { CallOptions, ServiceCall } from './client.js';

const { methods } = wire.AccessServiceDefinition;

export type Role = 'reader' | 'submitter' | 'approver' | 'worker' | 'admin' | 'operator';

/** Whom the gateway takes a client for. */
export interface Caller {
  tenant: string;
  /** Empty without a credential. */
  name: string;
  roles: Role[];
}

export interface ApiKey extends Caller {
  id: string;
  createdAt: string;
  expiresAt: string | null;
  revokedAt: string | null;
}

export interface KeyOptions extends CallOptions {
  /** Default: the caller's. Only an operator may name another. */
  tenant?: string;
}

/** A tenant's API keys, for its admins. */
export class Keys {
  constructor(private readonly call: ServiceCall) {}

  /** `secret` is the key itself, which cannot be had again. */
  async create(
    name: string,
    { roles, expiresAt, tenant = '', signal }: KeyOptions & { roles: readonly Role[]; expiresAt?: Time },
  ): Promise<ApiKey & { secret: string }> {
    const wanted = roles.map((role) => member('a role', wire.Role, role));
    const request = { name, roles: wanted, tenant, expiresAtMs: laterMsOf('expiresAt', expiresAt) };
    const { key, secret } = await this.call(methods.createKey, request, { signal });
    return { ...keyOf(key), secret };
  }

  /** Oldest first, with those that are revoked or expired. */
  async list({ tenant = '', signal }: KeyOptions = {}): Promise<ApiKey[]> {
    return (await this.call(methods.listKeys, { tenant }, { signal })).keys.map(keyOf);
  }

  async revoke(id: string, { tenant = '', signal }: KeyOptions = {}): Promise<ApiKey> {
    return keyOf((await this.call(methods.revokeKey, { id, tenant }, { signal })).key);
  }
}

export function callerOf({ tenant, name, roles }: wire.GetCallerResponse): Caller {
  return { tenant, name, roles: roles.map((role) => (wire.Role[role] ?? 'unspecified').toLowerCase() as Role) };
}

function keyOf(key: wire.ApiKey = wire.ApiKey.create()): ApiKey {
  const timeOf = (ms: number): string | null => (ms ? new Date(ms).toISOString() : null);
  return {
    id: key.id,
    ...callerOf(key),
    createdAt: new Date(key.createdAtMs).toISOString(),
    expiresAt: timeOf(key.expiresAtMs),
    revokedAt: timeOf(key.revokedAtMs),
  };
}
