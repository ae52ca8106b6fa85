import { once } from 'node:events';
import { backoffMs, sleep } from '#lib/platform/clock.js';
import type { Listener, Model } from './decider.js';
import type { Environment } from './environment.js';
import { Leases } from './leases.js';
import { logMetrics } from './metrics.js';
import { Partition } from './partition.js';
import type { Registers } from './ports.js';

export interface ReplicaOptions<M extends Model> {
  /** Unique among live replicas. One that restarts under its old name takes its leases back at once. */
  readonly name: string;
  readonly leases: Registers;
  /** Called at the start of each term. What it sets up must end when `partition.stopped` aborts. */
  serve(partition: Partition<M>): Listener<M>;
  /** Tells the other replicas to call `poke`. */
  announce(): void;
}

/** One process's share of a service: it owns the partitions that it has leases for. */
export class Replica<M extends Model> {
  private readonly leases: Leases;
  private readonly tenures = new Map<number, AbortController>();
  private readonly terms = new Map<number, Partition<M>>();
  private readonly serving = new Set<Partition<M>>();
  private formatLevel = 1;

  constructor(
    private readonly env: Environment<M>,
    private readonly options: ReplicaOptions<M>,
  ) {
    const labels = { service: env.service };
    logMetrics.partitions.set(labels, env.partitions);
    // An alert cannot see the first increase of a series that did not begin at 0.
    const { ownedPartitions, stepDowns, stalledViews, overloads, archiveFailures } = logMetrics;
    for (const metric of [ownedPartitions, stepDowns, stalledViews, overloads, archiveFailures]) metric.inc(labels, 0);
    this.leases = new Leases(env, options.leases, options.name, {
      gained: (number) => void this.own(number),
      lost: (number) => this.endTenure(number)?.stepDown(new Error('its lease ran out')),
      handOver: async (number) => this.endTenure(number)?.close(),
      agreed: (level) => {
        this.formatLevel = level;
        for (const partition of this.serving) partition.raiseFormatLevel(level);
      },
      announce: () => options.announce(),
    });
  }

  /** Whether it is in touch with the others and serves every partition that it has a lease for. */
  get ready(): boolean {
    return this.leases.healthy && this.serving.size >= this.tenures.size;
  }

  serves(number: number): boolean {
    const term = this.terms.get(number);
    return term !== undefined && this.serving.has(term);
  }

  start(): void {
    this.leases.start();
  }

  poke(): void {
    this.leases.poke();
  }

  stop(): Promise<void> {
    return this.leases.leave();
  }

  private endTenure(number: number): Partition<M> | undefined {
    this.tenures.get(number)?.abort();
    this.tenures.delete(number);
    return this.terms.get(number);
  }

  /** Starts one term after another, for as long as the lease is held. */
  private async own(number: number): Promise<void> {
    const { clock } = this.env;
    const tenure = new AbortController();
    this.tenures.set(number, tenure);
    for (let failures = 0; !tenure.signal.aborted;) {
      const partition = new Partition(this.env, number);
      this.terms.set(number, partition);
      const beganAtMs = clock.now();
      await this.term(partition).catch((cause: unknown) => partition.stepDown(cause));
      if (this.terms.get(number) === partition) this.terms.delete(number);
      failures = clock.now() - beganAtMs > this.env.tuning.leaseTtlMs ? 1 : failures + 1;
      await sleep(clock, backoffMs(clock, failures), tenure.signal);
    }
  }

  private async term(partition: Partition<M>): Promise<void> {
    const labels = { service: this.env.service };
    await partition.takeOver();
    if (partition.stopped.aborted) return;
    partition.raiseFormatLevel(this.formatLevel);
    partition.serve(this.options.serve(partition));
    this.serving.add(partition);
    logMetrics.ownedPartitions.inc(labels);
    this.env.logger.info({ partition: partition.number }, 'serving partition');
    if (!partition.stopped.aborted) await once(partition.stopped, 'abort');
    this.serving.delete(partition);
    logMetrics.ownedPartitions.dec(labels);
  }
}
