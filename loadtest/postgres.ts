import { join } from 'node:path';
import type { PostgresOptions } from '../test/support/postgres-server.js';

/** Postgres as it comes, fsync included, on the same disk as the other stores. */
export function durablePostgres(folder: string): PostgresOptions {
  return { keep: join(folder, 'postgres'), settings: ['fsync=on'] };
}
