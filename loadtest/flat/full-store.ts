// The same load on a full store and on new ones, in turn.
import { join } from 'node:path';
import { table } from '#app/cli/terminal.js';
import { times } from '../../test/support/lanes.js';
import { DEFAULT_ROUNDS, type Bench } from '../bench.js';
import { DEFAULT_SECONDS, warmUp } from '../closed-loop.js';
import { costBetween, total, type Cost } from '../cost.js';
import { withPremise, type Premise } from '../premise.js';
import { bytesPerRun, storedLine, type Stored } from '../stored.js';
import { median, Workload } from '../workload.js';

const TOLD_EVERY_RUNS = 10_000;
/** A machine's speed drifts within seconds, so each store's time is spread over many short turns. */
const TURNS = 8;

interface LoadedFigures extends Cost {
  readonly stepsPerSecond: number;
}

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

/** The CPU of a store's own processes is counted through the other's turns too, since they work in the background. */
async function compare(empty: Premise, full: Premise, bench: Bench): Promise<Round> {
  const { concurrency, steps, seconds = DEFAULT_SECONDS, signal } = bench;
  const sides = [empty, full].map((premise) => {
    const workload = new Workload(premise.client, steps);
    return { ...premise, workload, steps: 0, seconds: 0, clientSeconds: 0 };
  });
  for (const side of sides) await warmUp(side, bench).then(side.caughtUp);
  const before = await Promise.all(sides.map(({ usage }) => usage()));
  for (let turn = 0; turn < TURNS; turn++) {
    for (const side of turn % 2 ? sides.toReversed() : sides) {
      const usedBefore = process.cpuUsage();
      const load = await side.workload.drive(concurrency, seconds / TURNS, signal);
      side.seconds += load.seconds + (await side.caughtUp()) / 1_000;
      side.steps += load.runs * steps;
      side.clientSeconds += total({ ...process.cpuUsage(usedBefore) }) / 1e6;
    }
  }
  const figures = sides.map(async (side, index): Promise<LoadedFigures> => {
    const cost = costBetween(before[index] ?? {}, await side.usage(), side.steps);
    cost.cpuMicrosecondsPerStep.client = Math.round((1e6 * side.clientSeconds) / side.steps);
    return { ...cost, stepsPerSecond: Math.round(side.steps / side.seconds) };
  });
  const [ofEmpty, ofFull] = (await Promise.all(figures)) as [LoadedFigures, LoadedFigures];
  return { empty: ofEmpty, full: ofFull };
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
  // Every round has new processes, so that those of the full store are no warmer than the others.
  const open = <T>(store: string, work: (premise: Premise) => Promise<T>): Promise<T> =>
    withPremise({ ...bench, folder: join(folder, store), profileDir: profileDir && join(profileDir, store) }, {}, work);
  const storedBytesPerRun = await open('full', (premise) => fill(premise, bench));
  const rounds: Round[] = [];
  while (rounds.length < count)
    rounds.push(await open(`new-${rounds.length}`, (empty) => open('full', (full) => compare(empty, full, bench))));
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
