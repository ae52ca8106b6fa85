import { IsOptional } from 'class-validator';
import { limits } from '#lib/contracts/limits.js';
import { ChoiceSetting, IntegerSetting, TextSetting } from '#lib/platform/config.js';

/** What every worker reads. docs/services.md explains each setting. */
export class WorkConfig {
  @IsOptional()
  @TextSetting('PREMISE_LOAD', 'a list of files', (text) => !text.includes('\0'))
  load: string | undefined;

  @IntegerSetting('PREMISE_SLOTS', 1, limits.workerSlots)
  slots: number = 64;

  @IntegerSetting('PREMISE_DRAIN_MS', 0, 86_400_000)
  drainMs: number = 20_000;
}

/** What the installation's own workers read besides. */
export class WorkerConfig extends WorkConfig {
  @ChoiceSetting('PREMISE_BUILT_IN_AGENTS', ['on', 'off'])
  builtInAgents: 'on' | 'off' = 'on';

  @IntegerSetting('PREMISE_ACK_WAIT_MS', 100, 600_000)
  ackWaitMs: number = 5_000;
}
