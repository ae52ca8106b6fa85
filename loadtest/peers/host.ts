/** What the comparison gives a peer. Its network is its own, so every port is free, and all that it starts is ended for it. */
export interface Host {
  /** Empty, for its stores. */
  readonly folder: string;
  readonly steps: number;
  /** Whether to hand each step to another process. */
  readonly delegates: boolean;
  /** The path of Temporal's program. */
  readonly temporal: string;
  /** Resolves once it has printed `readyLine`. Its CPU and memory are counted under `name`. */
  start(name: string, command: readonly string[], readyLine: RegExp, env?: Record<string, string>): Promise<void>;
  /** Starts a Postgres server with fsync on, and gives its URL. */
  postgres(): Promise<string>;
}

/** Sets a system up. The function that it gives makes one run, in which each step adds one to `n`. */
export type Peer = (host: Host) => Promise<(n: number) => Promise<unknown>>;
