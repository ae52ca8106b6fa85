import { existsSync, readdirSync, statSync } from 'node:fs';
import { chmod, mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PremiseError } from '#lib/platform/errors.js';

/** An empty file, whose presence says that all else in the folder is Premise's to replace. */
const marker = '.premise-data';

/** A new volume comes with lost+found. */
function strangerIn(dataDir: string, entries: string[]): string | undefined {
  const entry = entries.find((name) => name !== 'lost+found');
  // The marker is looked for last, since another start may be filling the folder.
  return entry === undefined || existsSync(join(dataDir, marker)) ? undefined : entry;
}

/** The folder itself, or `.premise` inside it if it holds someone else's files. */
export function ownFolderIn(dir: string): string {
  try {
    const isShared = statSync(dir).isDirectory() && strangerIn(dir, readdirSync(dir)) !== undefined;
    return isShared ? join(dir, '.premise') : dir;
  } catch {
    // Whoever opens it says what is wrong.
    return dir;
  }
}

/** Fails with `config_invalid` for a folder that holds anything and is not Premise's. It changes nothing. */
export async function checkOwnFolder(dataDir: string): Promise<void> {
  const entry = strangerIn(dataDir, await readdir(dataDir));
  if (entry === undefined) return;
  throw new PremiseError(
    'config_invalid',
    `${dataDir} holds ${JSON.stringify(entry)} and is not a data folder that Premise made. ` +
      'Name an empty or new folder with --data or PREMISE_DATA.',
  );
}

/** Makes a missing or empty folder Premise's own, closed to other users and ignored by git. */
export async function prepareDataDir(dataDir: string): Promise<void> {
  await mkdir(dataDir, { recursive: true });
  await checkOwnFolder(dataDir);
  // The marker goes first, so that a start which is killed at any point leaves a folder that the next one accepts.
  await writeFile(join(dataDir, marker), '');
  await chmod(dataDir, 0o700);
  const ignoreFile = join(dataDir, '.gitignore');
  if (!existsSync(ignoreFile)) await writeFile(ignoreFile, '*\n');
}

/** Where an embedded server lists erasures, unless PREMISE_ERASURES_DIR says. */
export function erasuresDirIn(dataDir: string): string {
  return join(dataDir, 'erasures');
}
