import { spawn } from 'node:child_process';
import { once } from 'node:events';

const UNSHARE = [
  // Postgres refuses root, so any other user stays who they are, and keeps the right to bring loopback up.
  ...(process.getuid?.() === 0 ? [] : ['--map-current-user', '--keep-caps']),
  ...['--net', '--ipc', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'],
];

/** Nothing can be reached in any case, but no system should spend time on trying. */
const QUIET = { DO_NOT_TRACK: '1', LANGSMITH_TRACING: 'false', LANGCHAIN_TRACING_V2: 'false' };

/**
 * Runs a command where the only network is loopback, and resolves with whether it succeeded. All that it starts ends
 * with it. Its output goes to standard error.
 */
export async function runIsolated(command: readonly string[], signal: AbortSignal): Promise<boolean> {
  const child = spawn('unshare', [...UNSHARE, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command], {
    env: { ...process.env, ...QUIET, NODE_ENV: 'production', PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    stdio: ['ignore', 2, 2],
    signal,
    killSignal: 'SIGKILL',
  });
  const [status] = (await once(child, 'exit')) as [number | null];
  return status === 0;
}
