import { fileURLToPath } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Activities } from './temporal-workflows.js';

const [address, taskQueue = ''] = process.argv.slice(2);
Runtime.install({ logger: new DefaultLogger('WARN') });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowsPath: fileURLToPath(new URL('temporal-workflows.js', import.meta.url)),
  activities: { next: async (n) => n + 1 } satisfies Activities,
});
console.log('ready');
await worker.run();
