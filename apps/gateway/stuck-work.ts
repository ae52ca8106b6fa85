import { randomUUID } from 'node:crypto';
import type { Buses } from '#lib/chain/services.js';
import { effectKeyId, kindOf, serviceOf } from '#lib/contracts/aggregate-ids.js';
import type * as wire from '#lib/contracts/generated/premise/v1/operations_service.js';
import { limits } from '#lib/contracts/limits.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { HOLD_MS, logMethods } from '#lib/contracts/methods.js';
import { callMethod, headsOf } from '#lib/log/bus/caller.js';
import { PremiseError } from '#lib/platform/errors.js';
import { keyOf } from '#lib/runs/effect-keys.js';
import { PATIENCE_MS } from './manager-client.js';

const OPTIONS = { patienceMs: PATIENCE_MS, holdMs: HOLD_MS };

/** One tenant's stuck work, in every service. */
export class StuckWorkCaller {
  constructor(
    private readonly buses: Buses,
    private readonly tenant: string,
  ) {}

  /** Only an operator may learn of `otherTenants`. */
  async list({ kinds }: wire.ListStuckRequest, asOperator: boolean): Promise<wire.ListStuckResponse> {
    const { buses, tenant } = this;
    const ofPartitions = Array.from({ length: await buses.manager.partitions() }, (_, partition) =>
      callMethod(buses.manager, managerMethods.listStuck, { tenant, partition }, { kinds }, OPTIONS),
    );
    const ofViews = Object.values(buses).map(async (bus) => {
      if (!(await bus.hasStarted())) return { work: [], truncated: false, otherTenants: [] };
      const positions = await headsOf(bus, tenant, OPTIONS);
      return callMethod(bus, logMethods.stalledViews, { tenant }, { positions }, OPTIONS);
    });
    const pages = await Promise.all([...ofPartitions, ...ofViews]);
    const work = pages.flatMap((page) => page.work).filter(({ kind }) => kinds.length === 0 || kinds.includes(kind));
    work.sort((a, b) => a.kind - b.kind || a.id.localeCompare(b.id) || a.effect - b.effect);
    const truncated = work.length > limits.stuckWork || pages.some((page) => page.truncated);
    const otherTenants = asOperator ? [...new Set(pages.flatMap((page) => page.otherTenants))].sort() : [];
    return { work: work.slice(0, limits.stuckWork), truncated, otherTenants };
  }

  async retry(given: wire.RetryStuckRequest): Promise<wire.RetryStuckResponse> {
    const { buses, tenant } = this;
    const request = { ...given, key: given.key || randomUUID() };
    const { id } = request;
    const service = serviceOf(id);
    if (!(await buses[service].hasStarted())) throw new PremiseError('not_found', `there is no ${id}`);
    const views = await callMethod(buses[service], logMethods.resumeViews, { tenant }, request, OPTIONS);
    if (views.outcomes.length > 0 || service !== 'manager' || kindOf(id) !== 'run') return views;
    return callMethod(buses.manager, managerMethods.retryRun, { tenant, id }, request, OPTIONS);
  }

  release(request: wire.ReleaseHeldRequest): Promise<wire.ReleaseHeldResponse> {
    return callMethod(
      this.buses.manager,
      managerMethods.releaseHeld,
      { tenant: this.tenant, id: request.id },
      request,
      OPTIONS,
    );
  }

  recordKey(request: wire.RecordEffectKeyRequest): Promise<wire.RecordEffectKeyResponse> {
    const target = { tenant: this.tenant, id: effectKeyId(keyOf(request.name)) };
    return callMethod(this.buses.manager, managerMethods.recordLostKey, target, request, OPTIONS);
  }
}
