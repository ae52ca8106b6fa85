import { Inject, Module, type OnApplicationShutdown } from '@nestjs/common';
import { DiscoveryModule, ModulesContainer } from '@nestjs/core';
import { Client } from '#lib/sdk/index.js';
import { ConfigurableModuleClass, OPTIONS, type PremiseModuleOptions } from './module-definition.js';
import { PremiseWorker } from './premise-worker.js';

/** Provides `Client` and `PremiseWorker`. Import it once, with `forRoot` or `forRootAsync`. */
@Module({
  imports: [DiscoveryModule],
  providers: [
    PremiseWorker,
    { provide: Client, inject: [OPTIONS], useFactory: (options: PremiseModuleOptions) => new Client(options) },
  ],
  exports: [Client, PremiseWorker],
})
export class PremiseModule extends ConfigurableModuleClass implements OnApplicationShutdown {
  constructor(
    @Inject(Client) private readonly client: Client,
    @Inject(ModulesContainer) modules: ModulesContainer,
  ) {
    super();
    // Nest starts the modules that are furthest from the root first, and stops them last. Tools use other modules'
    // providers, so this one must start after all of those, and drain before any is destroyed.
    for (const module of modules.values()) if (module.metatype === PremiseModule) module.distance = -1;
  }

  onApplicationShutdown(): void {
    this.client.close();
  }
}
