// How soon the command answers, and how soon `premise dev` is ready on a folder that it has used before.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { table } from '#app/cli/terminal.js';
import { Client } from '#lib/sdk/index.js';
import { freePort } from '../test/support/ports.js';
import { atMost, DEFAULT_ROUNDS, judged, type Bench, type Outcome } from './bench.js';
import { median, rounded } from './workload.js';

const PREMISE = fileURLToPath(new URL('../apps/cli/main.js', import.meta.url));
const HELPS_IN_A_ROUND = 5;
const MOST_SECONDS = 5;
const MOST_TIMES_NODE = 3;

function nodeMs(args: string[], prints: RegExp): number {
  const beganAtMs = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  const tookMs = performance.now() - beganAtMs;
  if (status !== 0 || !prints.test(stdout))
    throw new Error(`node ${args.join(' ')} gave ${status}: ${stdout}${stderr}`);
  return tookMs;
}

/** Gives the seconds until `/readyz` answered. Then it makes a run, and looks for those of the earlier starts. */
async function devSeconds({ folder, signal }: Bench, runIds: Set<string>): Promise<number> {
  const [port, httpPort] = [await freePort(), await freePort()];
  const args = [PREMISE, 'dev', '--data', join(folder, 'data'), '--port', `${port}`, '--http-port', `${httpPort}`];
  const env = { ...process.env, PREMISE_NATS_URL: '', PREMISE_POSTGRES_URL: '' };
  const beganAtMs = performance.now();
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 2] });
  const exited = once(child, 'exit');
  const client = new Client({ server: `127.0.0.1:${port}` });
  try {
    while (!(await fetch(`http://127.0.0.1:${httpPort}/readyz`).catch(() => undefined))?.ok) {
      if (child.exitCode !== null || child.signalCode !== null) throw new Error('premise dev did not start');
      await sleep(25, undefined, { signal });
    }
    const seconds = (performance.now() - beganAtMs) / 1_000;
    const { id, status, reason } = await client.run(
      { agent: 'calculator', input: { expression: '6 * 7' } },
      { signal },
    );
    if (status !== 'succeeded') throw new Error(`run ${id} is ${status}: ${reason}`);
    runIds.add(id);
    const listed = (await client.list({ pageSize: 1_000 })).runs.filter((run) => runIds.has(run.id));
    if (listed.length !== runIds.size) throw new Error(`premise dev lists ${listed.length} of ${runIds.size} runs`);
    return rounded(seconds);
  } finally {
    client.close();
    child.kill();
    await exited;
  }
}

export async function testStart(bench: Bench): Promise<Outcome> {
  const { rounds = DEFAULT_ROUNDS } = bench;
  const pairs = Array.from({ length: rounds * HELPS_IN_A_ROUND }, () => ({
    bare: nodeMs(['--eval', ''], /^$/),
    help: nodeMs([PREMISE, '--help'], /^Usage: premise/),
  }));
  const bareNodeMs = rounded(median(pairs.map(({ bare }) => bare)));
  const helpMs = rounded(median(pairs.map(({ help }) => help)));

  const runIds = new Set<string>();
  const firstStartSeconds = await devSeconds(bench, runIds);
  const laterStartsSeconds: number[] = [];
  while (laterStartsSeconds.length < rounds) laterStartsSeconds.push(await devSeconds(bench, runIds));
  const times = table([
    ['premise dev, on an empty folder', `${firstStartSeconds} s`],
    ['  and again', `${laterStartsSeconds.join(', ')} s`],
    ['premise --help', `${helpMs} ms`],
    [`A bare node ${process.version}`, `${bareNodeMs} ms`],
  ]);
  return judged(
    { firstStartSeconds, laterStartsSeconds, helpMs, bareNodeMs, node: process.version },
    [times],
    [
      atMost('Seconds for the slowest later start', Math.max(...laterStartsSeconds), MOST_SECONDS),
      atMost('premise --help, in times a bare node', helpMs / bareNodeMs, MOST_TIMES_NODE),
    ],
  );
}
