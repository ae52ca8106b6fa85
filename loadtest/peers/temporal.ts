// The development server, on SQLite. It is not how Temporal runs in production, and so not its best.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import type { Peer } from './host.js';
import { script } from './script.js';
import type { count } from './temporal-workflows.js';

const ADDRESS = '127.0.0.1:7233';
const TASK_QUEUE = 'counter';

export const start: Peer = async (host) => {
  const command = [
    ...[host.temporal, 'server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--log-level', 'error'],
    ...['--db-filename', join(host.folder, 'temporal.db')],
    // SQLite's fastest mode in which each commit is fsynced.
    ...['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=FULL'],
    // The answer to a workflow's task then carries its next activity.
    ...['--dynamic-config-value', 'system.enableActivityEagerExecution=true'],
    // At the default of 20, each step of a run alone waits 50 ms for the server to look for its task.
    ...['--dynamic-config-value', 'history.transferProcessorMaxPollRPS=1000'],
  ];
  await host.start('server', command, /Server: +\S+:7233/, { TEMPORAL_VERSION_CHECK_DISABLED: '1' });
  await host.start('worker', script('temporal-worker', ADDRESS, TASK_QUEUE), /^ready$/);
  const client = new Client({ connection: await Connection.connect({ address: ADDRESS }) });
  return (n) =>
    client.workflow.execute<typeof count>('count', {
      taskQueue: TASK_QUEUE,
      workflowId: randomUUID(),
      args: [n, host.steps],
    });
};
