/**
 * Runs the real Replica and Partition, for any Decider, on virtual time and faulty stores. A seed gives one history.
 *
 *   const sim = new Simulation({ seed, decider, own: (partition, process) => new Owner(partition, process) });
 *   sim.audit.onCommit = (truth, commit) => { ...check your own rules against each commit as it is stored... };
 *   sim.spawn(async () => {
 *     await sim.call(address, (partition, owner) => partition.execute(address, command, identity));
 *     await sim.sleep(100);
 *   });
 *   await sim.run(20_000, () => sim.audit.all().every(({ state }) => isFinished(state)));
 *
 * `run` injects faults for that long, heals everything, and goes on until the spawned tasks have ended, the
 * condition holds, and the index has the whole log. It throws, naming the seed, on the first broken invariant.
 * The log's own invariants are checked for you: see Audit. `sim.faults` counts what really happened.
 *
 * Code under test must take all time and chance from its `process`, which is a Clock, and do no real I/O. Clients
 * and workers use `sim.scheduler` and `sim.random`, or a `new Process(name, sim.scheduler)` if they are to crash.
 * An AssertionError thrown in a spawned task or in the work of a request fails the run. ledger-scenario.ts is a
 * whole example.
 */
import assert, { AssertionError } from 'node:assert/strict';
import { backoffMs, sleep, type Clock } from '#lib/platform/clock.js';
import { hasCode, messageOf } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Address, Decider, Listener, Model } from '../decider.js';
import { defaultTuning, type Environment, type Tuning } from '../environment.js';
import { KeyRing } from '../key-ring.js';
import { parsePosition, partitionOf } from '../names.js';
import type { Partition } from '../partition.js';
import type { Index, LogStream, ObjectStore, Registers } from '../ports.js';
import { Replica } from '../replica.js';
import { Audit } from './audit.js';
import { MemoryIndex } from '../in-memory/memory-index.js';
import { MemoryObjects, MemoryRegisters, MemoryStream } from '../in-memory/memory-stores.js';
import { FAULTS, Network, unanswered, type Fault } from './network.js';
import { Random } from './random.js';
import { Process, Scheduler } from './scheduler.js';

const REPLY_TIMEOUT_MS = 5_000;
const MAX_STEPS_IN_AN_INSTANT = 50_000;

export interface SimulationOptions<M extends Model, Owner extends Listener<M>> {
  readonly seed: number;
  readonly decider: Decider<M>;
  /** Makes what lives for one term of one partition. */
  own(partition: Partition<M>, process: Process, env: Environment<M>): Owner;
  /** Default: 2 of each. */
  readonly partitions?: number;
  readonly replicas?: number;
  readonly tuning?: Partial<Tuning>;
  /** Texts that no store may ever hold. */
  readonly secrets?: readonly string[];
  /** False makes the streams ignore the expected sequence, which a run should not survive. */
  readonly fenced?: boolean;
  /** How long the system has to come to rest once the faults end. Default: two minutes. */
  readonly settleMs?: number;
}

/** One partition being served by one process. */
export interface Term<M extends Model, Owner> {
  readonly partition: Partition<M>;
  readonly owner: Owner;
  readonly process: Process;
}

export type Work<M extends Model, Owner, T> = (partition: Partition<M>, owner: Owner) => Promise<T>;

interface Member<M extends Model> {
  readonly process: Process;
  readonly replica: Replica<M>;
  leaving: boolean;
}

export class Simulation<M extends Model, Owner extends Listener<M> = Listener<M>> {
  readonly random: Random;
  readonly scheduler: Scheduler;
  readonly network: Network;
  readonly audit: Audit<M>;
  readonly index = new MemoryIndex();
  readonly objects = new MemoryObjects();
  readonly streams: MemoryStream[];
  readonly faults = Object.fromEntries(FAULTS.map((fault) => [fault, 0])) as Record<Fault, number>;
  /** What the replicas logged as errors. */
  readonly errors: string[] = [];
  /** True while `run` injects faults. */
  faulty = false;
  /** The database refuses every request until then. */
  databaseAwayUntilMs = 0;
  /** Added to the time that each read of an aggregate takes to come back from the database. */
  loadDelayMs = 0;
  private leasesLieUntilMs = 0;
  private readonly tuning: Tuning;
  private readonly leases: MemoryRegisters;
  private readonly keys: MemoryRegisters;
  private readonly masterKey: Uint8Array;
  private readonly members: Member<M>[] = [];
  private readonly terms = new Set<Term<M, Owner>>();
  private started = 0;
  private tasks = 0;
  private failure: { error: unknown } | undefined;

