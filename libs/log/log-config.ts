import { randomBytes } from 'node:crypto';
import { IsOptional } from 'class-validator';
import { DurationSetting, IntegerSetting, isUrlOf, ServiceConfig, TextSetting } from '#lib/platform/config.js';
import type { Model } from './decider.js';
import type { LogServiceOptions } from './log-service.js';

export const PartitionsSetting: PropertyDecorator = IntegerSetting('PREMISE_PARTITIONS', 1, 256);

/** Where the log lies, which a backup and a restore read too. */
export class StoreConfig extends ServiceConfig {
  @IsOptional()
  @TextSetting('PREMISE_ARCHIVE_DIR', 'the path of a folder', (text) => !text.includes('\0'))
  archiveDir: string | undefined;

  @DurationSetting('PREMISE_ARCHIVE_AFTER')
  archiveAfterMs: number = 7 * 86_400_000;
}

/** What every service with a log reads. docs/services.md explains each setting. */
export class LogConfig extends StoreConfig {
  @IsOptional()
  @TextSetting('PREMISE_ERASURES_DIR', 'the path of a folder', (text) => !text.includes('\0'))
  erasuresDir: string | undefined;

  @IsOptional()
  @IntegerSetting('PREMISE_STORE_LIMIT_MB', 1, 2 ** 32)
  storeLimitMb: number | undefined;

  @TextSetting('PREMISE_POSTGRES_URL', 'a URL such as postgres://user:password@host:5432/premise', (text) =>
    isUrlOf(text.replace('@/', '@localhost/'), 'postgres', 'postgresql'),
  )
  postgresUrl!: string;

  @TextSetting('PREMISE_MASTER_KEY', '32 bytes in base64, as from `openssl rand -base64 32`', (text) =>
    /^[\w+/-]{43}=?$/.test(text),
  )
  masterKey!: string;

  @IsOptional()
  @PartitionsSetting
  partitions: number | undefined;

  @TextSetting('PREMISE_REPLICA', 'at most 128 letters, digits, dots, dashes and underscores', (text) =>
    /^[\w.-]{1,128}$/.test(text),
  )
  replica: string = randomBytes(6).toString('hex');

  @IntegerSetting('PREMISE_PARTITION_LEASE_MS', 1_000, 600_000)
  partitionLeaseMs: number = 5_000;
}

export function logOptionsOf(
  config: LogConfig,
  restoring?: string,
): Omit<LogServiceOptions<Model>, 'service' | 'decider' | 'views' | 'logger'> {
  const { partitions, replica, postgresUrl, masterKey, partitionLeaseMs, archiveDir, archiveAfterMs, storeLimitMb } =
    config;
  return {
    partitions,
    replica,
    postgresUrl,
    restoring,
    archiveDir,
    archiveAfterMs,
    storeLimitBytes: storeLimitMb && storeLimitMb * 2 ** 20,
    masterKey: Buffer.from(masterKey, 'base64'),
    tuning: { leaseTtlMs: partitionLeaseMs },
  };
}
