import { spawn, type ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The interpreter of the environment that `npm run test:python` makes. */
export const PYTHON =
  process.env.PREMISE_TEST_PYTHON ?? fileURLToPath(new URL('../../.venv/bin/python', import.meta.url));

/** `python -m premise worker`, with only these of Premise's settings. */
export function pythonWorker(file: string, env: Record<string, string>): ChildProcess {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('PREMISE_'));
  return spawn(PYTHON, ['-m', 'premise', 'worker', file], {
    env: { ...Object.fromEntries(inherited), ...env },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}
