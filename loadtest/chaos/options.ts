export const FAULT_KINDS = [
  'kill-manager',
  'stop-manager',
  'kill-worker',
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

/** For `unshare`. Postgres refuses root, so it is shown another user. */
export const AS_NOBODY = ['--user', '--map-user=65534', '--map-group=65534'];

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
