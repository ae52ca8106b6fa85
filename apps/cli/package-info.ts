import { createRequire } from 'node:module';
import { dirname } from 'node:path';

const require = createRequire(import.meta.url);

/** Where Premise is installed. */
export const packageDir: string = dirname(require.resolve('premise/package.json'));

export const manifest = require('premise/package.json') as { version: string; engines: { node: string } } & Record<
  'dependencies' | 'devDependencies',
  Record<string, string>
>;
