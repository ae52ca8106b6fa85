import 'reflect-metadata';
import { randomBytes } from 'node:crypto';
import { PATTERN_METADATA } from '@nestjs/microservices/constants.js';
import { encode } from '#lib/contracts/codec.js';
import { logMethods, type Method } from '#lib/contracts/methods.js';
import type { BusClient, Target } from '#lib/log/bus/bus-client.js';
import type { Address, Decider, Listener, Model } from '#lib/log/decider.js';
import { defaultTuning, type Environment } from '#lib/log/environment.js';
import { MemoryIndex } from '#lib/log/in-memory/memory-index.js';
import { MemoryObjects, MemoryRegisters, MemoryStream } from '#lib/log/in-memory/memory-stores.js';
import { KeyRing } from '#lib/log/key-ring.js';
import { CallContext } from '#lib/log/log-transport.js';
import { Partition } from '#lib/log/partition.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { SkippingClock } from './skipping-clock.js';

/** Takes the request, if it needs it, and then the context. */
type Handler<Owner> = (request: never, call: CallContext<Owner>) => Promise<unknown>;

export interface Surroundings {
  readonly clock: SkippingClock;
  readonly logger: Logger;
}

export interface LocalServiceOptions<M extends Model, Owner> {
  readonly env: Environment<M>;
  readonly methods: Readonly<Record<string, Method<unknown, unknown>>>;
  readonly controllers: readonly { prototype: object }[];
  /** By method: what stands in for a handler that reads the database. Null if nothing does. */
  readonly overrides?: Readonly<Record<string, Handler<Owner> | null>>;
  own(partition: Partition<M>): Owner;
}

/** A service as its callers and the clock see it. */
export interface Served {
  call(method: string, target: Target, body: Uint8Array): Promise<Uint8Array>;
  /** The earliest time at which one of its aggregates has something to do. */
  readonly nextAlarmMs: number;
  wakeDue(): Promise<void>;
  close(): Promise<void>;
}

export function notInKit(what: string): PremiseError {
  return new PremiseError('refused', `the test kit does not have ${what}; test that against \`premise dev\``);
}

/** The stores of one partition, in memory. */
export function environmentOf<M extends Model>(
  service: string,
  decider: Decider<M>,
  { clock, logger }: Surroundings,
): Environment<M> {
  const stream = new MemoryStream();
  return {
    ...{
      service,
      decider,
      clock,
      logger,
      generation: randomBytes(8).toString('hex'),
      partitions: 1,
      // The clock would take a commit that waits for others for a kit at rest, and jump over it.
      tuning: { ...defaultTuning, gatherMs: 0 },
    },
    ...{ stream: () => stream, index: new MemoryIndex(), objects: new MemoryObjects() },
    keys: new KeyRing(new MemoryRegisters(clock), randomBytes(32), clock),
  };
}

/** The real owner and controllers of a service, on one partition. */
export class LocalService<M extends Model, Owner extends Listener<M>> implements Served {
  readonly owner: Owner;
  /** Each aggregate that has been written, oldest first. */
  private readonly written = new Map<string, { address: Address; wakeAtMs: number }>();
  private readonly handlers = new Map<string, Handler<Owner> | null>();
  private readonly methods: ReadonlyMap<string, Method<unknown, unknown>>;

  private constructor(
    private readonly partition: Partition<M>,
    private readonly options: LocalServiceOptions<M, Owner>,
  ) {
    const { env, methods, controllers, overrides = {} } = options;
    this.methods = new Map(Object.values({ ...logMethods, ...methods }).map((method) => [method.name, method]));
    for (const { prototype } of controllers) this.addHandlersOf(prototype);
    this.handlers.set(logMethods.head.name, async () => ({ positions: [await partition.head()] }));
    for (const [name, handler] of Object.entries(overrides)) this.handlers.set(name, handler);
    const owner = (this.owner = options.own(partition));
    partition.serve({
      loaded: (address, state) => owner.loaded(address, state),
      committed: (address, events, state) => {
        this.written.set(address.id, { address, wakeAtMs: env.decider.wakeAtMs(state) });
        owner.committed(address, events, state);
      },
    });
  }

  static async start<M extends Model, Owner extends Listener<M>>(
    options: LocalServiceOptions<M, Owner>,
  ): Promise<LocalService<M, Owner>> {
    const partition = new Partition(options.env, 0);
    await partition.takeOver();
    return new LocalService(partition, options);
  }

  get addresses(): Address[] {
    return [...this.written.values()].map(({ address }) => address);
  }

  get nextAlarmMs(): number {
    return [...this.written.values()].reduce((next, { wakeAtMs }) => Math.min(next, wakeAtMs || Infinity), Infinity);
  }

  async wakeDue(): Promise<void> {
    const { clock, decider } = this.options.env;
    for (const each of [...this.written.values()]) {
      if (each.wakeAtMs === 0 || each.wakeAtMs > clock.now()) continue;
      each.wakeAtMs = 0;
      await this.partition.execute(each.address, decider.wake);
    }
  }

  async call(name: string, target: Target, body: Uint8Array): Promise<Uint8Array> {
    const [method, handler] = [this.methods.get(name), this.handlers.get(name)];
    if (!method || !handler) throw notInKit(`the call ${name}`);
    const context = new CallContext({ tenant: target.tenant, id: 'id' in target ? target.id : '' }, this.owner);
    return encode(method.response, await handler(method.request.decode(body) as never, context));
  }

  close(): Promise<void> {
    return this.partition.close();
  }

  private addHandlersOf(prototype: object): void {
    for (const { value } of Object.values(Object.getOwnPropertyDescriptors(prototype))) {
      if (typeof value !== 'function') continue;
      const handler = value as (...args: unknown[]) => Promise<unknown>;
      const [name] = (Reflect.getMetadata(PATTERN_METADATA, handler) ?? []) as string[];
      if (name) this.handlers.set(name, (...args) => handler.apply(prototype, args.slice(-handler.length)));
    }
  }
}

/** What stands in for the bus. `service` may start it at its first call. */
export function busTo(service: () => Promise<Served>, track: <T>(work: Promise<T>) => Promise<T>): BusClient {
  const bus: Pick<BusClient, 'hasStarted' | 'partitions' | 'call'> = {
    hasStarted: () => Promise.resolve(true),
    partitions: () => Promise.resolve(1),
    call: (method, target, body) => track(service().then((served) => served.call(method, target, body))),
  };
  return bus as BusClient;
}
