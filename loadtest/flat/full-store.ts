// The same load on a full store and on new ones, in turn.
import { join } from 'node:path';
import { table } from '#app/cli/terminal.js';
import { times } from '../../test/support/lanes.js';
import { DEFAULT_ROUNDS, type Bench } from '../bench.js';
import { DEFAULT_SECONDS, measureLoaded, type LoadedFigures } from '../closed-loop.js';
import { total } from '../cost.js';
import { withPremise, type Premise } from '../premise.js';
import { bytesPerRun, storedLine, type Stored } from '../stored.js';
import { median, Workload } from '../workload.js';

const TOLD_EVERY_RUNS = 10_000;

interface Round {
  readonly empty: LoadedFigures;
  readonly full: LoadedFigures;
}

export interface FullStoreFigures {
  readonly steps: number;
  readonly storedBytesPerRun: Stored;
  readonly rounds: Round[];
  /** Medians of the rounds' ratios of full to empty. */
  readonly cpuRatio: number;
  readonly timeRatio: number;
}

async function warmAndMeasure(premise: Premise, bench: Bench): Promise<LoadedFigures> {
  const workload = new Workload(premise.client, bench.steps);
  await workload.drive(bench.concurrency, bench.seconds ?? DEFAULT_SECONDS, bench.signal);
  return measureLoaded({ ...premise, workload }, bench);
}

async function fill(
  { system, client, caughtUp }: Premise,
  { stored, steps, concurrency, signal }: Bench,
): Promise<Stored> {
  const workload = new Workload(client, steps);
  const runs = Math.ceil(stored / steps);
  const before = await system.storedBytes();
  const runOnce = async (n: number): Promise<void> => {
    if (n % TOLD_EVERY_RUNS === 0) console.error(`${n * steps} of ${stored} steps stored`);
    await workload.runOnce();
  };
  await times(runs, runOnce, { concurrency, signal });
  await caughtUp();
  return bytesPerRun(before, await system.storedBytes(), runs);
}

export async function measureFullStore(bench: Bench): Promise<FullStoreFigures> {
  const { folder, profileDir, stored: steps, rounds: count = DEFAULT_ROUNDS } = bench;
  // Every turn has new processes, so that those of the full store are no warmer than the others.
  const turn = <T>(store: string, work: (premise: Premise, bench: Bench) => Promise<T>): Promise<T> => {
    const place = { ...bench, folder: join(folder, store), profileDir: profileDir && join(profileDir, store) };
    return withPremise(place, {}, (premise) => work(premise, bench));
  };
  const storedBytesPerRun = await turn('full', fill);
  const rounds: Round[] = [];
  while (rounds.length < count) {
    rounds.push({
      empty: await turn(`new-${rounds.length}`, warmAndMeasure),
      full: await turn('full', warmAndMeasure),
    });
  }
  const ratio = (cost: (figures: LoadedFigures) => number): number =>
    median(rounds.map(({ empty, full }) => cost(full) / cost(empty)));
  return {
    ...{ steps, storedBytesPerRun, rounds },
    cpuRatio: ratio(({ cpuMicrosecondsPerStep }) => total(cpuMicrosecondsPerStep)),
    timeRatio: ratio(({ stepsPerSecond }) => 1 / stepsPerSecond),
  };
}

export function fullStoreReport({ steps, rounds, storedBytesPerRun }: FullStoreFigures): string[] {
  const row = (store: string, { stepsPerSecond, cpuMicrosecondsPerStep: cpu }: LoadedFigures): string[] =>
    [store, stepsPerSecond, total(cpu), ...Object.values(cpu)].map(String);
  const heading = [
    'STORE',
    'STEPS/S',
    'CPU PER STEP, µS',
    ...Object.keys(rounds[0]?.full.cpuMicrosecondsPerStep ?? {}),
  ];
  const rows = rounds.flatMap(({ empty, full }) => [row('New', empty), row(`${steps} steps`, full)]);
  return [table([heading, ...rows]), storedLine(storedBytesPerRun)];
}
