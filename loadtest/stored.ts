import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { sum } from './processes.js';

/** Bytes in the log's files, and in the database without its write-ahead log. */
export interface Stored {
  readonly log: number;
  readonly database: number;
}

async function folderBytes(folder: string): Promise<number> {
  const sizeOf = (path: string): Promise<number> =>
    stat(join(folder, path)).then(
      (entry) => (entry.isFile() ? entry.size : 0),
      () => 0,
    );
  return sum(await Promise.all((await readdir(folder, { recursive: true })).map(sizeOf)));
}

async function databaseBytes(url: string): Promise<number> {
  const client = new pg.Client(url);
  await client.connect();
  const query = 'SELECT pg_database_size(current_database()) AS bytes';
  const { rows } = await client.query<{ bytes: string }>(query).finally(() => client.end());
  return Number(rows[0]?.bytes);
}

export async function storedIn(logFolder: string, databaseUrl: string): Promise<Stored> {
  return { log: await folderBytes(logFolder), database: await databaseBytes(databaseUrl) };
}

export function bytesPerRun(before: Stored, after: Stored, runs: number): Stored {
  const each = (store: keyof Stored): number => Math.round((after[store] - before[store]) / runs);
  return { log: each('log'), database: each('database') };
}

export function storedLine({ log, database }: Stored): string {
  return `Each run stored ${log} bytes in the log and ${database} in the database.`;
}
