import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import { Role } from '#lib/contracts/generated/premise/v1/access_service.js';
import type * as wire from '#lib/contracts/generated/premise/v1/access_service.js';
import { PremiseError } from '#lib/platform/errors.js';
import { checked, NewKeyRules, TenantRules } from '../request-rules.js';
import { ApiKeys } from './api-keys.js';
import { From, type Caller } from './caller.js';
import { roleName, ROLES } from './identity.js';
import { checkRole } from './rights.js';

const SERVICE = 'AccessService';

@Controller()
export class AccessController {
  constructor(@Inject(ApiKeys) private readonly keys: ApiKeys) {}

  @GrpcMethod(SERVICE)
  getCaller(@From() { identity: { tenant, name, roles } }: Caller): wire.GetCallerResponse {
    return { tenant, name, roles: [...roles] };
  }

  @GrpcMethod(SERVICE)
  createKey(
    @Payload(checked(NewKeyRules)) request: wire.CreateKeyRequest,
    @From() caller: Caller,
  ): Promise<wire.CreateKeyResponse> {
    const { name, expiresAtMs } = request;
    const tenant = tenantOf(request, caller);
    const roles = ROLES.filter((role) => request.roles.includes(role));
    if (roles.length === 0 || roles.length < new Set(request.roles).size) {
      throw new PremiseError('input_invalid', `a key needs one or more of the roles ${ROLES.map(roleName).join(', ')}`);
    }
    if (roles.includes(Role.OPERATOR)) checkRole(caller.identity, Role.OPERATOR, "making an operator's key");
    if (expiresAtMs && expiresAtMs <= Date.now()) throw new PremiseError('input_invalid', 'the expiry is in the past');
    return this.keys.create({ tenant, name, roles, expiresAtMs });
  }

  @GrpcMethod(SERVICE)
  async listKeys(
    @Payload(checked(TenantRules)) request: wire.ListKeysRequest,
    @From() caller: Caller,
  ): Promise<wire.ListKeysResponse> {
    return { keys: await this.keys.list(tenantOf(request, caller)) };
  }

  @GrpcMethod(SERVICE)
  async revokeKey(
    @Payload(checked(TenantRules)) request: wire.RevokeKeyRequest,
    @From() caller: Caller,
  ): Promise<wire.RevokeKeyResponse> {
    const key = await this.keys.revoke(tenantOf(request, caller), request.id, ({ roles }) => {
      if (roles.includes(Role.OPERATOR)) checkRole(caller.identity, Role.OPERATOR, "revoking an operator's key");
    });
    return { key };
  }
}

function tenantOf({ tenant }: { tenant: string }, caller: Caller): string {
  if (tenant && tenant !== caller.tenant) checkRole(caller.identity, Role.OPERATOR, 'naming another tenant');
  return tenant || caller.tenant;
}
