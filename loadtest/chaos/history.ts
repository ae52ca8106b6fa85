import type { FaultKind } from './options.js';

export const CASE_KINDS = ['pay', 'reserve', 'refund', 'agent', 'approved', 'corrected', 'retracted'] as const;

export type CaseKind = (typeof CASE_KINDS)[number];

/** One run, and all that its client was told. Times are the clients' own. */
export interface Case {
  readonly kind: CaseKind;
  readonly tenant: string;
  /** Its submit key, and the id of its memory record and of its hypothesis. */
  readonly key: string;
  /** What the bank knows its effect by. Refunds share theirs. */
  readonly ref: string;
  readonly beganAtMs: number;
  /** The writes that were acknowledged. */
  readonly acknowledged: ('memory' | 'evidence' | 'run' | 'withdrawal' | 'approval')[];
  runId?: string;
  askId?: string;
  /** When its approval was first sent. */
  approvedAtMs?: number;
  /** The tries of its effect that were seen to have no known outcome, by their ids. */
  readonly unknowns: Record<number, Unknown>;
  ending?: Ending;
  /** An error that no fault excuses. */
  failure?: string;
}

export interface Unknown {
  readonly seenAtMs: number;
  /** What the client settled it as. Undefined unless that was acknowledged. */
  happened?: boolean;
}

/** A worker, and the hosts that its word passes on the way to a manager. */
export interface Route {
  readonly tenant: string;
  readonly worker: string;
  readonly address: string;
  readonly brokers: readonly string[];
  /** For a tenant's own worker, the one gateway that it knows. */
  readonly gateway?: string;
}

export interface Ending {
  readonly status: string;
  readonly reason: string | null;
  readonly result: unknown;
}

/** What the installation says of a case once the faults are over. Undefined is "there is no such thing". */
export interface Found {
  readonly run?: Ending;
  readonly listed: boolean;
  readonly memory?: string;
  readonly evidence?: 'standing' | 'retracted';
  readonly approval?: string;
}

export interface Fault {
  readonly kind: FaultKind;
  readonly hosts: readonly string[];
  readonly fromMs: number;
  /** When every host was healthy again. */
  readonly toMs: number;
  /** For a manager's end: the longest that a new run in any partition then took. */
  readonly resumedInMs?: number;
}
