import { DBOS } from '@dbos-inc/dbos-sdk';
import { launch, POLLING_MS, QUEUE } from './dbos-app.js';

await launch(process.argv[2] ?? '', 'worker');
await DBOS.registerQueue(QUEUE, { minPollingIntervalMs: POLLING_MS });
console.log('ready');
