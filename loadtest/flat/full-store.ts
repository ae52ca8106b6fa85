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

export function measureFullStore(bench: Bench): Promise<FullStoreFigures> {
  const { folder, stored: steps, rounds: count = DEFAULT_ROUNDS } = bench;
  return withPremise({ ...bench, folder: join(folder, 'full') }, {}, async (filled) => {
    const storedBytesPerRun = await fill(filled, bench);
    const rounds: Round[] = [];
    while (rounds.length < count) {
      const place = { ...bench, folder: join(folder, `empty-${rounds.length}`), profileDir: undefined };
      const empty = await withPremise(place, {}, (premise) => warmAndMeasure(premise, bench));
      rounds.push({ empty, full: await warmAndMeasure(filled, bench) });
    }
    const ratio = (cost: (figures: LoadedFigures) => number): number =>
      median(rounds.map(({ empty, full }) => cost(full) / cost(empty)));
    return {
      ...{ steps, storedBytesPerRun, rounds },
      cpuRatio: ratio(({ cpuMicrosecondsPerStep }) => total(cpuMicrosecondsPerStep)),
      timeRatio: ratio(({ stepsPerSecond }) => 1 / stepsPerSecond),
    };
  });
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
