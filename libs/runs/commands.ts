import type { AnswerAskRequest } from '#lib/contracts/generated/premise/v1/ask_service.js';
import type { ContentId } from '#lib/contracts/decision.js';
import type { Citation, Standing, Withdrawal } from '#lib/contracts/generated/premise/v1/common.js';
import type { ForkSeed } from '#lib/contracts/generated/premise/v1/manager.js';
import type { SettleStepRequest, SubmitRunRequest } from '#lib/contracts/generated/premise/v1/run_service.js';
import type { RefusalKind, WorkerRequest } from '#lib/contracts/generated/premise/v1/worker.js';
import type { Catalog } from './plan.js';
import type { Retry, RetryResult } from './stuck.js';

/** Everything that can be asked of a run. */
export type RunCommand =
  | {
      readonly kind: 'submit';
      readonly request: SubmitRunRequest;
      readonly catalog: Catalog;
      readonly fork?: Fork;
      readonly held?: boolean;
    }
  | { readonly kind: 'release' }
  | ({ readonly kind: 'retry' } & Retry)
  | ({ readonly kind: 'retried' } & RetryResult)
  | { readonly kind: 'cancel' }
  /** Its key has been destroyed. */
  | { readonly kind: 'erased'; readonly expired?: boolean }
  | ({ readonly kind: 'settle' } & Settlement)
  | ({ readonly kind: 'answer'; readonly ask: number } & Answer)
  | { readonly kind: 'observe'; readonly name: string; readonly valueJson: string }
  | { readonly kind: 'wake' }
  /** The holder of this attempt has stopped sending heartbeats. */
  | { readonly kind: 'lose'; readonly order: number; readonly attempt: number }
  | KeyNews
  | { readonly kind: 'read'; readonly readings: Readings }
  /** Something outside cites these results of the run. */
  | { readonly kind: 'watch'; readonly citations: readonly Citation[] }
  /** The other services have heard of the oldest withdrawn results. */
  | { readonly kind: 'told'; readonly count: number }
  /** `tries` says how many had been made before this one. */
  | { readonly kind: 'noticeTried'; readonly ask: number; readonly tries: number; readonly delivered: boolean }
  | WorkerCommand;

export type Settlement = Pick<SettleStepRequest, 'stepId' | 'happened' | 'outputJson' | 'effect'>;
export type Answer = Pick<AnswerAskRequest, 'status' | 'answerJson' | 'by' | 'reason'>;

/** What their owners say of premises, by number. */
export type Readings = ReadonlyMap<number, Standing>;

export interface Fork extends Pick<ForkSeed, 'heritage' | 'planner'> {
  readonly from: string;
}

/** What came of an errand to a key. */
export type KeyNews = { readonly kind: 'key'; readonly key: string; readonly serial: number } & (
  | { readonly outcome: 'held'; readonly generation: number; readonly doubted?: boolean }
  | { readonly outcome: 'taken'; readonly runId: string }
  | { readonly outcome: 'done'; readonly runId: string; readonly output: Uint8Array }
  | { readonly outcome: 'recorded' | 'released' }
);

export interface WorkerCommand {
  readonly kind: 'worker';
  readonly request: WorkerRequest;
  /** What is known of a claim that is not in the log: that it is another's, or how long this worker has had it. */
  readonly heldByAnother?: boolean;
  readonly heldForMs?: number;
  /** For a planner's report. */
  readonly catalog?: Catalog;
  /** For a gate: read after its request arrived. */
  readonly readings?: Readings;
}

export interface Refused {
  readonly refusal: RefusalKind;
  readonly idempotencyKey?: string;
  /** It may quote content, so only requests whose answers are never stored get one. */
  readonly message?: string;
  readonly withdrawn?: readonly Withdrawal[];
  /** The premises whose readings the gate needs. */
  readonly toRead?: readonly number[];
}

export interface Granted {
  readonly refusal?: undefined;
  readonly idempotencyKey: string;
  readonly recordedContent?: ContentId;
  readonly editedContent?: ContentId;
}

/** Undefined is plain assent. */
export type RunAnswer = undefined | Refused | Granted;
