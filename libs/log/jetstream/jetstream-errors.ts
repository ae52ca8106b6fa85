import { ErrorCode, NatsError } from 'nats';
import { PremiseError } from '#lib/platform/errors.js';

/** JetStream's own error codes. */
const codes = {
  streamNotFound: [10059],
  noMessage: [10037],
  notDeleted: [10043, 10057],
  wrongSequence: [10071, 10164],
  consumerExists: [10148],
  replicasNeedCluster: [10074],
  // The account's limit, the server's, and a stream's own or a failed write.
  noRoom: [10002, 10023, 10047, 10077],
};

/** The status with which the server says that nobody listens on a subject. */
export const NO_RESPONDERS = 503;

export const STORE_FULL = "the log's store is full";
/** A server whose disk has failed a write answers no write to that stream, and says why only in its own log. */
export const STORE_SILENT = "JetStream does not answer in time, as when NATS's disk is full or it has no quorum";

const UNANSWERED: string[] = [ErrorCode.NoResponders, ErrorCode.ConnectionClosed];

/** Whether JetStream answered, and refused for this reason. */
export function refusedWith(error: unknown, reason: keyof typeof codes): boolean {
  return error instanceof NatsError && codes[reason].includes(error.api_error?.err_code ?? 0);
}

export function timedOut(error: unknown): boolean {
  return error instanceof NatsError && error.code === String(ErrorCode.Timeout);
}

/** Turns a failure that may pass by itself into `unavailable`, and leaves the rest as it is. */
export function explain(cause: unknown): Error {
  if (!(cause instanceof NatsError)) return cause instanceof Error ? cause : PremiseError.from(cause);
  if (refusedWith(cause, 'noRoom'))
    return new PremiseError('unavailable', `${STORE_FULL}: ${cause.api_error?.description}`, { cause });
  if (timedOut(cause)) return new PremiseError('unavailable', STORE_SILENT, { cause });
  if (!UNANSWERED.includes(cause.code)) return cause;
  const why = cause.api_error?.description ?? (cause.code === '503' ? 'no stream answered' : cause.message);
  return new PremiseError('unavailable', `JetStream is unavailable: ${why}`, { cause });
}
