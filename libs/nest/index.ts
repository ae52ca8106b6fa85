// `premise/nest`.
export { PremisePlanner, PremiseSpecialist, PremiseTool } from './decorators.js';
export type { PremiseModuleOptions } from './module-definition.js';
export { PremiseModule } from './premise.module.js';
export { PremiseWorker } from './premise-worker.js';
