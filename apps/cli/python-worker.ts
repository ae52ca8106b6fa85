// `--load agent.py`: the Python SDK's own worker, against this process's gateway.
import { existsSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { Env } from '#lib/platform/config.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { startGuarded, type GuardedProcess } from './embedded/guarded-process.js';
import { packageDir } from './package-info.js';
import { note } from './terminal.js';

const ON_WINDOWS = process.platform === 'win32';
const SERVING = 'premise: serving ';
const DEFAULT_DRAIN_MS = 20_000;

export interface PythonWorkerOptions {
  readonly files: readonly string[];
  readonly env: Env;
  /** The gateway's `host:port`. */
  readonly server: string;
  readonly reload: boolean;
}

/** The Python files of PREMISE_LOAD, and that setting without them. */
export function splitPython(load: string = ''): { python: string[]; rest: string } {
  const paths = load.split(delimiter).filter(Boolean);
  const python = paths.filter((path) => /\.py$/i.test(path));
  return { python, rest: paths.filter((path) => !python.includes(path)).join(delimiter) };
}

/** Resolves once it serves. What it prints goes to standard error. */
export async function startPythonWorker({ files, env, server, reload }: PythonWorkerOptions): Promise<GuardedProcess> {
  const paths = files.map((file) => resolve(file));
  const command = env.PREMISE_PYTHON || interpreterFor(paths[0]!);
  const refuse = (lines: string[]): PremiseError => {
    const lacksSdk = lines.some((line) => line.includes('No module named premise'));
    const why = lacksSdk
      ? `${command} lacks the SDK; install it with: ${command} -m pip install ${join(packageDir, 'sdk', 'python')}`
      : lines.filter((line) => !/^(exit status|premise: not serving)/.test(line)).join('\n');
    return new PremiseError('config_invalid', `cannot load ${files.join(', ')}: ${why}`);
  };
  let early: string[] | undefined = [];
  const worker = await startGuarded({
    ...{ name: 'the Python worker', command },
    args: ['-m', 'premise', 'worker', ...paths, ...(reload ? ['--reload'] : [])],
    env: { ...env, PREMISE_SERVER: server, PREMISE_HTTP_PORT: undefined, PYTHONUNBUFFERED: '1' },
    graceSeconds: Math.ceil(Number(env.PREMISE_DRAIN_MS || DEFAULT_DRAIN_MS) / 1000) + 5,
    readyLine: /^premise: (not )?serving\b/,
    onLine(line) {
      if (early && line.startsWith(SERVING)) {
        early.forEach((each) => note(each));
        early = undefined;
      } else if (early) early.push(line);
      else if (!/^(exit status 0|premise: stopping)$/.test(line)) note(line);
    },
  }).catch((error: unknown) => Promise.reject(refuse(early?.length ? early : [messageOf(error)])));
  if (!early) return worker;
  await worker.stop();
  throw refuse(early);
}

/** That of the nearest `.venv`, from the file's folder up. */
function interpreterFor(path: string): string {
  const folder = dirname(path);
  const own = join(folder, '.venv', ...(ON_WINDOWS ? ['Scripts', 'python.exe'] : ['bin', 'python']));
  if (existsSync(own)) return own;
  if (folder !== path) return interpreterFor(folder);
  return ON_WINDOWS ? 'python' : 'python3';
}
