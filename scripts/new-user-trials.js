// What the README and `premise init` promise a new user, tried on an installed package.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export const NPM_INSTALL = ['install', '--no-audit', '--no-fund', '--loglevel=error'];

/** Saves the README's agent in `language` as `file`, serves it, and takes a run through its approval. */
export async function tryFirstAgent({ folder, env, premise }, language, file) {
  const readme = readFileSync(join(folder, 'node_modules', 'premise', 'README.md'), 'utf8');
  const code = new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``).exec(readme)[1];
  assert(code.trimEnd().split('\n').length <= 30);
  writeFileSync(join(folder, file), code);
  const args = [
    join(folder, 'node_modules', '.bin', 'premise'),
    'dev',
    '--load',
    file,
    '--port',
    '0',
    '--http-port',
    '0',
    '--json',
  ];
  const dev = spawn(process.execPath, args, { cwd: folder, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(dev, 'exit');
  try {
    const { value: line } = await createInterface({ input: dev.stdout })[Symbol.asyncIterator]().next();
    assert.match(String(line), /"grpc"/);
    const { id } = premise('run', 'support', '--input', '{"order": "A-17", "amount": 80}', '--detach');
    let ask;
    for (let looks = 0; !ask && looks < 60; looks++) [ask] = premise('approvals', 'list', '--run', id);
    premise('approvals', 'approve', ask.id);
    assert.equal(premise('runs', 'wait', id).result, 'refunded 80 for A-17');
  } finally {
    dev.kill();
    await ended;
  }
}

export function tryTypeScriptProject({ folder, run, premise }) {
  const project = join(folder, 'in-typescript');
  premise('init', project, '--language', 'typescript');
  run('npm', NPM_INSTALL, project);
  run('npm', ['run', '--silent', 'typecheck'], project);
  assert.match(run('npm', ['test'], project), /pass 4/);
}

/** Its `.venv` stands beside the README's agent, which is to find it too. */
export async function tryPython(user) {
  const { folder, run, premise } = user;
  const project = join(folder, 'in-python');
  premise('init', project, '--language', 'python');
  run('python3', ['-m', 'venv', '.venv']);
  run(
    join(folder, '.venv', 'bin', 'pip'),
    ['install', '--quiet', '--disable-pip-version-check', '-r', 'requirements.txt'],
    project,
  );
  assert.match(run(join(folder, '.venv', 'bin', 'pytest'), [], project), /3 passed/);
  const small = premise('run', 'support', '--load', join(project, 'agent.py'), '--input', '{"order": "A-17"}');
  assert.equal(small.result.refunded, 0);
  await tryFirstAgent(user, 'python', 'agent.py');
}
