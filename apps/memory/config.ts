import { IsOptional } from 'class-validator';
import { LogConfig } from '#lib/log/log-config.js';
import { TextSetting } from '#lib/platform/config.js';

/** docs/services.md explains each setting. */
export class MemoryConfig extends LogConfig {
  @IsOptional()
  @TextSetting('PREMISE_ERASURES_DIR', 'the path of a folder', (text) => !text.includes('\0'))
  erasuresDir: string | undefined;
}
