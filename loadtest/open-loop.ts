// The time of a run when runs arrive at a fixed rate, however slow the answers are.
import { table } from '#app/cli/terminal.js';
import { arrive } from './arrivals.js';
import { atMost, judged, type Bench, type Outcome } from './bench.js';
import { DEFAULT_SECONDS, warmUp } from './closed-loop.js';
import { costBetween, total, type Cost } from './cost.js';
import { withPremise } from './premise.js';
import { quantile, rounded, Workload } from './workload.js';

const RATES = [25, 50, 100, 200, 400, 800];
/** A rate is sustained if its p99 is within this. A higher one is then not tried. */
const SUSTAINED_MS = 1_000;

interface AtRate extends Cost {
  readonly runsPerSecond: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
  readonly maxMs: number;
  readonly projectionCatchUpMs: number;
}

export function testOpenLoop(bench: Bench): Promise<Outcome> {
  const { steps, seconds = DEFAULT_SECONDS, rate: asked, signal } = bench;
  return withPremise(bench, {}, async ({ client, usage, caughtUp }) => {
    const workload = new Workload(client, steps);
    await warmUp({ workload }, bench);
    await caughtUp();
    const rates: AtRate[] = [];
    for (const perSecond of asked?.toSorted((a, b) => a - b) ?? RATES) {
      const before = await usage();
      const timesMs = await arrive({ perSecond, count: perSecond * seconds }, () => workload.runOnce(), signal);
      const at = (fraction: number): number => rounded(quantile(timesMs, fraction));
      rates.push({
        ...{ runsPerSecond: perSecond, p50Ms: at(0.5), p99Ms: at(0.99), maxMs: at(1) },
        projectionCatchUpMs: rounded(await caughtUp()),
        ...costBetween(before, await usage(), timesMs.length * steps),
      });
      if (at(0.99) > SUSTAINED_MS) break;
    }
    const rows = rates.map(({ runsPerSecond, p50Ms, p99Ms, maxMs, cpuMicrosecondsPerStep }) =>
      [runsPerSecond, runsPerSecond * steps, p50Ms, p99Ms, maxMs, total(cpuMicrosecondsPerStep)].map(String),
    );
    // The default rates rise until one is too much, so only the first of them has to be sustained.
    const required = asked ? rates : rates.slice(0, 1);
    return judged(
      { rates, steps, seconds },
      [table([['RUNS/S', 'STEPS/S', 'P50, MS', 'P99, MS', 'MAX, MS', 'CPU PER STEP, µS'], ...rows])],
      required.map(({ runsPerSecond, p99Ms }) =>
        atMost(`p99 at ${runsPerSecond} runs a second, in ms`, p99Ms, SUSTAINED_MS),
      ),
    );
  });
}
