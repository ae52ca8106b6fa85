// Whether each process's memory stays level under a full load.
import { table } from '#app/cli/terminal.js';
import { atMost, judged, type Bench, type Outcome, type Target } from './bench.js';
import { costBetween, costTable, total } from './cost.js';
import { keptUp, withPremise } from './premise.js';
import { mapValues, type Usage } from './processes.js';
import { sampleDuring } from './sampling.js';
import { bytesPerRun, storedLine } from './stored.js';
import { median, rounded, Workload } from './workload.js';

const SECONDS = 1_200;
const SAMPLES = 240;
const LEVEL_SHARE = 0.1;
/** A small process may move by this much, whatever its share. */
const LEVEL_MIB = 10;
const MOST_CPU_RATIO = 1.25;

interface Sample {
  readonly second: number;
  readonly steps: number;
  readonly usage: Record<string, Usage>;
}

interface Quarter {
  readonly stepsPerSecond: number;
  readonly cpuMicrosecondsPerStep: number;
  /** The median of its samples. */
  readonly memoryMiB: Record<string, number>;
}

function quarterOf(all: readonly Sample[], quarter: number): Quarter {
  const at = (quarters: number): number => Math.floor((quarters * (all.length - 1)) / 4);
  const samples = all.slice(at(quarter), at(quarter + 1) + 1);
  const [first, last] = [samples[0], samples.at(-1)] as [Sample, Sample];
  const steps = last.steps - first.steps;
  return {
    stepsPerSecond: Math.round(steps / (last.second - first.second)),
    cpuMicrosecondsPerStep: total(costBetween(first.usage, last.usage, steps).cpuMicrosecondsPerStep),
    memoryMiB: mapValues(first.usage, (_, name) =>
      Math.round(median(samples.map(({ usage }) => usage[name]?.memoryMiB ?? NaN))),
    ),
  };
}

/** The first quarter is left for caches and heaps to fill. */
function levelOf([, second, , last]: readonly Quarter[]): Target[] {
  return Object.entries(second?.memoryMiB ?? {}).map(([name, earlyMiB]) => {
    const grownMiB = (last?.memoryMiB[name] ?? NaN) - earlyMiB;
    const mostMiB = Math.max(LEVEL_MIB, LEVEL_SHARE * earlyMiB);
    return atMost(`MiB that ${name} grew from the second quarter to the last`, grownMiB, mostMiB);
  });
}

function steadinessOf([, second, , last]: readonly Quarter[]): Target {
  const ratio = (last?.cpuMicrosecondsPerStep ?? NaN) / (second?.cpuMicrosecondsPerStep ?? NaN);
  return atMost("A step's CPU in the last quarter, in times that in the second", ratio, MOST_CPU_RATIO);
}

export function testSoak(bench: Bench): Promise<Outcome> {
  const { concurrency, steps, seconds = SECONDS, signal } = bench;
  return withPremise(bench, {}, async ({ system, client, usage, caughtUp }) => {
    const workload = new Workload(client, steps);
    const [storedBefore, before] = [await system.storedBytes(), await usage()];
    const beganAtMs = performance.now();
    const elapsed = (): number => (performance.now() - beganAtMs) / 1_000;
    let runs = 0;
    const lane = async (): Promise<void> => {
      for (; elapsed() < seconds; runs++) await workload.runOnce(signal);
    };
    const load = Promise.all(Array.from({ length: concurrency }, lane)).then(caughtUp);
    let minutes = 0;
    const samples = await sampleDuring(load, Math.max(100, (1_000 * seconds) / SAMPLES), async () => {
      if (elapsed() >= 60 * (minutes + 1)) console.error(`Minute ${++minutes}: ${runs * steps} steps`);
      return { second: elapsed(), steps: runs * steps, usage: await usage() };
    });
    const cost = costBetween(before, await usage(), runs * steps);
    const storedBytesPerRun = bytesPerRun(storedBefore, await system.storedBytes(), runs);
    const quarters = [0, 1, 2, 3].map((quarter) => quarterOf(samples, quarter));
    const rows = quarters.map(({ stepsPerSecond, cpuMicrosecondsPerStep, memoryMiB }, index) =>
      [index + 1, stepsPerSecond, cpuMicrosecondsPerStep, ...Object.values(memoryMiB)].map(String),
    );
    const heading = ['QUARTER', 'STEPS/S', 'CPU PER STEP, µS', ...Object.keys(before).map((name) => `${name}, MiB`)];
    const series = samples.map(({ second, steps, usage }) => ({
      ...{ second: rounded(second), steps },
      memoryMiB: mapValues(usage, ({ memoryMiB }) => Math.round(memoryMiB)),
    }));
    return judged(
      { seconds, runs, steps, quarters, ...cost, storedBytesPerRun, samples: series },
      [
        `${runs * steps} steps in ${seconds} s.`,
        table([heading, ...rows]),
        costTable(cost),
        storedLine(storedBytesPerRun),
      ],
      [...levelOf(quarters), steadinessOf(quarters), keptUp(await load)],
    );
  });
}
