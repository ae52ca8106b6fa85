import { LRUCache } from 'lru-cache';
import type { Contract } from '#lib/contracts/generated/premise/v1/worker.js';
import { limits } from '#lib/contracts/limits.js';
import { PremiseError } from '#lib/platform/errors.js';

/** A name and version has a consumer on the queue, which all tenants share, until it has been unused this long. */
const KEPT_MS = 600_000;

/** Keeps one tenant's workers from using up the queue's consumers with ever new names and versions. */
export class LaneCount {
  private readonly tenants = new LRUCache<string, Map<string, { open: number; leftAtMs: number }>>({ max: 100_000 });

  constructor(private readonly now: () => number = () => performance.now()) {}

  /** Call the result once, when the worker has left. */
  admit(tenant: string, contracts: readonly Pick<Contract, 'name' | 'version'>[]): () => void {
    const lanes = this.tenants.get(tenant) ?? new Map<string, { open: number; leftAtMs: number }>();
    this.tenants.set(tenant, lanes);
    for (const [key, { open, leftAtMs }] of lanes) if (open === 0 && this.now() - leftAtMs > KEPT_MS) lanes.delete(key);
    const keys = contracts.map(({ name, version }) => `${name} ${version}`);
    if (lanes.size + keys.filter((key) => !lanes.has(key)).length > limits.tenantLanes) {
      const limit = `${limits.tenantLanes} names and versions in ten minutes`;
      throw new PremiseError('quota_exceeded', `a tenant's workers may serve at most ${limit}`);
    }
    const count = (change: number): void => {
      for (const key of keys) lanes.set(key, { open: (lanes.get(key)?.open ?? 0) + change, leftAtMs: this.now() });
    };
    count(1);
    return () => count(-1);
  }
}
