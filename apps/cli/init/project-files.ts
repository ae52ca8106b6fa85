// Premise is on no registry, so a project carries a copy of this installation. That also lets its image be built anywhere.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { create } from 'tar';
import { shellQuoted } from '../hints.js';
import { manifest, packageDir } from '../package-info.js';

export type Language = 'typescript' | 'python';

/** What running and importing Premise takes. */
const PACKAGED = [
  'package.json',
  'README.md',
  'LICENSE',
  'dist/apps',
  'dist/libs',
  'dist/console',
  'proto',
  'schemas',
  'templates',
  'docs',
  'examples',
];
const PYTHON_SDK = ['pyproject.toml', 'README.md', 'LICENSE', 'src'];
const MAIN = join(packageDir, 'dist', 'apps', 'cli', 'main.js');
const TARBALL = `vendor/premise-${manifest.version}.tgz`;

/** By their paths in the project, with forward slashes. */
export async function projectFiles(language: Language, root: string): Promise<Map<string, string | Buffer>> {
  const values: Record<string, string> = {
    NAME: nameOf(root),
    COMMAND: JSON.stringify(['node', MAIN]),
    MAIN: shellQuoted(MAIN),
    INSTALLATION: packageDir,
    SCHEMAS: language === 'python' ? './vendor' : './node_modules/premise/schemas',
  };
  const files = new Map<string, string | Buffer>();
  for (const folder of [language, 'common'].map((name) => join(packageDir, 'templates', name))) {
    for (const path of filesIn(folder, '.')) {
      const text = readFileSync(join(folder, path), 'utf8').replace(
        /__([A-Z]+)__/g,
        (all, key: string) => values[key] ?? all,
      );
      // npm leaves some names that start with a dot out of a package.
      files.set(path.replace(/^dot-/, '.'), text);
    }
  }
  const sdk = PYTHON_SDK.flatMap((path) => filesIn(join(packageDir, 'sdk', 'python'), path));
  if (language === 'python') {
    for (const path of sdk) files.set(`vendor/premise/${path}`, readFileSync(join(packageDir, 'sdk', 'python', path)));
    return files.set('vendor/plan.schema.json', readFileSync(join(packageDir, 'schemas', 'plan.schema.json')));
  }
  const packaged = [
    ...PACKAGED.flatMap((path) => filesIn(packageDir, path)),
    ...sdk.map((path) => `sdk/python/${path}`),
  ];
  // Each file is stored whole: npm skips a hard link.
  const options = {
    cwd: packageDir,
    prefix: 'package',
    gzip: true,
    portable: true,
    follow: true,
    linkCache: new NoLinks(),
  };
  return files.set('package.json', packageJson(values.NAME!)).set(TARBALL, await buffer(create(options, packaged)));
}

class NoLinks extends Map<`${number}:${number}`, string> {
  override get(): undefined {
    return undefined;
  }
}

/** One that npm, Docker and Kubernetes all take, and that YAML reads as text. */
function nameOf(root: string): string {
  const words = basename(root)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .slice(0, 24)
    .match(/[a-z0-9]+/g);
  const name = words?.join('-') ?? '';
  return /^[a-z]/.test(name) && !/^(premise|built-in|true|false|null|yes|no|on|off|y|n)$/.test(name) ? name : 'agents';
}

function filesIn(root: string, path: string): string[] {
  if (path.includes('__pycache__')) return [];
  const found = statSync(join(root, path), { throwIfNoEntry: false });
  if (!found?.isDirectory()) return found ? [path.replaceAll(sep, '/')] : [];
  return readdirSync(join(root, path))
    .sort()
    .flatMap((name) => filesIn(root, join(path, name)));
}

function packageJson(name: string): string {
  const { dependencies, devDependencies, engines } = manifest;
  const written = {
    ...{ name, private: true, type: 'module', engines },
    scripts: {
      dev: 'premise dev --load agent.ts --load helpdesk.yaml',
      test: 'tsx --test agent.test.ts',
      typecheck: 'tsc',
      start: 'premise worker agent.ts helpdesk.yaml',
    },
    dependencies: { premise: `file:${TARBALL}`, zod: dependencies.zod },
    devDependencies: {
      '@types/node': devDependencies['@types/node'],
      tsx: dependencies.tsx,
      typescript: devDependencies.typescript,
    },
  };
  return `${JSON.stringify(written, null, 2)}\n`;
}