  constructor(private readonly options: SimulationOptions<M, Owner>) {
    const { seed, decider, partitions = 2, replicas = 2, secrets = [], fenced = true } = options;
    this.random = new Random(seed);
    this.scheduler = new Scheduler(this.random);
    this.network = new Network(this.scheduler, this.random, (fault) => this.faults[fault]++);
    this.audit = new Audit(decider, partitions, this.objects, secrets);
    this.tuning = { ...defaultTuning, leaseTtlMs: 2_500, ...options.tuning };
    this.streams = Array.from({ length: partitions }, () => Object.assign(new MemoryStream(), { fenced }));
    this.leases = new MemoryRegisters(this.scheduler, this.tuning.leaseTtlMs);
    this.keys = new MemoryRegisters(this.scheduler);
    this.masterKey = this.random.bytes(32);
    for (let count = 0; count < replicas; count++) this.startReplica();
  }

  /** The terms in live processes. A partition may have none, or several. */
  serving(): Term<M, Owner>[] {
    return [...this.terms].filter(({ process, partition }) => process.alive && !partition.stopped.aborted);
  }

  sleep(delayMs: number): Promise<void> {
    return sleep(this.scheduler, delayMs);
  }

  /** Starts a task that must end, without throwing, before the run does. */
  spawn(task: () => Promise<unknown>): void {
    this.tasks++;
    this.scheduler.soon(() => {
      void task()
        .catch((error: unknown) => this.fail(error))
        .finally(() => this.tasks--);
    });
  }

  /** Fails the run after this step, from a place where a throw would be swallowed. */
  fail(error: unknown): void {
    this.failure ??= { error };
  }

  /** One try. As on the bus, every term of the partition gets it, some twice, and the first reply wins. */
  async request<T>(target: Address | number, work: Work<M, Owner, T>, client: Clock = this.scheduler): Promise<T> {
    const number = typeof target === 'number' ? target : partitionOf(target, this.streams.length);
    const terms = this.serving().filter(({ partition }) => partition.number === number);
    if (terms.length === 0) throw unanswered();
    if (this.faulty && this.random.chance(0.05)) {
      terms.push(this.random.pick(terms));
      this.faults.duplicate++;
    }
    const send = ({ partition, owner, process }: Term<M, Owner>): Promise<T> => {
      const watched = (): Promise<T> =>
        (async () => work(partition, owner))().catch((error: unknown) => {
          if (error instanceof AssertionError) this.fail(error);
          throw error;
        });
      return this.network.call(client, process, watched, unanswered, REPLY_TIMEOUT_MS);
    };
    return Promise.race(terms.map(send));
  }

