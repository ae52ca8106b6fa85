// Imports a user's module. TypeScript goes through tsx on every version of Node, so that a project behaves alike on all.
import { register } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

let registered: Promise<void> | undefined;

export async function importModule(path: string): Promise<object> {
  if (/\.[cm]?tsx?$/i.test(path)) await (registered ??= registerTypeScript());
  return (await import(pathToFileURL(resolve(path)).href)) as object;
}

async function registerTypeScript(): Promise<void> {
  const [esm, cjs] = await Promise.all([import('tsx/esm/api'), import('tsx/cjs/api')]);
  // First, so that tsx sees the format that it gives.
  register('./typescript-hooks.js', import.meta.url);
  esm.register();
  cjs.register();
}
