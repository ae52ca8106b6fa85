import { randomUUID } from 'node:crypto';
import { pick, shuffled, type Random } from '#lib/beliefs/random.js';
import { runIdOf } from '#lib/contracts/aggregate-ids.js';
import { partitionOf } from '#lib/log/names.js';
import { sleep, systemClock, within } from '#lib/platform/clock.js';
import type { Bank } from './bank.js';
import type { Clients } from './clients.js';
import type { Fault } from './history.js';
import { PARTITIONS, TENANTS, type Installation } from './installation.js';
import type { Host } from './network.js';
import type { FaultKind } from './options.js';

/** The longest outlasts both a partition's lease and an attempt's. */
const HOLDS_MS = [500, 2_000, 6_000, 13_000];
const SKEWS_MS = [-120_000, -7_000, 7_000, 120_000];
/** How long a worker that is to be killed may take to call the bank twice. It is less than a tool's time-out. */
const STRAND_WITHIN_MS = 15_000;
/** Enough to rebuild the database at the end of a long trial. */
const PROBE_PATIENCE_MS = 600_000;

type Done = { hosts: readonly Host[]; resumedInMs?: number };

/** Breaks the installation in one way at a time, and mends it. */
export class Faults {
  constructor(
    private readonly installation: Installation,
    private readonly random: Random,
    private readonly bank: Bank,
    /** Of the first tenant. */
    private readonly clients: Clients,
  ) {}

  async inject(kind: FaultKind): Promise<Fault> {
    const fromMs = Date.now();
    const { hosts, resumedInMs } = await this.cause(kind);
    await this.installation.healthy();
    return { kind, hosts: hosts.map(({ name }) => name), fromMs, toMs: Date.now(), resumedInMs };
  }

  /** Resolves once every partition has done new work. Hosts are ready before a lost database is rebuilt. */
  async recovered(): Promise<void> {
    await Promise.all(Array.from({ length: PARTITIONS }, (_, partition) => this.probe(partition)));
  }

  private cause(kind: FaultKind): Promise<Done> {
    const { installation, random } = this;
    const { brokers, database, services, hosts, network } = installation;
    const managers = installation.replicasOf('manager');
    switch (kind) {
      case 'kill-manager':
      case 'stop-manager':
        return this.endManager(pick(managers, random), kind === 'kill-manager' ? 'SIGKILL' : 'SIGTERM');
      case 'kill-worker': {
        const worker = pick(installation.workers, random);
        return this.bank.strand(worker.address, STRAND_WITHIN_MS).then(() => this.kill([worker]));
      }
      case 'kill-service':
        return this.kill(shuffled(services, random).slice(0, pick([1, 2, 3], random)));
      case 'kill-broker':
        return this.kill(shuffled(brokers, random).slice(0, pick([1, 1, 2, 3], random)));
      case 'kill-database':
        return this.kill([database]);
      case 'broker-disk':
        return this.kill([pick(brokers, random)], (broker) => (installation.wipe(broker), broker.start()));
      case 'database-disk':
        return this.kill([database], () => installation.startEmptyDatabase());
      case 'pause':
        return this.hold(
          [pick(hosts, random)],
          (host) => host.signal('SIGSTOP'),
          (host) => host.signal('SIGCONT'),
        );
      case 'isolate':
        return this.hold(
          [pick(hosts, random)],
          (host) =>
            network.cut(
              [host],
              hosts.filter((each) => each !== host),
            ),
          () => network.heal(),
        );
      case 'split': {
        const side = [pick(brokers, random), pick(managers, random), pick(installation.replicasOf('worker'), random)];
        const others = hosts.filter((each) => !side.includes(each));
        return this.hold(
          side,
          (host) => network.cut([host], others),
          () => network.heal(),
        );
      }
      case 'clock-skew':
        return this.hold(
          [
            pick(managers, random),
            pick(
              services.filter((each) => !managers.includes(each)),
              random,
            ),
          ],
          (host) => installation.skewClock(host, pick(SKEWS_MS, random)),
          (host) => installation.skewClock(host, 0),
        );
      case 'rolling-restart':
        return this.roll();
    }
  }

  private async hold(hosts: Host[], harm: (host: Host) => unknown, mend: (host: Host) => unknown): Promise<Done> {
    await Promise.all(hosts.map(harm));
    await sleep(systemClock, pick(HOLDS_MS, this.random));
    await Promise.all(hosts.map(mend));
    return { hosts };
  }

  private kill(hosts: Host[], revive: (host: Host) => unknown = (host) => host.start()): Promise<Done> {
    return this.hold(hosts, (host) => host.end('SIGKILL'), revive);
  }

  /** The manager stays down until the other has done work in every partition. */
  private async endManager(manager: Host, signal: 'SIGKILL' | 'SIGTERM'): Promise<Done> {
    let ended = false;
    const ending = manager.end(signal).then(() => (ended = true));
    const longest = async (_: unknown, partition: number): Promise<number> => {
      let [longestMs, isLast] = [0, false];
      while (!isLast) {
        isLast = ended;
        longestMs = Math.max(longestMs, await this.probe(partition));
      }
      return longestMs;
    };
    const times = await Promise.all(Array.from({ length: PARTITIONS }, longest));
    await ending;
    manager.start();
    return { hosts: [manager], resumedInMs: Math.round(Math.max(...times)) };
  }

  /** How long a new run of one step takes in a partition. */
  private async probe(partition: number): Promise<number> {
    const [tenant] = TENANTS;
    let key = randomUUID();
    while (partitionOf({ tenant, id: runIdOf(tenant, key) }, PARTITIONS) !== partition) key = randomUUID();
    const plan = { goal: 'Probe', steps: [{ id: 'look', tool: 'look', input: { ref: 'probe' } }] };
    const fromMs = performance.now();
    const ended = this.clients.call((client, options) => client.run({ key, plan }, options));
    const run = await within(systemClock, PROBE_PATIENCE_MS, ended, () => undefined);
    if (run?.status !== 'succeeded')
      throw new Error(`a new run in partition ${partition} did not succeed: ${run?.reason ?? 'it never ended'}`);
    return performance.now() - fromMs;
  }

  /** One replica of every service, then the other, and then each broker in turn. */
  private async roll(): Promise<Done> {
    const { services, brokers } = this.installation;
    const first = services.filter(({ name }) => name.endsWith('-1'));
    for (const wave of [first, services.filter((host) => !first.includes(host)), ...brokers.map((each) => [each])]) {
      await Promise.all(wave.map((host) => host.end('SIGTERM').then(() => host.start())));
      await this.installation.healthy();
    }
    return { hosts: [...services, ...brokers] };
  }
}
