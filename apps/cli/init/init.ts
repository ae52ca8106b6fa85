import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import type { CommonOptions } from '../options.js';
import { note, print } from '../terminal.js';
import { projectFiles, type Language } from './project-files.js';

/** A new repository often has these, and the project works without its own. */
const OPTIONAL = ['README.md', '.gitignore'];
const NEXT: Record<Language, string> = {
  typescript: 'npm install\n  npm test',
  python: 'python3 -m venv .venv\n  .venv/bin/pip install -r requirements.txt\n  .venv/bin/pytest',
};

export async function init(dir: string, { language, json }: CommonOptions & { language: Language }): Promise<void> {
  if (dir === '') throw new PremiseError('usage', 'name a folder, or . for this one');
  const root = resolve(dir);
  const wanted = await projectFiles(language, root);
  const taken = [...wanted.keys()].filter((name) => exists(join(root, name), dir));
  const clashes = taken.filter((name) => !OPTIONAL.includes(name));
  if (clashes.length > 0) {
    const shown = clashes.slice(0, 5).join(', ') + (clashes.length > 5 ? ' and more' : '');
    throw new PremiseError('input_invalid', `${dir} already has ${shown}, so nothing was written; name another folder`);
  }
  const files = [...wanted.keys()].filter((name) => !taken.includes(name));
  try {
    for (const name of files) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), wanted.get(name)!, { flag: 'wx' });
    }
  } catch (cause) {
    throw new PremiseError('setup_failed', `cannot write the project in ${dir}: ${messageOf(cause)}`, { cause });
  }
  for (const name of taken) note(`warning: ${join(dir, name)} was there, and is left as it is`);
  const own = files.filter((name) => !name.startsWith('vendor/'));
  const summary = `Wrote ${own.join(', ')}, and a copy of Premise in vendor/.`;
  print(json ? JSON.stringify({ files }) : `${summary}\nNext, in ${dir}:\n  ${NEXT[language]}`);
}

function exists(path: string, dir: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (cause) {
    throw new PremiseError('input_invalid', `${dir} cannot hold a project: ${messageOf(cause)}`, { cause });
  }
}
