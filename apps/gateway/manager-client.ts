import { Counter } from 'prom-client';
import { triggerId } from '#lib/contracts/aggregate-ids.js';
import { HOLD_MS, type Method } from '#lib/contracts/methods.js';
import type { BusClient, CallOptions, Target } from '#lib/log/bus/bus-client.js';
import { callMethod, headsOf } from '#lib/log/bus/caller.js';

/** Long enough for a partition to change owner. After that the client is told to try again. */
export const PATIENCE_MS = 10_000;

const calls = new Counter({
  name: 'premise_gateway_calls_total',
  help: 'Calls passed to the manager.',
  labelNames: ['method'] as const,
});

/** The manager, as the gateway calls it for a tenant. */
export class ManagerClient {
  constructor(
    readonly bus: BusClient,
    readonly tenant: string,
  ) {}

  /** Calls the owner of a run. `holds` says that it may hold its answer. */
  toRun<Request, Response>(
    method: Method<Request, Response>,
    id: string,
    request: Request,
    holds: boolean = false,
  ): Promise<Response> {
    return this.call(method, { tenant: this.tenant, id }, request, { holdMs: holds ? HOLD_MS : 0 });
  }

  toTrigger<Request, Response>(
    method: Method<Request, Response>,
    name: string,
    request: Request,
    holds: boolean = false,
  ): Promise<Response> {
    return this.call(method, { tenant: this.tenant, id: triggerId(name) }, request, { holdMs: holds ? HOLD_MS : 0 });
  }

  toAnyReplica<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
    options: Partial<CallOptions> = {},
  ): Promise<Response> {
    return this.call(method, { tenant: this.tenant }, request, { holdMs: HOLD_MS, ...options });
  }

  /** Where each partition's log ends now. */
  heads(): Promise<string[]> {
    return headsOf(this.bus, this.tenant, { patienceMs: PATIENCE_MS });
  }

  private call<Request, Response>(
    method: Method<Request, Response>,
    target: Target,
    request: Request,
    options: Partial<CallOptions>,
  ): Promise<Response> {
    calls.inc({ method: method.name });
    return callMethod(this.bus, method, target, request, { patienceMs: PATIENCE_MS, ...options });
  }
}
