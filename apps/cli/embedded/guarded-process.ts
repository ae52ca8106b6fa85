import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { PremiseError } from '#lib/platform/errors.js';

const keptLines = 20;
const onWindows = process.platform === 'win32';

// The kernel closes the guard's standard input however its parent dies, which is the signal to stop the server.
// It is a shell and not a second Node process, so that it survives whatever kills every `node` on the machine.
const guardScript = `
signal=$1; grace=$2; shift 2
exec 3<&0 </dev/null
"$@" 3<&- &
server=$!
trap '' PIPE
(read -r _ <&3; kill -s "$signal" "$server"; sleep "$grace"; kill -s KILL 0) >/dev/null 2>&1 &
wait "$server"
echo "exit status $?" >&2
kill -s KILL 0
`;

/** A server to run, and how to tell that it is up. */
export interface GuardedProcessOptions {
  /** What to call it in errors. */
  name: string;
  command: string;
  args: string[];
  /** Matches the line of output that says it is ready. */
  readyLine: RegExp;
  /** Sees every line of output. */
  onLine?: (line: string) => void;
  /** Asks it to stop; SIGKILL follows after `graceSeconds`, or ten. The default is `TERM`. */
  stopSignal?: 'TERM' | 'QUIT';
  graceSeconds?: number;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  uid?: number;
  gid?: number;
}

/** A server that never outlives this process, and that the terminal's Ctrl-C does not reach. */
export interface GuardedProcess {
  /** The guard's id. The server is its child. */
  readonly pid: number;
  /** Resolves once the server is gone, for whatever reason, with its last lines of output. */
  readonly ended: Promise<string>;
  /** Asks the server to stop, and waits until it has. */
  stop(): Promise<void>;
  /** Ends the server with SIGKILL. */
  kill(): Promise<void>;
}

/** Starts a server and waits until it is ready. Fails with `setup_failed`, quoting its output, if it ends first. */
export async function startGuarded(options: GuardedProcessOptions): Promise<GuardedProcess> {
  const child = spawnGuard(options);
  const lines: string[] = [];
  const ready = new Promise<true>((resolve) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        if (lines.push(line) > keptLines) lines.shift();
        options.onLine?.(line);
        if (options.readyLine.test(line)) resolve(true);
      });
    }
  });
  const ended = new Promise<string>((resolve) => child.once('close', () => resolve(lines.join('\n'))));
  child.on('error', (error) => lines.push(error.message));
  child.stdin.on('error', (error) => lines.push(error.message));
  // Should the guard alone be killed, its server must not go on unguarded.
  child.once('exit', () => killGroup(child));

  const outcome = await Promise.race([ready, ended]);
  if (outcome !== true || child.pid === undefined) {
    throw new PremiseError('setup_failed', `${options.name} did not start:\n${lines.join('\n')}`);
  }
  return {
    pid: child.pid,
    ended,
    async stop() {
      if (onWindows) child.kill();
      else child.stdin.destroy();
      await ended;
    },
    async kill() {
      if (child.exitCode === null && child.signalCode === null) killGroup(child);
      await ended;
    },
  };
}

function spawnGuard(options: GuardedProcessOptions): ChildProcessWithoutNullStreams {
  const { command, args, stopSignal = 'TERM', graceSeconds = 10, env, cwd, uid, gid } = options;
  // Windows needs no guard: Node puts its children in a job that ends with it.
  if (onWindows) return spawn(command, args, { env, cwd, windowsHide: true });
  const guardArgs = ['-c', guardScript, 'premise-guard', stopSignal, String(graceSeconds), command, ...args];
  return spawn('/bin/sh', guardArgs, { env, cwd, uid, gid, detached: true });
}

function killGroup(child: ChildProcessWithoutNullStreams): void {
  if (child.pid === undefined) return;
  try {
    if (onWindows) child.kill();
    else process.kill(-child.pid, 'SIGKILL');
  } catch {
    // The group is empty already.
  }
}
