// Installs Premise into an empty folder as a user would, and runs its main job there.
// It installs the output of `npm pack`, or with `--git`, the last commit by its git URL.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { NPM_INSTALL, tryFirstAgent, tryPython, tryTypeScriptProject } from './new-user-trials.js';

const root = new URL('..', import.meta.url);
const folder = mkdtempSync(join(tmpdir(), 'premise-package-'));
const examples = join(folder, 'node_modules', 'premise', 'examples');
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => name !== 'PREMISE_SERVER')),
  PREMISE_DATA: join(folder, 'data'),
  PREMISE_ADVISORIES: join(examples, 'security-review', 'advisories'),
};

function run(command, args, cwd = folder) {
  return execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
}

function pack() {
  return join(folder, run('npm', ['pack', '--silent', '--pack-destination', folder], fileURLToPath(root)).trim());
}

function premise(...args) {
  return JSON.parse(run(join(folder, 'node_modules', '.bin', 'premise'), [...args, '--json']));
}

/** The script that the console's page names, as `premise mcp` serves it. */
async function consoleScript() {
  const args = [join(folder, 'node_modules', '.bin', 'premise'), 'mcp', '--http-port', '0'];
  const child = spawn(process.execPath, args, { cwd: folder, env });
  const ended = once(child, 'exit');
  try {
    let notes = '';
    for await (const text of child.stderr.iterator({ destroyOnReturn: false })) {
      const url = /console is at (\S+)\n/.exec((notes += text))?.[1];
      if (!url) continue;
      const page = await (await fetch(url)).text();
      return await fetch(new URL(/src="(.+?)"/.exec(page)[1], url));
    }
    throw new Error(`premise mcp ended: ${notes}`);
  } finally {
    child.stdin.end();
    await ended;
  }
}

try {
  writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
  const source = process.argv.includes('--git') ? `git+${root.href.replace(/\/$/, '')}` : pack();
  run('npm', [...NPM_INSTALL, source, 'zod']);

  const python = readdirSync(join(examples, '../sdk/python'), { recursive: true });
  for (const needed of ['pyproject.toml', 'README.md', 'src/premise/py.typed', 'src/premise/_generated/wire.py'])
    assert.ok(python.includes(needed), `the Python SDK lacks ${needed}`);
  assert.deepEqual(
    python.filter((path) => /cache|tests/.test(path)),
    [],
  );

  const review = premise('run', 'security-review', '--file', join(examples, 'security-review/project/shop.lock.json'));
  assert.deepEqual(
    review.result.findings.map(({ rule, line }) => `${rule}:${line}`),
    ['CVE-2019-10744:17', 'CVE-2020-7598:29'],
  );
  copyFileSync(join(examples, 'own-agent', 'refunds.js'), join(folder, 'refunds.mjs'));
  const refund = premise('run', 'refunds', '--load', 'refunds.mjs', '--input', '{"orderId": "lost-17"}');
  assert.equal(refund.result.refunded, 'lost-17');
  assert.match((await consoleScript()).headers.get('content-type'), /javascript/);
  console.log('The installed package reviews a lockfile, serves a module that imports it, and has its console');

  const user = { folder, env, run, premise };
  await tryFirstAgent(user, 'ts', 'agent.ts');
  tryTypeScriptProject(user);
  await tryPython(user);
  console.log("The README's first agents get their approvals, and both projects of `premise init` pass their tests");
} finally {
  rmSync(folder, { recursive: true, force: true });
}
