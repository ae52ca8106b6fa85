// What the gate costs: the same runs as effects and as reads, each on an installation of its own.
import { join } from 'node:path';
import { judged, type Bench, type Outcome } from './bench.js';
import { total } from './cost.js';
import { keptUp, withPremise } from './premise.js';
import { measureRuns, runsReport } from './runs.js';
import { rounded } from './workload.js';

export async function testEffects(bench: Bench): Promise<Outcome> {
  const { concurrency, steps, folder } = bench;
  const effects = await withPremise({ ...bench, folder: join(folder, 'effects') }, {}, async (premise) => {
    const figures = await measureRuns(premise, bench, 'next-effect');
    const granted = total(await premise.system.metric('premise_effects_total', 'change="granted"'));
    if (granted !== figures.runs * steps)
      throw new Error(`the gate granted ${granted} of ${figures.runs * steps} effects`);
    return figures;
  });
  const unprofiled = { ...bench, folder: join(folder, 'reads'), profileDir: undefined };
  const reads = await withPremise(unprofiled, {}, (premise) => measureRuns(premise, bench));
  const ratios = {
    stepsPerSecond: rounded(effects.stepsPerSecond / reads.stepsPerSecond),
    singleRunMs: rounded(effects.singleRunMs / reads.singleRunMs),
    cpuPerStep: rounded(total(effects.cpuMicrosecondsPerStep) / total(reads.cpuMicrosecondsPerStep)),
  };
  const against =
    `Against steps that only read, that is ${ratios.stepsPerSecond} times the steps a second, ` +
    `${ratios.singleRunMs} times the time alone and ${ratios.cpuPerStep} times the CPU.`;
  return judged(
    { effects, reads, ratios, concurrency, steps },
    [...runsReport(effects, bench), against],
    [keptUp(effects.projectionCatchUpMs)],
  );
}
