import { ConfigurableModuleBuilder } from '@nestjs/common';
import type { ClientOptions, Definition, ServeOptions } from '#lib/sdk/index.js';

export interface PremiseModuleOptions extends ClientOptions {
  /** Served besides the decorated methods, such as agents with a model. */
  definitions?: readonly Definition[];
  /** The worker's own options, over the client's. With `false`, the application is only a client. */
  worker?: false | Omit<ServeOptions, 'signal'>;
}

export const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN: OPTIONS } =
  new ConfigurableModuleBuilder<PremiseModuleOptions>({ moduleName: 'Premise' })
    .setClassMethodName('forRoot')
    .setExtras({ isGlobal: true }, (definition, { isGlobal }) => ({ ...definition, global: isGlobal }))
    .build();
