import { LRUCache } from 'lru-cache';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import type { Rate } from '#lib/contracts/rate.js';
import { hasCode, PremiseError } from '#lib/platform/errors.js';
import type { ManagerClient } from '../manager-client.js';
import { EACH_TENANT } from '#lib/platform/settings-file.js';
import type { TenantQuota } from './quotas-file.js';

/** How long a count of a tenant's open runs is used, with those that this gateway has admitted since. */
const COUNT_FRESH_MS = 1_000;

interface OpenRuns {
  readonly counted: Promise<number>;
  admitted: number;
}

/** Holds each tenant to its quota, on this gateway. */
export class Quotas {
  /** For each tenant and rate, when all that it has used will have been made up for. */
  private readonly restoredAtMs = new LRUCache<string, number>({ max: 100_000 });
  private readonly openRuns = new LRUCache<string, OpenRuns>({ max: 10_000, ttl: COUNT_FRESH_MS });
  private readonly streams = new Map<string, number>();

  constructor(private readonly quotas: ReadonlyMap<string, TenantQuota>) {}

  admitCall(tenant: string): void {
    const calls = this.limit(tenant, 'calls');
    if (calls && !this.take(`calls ${tenant}`, calls)) throw exceeded(tenant, `${calls.text} calls`);
  }

  /** A run that exists is always admitted, so that a repeated submission gets its first answer. */
  async admitRun(manager: ManagerClient, id: string): Promise<void> {
    const { tenant } = manager;
    const [runs, most] = [this.limit(tenant, 'runs'), this.limit(tenant, 'openRuns')];
    const open = most === undefined ? undefined : this.openRunsOf(manager, most);
    let lack: string | undefined;
    if (open && (await open.counted) + open.admitted >= (most ?? 0)) lack = `${most} open runs`;
    else if (runs && !this.take(`runs ${tenant}`, runs)) lack = `${runs.text} new runs`;
    else if (open) open.admitted++;
    if (!lack) return;
    await manager.toRun(managerMethods.get, id, { id, position: '', wait: false }).catch((error: unknown) => {
      throw hasCode(error, 'not_found') ? exceeded(tenant, lack) : error;
    });
  }

  /** Call the result once, when the stream has ended. */
  admitStream(tenant: string): () => void {
    const [open, most] = [this.streams.get(tenant) ?? 0, this.limit(tenant, 'streams') ?? Infinity];
    if (open >= most) throw exceeded(tenant, `${most} workers and watches at once`);
    this.streams.set(tenant, open + 1);
    return () => {
      const left = (this.streams.get(tenant) ?? 1) - 1;
      if (left > 0) this.streams.set(tenant, left);
      else this.streams.delete(tenant);
    };
  }

  private limit<Name extends keyof TenantQuota>(tenant: string, name: Name): TenantQuota[Name] {
    return this.quotas.get(tenant)?.[name] ?? this.quotas.get(EACH_TENANT)?.[name];
  }

  /** A whole period's worth may be used at once. */
  private take(key: string, { count, periodMs }: Rate): boolean {
    const nowMs = performance.now();
    const fromMs = Math.max(nowMs, this.restoredAtMs.get(key) ?? 0);
    if (fromMs - nowMs > periodMs - periodMs / count) return false;
    this.restoredAtMs.set(key, fromMs + periodMs / count);
    return true;
  }

  private openRunsOf(manager: ManagerClient, most: number): OpenRuns {
    let open = this.openRuns.get(manager.tenant);
    if (!open) {
      const counted = manager
        .heads()
        .then((positions) => manager.toAnyReplica(managerMethods.countOpenRuns, { positions, most }))
        .then(({ count }) => count);
      this.openRuns.set(manager.tenant, (open = { counted, admitted: 0 }));
    }
    return open;
  }
}

function exceeded(tenant: string, quota: string): PremiseError {
  return new PremiseError('quota_exceeded', `the tenant ${tenant} has reached its quota of ${quota}; try again later`);
}
