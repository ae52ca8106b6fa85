// The import rules, checked by `npm run lint:imports`. test/import-rules.test.ts shows that each one can fail.
import { fileURLToPath } from 'node:url';

const tests = ['\\.test\\.ts$', '(^|/)testing/', '^test/'];
const pureLibs = '^libs/(runs|effect-keys|triggers|beliefs|memory|context|tables|quant|pddl|contracts)/';
const packages = (...names) => `(^|/)node_modules/(${names.join('|')})/`;
const nest = packages('@nestjs');

/** A rule for the source only: tests may cross any layer. */
function forbid(name, comment, from, to) {
  return { name, comment, severity: 'error', from: { ...from, pathNot: [...tests, ...(from.pathNot ?? [])] }, to };
}

export default {
  forbidden: [
    forbid('libs-import-no-apps', 'Imports point from apps to libs.', { path: '^libs/' }, { path: '^apps/' }),
    forbid(
      'apps-stay-apart',
      'Each service is its own process. Only the CLI and the test kit host the others.',
      { path: '^apps/([^/]+)/', pathNot: ['^apps/(cli|test-kit)/'] },
      { path: '^apps/', pathNot: '^apps/$1/' },
    ),
    forbid(
      'pure-libs-import-pure-libs',
      'A pure library imports only its like, and the errors of libs/platform.',
      { path: pureLibs },
      { path: '^libs/', pathNot: [pureLibs, '^libs/platform/errors\\.ts$'] },
    ),
    forbid(
      'pure-libs-use-no-io-packages',
      'A pure library uses no framework, database or network.',
      { path: pureLibs },
      { path: [nest, packages('typeorm', 'pg', '@types/pg', '@electric-sql', '@grpc', 'pino', 'prom-client')] },
    ),
    forbid(
      'pure-libs-use-no-node-io',
      'A pure library uses only the modules of Node that compute.',
      { path: pureLibs },
      { dependencyTypes: ['core'], pathNot: '^(node:)?(assert|buffer|crypto|path|string_decoder|url|util|zlib)(/|$)' },
    ),
    forbid(
      'only-log-imports-nats',
      'The client can then be replaced in one place.',
      { pathNot: ['^libs/log/'] },
      { path: packages('nats', '@nats-io') },
    ),
    forbid(
      'sdk-stands-alone',
      "The SDK runs in users' processes, and knows only the protocol.",
      { path: '^libs/sdk/' },
      { path: ['^libs/(log|runs)/', nest] },
    ),
    forbid(
      'agents-use-the-public-sdk',
      "The built-in agents and tools get no more than a user's.",
      { path: '^libs/(agents|tools|mcp|evals|nest)/' },
      { path: '^libs/(sdk|log|runs)/', pathNot: '^libs/sdk/index\\.ts$' },
    ),
    forbid(
      'no-runtime-cycles',
      'A cycle makes the order of loading matter. One that passes through `import type` does not.',
      {},
      { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    ),
    forbid('source-imports-no-tests', 'Tests are not built or shipped.', {}, { path: tests }),
    forbid(
      'imports-resolve',
      'An import that does not resolve escapes every other rule.',
      {},
      { couldNotResolve: true },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    webpackConfig: { fileName: fileURLToPath(new URL('scripts/source-aliases.js', import.meta.url)) },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
