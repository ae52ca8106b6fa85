import { fileURLToPath } from 'node:url';

/** The command that runs one of this package's scripts, on this process's Node. */
export function script(name: string, ...args: readonly (string | number)[]): string[] {
  return [process.execPath, fileURLToPath(new URL(`${name}.js`, import.meta.url)), ...args.map(String)];
}
