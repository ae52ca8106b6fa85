// `npm run chaos`. It finds its programs, and then runs inside namespaces that end with it. docs/chaos.md has the method.
import { spawn, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { findNatsServer } from '#app/cli/embedded/find-nats-server.js';
import { collect, whole } from '#app/cli/option-parsers.js';
import { messageOf } from '#lib/platform/errors.js';
import { findPostgresBin } from '../../test/support/postgres-programs.js';
import { AS_NOBODY, FAULT_KINDS, type ChaosOptions } from './options.js';

const given = new Command('npm run chaos --')
  .description('Runs a whole installation under load and seeded faults, and checks that nothing is lost or repeated.')
  .option('--seed <n>', 'chooses the faults and the runs (default: a new one)', whole(0, 2 ** 32 - 1))
  .option('--runs <n>', 'at least this many (default: 10000)', whole(1, 10_000_000))
  .option('--faults <n>', 'this many (default: 100)', whole(0, 100_000))
  .option('--only <kind>', `one of ${FAULT_KINDS.join(', ')}; repeatable`, collect)
  .option('--short', 'each kind of fault once, with 300 runs, and no time is judged')
  .option('--dir <path>', 'where the stores and the logs go. They are kept if a check fails', tmpdir())
  .option('--json', 'print the result as one line of JSON')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<Partial<ChaosOptions> & { only?: string[]; short?: boolean; dir: string }>();

function refuse(code: string, message: string): never {
  if (given.json) console.log(JSON.stringify({ error: { code, message } }));
  else console.error(`error: ${message}`);
  process.exit(code === 'usage' ? 2 : 1);
}

const stray = given.only?.find((kind) => !FAULT_KINDS.some((each) => each === kind));
if (stray) refuse('usage', `"${stray}" is not one of ${FAULT_KINDS.join(', ')}`);
const kinds = FAULT_KINDS.filter((kind) => given.only?.includes(kind) ?? true);

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
const namespaces = [
  ...(process.getuid?.() === 0 ? [] : ['--map-root-user']),
  ...['--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'],
];
const NEEDS: readonly (readonly [string, string])[] = [
  ['Linux with unshare of util-linux, and root or the right to make user namespaces', 'true'],
  ['iproute2, and a kernel with veth and routing rules', 'ip link add type veth && ip rule add blackhole'],
  ['to mount and to route inside its namespaces', 'mount -t tmpfs none /run && echo 1 >/proc/sys/net/ipv4/ip_forward'],
  ['user namespaces, and an unshare with --map-user, to run Postgres', `unshare ${AS_NOBODY.join(' ')} true`],
];
for (const [need, script] of NEEDS) {
  const { status, error, stderr } = spawnSync('unshare', [...namespaces, 'sh', '-c', script], {
    env,
    encoding: 'utf8',
  });
  if (status !== 0) refuse('setup_failed', `chaos needs ${need}: ${error?.message ?? stderr.trim()}`);
}

const options: ChaosOptions = {
  seed: given.seed ?? randomInt(2 ** 32),
  runs: given.runs ?? (given.short ? 300 : 10_000),
  faults: given.faults ?? (given.short ? kinds.length : 100),
  ...{ kinds, judgesTime: !given.short, dir: resolve(given.dir), json: given.json },
  natsServer: await findNatsServer({ env, onProgress: console.error }).then(
    ({ path }) => path,
    (error: unknown) => refuse('setup_failed', messageOf(error)),
  ),
  postgresBin:
    findPostgresBin() ??
    refuse(
      'setup_failed',
      'chaos needs a Postgres server with pgvector: set PREMISE_TEST_POSTGRES_BIN to its programs',
    ),
};
const inside = [process.execPath, fileURLToPath(new URL('inside.js', import.meta.url)), JSON.stringify(options)];
spawn('unshare', [...namespaces, ...inside], { env, stdio: ['pipe', 'inherit', 'inherit'] }).on('exit', (status) =>
  process.exit(status ?? 1),
);
