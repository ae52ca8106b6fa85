// The heavy part of a host, in one module so that it can be loaded on demand.
export { startBelief } from '#app/belief/start.js';
export { startGateway } from '#app/gateway/start.js';
export { startManager } from '#app/manager/start.js';
export { startMemory } from '#app/memory/start.js';
export { WorkerConfig } from '#app/worker/config.js';
export { startWorker } from '#app/worker/start.js';
export { loadConfig, ProcessConfig } from '#lib/platform/config.js';
export { createLogger } from '#lib/platform/logger.js';
export { Teardown } from '#lib/platform/service.js';
export { startReloadingWorker } from './reload/reloading-worker.js';
export { explainSlowStart } from './store-checks.js';
