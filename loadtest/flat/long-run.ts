// The time from one step to the next, early and late in one long run, and in short runs.
import { table } from '#app/cli/terminal.js';
import type { Client } from '#lib/sdk/index.js';
import { DEFAULT_ROUNDS, type Bench } from '../bench.js';
import { DEFAULT_SECONDS } from '../closed-loop.js';
import { costBetween, costTable, type Cost } from '../cost.js';
import { withPremise } from '../premise.js';
import { sum } from '../processes.js';
import type { Timed } from '../tools.js';
import { countingPlan, median, rounded, Workload } from '../workload.js';

const EARLY_STEP = 10;
/** The early and the late steps are each this share of the run. */
const WINDOW = 0.05;

interface Round {
  /** Means, so that a pause that comes only now and then still counts. */
  readonly stepMs: { readonly short: number; readonly early: number; readonly late: number };
  readonly longestStepMs: number;
  /** From the submission to the first step, and from the last to the result. */
  readonly outsideStepsMs: number;
  readonly cost: Cost;
}

export interface LongRunFigures {
  readonly steps: number;
  readonly rounds: Round[];
  /** Medians of the rounds' ratios. */
  readonly lateOverEarly: number;
  readonly lateOverShort: number;
}

/** Makes one run, and gives the time from each step to the next. */
async function gapsMs(client: Client, steps: number, signal: AbortSignal): Promise<number[]> {
  const plan = JSON.stringify(countingPlan(steps, 'next-timed', '.n'));
  const run = await client.run({ plan, input: { n: 0 } }, { signal });
  if (run.result !== steps) throw new Error(`run ${run.id} is ${run.status} with ${String(run.result)}: ${run.reason}`);
  const atMs = (index: number): number => (run.steps[`s${index}`]?.output as Timed).atMs;
  return Array.from({ length: steps - 1 }, (_, index) => atMs(index + 1) - atMs(index));
}

function mean(values: readonly number[]): number {
  return rounded(sum(values) / values.length);
}

export function measureLongRun(bench: Bench): Promise<LongRunFigures> {
  const { concurrency, long: steps, seconds = DEFAULT_SECONDS, rounds: count = DEFAULT_ROUNDS, signal } = bench;
  const width = Math.ceil(WINDOW * steps);
  return withPremise(bench, {}, async ({ client, usage, caughtUp }) => {
    const inShortRuns = async (): Promise<number[]> => {
      const gaps: number[] = [];
      while (gaps.length < width) gaps.push(...(await gapsMs(client, EARLY_STEP, signal)));
      return gaps;
    };
    await new Workload(client, EARLY_STEP).drive(concurrency, seconds, signal);
    await inShortRuns();
    const rounds: Round[] = [];
    while (rounds.length < count) {
      console.error(`Run ${rounds.length + 1} of ${count}, of ${steps} steps`);
      const shortBefore = await inShortRuns();
      await caughtUp();
      const before = await usage();
      const beganAtMs = performance.now();
      const gaps = await gapsMs(client, steps, signal);
      const outsideStepsMs = rounded(performance.now() - beganAtMs - sum(gaps));
      await caughtUp();
      const cost = costBetween(before, await usage(), steps);
      const stepMs = {
        short: mean([...shortBefore, ...(await inShortRuns())]),
        early: mean(gaps.slice(EARLY_STEP - 2).slice(0, width)),
        late: mean(gaps.slice(-width)),
      };
      rounds.push({ stepMs, longestStepMs: rounded(Math.max(...gaps)), outsideStepsMs, cost });
    }
    const lateOver = (other: 'early' | 'short'): number =>
      median(rounds.map(({ stepMs }) => stepMs.late / stepMs[other]));
    return { steps, rounds, lateOverEarly: lateOver('early'), lateOverShort: lateOver('short') };
  });
}

export function longRunReport({ steps, rounds }: LongRunFigures): string[] {
  const heading = [
    'MS: A STEP OF A SHORT RUN',
    `FROM STEP ${EARLY_STEP}`,
    `UP TO STEP ${steps}`,
    'THE LONGEST',
    'START AND END',
  ];
  const rows = rounds.map(({ stepMs: { short, early, late }, longestStepMs, outsideStepsMs }) =>
    [short, early, late, longestStepMs, outsideStepsMs].map(String),
  );
  return [table([heading, ...rows]), ...rounds.slice(-1).map(({ cost }) => `The last long run:\n${costTable(cost)}`)];
}
