import { DBOS } from '@dbos-inc/dbos-sdk';

export const QUEUE = 'steps';
/** For the queue and for results. The default for each is a second. */
export const POLLING_MS = 20;

let takesSteps = false;

const next = DBOS.registerWorkflow(
  async (n: number): Promise<number> => {
    if (!takesSteps) throw new Error('a queued step was run by the process that queued it');
    return n + 1;
  },
  { name: 'next' },
);

export const byQueue = DBOS.registerWorkflow(
  async (n: number, steps: number): Promise<number> => {
    for (let step = 0; step < steps; step++) {
      const handle = await DBOS.startWorkflow(next, { queueName: QUEUE })(n);
      n = await handle.getResult({ pollingIntervalMs: POLLING_MS });
    }
    return n;
  },
  { name: 'byQueue' },
);

export const inProcess = DBOS.registerWorkflow(
  async (n: number, steps: number): Promise<number> => {
    for (let step = 0; step < steps; step++) n = await DBOS.runStep(async () => n + 1, { name: 'next' });
    return n;
  },
  { name: 'inProcess' },
);

export async function launch(systemDatabaseUrl: string, role: 'client' | 'worker'): Promise<void> {
  takesSteps = role === 'worker';
  DBOS.setConfig({
    name: 'counter',
    applicationVersion: '1',
    executorID: role,
    systemDatabaseUrl,
    listenQueues: takesSteps ? [QUEUE] : [],
    enableOTLP: false,
    logLevel: 'warn',
  });
  await DBOS.launch();
}
