import { timingSafeEqual } from 'node:crypto';
import { Role } from '#lib/contracts/generated/premise/v1/access_service.js';
import { DEFAULT_TENANT } from '#lib/contracts/methods.js';
import { PremiseError } from '#lib/platform/errors.js';
import { digestOf, type ApiKeys } from './api-keys.js';
import type { Identity } from './identity.js';
import type { OidcTokens } from './oidc-tokens.js';

const BEARER = /^Bearer +(\S+) *$/i;
const JWT = /^[\w-]+\.[\w-]+\.[\w-]*$/;
const ANONYMOUS: Identity = { tenant: DEFAULT_TENANT, name: '', roles: [Role.OPERATOR] };
const FIRST_OPERATOR: Identity = { ...ANONYMOUS, name: 'admin' };

export interface Credentials {
  /** Otherwise a call with no credential is the default tenant's operator. */
  readonly required: boolean;
  readonly adminKey: string | undefined;
  readonly keys: ApiKeys;
  readonly tokens: OidcTokens | undefined;
}

/** Says whom an `authorization` header stands for. */
export class Authenticator {
  readonly required: boolean;
  private readonly adminDigest: Buffer | undefined;

  constructor(private readonly credentials: Credentials) {
    this.required = credentials.required;
    this.adminDigest = credentials.adminKey ? digestOf(credentials.adminKey) : undefined;
  }

  async identify(authorization: string | undefined): Promise<Identity> {
    const { keys, tokens } = this.credentials;
    if (!authorization) {
      if (!this.required) return ANONYMOUS;
      throw refusal('this gateway needs an API key: set PREMISE_API_KEY, or send "authorization: Bearer KEY"');
    }
    const credential = BEARER.exec(authorization)?.[1];
    if (!credential) throw refusal('the authorization must be "Bearer" and an API key or a token');
    if (this.adminDigest && timingSafeEqual(this.adminDigest, digestOf(credential))) return FIRST_OPERATOR;
    if (tokens && JWT.test(credential)) return tokens.identify(credential);
    const key = await keys.find(credential);
    if (!key) throw refusal('the API key is not one that this installation has made');
    if (key.revokedAtMs) throw refusal('the API key has been revoked');
    if (key.expiresAtMs && key.expiresAtMs <= Date.now()) throw refusal('the API key has expired');
    return key;
  }
}

function refusal(message: string): PremiseError {
  return new PremiseError('unauthenticated', message);
}
