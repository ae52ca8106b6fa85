// DBOS is a library, so its workflows run in the client's own process. Each step is a commit in Postgres.
import { byQueue, inProcess, launch } from './dbos-app.js';
import type { Peer } from './host.js';
import { script } from './script.js';

export const start: Peer = async (host) => {
  const url = await host.postgres();
  await launch(url, 'client');
  if (host.delegates) await host.start('worker', script('dbos-worker', url), /^ready$/);
  return (n) => (host.delegates ? byQueue : inProcess)(n, host.steps);
};
