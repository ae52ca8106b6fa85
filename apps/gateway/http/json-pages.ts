import type { ErrorCode, ErrorKind, PremiseError } from '#lib/platform/errors.js';
import type { Page } from '#lib/platform/ops-server.js';

export const RETRY_AFTER = { 'retry-after': '5' };

const BY_CODE: Partial<Record<ErrorCode, number>> = {
  unauthenticated: 401,
  forbidden: 403,
  content_erased: 410,
  limit_exceeded: 413,
  quota_exceeded: 429,
};
const BY_KIND: Record<ErrorKind, number> = {
  invalid: 400,
  not_found: 404,
  conflict: 409,
  refused: 409,
  unavailable: 503,
  internal: 500,
};

/** The one place where an error becomes an HTTP status. */
export function errorPage(error: PremiseError, status?: number, headers?: Page['headers']): Page {
  const retry = error.retryable || error.code === 'quota_exceeded' ? RETRY_AFTER : {};
  const challenge = error.code === 'unauthenticated' && { 'www-authenticate': 'Bearer' };
  return jsonPage(status ?? BY_CODE[error.code] ?? BY_KIND[error.kind], errorJson(error), {
    ...retry,
    ...challenge,
    ...headers,
  });
}

export function errorJson({ code, message }: PremiseError): string {
  return JSON.stringify({ error: { code, message } });
}

export function jsonPage(status: number, json: string, headers?: Page['headers']): Page {
  return { status, body: `${json}\n`, type: 'application/json', headers };
}
