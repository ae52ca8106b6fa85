import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';

it('ends if its parent and its folder have gone while it was starting', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'premise-reload-'));
  const entry = resolve('dist/apps/cli/reload/worker-process.js');
  const child = fork(entry, { cwd, execArgv: [], stdio: ['ignore', 2, 2, 'ipc'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  child.disconnect();
  rmSync(cwd, { recursive: true });
  expect(await once(child, 'exit')).toEqual([1, null]);
});
