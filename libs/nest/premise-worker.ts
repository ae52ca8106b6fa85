import { Inject, Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { messageOf } from '#lib/platform/errors.js';
import { PremiseError, serve, type Definition, type RunningWorker } from '#lib/sdk/index.js';
import { decoratedIn } from './decorators.js';
import { OPTIONS, type PremiseModuleOptions } from './module-definition.js';

/** Serves the application's definitions from its bootstrap, which waits for a gateway, until its shutdown. */
@Injectable()
export class PremiseWorker implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly closing = new AbortController();
  private running: RunningWorker | undefined;
  private found: Definition[] | undefined;

  constructor(
    @Inject(OPTIONS) private readonly options: PremiseModuleOptions,
    @Inject(DiscoveryService) private readonly discovery: DiscoveryService,
  ) {}

  /** For a health check: whether it serves, and has a gateway now. */
  get connected(): boolean {
    return this.running?.connected ?? false;
  }

  /** All that it serves, bound to the providers. A test kit takes these. */
  get definitions(): readonly Definition[] {
    return (this.found ??= [...(this.options.definitions ?? []), ...this.discover()]);
  }

  async onApplicationBootstrap(): Promise<void> {
    const { worker, ...connection } = this.options;
    if (worker === false || this.definitions.length === 0) return;
    this.running = await serve(this.definitions, { ...connection, ...worker, signal: this.closing.signal });
    this.running.stopped.catch((error: unknown) =>
      new Logger('Premise').error(`The worker has stopped: ${messageOf(error)}`),
    );
  }

  async onModuleDestroy(): Promise<void> {
    this.closing.abort();
    await this.running?.stop();
  }

  private discover(): Definition[] {
    const seen = new Set<unknown>();
    return [...this.discovery.getProviders(), ...this.discovery.getControllers()].flatMap((wrapper) => {
      const instance: unknown = wrapper.instance;
      if (typeof instance !== 'object' || instance === null || seen.has(instance)) return [];
      seen.add(instance);
      return [...decoratedIn(Object.getPrototypeOf(instance) as object | null)].map(([key, define]) => {
        if (!wrapper.isDependencyTreeStatic() || wrapper.isTransient) {
          const what = `${instance.constructor.name}.${String(key)}`;
          throw new PremiseError(
            'config_invalid',
            `cannot serve ${what}: its provider must be a singleton, and depend on nothing that is scoped to a request`,
          );
        }
        return define((...args) =>
          (Reflect.get(instance, key) as (...given: unknown[]) => unknown).apply(instance, args),
        );
      });
    });
  }
}
