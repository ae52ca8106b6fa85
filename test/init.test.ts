// scripts/check-package.js installs a project and runs its tests.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { list } from 'tar';
import { afterAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { premiseJson } from './support/cli.js';

const cwd = mkdtempSync(join(tmpdir(), 'premise-init-'));
afterAll(() => rmSync(cwd, { recursive: true }));

const init = (dir: string, language: string = 'typescript') =>
  premiseJson(['init', dir, '--language', language], { cwd });
const read = (...path: string[]) => readFileSync(join(cwd, ...path), 'utf8');

it.each(['typescript', 'python'])('writes a project in %s, with values that the chart knows', async (language) => {
  const dir = `Zoë's ${language}: #1`;
  const { status, json } = await init(dir, language);
  const found = readdirSync(join(cwd, dir), { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  expect([status, json.files.length, readdirSync(cwd).includes('.premise')]).toEqual([0, found.length, false]);
  expect(json.files).toEqual(expect.arrayContaining(['README.md', '.gitignore', 'Dockerfile', 'values.yaml']));
  for (const name of json.files) if (!name.startsWith('vendor/')) expect(read(dir, name)).not.toMatch(/__[A-Z]+__/);

  const pool = parse(read(dir, 'values.yaml')).workerPools[`zoe-s-${language}-1`];
  const { defaults, poolDefaults } = parse(readFileSync('deploy/helm/premise/values.yaml', 'utf8'));
  expect(Object.keys({ ...defaults, ...poolDefaults })).toEqual(expect.arrayContaining(Object.keys(pool)));
  expect({ ...poolDefaults, ...pool }.probes).toBe(true);
  if (language === 'python') return expect(json.files).toContain(/\$schema=\.\/(.*)/.exec(read(dir, 'plan.yaml'))![1]);

  const packed = new Map<string, string>();
  const file = join(cwd, dir, JSON.parse(read(dir, 'package.json')).dependencies.premise.replace('file:', ''));
  await list({ file, onReadEntry: ({ path, type }) => packed.set(path.replace('package/', './'), type) });
  const { bin, exports } = JSON.parse(readFileSync('package.json', 'utf8'));
  const wanted = [
    `./${bin.premise}`,
    ...Object.values<string>(exports).map((path) => path.replace('*', 'plan.schema.json')),
  ];
  expect(wanted.filter((path) => packed.get(path) !== 'File')).toEqual([]);
});

it('writes nothing where it would overwrite, and keeps a README', async () => {
  mkdirSync(join(cwd, 'mine'));
  for (const name of ['README.md', 'agent.ts']) writeFileSync(join(cwd, 'mine', name), 'mine');
  expect(await init('mine')).toMatchObject({
    status: 2,
    json: { error: { message: expect.stringContaining('has agent.ts') } },
  });
  expect(readdirSync(join(cwd, 'mine'))).toHaveLength(2);
  expect((await init('mine', 'python')).json.files).not.toContain('README.md');
  expect([read('mine', 'README.md'), read('mine', 'agent.ts')]).toEqual(['mine', 'mine']);
  expect((await init('mine/agent.ts', 'python')).status).toBe(2);
  expect((await init('other', 'cobol')).status).toBe(2);
});
