import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';

/** Writes a file that only this user can read, and its folders. After any crash it is either whole or not there. */
export async function writeDurably(path: string, data: Uint8Array | string | AsyncIterable<Uint8Array>): Promise<void> {
  await makeFolder(dirname(path));
  const staged = `${path}.${randomUUID()}.partial`;
  try {
    const file = await open(staged, 'wx', 0o600);
    await writeFile(file, data)
      .then(() => file.sync())
      .finally(() => file.close());
    await rename(staged, path);
  } catch (error) {
    await rm(staged, { force: true });
    throw error;
  }
  await syncFolder(dirname(path));
}

export async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(resolve(path), { recursive: true, mode: 0o700 });
  if (first === undefined) return;
  for (let made = resolve(path); made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** The names in a folder, or undefined if there is no such folder. */
export function namesIn(folder: string): Promise<string[] | undefined> {
  return readdir(folder).catch(unlessMissing);
}

export function unlessMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}
