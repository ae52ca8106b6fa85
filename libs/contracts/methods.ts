import type { Codec } from './codec.js';
import { RebuildRequest, RebuildResponse } from './generated/premise/v1/admin_service.js';
import { Heads } from './generated/premise/v1/manager.js';
import { ListStuckResponse, RetryStuckRequest, RetryStuckResponse } from './generated/premise/v1/operations_service.js';

/** One call between services. Its name is permanent, since replicas of two releases talk to each other. */
export interface Method<Request, Response> {
  readonly name: string;
  readonly request: Codec<Request>;
  readonly response: Codec<Response>;
}

/** How long a service holds an answer for which the caller has asked to wait. */
export const HOLD_MS = 5_000;

/** The tenant of an installation that has only one. */
export const DEFAULT_TENANT = 'default';

export function method<Request, Response>(
  name: string,
  request: Codec<Request>,
  response: Codec<Response>,
): Method<Request, Response> {
  return { name, request, response };
}

/** What every service with a log answers. */
export const logMethods = {
  // Sent to a partition's owner.
  head: method('head', Heads, Heads),
  // Sent to any replica.
  beginRebuild: method('beginRebuild', RebuildRequest, RebuildRequest),
  rebuilt: method('rebuilt', RebuildRequest, RebuildRequest),
  projected: method('projected', Heads, RebuildResponse),
  stalledViews: method('stalledViews', Heads, ListStuckResponse),
  resumeViews: method('resumeViews', RetryStuckRequest, RetryStuckResponse),
};