  /** Repeats a request for as long as it is `unavailable`. */
  async call<T>(target: Address | number, work: Work<M, Owner, T>, client: Clock = this.scheduler): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.request(target, work, client);
      } catch (error) {
        if (!hasCode(error, 'unavailable')) throw error;
        await sleep(client, backoffMs(client, failures));
      }
    }
  }

  /** Injects faults for `faultyMs`, which may be 0, and then runs until all is at rest and `done()` holds. */
  async run(faultyMs: number, done: () => boolean = () => true): Promise<void> {
    const { seed, settleMs = 120_000 } = this.options;
    const giveUpAtMs = this.scheduler.now() + faultyMs + settleMs;
    if (faultyMs > 0) this.injectFaults(faultyMs);
    const projected = (): boolean =>
      this.streams.every(({ messages }, number) => this.index.batches(number).length === messages.length);
    try {
      for (let steps = 0; this.faulty || this.tasks > 0 || !projected() || !done();) {
        const beforeMs = this.scheduler.now();
        assert(await this.scheduler.step(), 'nothing is left to happen');
        if (this.failure) throw this.failure.error;
        steps = this.scheduler.now() === beforeMs ? steps + 1 : 0;
        assert(steps < MAX_STEPS_IN_AN_INSTANT, 'something spins without letting time pass');
        if (this.scheduler.now() < giveUpAtMs) continue;
        assert.fail(`it did not settle: ${this.tasks} tasks left, projected ${projected()}, done ${done()}`);
      }
    } catch (cause) {
      throw new Error(`seed ${seed}: ${messageOf(cause)}`, { cause });
    }
  }

  private injectFaults(durationMs: number): void {
    // Each seed has its own weather, so that some runs are stormy and others get far between faults.
    const gapMs = this.random.pick([600, 1_500, 4_000]);
    this.faulty = true;
    this.network.faultRate = this.random.pick([0.002, 0.01, 0.04]);
    this.network.latencyMs = this.random.pick([1, 5, 25]);
    const next = (): void => {
      if (!this.faulty) return;
      this.strike();
      this.scheduler.after(this.random.between(1, 2 * gapMs), next);
    };
    this.scheduler.after(this.random.between(1, gapMs), next);
    this.scheduler.after(durationMs, () => {
      this.faulty = false;
      this.network.faultRate = this.databaseAwayUntilMs = this.leasesLieUntilMs = 0;
      for (const { process } of this.members) process.skewMs = 0;
    });
  }

  private strike(): void {
    const { random, faults, scheduler, index } = this;
    const members = this.members.filter(({ process, leaving }) => process.alive && !process.paused && !leaving);
    const replace = ({ process }: Member<M>): void => {
      process.crash();
      const name = random.chance(0.5) ? process.name : undefined;
      scheduler.after(random.between(0, 3_000), () => this.startReplica(name));
    };
    const ofStores = [
      () => (this.leasesLieUntilMs = scheduler.now() + random.between(500, 3_000)),
      () => (this.databaseAwayUntilMs = scheduler.now() + random.between(100, 4_000)),
      () => (faults.databaseBack += Math.sign(index.goBack(0.5 + random.next() / 2))),
      () => (faults.databaseDropped += Math.sign(index.goBack(0))),
      () => (faults.damagedSnapshot += index.damageSnapshots(random.next())),
    ];
    if (members.length === 0 || random.chance(0.5)) return void random.pick(ofStores)();

    const member = random.pick(members);
    const fault = random.pick(['crash', 'restart', 'pause', 'clockSkew'] as const);
    faults[fault]++;
    if (fault === 'crash') replace(member);
    else if (fault === 'pause') member.process.pause(random.between(100, 3 * this.tuning.leaseTtlMs));
    else if (fault === 'clockSkew') member.process.skewMs = random.between(-3_000, 3_000);
    else {
      member.leaving = true;
      void member.replica.stop().then(() => replace(member));
    }
  }

  private startReplica(name: string = `replica-${++this.started}`): void {
    const { network, options } = this;
    const process = new Process(name, this.scheduler);
    const env: Environment<M> = {
      service: 'simulated',
      generation: 'simulated',
      partitions: this.streams.length,
      decider: options.decider,
      stream: (number) => this.reachStream(process, number),
      index: network.reach(process, this.watchedIndex()),
      objects: network.reach(process, this.watchedObjects()),
      keys: new KeyRing(network.reach(process, this.keys), this.masterKey, process, (size) => this.random.bytes(size)),
      clock: process,
      logger: this.logger(),
      tuning: this.tuning,
    };
    const replica = new Replica(env, {
      name,
      leases: network.reach(process, this.lyingLeases(name)),
      serve: (partition) => this.serve(partition, process, env),
      announce: () => {
        for (const other of this.members) other.process.after(network.delayMs(), () => other.replica.poke());
      },
    });
    this.members.push({ process, replica, leaving: false });
    process.soon(() => replica.start());
  }

  private serve(partition: Partition<M>, process: Process, env: Environment<M>): Listener<M> {
    if (this.serving().some((other) => other.partition.number === partition.number)) this.faults.twoOwners++;
    const term = { partition, process, owner: this.options.own(partition, process, env) };
    this.terms.add(term);
    partition.stopped.addEventListener('abort', () => this.terms.delete(term));
    const listeners = [this.audit.listener(() => parsePosition(partition.position, env).sequence), term.owner];
    return {
      loaded: (...heard) => this.check(() => listeners.forEach((listener) => listener.loaded(...heard))),
      committed: (...heard) => this.check(() => listeners.forEach((listener) => listener.committed(...heard))),
    };
  }

  /** Each term asks for its own, so this object stands for the term. */
  private reachStream(process: Process, number: number): LogStream {
    const stream = this.streams[number]!;
    const remote = this.network.reach(process, stream);
    let mayAppend = true;
    const writer: LogStream = {
      last: () => remote.last(),
      read: (after, last) => remote.read(after, last),
      append: async (bytes, expected) => {
        this.check(() => assert(mayAppend, 'an append began before the one before it was known to be stored'));
        mayAppend = false;
        return (mayAppend = await this.network.call(process, this.scheduler, async (late) => {
          const message = stream.store(bytes, expected);
          if (!message) this.faults.fencedAppend++;
          else if (late) this.faults.lateAppend++;
          if (message) this.check(() => this.audit.stored(number, message, writer));
          return message !== undefined;
        }));
      },
    };
    return writer;
  }

  private watchedIndex(): Index {
    const reached = (): MemoryIndex => {
      if (this.scheduler.now() >= this.databaseAwayUntilMs) return this.index;
      this.faults.databaseAway++;
      throw new Error('the database is away');
    };
    return {
      checkpoint: (number) => reached().checkpoint(number),
      due: (...query) => reached().due(...query),
      busy: (...query) => reached().busy(...query),
      select: async (...query) => {
        const found = await reached().select(...query);
        if (this.loadDelayMs > 0) await this.sleep(this.loadDelayMs);
        return found;
      },
      project: (number, from, batches) => {
        this.check(() => this.audit.projected(number, from, batches));
        return reached().project(number, from, batches);
      },
    };
  }

  private watchedObjects(): ObjectStore {
    return {
      get: (name) => this.objects.get(name),
      put: (name, bytes) => {
        this.check(() => this.audit.checkSealed(bytes));
        return this.objects.put(name, bytes);
      },
    };
  }

  /** While they lie, each replica is told that it is alone, and that every lease is its own. */
  private lyingLeases(name: string): Registers {
    const lying = (): boolean => this.scheduler.now() < this.leasesLieUntilMs;
    return {
      get: async (key) => (lying() && key.includes('.partition.') ? undefined : this.leases.get(key)),
      keys: async (prefix) => (await this.leases.keys(prefix)).filter((key) => !lying() || key === prefix + name),
      put: (key, value, expected) => {
        if (lying() && expected !== undefined) this.faults.lyingLease++;
        return this.leases.put(key, value, lying() ? undefined : expected);
      },
    };
  }

  private check(invariant: () => void): void {
    try {
      invariant();
    } catch (error) {
      this.fail(error);
    }
  }

  private logger(): Logger {
    const ignore = (): void => undefined;
    const error: Logger['error'] = (fields, message) => this.errors.push(`${message} ${JSON.stringify(fields)}`);
    const logger: Logger = { debug: ignore, info: ignore, warn: ignore, error, child: () => logger };
    return logger;
  }
}

/** The seeds to run: PREMISE_SIM_SEED replays one, and PREMISE_SIM_SEEDS sets how many. */
export function seedsToRun(byDefault: number): number[] {
  const { PREMISE_SIM_SEED: one, PREMISE_SIM_SEEDS: count } = process.env;
  return one ? [Number(one)] : Array.from({ length: Number(count || byDefault) }, (_, index) => index + 1);
}
