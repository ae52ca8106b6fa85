import { LRUCache } from 'lru-cache';
import { Contract, ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { Bucket } from './jetstream/bucket.js';
import type { Nats } from './jetstream/connection.js';
import { token } from './names.js';

const CHANGED = 'premise.contracts.changed';
/** No tenant's token can be this. */
const EVERY_TENANT = '_shared';
/** How long a view is trusted without a look at the bucket, in case word of a change was lost. */
const FRESH_MS = 2_000;

type Catalog = ReadonlyMap<string, Contract>;

/** What workers have offered. An offer outlives its worker, so that runs can be submitted during a restart. */
export class ContractRegistry {
  private readonly bucket: Bucket;
  private readonly views = new LRUCache<string, { view: Promise<Catalog>; readAtMs: number }>({ max: 10_000 });
  private readonly versions = new WeakMap<Catalog, string>();

  constructor(private readonly nats: Nats) {
    this.bucket = new Bucket(nats, 'premise_contracts');
  }

  /** Makes each contract the one that new plans get for its name. */
  async offer(tenant: string, contracts: readonly Contract[]): Promise<void> {
    await this.bucket.ensure();
    const put = async (contract: Contract): Promise<void> => {
      const key = `${contract.shared ? EVERY_TENANT : token(tenant)}.${token(contract.name)}`;
      const bytes = Buffer.from(Contract.encode(contract).finish());
      const current = await this.bucket.get(key);
      if (!current || !bytes.equals(current.value)) await this.bucket.put(key, bytes);
    };
    // Tools go first, so that whoever sees an agent sees its tools too.
    await Promise.all(contracts.filter(({ kind }) => kind === ContractKind.TOOL).map(put));
    await Promise.all(contracts.filter(({ kind }) => kind !== ContractKind.TOOL).map(put));
    this.nats.tell(CHANGED);
    await this.nats.ask(() => this.nats.core.flush());
  }

  /** Takes back a tenant's own contract. False if it has never had one of that name. */
  async remove(tenant: string, name: string): Promise<boolean> {
    const key = `${token(tenant)}.${token(name)}`;
    if (!(await this.bucket.get(key))) return false;
    await this.bucket.put(key, new Uint8Array());
    this.nats.tell(CHANGED);
    return true;
  }

  /** Follows changes until the result is called. */
  async follow(): Promise<() => void> {
    await this.bucket.ensure();
    return this.nats.hear(CHANGED, () => this.forget());
  }

  /** A tenant's own contracts over the shared ones. While nothing changes, it is the same map. */
  catalog(tenant: string): Promise<Catalog> {
    const known = this.views.get(tenant);
    if (known && performance.now() - known.readAtMs < FRESH_MS) return known.view;
    const view = this.read(tenant, known?.view).catch((cause: unknown) => {
      this.views.delete(tenant);
      throw new PremiseError('unavailable', `cannot read what workers offer: ${messageOf(cause)}`, { cause });
    });
    this.views.set(tenant, { view, readAtMs: performance.now() });
    return view;
  }

  /** Makes the next `catalog` look at the bucket. */
  forget(): void {
    for (const known of this.views.values()) known.readAtMs = -Infinity;
  }

  private async read(tenant: string, before: Promise<Catalog> | undefined): Promise<Catalog> {
    const version = await this.bucket.version();
    const known = await before?.catch(() => undefined);
    if (known && this.versions.get(known) === version) return known;
    const keys = [...(await this.bucket.keys(`${EVERY_TENANT}.`)), ...(await this.bucket.keys(`${token(tenant)}.`))];
    const entries = await Promise.all(keys.map((key) => this.bucket.get(key)));
    const contracts = entries.flatMap((entry) => (entry?.value.length ? [Contract.decode(entry.value)] : []));
    const catalog = new Map(contracts.map((contract) => [contract.name, contract]));
    this.versions.set(catalog, version);
    return catalog;
  }
}
