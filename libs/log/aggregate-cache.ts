import { ChurnMap } from '#lib/platform/churn.js';
import { Aggregate } from './aggregate.js';
import { addressKey, checkId, type Address, type Model } from './decider.js';
import type { Environment } from './environment.js';
import { gapError, type History } from './history.js';
import { readSnapshot } from './snapshot.js';

/** The aggregates of one partition that are in use. Each is in memory once, and stays while it has a commit pending. */
export class AggregateCache<M extends Model> {
  private readonly aggregates = new ChurnMap<string, Aggregate<M>>();
  private readonly loading = new ChurnMap<string, Promise<void>>();

  constructor(
    private readonly env: Environment<M>,
    private readonly history: History,
    private readonly onLoaded: (aggregate: Aggregate<M>) => void,
  ) {}

  get size(): number {
    return this.aggregates.size;
  }

  /** The aggregate if it can be used in this instant. After any wait, ask again. */
  get(address: Address): Aggregate<M> | undefined {
    const aggregate = this.aggregates.get(addressKey(address));
    if (!aggregate || aggregate.spoiled || aggregate.buried) return undefined;
    aggregate.usedAtMs = this.env.clock.now();
    return aggregate;
  }

  /** Brings in an aggregate that `get` did not give. */
  load(address: Address): Promise<void> {
    const key = addressKey(address);
    const loading = this.loading.get(key) ?? this.replace(key, address).finally(() => this.loading.delete(key));
    this.loading.set(key, loading);
    return loading;
  }

  /** Drops an aggregate now, unless it has a commit pending or work out. */
  drop(address: Address): void {
    const aggregate = this.get(address);
    if (aggregate && !aggregate.pending && !this.env.decider.busy(aggregate.image.state))
      this.aggregates.delete(addressKey(address));
  }

  /** Drops what has not been used for a while, and then the least recently used until the rest fits. */
  sweep(): void {
    const { clock, decider, tuning } = this.env;
    const nowMs = clock.now();
    let bytes = 0;
    for (const [key, aggregate] of [...this.aggregates].sort(([, a], [, b]) => b.usedAtMs - a.usedAtMs)) {
      aggregate.shed();
      const idleMs = !aggregate.spoiled && decider.busy(aggregate.image.state) ? tuning.busyIdleMs : tuning.idleMs;
      const unwanted = Math.abs(nowMs - aggregate.usedAtMs) > idleMs || bytes > tuning.cacheBytes;
      if (unwanted && !aggregate.pending) this.aggregates.delete(key);
      else bytes += aggregate.weightBytes;
    }
  }

  private async replace(key: string, address: Address): Promise<void> {
    checkId('a tenant', address.tenant);
    checkId('an id', address.id);
    await this.aggregates.get(key)?.pending;
    this.aggregates.delete(key);
    const aggregate = await this.restore(address);
    aggregate.usedAtMs = this.env.clock.now();
    this.aggregates.set(key, aggregate);
    if (aggregate.lastEvent > 0) this.onLoaded(aggregate);
  }

  private async restore(address: Address): Promise<Aggregate<M>> {
    const { decider, keys } = this.env;
    let found = await this.history.select(address, { by: 'snapshot' });
    const { snapshot } = found;
    const restored = snapshot && (await readSnapshot<M['state']>(snapshot, decider.stateVersion, address.tenant, keys));
    if (snapshot && !restored) found = await this.history.select(address, { by: 'range', afterEvent: 0 });

    const aggregate = new Aggregate(this.env, address, restored?.image, restored && snapshot?.length);
    for (const stored of found.commits) aggregate.replay(stored);
    if (aggregate.lastEvent !== found.lastEvent) throw gapError(address, aggregate.lastEvent + 1);

    const firstKey = found.commits[0]?.commit.key;
    aggregate.key = restored?.key ?? (firstKey && (await keys.find(address.tenant, firstKey)));
    if (aggregate.key) {
      const inUse = decider.contentInUse(aggregate.image.state);
      aggregate.keep(await this.history.open(address, aggregate.key, inUse, found.commits));
    }
    return aggregate;
  }
}
