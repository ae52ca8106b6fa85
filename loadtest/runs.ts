// The default test: Premise alone, on runs of no-op steps.
import { join } from 'node:path';
import { table } from '#app/cli/terminal.js';
import { judged, type Bench, type Outcome } from './bench.js';
import { measureLoop, type Load, type LoopFigures } from './closed-loop.js';
import { costTable } from './cost.js';
import { keptUp, withPremise, type Premise } from './premise.js';
import { bytesPerRun, storedLine, type Stored } from './stored.js';
import { bareFsyncMs, countingOn, rounded, Workload } from './workload.js';

export interface RunsFigures extends LoopFigures {
  readonly storedBytesPerRun: Stored;
}

export async function measureRuns(
  premise: Premise,
  bench: Load & Pick<Bench, 'steps'>,
  tool?: string,
): Promise<RunsFigures> {
  const { system, client, caughtUp } = premise;
  const workload = new Workload(countingOn(client, bench.steps, tool), bench.steps);
  const before = await system.storedBytes();
  const figures = await measureLoop({ ...premise, workload }, bench);
  await caughtUp();
  return { ...figures, storedBytesPerRun: bytesPerRun(before, await system.storedBytes(), figures.runs) };
}

export function runsReport(figures: RunsFigures, { concurrency, steps }: Bench): string[] {
  const times = table([
    [`${concurrency} runs at a time`, `${figures.stepsPerSecond} steps/s`],
    ['  each run', `${figures.medianRunMs} ms median, ${figures.p99RunMs} ms at p99`],
    [`One run of ${steps} steps alone`, `${figures.singleRunMs} ms median`],
  ]);
  return [times, costTable(figures), storedLine(figures.storedBytesPerRun)];
}

export function testRuns(bench: Bench): Promise<Outcome> {
  const { concurrency, steps, folder } = bench;
  const fsyncMs = rounded(bareFsyncMs(join(folder, 'probe')));
  return withPremise(bench, {}, async (premise) => {
    const { database } = premise.system;
    const figures = await measureRuns(premise, bench);
    const systems = [{ name: 'premise', delegates: true, ...figures }];
    const fsyncs = rounded(figures.singleRunMs / steps / fsyncMs);
    return judged(
      { systems, concurrency, steps, database, bareFsyncMs: fsyncMs },
      [...runsReport(figures, bench), `One step alone takes ${fsyncs} times a bare fsync's ${fsyncMs} ms.`],
      [keptUp(figures.projectionCatchUpMs)],
    );
  });
}
