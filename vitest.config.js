import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const root = fileURLToPath(new URL('.', import.meta.url));
const manifest = JSON.parse(readFileSync(`${root}package.json`, 'utf8'));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^#(app|lib)\/(.*)\.js$/, replacement: `${root}$1s/$2.ts` },
      { find: /^#test\/(.*)\.js$/, replacement: `${root}test/$1.ts` },
      // An example that a test imports then shares its classes with the test.
      ...Object.entries(manifest.exports)
        .filter(([, built]) => built.startsWith('./dist/'))
        .map(([path, built]) => ({
          find: new RegExp(`^premise${path.slice(1)}$`),
          replacement: root + built.replace(/^\.\/dist\/(.*)\.js$/, '$1.ts'),
        })),
    ],
  },
  test: {
    include: ['{apps,libs,loadtest,test}/**/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    testTimeout: 300_000,
    hookTimeout: 300_000,
    maxWorkers: 2,
  },
});
