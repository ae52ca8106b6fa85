export const FAULT_KINDS = [
  'kill-manager',
  'stop-manager',
  'kill-service',
  'kill-broker',
  'kill-database',
  'pause',
  'isolate',
  'split',
  'broker-disk',
  'database-disk',
  'clock-skew',
  'rolling-restart',
] as const;

export type FaultKind = (typeof FAULT_KINDS)[number];

export interface ChaosOptions {
  readonly seed: number;
  readonly runs: number;
  readonly faults: number;
  readonly kinds: readonly FaultKind[];
  /** Whether a slow recovery is a violation. */
  readonly judgesTime: boolean;
  readonly dir: string;
  readonly json: boolean | undefined;
  readonly natsServer: string;
  readonly postgresBin: string;
}
