// The manager and the belief service, wired as their own processes wire them, and memory once it is wanted.
import { BeliefController } from '#app/belief/belief.controller.js';
import { kinds as beliefKinds, WorkspaceOwner } from '#app/belief/workspace-owner.js';
import { ChainController } from '#app/manager/chain.controller.js';
import type { DispatchQueue } from '#app/manager/dispatcher.js';
import { feedsOn } from '#app/manager/feeds.js';
import { Throttle } from '#app/manager/flow/throttle.js';
import { managerDecider, type ManagerModel } from '#app/manager/manager-decider.js';
import { ownerControllers } from '#app/manager/owner-controllers.js';
import { PartitionOwner } from '#app/manager/partition-owner.js';
import { workspaceDecider } from '#lib/beliefs/workspace-decider.js';
import { BusChain } from '#lib/chain/bus-chain.js';
import type { Buses } from '#lib/chain/services.js';
import { ChainWalks } from '#lib/chain/walks.js';
import { kindOf, workspaceNameOf } from '#lib/contracts/aggregate-ids.js';
import { beliefMethods } from '#lib/contracts/belief-methods.js';
import { CitersQuery, type RecheckRequest } from '#lib/contracts/generated/premise/v1/chain_calls.js';
import type { Contract } from '#lib/contracts/generated/premise/v1/worker.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import type { Address } from '#lib/log/decider.js';
import type { TaggedModel } from '#lib/log/kinds.js';
import { peersOn } from '#lib/log/peers.js';
import type { Env } from '#lib/platform/config.js';
import { busTo, environmentOf, LocalService, type Served, type Surroundings } from './local-service.js';

/** No worker is lost here, and a test may stand at a breakpoint. */
const ATTEMPT_LEASE_MS = 3_600_000;

export interface LocalServicesOptions extends Surroundings {
  readonly env: Env;
  readonly contracts: readonly Contract[];
  readonly queue: DispatchQueue;
}

export class LocalServices {
  /** For services and workers: time does not jump while one of their calls is under way. */
  readonly buses: Buses;
  /** For the test, whose calls may be held until it lets time pass. */
  readonly outsideBuses: Buses;
  private readonly manager: Promise<LocalService<ManagerModel, PartitionOwner>>;
  private readonly belief: Promise<LocalService<TaggedModel, WorkspaceOwner>>;
  private memory: Promise<Served> | undefined;

  constructor(private readonly options: LocalServicesOptions) {
    const busesWith = (track: <T>(work: Promise<T>) => Promise<T>): Buses => ({
      manager: busTo(() => this.manager, track),
      belief: busTo(() => this.belief, track),
      memory: busTo(() => (this.memory ??= this.startMemory()), track),
    });
    this.buses = busesWith((work) => options.clock.during(work));
    this.outsideBuses = busesWith((work) => work);
    this.manager = this.startManager();
    this.belief = this.startBelief();
  }

  /** Those that have started, each before those that it calls while it stops. */
  all(): Promise<Served[]> {
    return Promise.all([...(this.memory ? [this.memory] : []), this.manager, this.belief]);
  }

  async runs(): Promise<Address[]> {
    return (await this.manager).addresses.filter(({ id }) => kindOf(id) === 'run');
  }

  /** When a run next has something to do. */
  async nextRunAlarmMs(): Promise<number> {
    return (await this.manager).nextAlarmMs;
  }

  private startManager(): Promise<LocalService<ManagerModel, PartitionOwner>> {
    const { clock, logger, contracts, queue } = this.options;
    const { buses } = this;
    const catalog = new Map(contracts.map((contract) => [contract.name, contract]));
    const ownerOptions = {
      ...{ clock, logger, queue, attemptLeaseMs: ATTEMPT_LEASE_MS, throttle: new Throttle([], 1, clock) },
      ...{ peers: peersOn(buses.manager), readFeed: feedsOn(this.outsideBuses), chain: new BusChain(buses) },
      catalogs: { catalog: () => Promise.resolve(catalog), forget: () => undefined },
    };
    return LocalService.start<ManagerModel, PartitionOwner>({
      env: environmentOf('manager', managerDecider, this.options),
      methods: managerMethods,
      controllers: [...ownerControllers, ChainController],
      own: (partition) => new PartitionOwner(partition, ownerOptions),
      // With no index of who cites what, everyone is asked.
      overrides: {
        citers: async () => ({ names: (await this.runs()).map(({ id }) => id), truncated: false }),
        recheck: async ({ changed = CitersQuery.create() }: RecheckRequest, { owner }) => {
          await Promise.all((await this.runs()).map((run) => owner.runs.links.recheck(run, changed)));
          return { next: '' };
        },
      },
    });
  }

  private startBelief(): Promise<LocalService<TaggedModel, WorkspaceOwner>> {
    const { clock, logger } = this.options;
    const workspaces = async (): Promise<Address[]> => (await this.belief).addresses;
    return LocalService.start<TaggedModel, WorkspaceOwner>({
      env: environmentOf('belief', beliefKinds.decider({ workspace: workspaceDecider }), this.options),
      methods: beliefMethods,
      controllers: [BeliefController],
      own: (partition) =>
        new WorkspaceOwner(partition, {
          ...{ clock, logger, chain: new BusChain(this.buses) },
          why: (tenant, ground) => new ChainWalks(this.buses, tenant).why(ground, 0),
        }),
      overrides: {
        listWorkspaces: null,
        citers: async () => ({ names: (await workspaces()).map(({ id }) => workspaceNameOf(id)), truncated: false }),
        recheck: async ({ changed = CitersQuery.create() }: RecheckRequest, { owner }) => {
          await Promise.all((await workspaces()).map((workspace) => owner.links.recheck(workspace, changed)));
          return { next: '' };
        },
      },
    });
  }

  private async startMemory(): Promise<Served> {
    return (await import('./local-memory.js')).startLocalMemory(this.buses, this.options.env, this.options);
  }
}
