import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const root = fileURLToPath(new URL('.', import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^#(app|lib)\/(.*)\.js$/, replacement: `${root}$1s/$2.ts` },
      { find: /^#test\/(.*)\.js$/, replacement: `${root}test/$1.ts` },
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
