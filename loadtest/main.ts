// `npm run loadtest`. docs/benchmarks.md has the methods.
import { chmod, mkdtemp, rm, statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { collect, whole } from '#app/cli/option-parsers.js';
import { messageOf } from '#lib/platform/errors.js';
import { stopSignal } from '#lib/platform/stop-signal.js';
import type { Options } from './bench.js';
import { CONTENDERS } from './comparison/contenders.js';
import { testRuns } from './runs.js';
import { TESTS, type Test } from './tests.js';

/** Linux's number for that file system. */
const TMPFS = 0x01021994;

async function isInMemory(folder: string): Promise<boolean> {
  return (await statfs(folder).catch(() => undefined))?.type === TMPFS;
}

function optionOf({ flag, about, size }: Test): Option {
  const option = new Option(size ? `--${flag} [n]` : `--${flag}`, about).helpGroup('Other tests, one at a time:');
  return size ? option.preset(String(size.preset)).argParser(whole(size.least, size.most)) : option;
}

const collectRate = (text: string, earlier: number[] = []): number[] => [...earlier, whole(1, 100_000)(text)];
const names = CONTENDERS.map(({ name }) => name);
const command = new Command('npm run loadtest --')
  .description('Drives runs of no-op steps through the gateway and a separate worker, with fsync on.')
  .option('--seconds <n>', 'how long each measurement takes (default: 10; in --soak, 1200)', whole(1, 86_400))
  .option('--concurrency <n>', 'runs at a time', whole(1, 10_000), 64)
  .option('--steps <n>', 'steps in each run', whole(1, 10_000), 10)
  .option(
    '--rounds <n>',
    'how often --peers, --flat, --mix and --start repeat (default: 3; in --mix, 1)',
    whole(1, 100),
  )
  .option('--only <system>', `with --peers, one of ${names.join(', ')}; repeatable`, collect)
  .option('--node <path>', 'with --peers, the Node for every system (default: this one from 22 on, or else 24)')
  .option('--rate <n>', 'with --open-loop, runs a second; repeatable (default: 25, doubled up to 800)', collectRate)
  .option('--long <n>', 'with --flat, the steps of the long run; 0 leaves it out', whole(0, 10_000), 10_000)
  .option('--stored <n>', 'with --flat, the steps in the full store; 0 leaves it out', whole(0, 1e9), 1_000_000)
  .option('--partitions <n>', "with --shares, those of the log (default: the chart's 16)", whole(1, 256))
  .option('--keep <dir>', 'with --memory, keep the vectors and the stores there, so that another run loads nothing')
  .option(
    '--dir <dir>',
    'where to keep the stores meanwhile, on a disk',
    (await isInMemory(tmpdir())) ? '/var/tmp' : tmpdir(),
  )
  .option('--profile <dir>', 'write a CPU profile of each service there')
  .option('--json', 'print one line of JSON')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2));
const offered = TESTS.map((test) => ({ test, option: optionOf(test) }));
for (const { option } of offered) command.addOption(option);
const options = command.parse().opts<Options & { dir: string; profile?: string }>();
const valueOf = (option: Option): unknown => command.getOptionValue(option.attributeName());
const [chosen, second] = offered.filter(({ option }) => valueOf(option));
if (chosen && second) command.error(`error: --${chosen.test.flag} and --${second.test.flag} are separate tests`);
if (options.long > 0 && options.long < 100) command.error('error: --long must be 0, or at least 100');
if (options.long === 0 && options.stored === 0) command.error('error: --long and --stored cannot both be 0');
const stray = options.only?.find((name) => !names.includes(name));
if (stray !== undefined) command.error(`error: "${stray}" is not one of ${names.join(', ')}`);

if (await isInMemory(options.dir))
  command.error(`error: ${options.dir} is in memory, where fsync is free; give --dir on a disk`);

const signal = stopSignal();
const folder = await mkdtemp(join(resolve(options.dir), 'premise-loadtest-')).catch((error: unknown) =>
  command.error(`error: --dir cannot be used: ${messageOf(error)}`),
);
try {
  // Under root, Postgres runs as another user, who has to reach its own folder in here.
  await chmod(folder, 0o711);
  const bench = { ...options, folder, profileDir: options.profile && resolve(options.profile), signal };
  const { figures, text, met } = await (chosen?.test.run(bench, Number(valueOf(chosen.option))) ?? testRuns(bench));
  console.log(options.json ? JSON.stringify(figures) : text);
  if (!met) process.exitCode = 1;
} catch (error) {
  process.exitCode = 1;
  if (!signal.aborted) console.error(error);
  if (options.json) console.log(JSON.stringify({ error: { code: 'failed', message: messageOf(error) } }));
} finally {
  await rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
