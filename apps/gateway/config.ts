import { IsOptional } from 'class-validator';
import { DEFAULT_GRPC_PORT, isLoopback } from '#lib/platform/address.js';
import {
  ChoiceSetting,
  FileSetting,
  IntegerSetting,
  isUrlOf,
  loadConfig,
  ServiceConfig,
  TextSetting,
  type Env,
} from '#lib/platform/config.js';
import { PremiseError } from '#lib/platform/errors.js';

/** Whether nobody between here and there could change what the URL gives. */
export function isProtectedUrl(text: string): boolean {
  return isUrlOf(text, 'https') || (isUrlOf(text, 'http') && isLoopback(new URL(text).hostname));
}

/** docs/services.md and docs/access.md explain each setting. */
export class GatewayConfig extends ServiceConfig {
  @IntegerSetting('PREMISE_GRPC_PORT', 0, 65_535)
  grpcPort: number = DEFAULT_GRPC_PORT;

  @IsOptional()
  @TextSetting('PREMISE_HTTP_HOSTS', 'host names with commas between, and no scheme, port or wildcard', (text) =>
    text.split(',').every((name) => /^(?:[\w.-]+|\[[\da-f:.]+\])$/i.test(name.trim())),
  )
  httpHosts: string | undefined;

  @IsOptional()
  @ChoiceSetting('PREMISE_AUTH', ['on', 'off'])
  auth: 'on' | 'off' | undefined;

  @IsOptional()
  @TextSetting('PREMISE_ADMIN_KEY', '32 to 512 random ASCII characters, with no space', (text) =>
    /^[!-~]{32,512}$/.test(text),
  )
  adminKey: string | undefined;

  @IsOptional()
  @TextSetting('PREMISE_ERASURES_DIR', 'the path of a folder', (text) => !text.includes('\0'))
  erasuresDir: string | undefined;

  @IsOptional()
  @TextSetting('PREMISE_OIDC_ISSUER', 'an https URL', isProtectedUrl)
  oidcIssuer: string | undefined;

  @IsOptional()
  @TextSetting('PREMISE_OIDC_AUDIENCE', 'text', () => true)
  oidcAudience: string | undefined;

  @IsOptional()
  @TextSetting('PREMISE_OIDC_TENANT_CLAIM', "a claim's name", () => true)
  oidcTenantClaim: string | undefined;

  @TextSetting('PREMISE_OIDC_ROLES_CLAIM', "a claim's name", () => true)
  oidcRolesClaim: string = 'roles';

  @IsOptional()
  @FileSetting('PREMISE_QUOTAS_FILE')
  quotasFile: string | undefined;

  /** Whether every call needs a credential. */
  get authenticates(): boolean {
    return this.auth ? this.auth === 'on' : !isLoopback(this.host) || Boolean(this.adminKey ?? this.oidcIssuer);
  }
}

export function loadGatewayConfig(env: Env): GatewayConfig {
  const config = loadConfig(GatewayConfig, env);
  if (!config.authenticates && !isLoopback(config.host)) {
    throw new PremiseError(
      'config_invalid',
      `without authentication a gateway listens on loopback only: unset PREMISE_AUTH, or PREMISE_HOST (${config.host})`,
    );
  }
  if (Boolean(config.oidcIssuer) !== Boolean(config.oidcAudience)) {
    throw new PremiseError('config_invalid', 'set both PREMISE_OIDC_ISSUER and PREMISE_OIDC_AUDIENCE, or neither');
  }
  return config;
}
