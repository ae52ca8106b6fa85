// Fetches the peers on first use. It runs before the network is left behind.
import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { isProgram, programsOnPath } from '#app/cli/embedded/program-paths.js';
import { cacheDir } from '#lib/platform/cache-dir.js';

const ROOT = fileURLToPath(new URL('.', import.meta.resolve('premise/package.json')));
export const PEERS = join(ROOT, 'loadtest', 'peers');
/** Restate's SDK needs it. */
const LEAST_NODE = 22;

/** Gives its standard output. A failure quotes all that it printed. */
export function output(program: string, args: readonly string[], signal: AbortSignal): Promise<string> {
  return promisify(execFile)(program, args, { signal }).then(
    ({ stdout }) => stdout.trim(),
    (cause: Error & { stdout?: string }) =>
      Promise.reject(new Error(`${cause.message}${cause.stdout ?? ''}`, { cause })),
  );
}

/** Installs what the lockfile names, with no install scripts, and compiles the peers. */
export async function installPeers(signal: AbortSignal): Promise<void> {
  const { install } = (await import(join(ROOT, 'scripts', 'install.js'))) as { install: (root: string) => number };
  if (install(PEERS) !== 0) throw new Error(`npm could not install the packages of ${PEERS}`);
  await output(process.execPath, [join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc'), '-p', PEERS], signal);
}

export async function installedVersion(name: string): Promise<string> {
  const manifest = await readFile(join(PEERS, 'node_modules', name, 'package.json'), 'utf8');
  return `${name} ${(JSON.parse(manifest) as { version: string }).version}`;
}

async function fromCondaForge(program: string, spec: string, signal: AbortSignal): Promise<string> {
  const prefix = join(cacheDir(process.env), 'peers', program);
  const path = join(prefix, 'bin', program);
  if (isProgram(path)) return path;
  const [micromamba] = programsOnPath('micromamba', process.env);
  if (!micromamba) throw new Error(`micromamba is needed to install ${spec} from conda-forge`);
  console.error(`Installing ${spec} from conda-forge into ${prefix}`);
  const args = ['create', '--quiet', '--yes', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', spec];
  await output(micromamba, args, signal);
  return path;
}

export async function findTemporal(signal: AbortSignal): Promise<string> {
  return programsOnPath('temporal', process.env)[0] ?? fromCondaForge('temporal', 'temporalio-cli', signal);
}

/** A Node that every system can run on. */
export async function findNode(signal: AbortSignal): Promise<string> {
  if (Number.parseInt(process.versions.node) >= LEAST_NODE) return process.execPath;
  return fromCondaForge('node', 'nodejs=24', signal);
}
