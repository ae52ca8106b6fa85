import { createHash, randomBytes } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PremiseError } from '#lib/platform/errors.js';
import type { EmbeddedServer } from './embedded-server.js';
import type { NatsServerProgram } from './find-nats-server.js';
import { startGuarded } from './guarded-process.js';
import { readFileIfExists, writePrivateFile } from './private-file.js';
import { listProcesses, signalIfRunning } from './process-list.js';

const user = 'premise';
const leftoverWaitMs = 30_000;

/** The folder of the JetStream store, which holds the log. */
export function natsStoreDir(dataDir: string): string {
  return join(dataDir, 'nats');
}

/** Starts nats-server on loopback, with a new password. The caller holds the lock of `dataDir`. */
export async function startEmbeddedNats(dataDir: string, program: NatsServerProgram): Promise<EmbeddedServer> {
  const name = await serverName(dataDir);
  await killLeftovers(name);

  // The password goes in a file because other users can read a command line.
  const password = randomBytes(24).toString('hex');
  const config = join(dataDir, 'nats.conf');
  const settings = [
    'listen: "127.0.0.1:-1"',
    `authorization { user: "${user}", password: "${password}" }`,
    `jetstream { ${program.canFsync ? 'sync_interval: always' : ''} }`,
  ];
  await writePrivateFile(config, `${settings.join('\n')}\n`);

  let address = '';
  const server = await startGuarded({
    name: 'nats-server',
    command: program.path,
    args: ['--config', config, '--store_dir', natsStoreDir(dataDir), '--name', name],
    readyLine: /Server is ready/,
    onLine: (line) => (address ||= /Listening for client connections on (\S+)/.exec(line)?.[1] ?? ''),
  });
  const url = `nats://${user}:${password}@${address}`;
  await writePrivateFile(urlPath(dataDir), url).catch(async (error: unknown) => {
    await server.stop();
    throw error;
  });
  let stopping = false;
  return {
    url,
    failed: new Promise((resolve) => {
      void server.ended.then((output) => {
        if (!stopping) resolve(new PremiseError('unavailable', `nats-server ended unexpectedly:\n${output}`));
      });
    }),
    stop() {
      stopping = true;
      return server.stop();
    },
  };
}

/** Where the folder's server listens, with its password. It is stale unless the folder's holder is serving. */
export function runningNatsUrl(dataDir: string): Promise<string | undefined> {
  return readFileIfExists(urlPath(dataDir));
}

function urlPath(dataDir: string): string {
  return join(dataDir, 'nats.url');
}

/** Marks the server's command line as belonging to this very folder, and not to a copy or a container's namesake. */
async function serverName(dataDir: string): Promise<string> {
  const { dev, ino } = await stat(dataDir, { bigint: true });
  const identity = `${dev}:${ino}:${await realpath(dataDir)}`;
  return `premise-${createHash('sha256').update(identity).digest('hex').slice(0, 24)}`;
}

/** The server of a holder that was just killed may still be stopping, and two on one store would corrupt it. */
async function killLeftovers(name: string): Promise<void> {
  const deadline = Date.now() + leftoverWaitMs;
  for (;;) {
    const leftovers = (await listProcesses()).filter(({ command }) => command.endsWith(` --name ${name}`));
    if (leftovers.length === 0) return;
    if (Date.now() > deadline) {
      const pids = leftovers.map(({ pid }) => pid).join(', ');
      throw new PremiseError('data_locked', `An earlier nats-server on this data will not end (process ${pids}).`);
    }
    for (const { pid } of leftovers) signalIfRunning(pid, 'SIGKILL');
    await sleep(20);
  }
}
