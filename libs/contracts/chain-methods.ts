import * as wire from './generated/premise/v1/chain_calls.js';
import { method } from './methods.js';

/** How long a service may take over one of these, which can lead to calls of others. */
export const CHAIN_HOLD_MS = 25_000;

/** What the owner of a scope, a workspace or a run answers. */
export const citedMethods = {
  check: method('check', wire.CheckCitationsRequest, wire.CheckCitationsResponse),
  why: method('why', wire.TraceRequest, wire.TracedPart),
  impact: method('impact', wire.TraceRequest, wire.TracedPart),
};

/** What the services whose aggregates cite others answer. */
export const citerMethods = {
  // Sent to a partition's owner.
  recheck: method('recheck', wire.RecheckRequest, wire.RecheckResponse),
  // Sent to any replica.
  citers: method('citers', wire.CitersQuery, wire.Citers),
};
