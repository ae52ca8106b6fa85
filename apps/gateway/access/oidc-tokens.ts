import { createRemoteJWKSet, errors, jwtVerify, type JWTPayload } from 'jose';
import { LRUCache } from 'lru-cache';
import { Role } from '#lib/contracts/generated/premise/v1/access_service.js';
import { limits, TENANT_PATTERN } from '#lib/contracts/limits.js';
import { truncate } from '#lib/contracts/text.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { isProtectedUrl } from '../config.js';
import { digestOf } from './api-keys.js';
import { roleName, ROLES, type Identity } from './identity.js';

const DISCOVERY_TIMEOUT_MS = 5_000;
const CLOCK_TOLERANCE_S = 30;
/** How long a token goes unchecked after its signature has passed. */
const FRESH_MS = 10_000;
const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
];
/** The provider is at fault in these, and not the token. */
const PROVIDER_FAULTS = [errors.JWKSTimeout.code, errors.JWKSInvalid.code, errors.JOSEError.code];

type KeySet = ReturnType<typeof createRemoteJWKSet>;

export interface OidcSettings {
  readonly issuer: string;
  readonly audience: string;
  /** Without it, every token is of `tenant`, which alone has operators. */
  readonly tenantClaim: string | undefined;
  readonly tenant: string;
  readonly rolesClaim: string;
}

/** Checks the tokens of one OpenID Connect provider, whose keys it finds by discovery. */
export class OidcTokens {
  private keySet: Promise<KeySet> | undefined;
  private readonly passed = new LRUCache<string, Identity>({ max: 10_000, ttl: FRESH_MS });

  constructor(private readonly settings: OidcSettings) {}

  async identify(token: string): Promise<Identity> {
    const digest = digestOf(token).toString('base64');
    let identity = this.passed.get(digest);
    if (!identity) this.passed.set(digest, (identity = this.identityOf(await this.verified(token))));
    return identity;
  }

  private async verified(token: string): Promise<JWTPayload> {
    const { issuer, audience } = this.settings;
    let keySet: KeySet | undefined;
    try {
      keySet = await (this.keySet ??= this.discover());
      const rules = { algorithms: ALGORITHMS, clockTolerance: CLOCK_TOLERANCE_S, requiredClaims: ['exp', 'sub'] };
      return (await jwtVerify(token, keySet, { issuer, audience, ...rules })).payload;
    } catch (cause) {
      if (cause instanceof errors.JOSEError && !PROVIDER_FAULTS.includes(cause.code)) {
        throw new PremiseError('unauthenticated', `the token is refused: ${cause.message}`);
      }
      // Any token can name an unknown key while the provider is away, and must not cost the others the known ones.
      if (!keySet?.fresh) this.keySet = undefined;
      throw new PremiseError('unavailable', `cannot get the keys of the OIDC provider: ${messageOf(cause)}`, { cause });
    }
  }

  private async discover(): Promise<KeySet> {
    const { issuer } = this.settings;
    const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const response = await fetch(url, { signal: AbortSignal.timeout(DISCOVERY_TIMEOUT_MS), redirect: 'error' });
    if (!response.ok) throw new Error(`${url} answered ${response.status}`);
    const found = (await response.json()) as { issuer?: unknown; jwks_uri?: unknown };
    if (found.issuer !== issuer) throw new Error(`it calls itself ${String(found.issuer)}, and not ${issuer}`);
    if (typeof found.jwks_uri !== 'string' || !isProtectedUrl(found.jwks_uri))
      throw new Error('it has no https jwks_uri');
    return createRemoteJWKSet(new URL(found.jwks_uri));
  }

  private identityOf(claims: JWTPayload): Identity {
    const { tenantClaim, rolesClaim } = this.settings;
    const tenant = tenantClaim ? claimAt(claims, tenantClaim) : this.settings.tenant;
    if (typeof tenant !== 'string' || !TENANT_PATTERN.test(tenant)) {
      throw new PremiseError('forbidden', `the token's claim "${tenantClaim}" does not name a tenant`);
    }
    const given = claimAt(claims, rolesClaim);
    const words: unknown[] = typeof given === 'string' ? given.split(' ') : Array.isArray(given) ? given : [];
    const roles = ROLES.filter((role) => words.includes(`premise:${roleName(role)}`));
    if (roles.length === 0) {
      throw new PremiseError('forbidden', `the token's claim "${rolesClaim}" has no role, such as premise:reader`);
    }
    // Where a tenant's own people hand out roles, each tenant could otherwise make itself the operator of all.
    if (roles.includes(Role.OPERATOR) && tenant !== this.settings.tenant) {
      throw new PremiseError(
        'forbidden',
        `only a token of the tenant ${this.settings.tenant} may have premise:operator`,
      );
    }
    const name = claims.email_verified === true && typeof claims.email === 'string' ? claims.email : String(claims.sub);
    return { tenant, roles, name: truncate(name.replace(/\p{Cc}/gu, ' '), limits.callerNameChars) };
  }
}

/** A claim's own name may hold dots, as a URL does. Otherwise they lead into objects. */
function claimAt(claims: JWTPayload, path: string): unknown {
  if (Object.hasOwn(claims, path)) return claims[path];
  return path
    .split('.')
    .reduce<unknown>((value, name) => (value instanceof Object ? Reflect.get(value, name) : undefined), claims);
}
