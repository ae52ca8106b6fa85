import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Teardown } from '#lib/platform/service.js';
import { Client } from '#lib/sdk/index.js';
import { atMost, type Bench, type Target } from './bench.js';
import { durablePostgres } from './postgres.js';
import { startSystem, type System, type SystemOptions } from './system.js';

/** How long the database may take to have every run, after the last one ends, if it is to count as keeping up. */
const CATCH_UP_MS = 1_000;

export function keptUp(catchUpMs: number | undefined): Target {
  return atMost('Milliseconds for the database to catch up', catchUpMs ?? NaN, CATCH_UP_MS);
}

export interface Premise {
  readonly system: System;
  readonly client: Client;
  readonly usage: System['usage'];
  /** Resolves once the database has all that the log has, with the milliseconds that took. */
  readonly caughtUp: () => Promise<number>;
}

/** Does `work` on a new installation, by default of a gateway, a manager and a worker. */
export async function withPremise<T>(
  { folder, profileDir, signal }: Pick<Bench, 'folder' | 'profileDir' | 'signal'>,
  options: Partial<Pick<SystemOptions, 'services' | 'env'>>,
  work: (premise: Premise) => Promise<T>,
): Promise<T> {
  const teardown = new Teardown();
  try {
    await mkdir(folder, { recursive: true, mode: 0o711 });
    const stores = { dataDir: join(folder, 'data'), postgres: durablePostgres(folder) };
    const system = await startSystem({ services: ['manager', 'worker'], profileDir, ...stores, ...options });
    teardown.add(() => system.stop());
    const client = new Client({ server: system.server });
    teardown.add(() => client.close());
    signal.addEventListener('abort', () => client.close());
    const caughtUp = async (): Promise<number> => {
      const beganAtMs = performance.now();
      // A list waits until the database has reached the end of every partition.
      await client.list({ pageSize: 1 });
      return performance.now() - beganAtMs;
    };
    return await work({ system, client, usage: () => system.usage(), caughtUp });
  } finally {
    await teardown.run();
  }
}
