import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The interpreter of the environment that `npm run test:python` makes. */
export const PYTHON =
  process.env.PREMISE_TEST_PYTHON ?? fileURLToPath(new URL('../../.venv/bin/python', import.meta.url));

/** Starts Python with only these of Premise's settings. */
export function startPython(args: string[], env: Record<string, string>): ChildProcessWithoutNullStreams {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('PREMISE_'));
  return spawn(PYTHON, args, { env: { ...Object.fromEntries(inherited), ...env } });
}
