import { IsOptional, ValidateIf } from 'class-validator';
import { STANDARD_SECRET } from '#lib/contracts/standard-webhooks.js';
import { LogConfig } from '#lib/log/log-config.js';
import { DurationSetting, IntegerSetting, isUrlOf, TextSetting } from '#lib/platform/config.js';

/** docs/services.md explains each setting. */
export class ManagerConfig extends LogConfig {
  @IntegerSetting('PREMISE_ATTEMPT_LEASE_MS', 200, 3_600_000)
  attemptLeaseMs: number = 10_000;

  @IsOptional()
  @TextSetting('PREMISE_LIMITS_FILE', 'the path of a file', (text) => !text.includes('\0'))
  limitsFile: string | undefined;

  @IsOptional()
  @DurationSetting('PREMISE_RUN_RETENTION')
  runRetentionMs: number | undefined;

  @IsOptional()
  @TextSetting(
    'PREMISE_WEBHOOK_URL',
    'an http or https URL without a user name or a password',
    (text) => isUrlOf(text, 'http', 'https') && !new URL(text).username && !new URL(text).password,
  )
  webhookUrl: string | undefined;

  @ValidateIf(({ webhookUrl }: ManagerConfig) => webhookUrl !== undefined)
  @TextSetting('PREMISE_WEBHOOK_SECRET', '"whsec_" and at least 24 bytes in base64', (text) =>
    STANDARD_SECRET.test(text),
  )
  webhookSecret!: string;
}
