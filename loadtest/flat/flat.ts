// Whether the cost of a step grows with its run, or with the store.
import { join } from 'node:path';
import { atMost, judged, type Bench, type Outcome } from '../bench.js';
import { fullStoreReport, measureFullStore } from './full-store.js';
import { longRunReport, measureLongRun } from './long-run.js';

const MOST_RATIO = 1.25;

export async function testFlat(bench: Bench): Promise<Outcome> {
  const { folder, profileDir, long, stored } = bench;
  const part = (name: string): Bench => ({
    ...bench,
    folder: join(folder, name),
    profileDir: profileDir && join(profileDir, name),
  });
  const longRun = long > 0 ? await measureLongRun(part('long-run')) : undefined;
  const fullStore = stored > 0 ? await measureFullStore(part('full-store')) : undefined;
  const ratios = {
    ...(longRun && {
      [`A step's time at step ${long}, in times that at step 10`]: longRun.lateOverEarly,
      [`A step's time at step ${long}, in times that in a short run`]: longRun.lateOverShort,
    }),
    ...(fullStore && {
      [`A step's CPU with ${stored} stored, in times that on a new store`]: fullStore.cpuRatio,
      [`A step's time with ${stored} stored, in times that on a new store`]: fullStore.timeRatio,
    }),
  };
  return judged(
    { longRun, fullStore },
    [...(longRun ? longRunReport(longRun) : []), ...(fullStore ? fullStoreReport(fullStore) : [])],
    Object.entries(ratios).map(([name, ratio]) => atMost(name, ratio, MOST_RATIO)),
  );
}
