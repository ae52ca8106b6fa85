// Whether the load spreads evenly over managers and workers that are added while it runs.
import { table } from '#app/cli/terminal.js';
import { atMost, judged, type Bench, type Outcome } from './bench.js';
import { DEFAULT_SECONDS } from './closed-loop.js';
import { withPremise } from './premise.js';
import { sum } from './processes.js';
import type { System } from './system.js';
import { rounded, Workload } from './workload.js';

const MOST_PERCENT = 25;
const CHART_PARTITIONS = 16;
/** For each kind of replica, the counter of the steps that it has done. */
const COUNTERS = { manager: 'premise_results_accepted_total', worker: 'premise_worker_attempts_total' } as const;
type Kind = keyof typeof COUNTERS;
const KINDS = Object.keys(COUNTERS) as Kind[];

interface Shares {
  readonly kind: Kind;
  readonly replicas: number;
  /** Each one's steps over the mean. */
  readonly ofMean: number[];
  readonly stepsPerSecond: number;
}

async function counts(system: System, kind: Kind): Promise<number[]> {
  const all = Object.entries(await system.metric(COUNTERS[kind]));
  return all.filter(([name]) => name.startsWith(kind)).map(([, count]) => count);
}

export function testShares(bench: Bench, most: number): Promise<Outcome> {
  const { concurrency, steps, seconds = DEFAULT_SECONDS, signal } = bench;
  const env = { PREMISE_PARTITIONS: String(bench.partitions ?? CHART_PARTITIONS) };
  return withPremise(bench, { env }, async ({ system, client }) => {
    const workload = new Workload(client, steps);
    const partitions = (await system.metric('premise_log_partitions')).manager;
    const shares: Shares[] = [];
    for (let replicas = 2; replicas <= most; replicas++) {
      let joining = true;
      const joined = Promise.all(KINDS.map((kind) => system.add(kind))).finally(() => (joining = false));
      const meanwhile = async (): Promise<void> => {
        while (joining) await workload.drive(concurrency, 1, signal);
      };
      await Promise.all([joined, meanwhile()]);
      await workload.drive(concurrency, seconds, signal);

      const before = { manager: await counts(system, 'manager'), worker: await counts(system, 'worker') };
      const load = await workload.drive(concurrency, seconds, signal);
      const stepsPerSecond = Math.round((load.runs * steps) / load.seconds);
      for (const kind of KINDS) {
        const done = (await counts(system, kind)).map((count, at) => count - (before[kind][at] ?? 0));
        shares.push({
          kind,
          replicas,
          ofMean: done.map((each) => rounded((each * replicas) / sum(done))),
          stepsPerSecond,
        });
      }
    }
    const rows = shares.map(({ kind, replicas, ofMean, stepsPerSecond }) => [
      `${replicas} ${kind}s`,
      `${stepsPerSecond}`,
      ofMean.map((share) => share.toFixed(2)).join(', '),
    ]);
    return judged(
      { shares, partitions, concurrency, steps },
      [
        `The log has ${partitions} partitions.`,
        table([['REPLICAS', 'STEPS/S', 'EACH ONE, IN TIMES THE MEAN'], ...rows]),
      ],
      shares.map(({ kind, replicas, ofMean }) => {
        const percent = 100 * Math.max(...ofMean.map((share) => Math.abs(share - 1)));
        return atMost(`Percent from the mean, at worst, of ${replicas} ${kind}s`, percent, MOST_PERCENT);
      }),
    );
  });
}
