import { existsSync } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { formatBytes } from '#lib/contracts/limits.js';
import { readBackup, writeBackup } from '#lib/log/backup/backup-file.js';
import { readInstallation } from '#lib/log/backup/read-installation.js';
import { survey } from '#lib/log/backup/survey.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { dataDirOf, type CommonOptions } from '../options.js';
import { printResult } from '../run-output.js';
import { counted } from '../terminal.js';
import { reachSource, until, withStores } from './stores.js';

interface Summary {
  readonly file: string;
  readonly bytes: number;
  readonly time: string;
  readonly events: number;
  /** By service. */
  readonly partitions: Record<string, number>;
}

export function backup(file: string, options: CommonOptions): Promise<void> {
  return withStores(options, async (session) => {
    if (existsSync(file)) throw new PremiseError('input_invalid', `${file} exists, and a backup replaces no file`);
    const { nats, config } = await reachSource(session, dataDirOf(options));
    await writeBackup(file, until(session.signal, readInstallation(nats, config.archiveDir))).catch(
      (cause: unknown) => {
        if (!(cause as NodeJS.ErrnoException).syscall) throw cause;
        throw new PremiseError('setup_failed', `cannot make the backup: ${messageOf(cause)}`, { cause });
      },
    );
    const summary = await summarize(file).catch(async (error: unknown) => {
      await rm(file, { force: true });
      throw error;
    });
    printResult(
      summary,
      options,
      (it) =>
        `Wrote ${describe(it)}\nTo restore it takes the master key and the erasure list. Keep them apart from it.`,
    );
  });
}

export async function verify(file: string, options: CommonOptions): Promise<void> {
  printResult(await summarize(file), options, (it) => `Checked ${describe(it)}`);
}

/** It reads the whole file. */
async function summarize(file: string): Promise<Summary> {
  const { cut, events } = await survey(readBackup(file));
  const partitions = Object.fromEntries(cut.stores.map(({ service, heads }) => [service, heads.length]));
  return { file, bytes: (await stat(file)).size, time: new Date(cut.timeMs).toISOString(), events, partitions };
}

function describe({ file, bytes, time, events }: Summary): string {
  return `${file}: ${counted(events, 'event')} up to ${time}, in ${formatBytes(bytes)}`;
}
