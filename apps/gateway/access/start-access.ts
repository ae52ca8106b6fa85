import { DEFAULT_TENANT } from '#lib/contracts/methods.js';
import { untilReachable, type Nats } from '#lib/log/jetstream/connection.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Teardown } from '#lib/platform/service.js';
import type { GatewayConfig } from '../config.js';
import { ApiKeys } from './api-keys.js';
import { Authenticator } from './authenticator.js';
import type { OidcTokens } from './oidc-tokens.js';
import { RevocationList } from './revocation-list.js';

/** Refuses to start a gateway that nobody could call. */
export async function startAccess(
  config: GatewayConfig,
  nats: Nats,
  teardown: Teardown,
): Promise<{ keys: ApiKeys; authenticator: Authenticator }> {
  const { adminKey, authenticates: required, erasuresDir } = config;
  const keys = new ApiKeys(nats, erasuresDir ? await new RevocationList(erasuresDir).ensure() : undefined);
  teardown.add(await untilReachable('JetStream', nats.options, () => keys.follow()));
  const tokens = await tokensOf(config);
  if (required && !adminKey && !tokens && (await untilReachable('JetStream', nats.options, () => keys.isEmpty()))) {
    throw new PremiseError(
      'config_invalid',
      `a gateway on ${config.host} with authentication needs a first key: set PREMISE_ADMIN_KEY, as to the output of \`openssl rand -hex 32\``,
    );
  }
  return { keys, authenticator: new Authenticator({ required, adminKey, keys, tokens }) };
}

async function tokensOf(config: GatewayConfig): Promise<OidcTokens | undefined> {
  const { oidcIssuer: issuer, oidcAudience: audience, oidcTenantClaim: tenantClaim, oidcRolesClaim } = config;
  if (!issuer || !audience) return undefined;
  const { OidcTokens } = await import('./oidc-tokens.js');
  return new OidcTokens({ issuer, audience, tenantClaim, tenant: DEFAULT_TENANT, rolesClaim: oidcRolesClaim });
}
