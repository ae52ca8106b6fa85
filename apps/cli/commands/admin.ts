import { withServer } from '../connection.js';
import type { CommonOptions, LoadOptions } from '../options.js';
import { printResult } from '../run-output.js';
import { table } from '../terminal.js';

export function agents(options: CommonOptions & LoadOptions): Promise<void> {
  return withServer({ ...options, worker: 'offering' }, async ({ client, signal }) =>
    printResult(await client.agents({ signal }), options, (found) => {
      const rows = found.map(({ name, kind, version, description }) => [name, kind, version, description]);
      return table([['NAME', 'KIND', 'VERSION', 'DESCRIPTION'], ...rows]);
    }),
  );
}

export function removeAgent(name: string, options: CommonOptions): Promise<void> {
  return withServer(options, async ({ client, signal }) => {
    await client.removeAgent(name, { signal });
    printResult({ removed: name }, options, () => `Removed ${name}`);
  });
}

/** An embedded server starts on a new database, so this also mends one that it would refuse. */
export function rebuild(options: CommonOptions): Promise<void> {
  return withServer({ ...options, resetDatabase: true }, async ({ client, signal }) =>
    printResult(
      await client.rebuild({ signal }),
      options,
      ({ events, partitions }) => `Rebuilt the database from ${events} events in ${partitions} partitions`,
    ),
  );
}
