// The one method by which Premise and each of its peers are measured.
import type { Bench } from './bench.js';
import { costBetween, type Cost } from './cost.js';
import type { Usage } from './processes.js';
import { rounded, type Measurement, type Workload } from './workload.js';

export const DEFAULT_SECONDS = 10;

export interface Subject {
  readonly workload: Workload;
  readonly usage: () => Promise<Record<string, Usage>>;
  /** Waits for the work that the system does after it has answered, and gives the milliseconds that took. */
  readonly caughtUp?: () => Promise<number>;
}

export interface LoopFigures extends Cost {
  readonly stepsPerSecond: number;
  readonly singleRunMs: number;
  readonly medianRunMs: number;
  readonly p99RunMs: number;
  /** How long the database took to have every run, after the last one ended. */
  readonly projectionCatchUpMs?: number;
  /** All that were made and checked, with those of any warm-up. */
  readonly runs: number;
}

type LoadedFigures = Omit<LoopFigures, 'singleRunMs'>;
export type Load = Pick<Bench, 'concurrency' | 'seconds' | 'signal'>;

/** For twice as long as is measured: after ten seconds, Node is still compiling what runs only once for each run. */
export function warmUp(
  { workload }: Pick<Subject, 'workload'>,
  { concurrency, seconds = DEFAULT_SECONDS, signal }: Load,
): Promise<Measurement> {
  return workload.drive(concurrency, 2 * seconds, signal);
}

/** Measures many runs at a time. */
async function measureLoaded(
  { workload, usage, caughtUp }: Subject,
  { concurrency, seconds = DEFAULT_SECONDS, signal }: Load,
): Promise<LoadedFigures> {
  await caughtUp?.();
  const before = await usage();
  const loaded = await workload.drive(concurrency, seconds, signal);
  const catchUpMs = await caughtUp?.();
  const steps = loaded.runs * workload.steps;
  return {
    stepsPerSecond: Math.round(steps / (loaded.seconds + (catchUpMs ?? 0) / 1_000)),
    medianRunMs: rounded(loaded.medianMs),
    p99RunMs: rounded(loaded.p99Ms),
    projectionCatchUpMs: catchUpMs && rounded(catchUpMs),
    ...costBetween(before, await usage(), steps),
    runs: loaded.runs,
  };
}

/** Warms up, measures many runs at a time, and then one run at a time for half as long. */
export async function measureLoop(subject: Subject, load: Load): Promise<LoopFigures> {
  const { seconds = DEFAULT_SECONDS, signal } = load;
  const warming = await warmUp(subject, load);
  const loaded = await measureLoaded(subject, load);
  const alone = await subject.workload.drive(1, seconds / 2, signal);
  return { ...loaded, singleRunMs: rounded(alone.medianMs), runs: warming.runs + loaded.runs + alone.runs };
}
