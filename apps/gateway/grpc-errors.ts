import { Metadata, status } from '@grpc/grpc-js';
import { Counter } from 'prom-client';
import { ERROR_CODE_TRAILER } from '#lib/contracts/grpc.js';
import { truncate } from '#lib/contracts/text.js';
import { PremiseError, type ErrorCode, type ErrorKind } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';

/** Clients refuse trailers past 8 KiB, and a message is percent-encoded. */
const MAX_ENCODED_MESSAGE_BYTES = 6_000;

const STATUSES: Record<ErrorKind, status> = {
  invalid: status.INVALID_ARGUMENT,
  not_found: status.NOT_FOUND,
  conflict: status.ALREADY_EXISTS,
  refused: status.FAILED_PRECONDITION,
  unavailable: status.UNAVAILABLE,
  internal: status.INTERNAL,
};

const BY_CODE: Partial<Record<ErrorCode, status>> = {
  unauthenticated: status.UNAUTHENTICATED,
  forbidden: status.PERMISSION_DENIED,
  quota_exceeded: status.RESOURCE_EXHAUSTED,
};

const errors = new Counter({
  name: 'premise_gateway_errors_total',
  help: 'Calls that failed, by their stable code.',
  labelNames: ['code'] as const,
});

export interface GrpcError {
  readonly code: status;
  readonly message: string;
  readonly metadata: Metadata;
}

/** The one place where an error becomes a gRPC status. */
export function toGrpcError(thrown: unknown, logger: Logger): GrpcError {
  const { code, kind, message } = PremiseError.from(thrown);
  errors.inc({ code });
  if (!(thrown instanceof PremiseError)) {
    logger.error({ stack: thrown instanceof Error ? thrown.stack : undefined }, 'a call failed');
  }
  const metadata = new Metadata();
  metadata.set(ERROR_CODE_TRAILER, code);
  return { code: BY_CODE[code] ?? STATUSES[kind], message: fitInTrailer(message.toWellFormed()), metadata };
}

function fitInTrailer(message: string): string {
  let fitted = message;
  while (encodeURI(fitted).length > MAX_ENCODED_MESSAGE_BYTES)
    fitted = truncate(fitted, Math.floor(fitted.length * 0.8));
  return fitted;
}
