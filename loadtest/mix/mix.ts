// Many runs in flight that recall, wait for a model and carry large payloads.
import { fileURLToPath } from 'node:url';
import { table } from '#app/cli/terminal.js';
import { startScriptedServer } from '#lib/agents/scripted/index.js';
import { messageOf } from '#lib/platform/errors.js';
import { startEmbeddingServer } from '../../test/support/embedding-server.js';
import { times } from '../../test/support/lanes.js';
import { atLeast, atMost, judged, type Bench, type Outcome } from '../bench.js';
import { costBetween, costTable, total } from '../cost.js';
import { keptUp, withPremise, type Premise } from '../premise.js';
import { mapValues } from '../processes.js';
import { sampleDuring } from '../sampling.js';
import { bytesPerRun, storedLine } from '../stored.js';
import { quantile, rounded } from '../workload.js';
import { answerLetter, rememberCustomers, reply, STEPS } from './letters.js';

const WARM_UP_RUNS = 200;
const SAMPLE_MS = 2_000;
/** The first runs may end before the last are taken. */
const OPEN_SHARE = 0.9;
const SHOWN_FAILURES = 5;

async function measure(premise: Premise, { rounds = 1, signal }: Bench, inFlight: number): Promise<Outcome> {
  const { system, client, usage, caughtUp } = premise;
  const counted = async (metric: string): Promise<number> => total(await system.metric(metric));
  await rememberCustomers(client, signal);
  const warmUp = Math.min(WARM_UP_RUNS, inFlight);
  await times(warmUp, (n) => answerLetter(client, n), { concurrency: warmUp, signal });
  await caughtUp();

  const runs = rounds * inFlight;
  const failures: string[] = [];
  let ended = 0;
  const timed = async (n: number): Promise<number> => {
    const beganAtMs = performance.now();
    await answerLetter(client, warmUp + n).catch((error: unknown) => failures.push(messageOf(error)));
    if (++ended % 1_000 === 0) console.error(`${ended} of ${runs} runs have ended`);
    return performance.now() - beganAtMs;
  };
  const [storedBefore, before] = [await system.storedBytes(), await usage()];
  const beganAtMs = performance.now();
  const load = times(runs, timed, { concurrency: inFlight, signal }).then(async (timesMs) => ({
    ...{ timesMs, seconds: (performance.now() - beganAtMs) / 1_000 },
    catchUpMs: await caughtUp(),
  }));
  let peakOpenRuns = 0;
  const samples = await sampleDuring(load, SAMPLE_MS, async () => {
    peakOpenRuns = Math.max(peakOpenRuns, await counted('premise_open_runs'));
    return usage();
  });
  const { timesMs, seconds, catchUpMs } = await load;

  const peakOf = (name: string): number => Math.round(Math.max(...samples.map((each) => each[name]?.memoryMiB ?? 0)));
  const figures = {
    ...{ inFlight, peakOpenRuns, runs, steps: STEPS, runsPerSecond: rounded(runs / seconds) },
    ...{ p50Ms: rounded(quantile(timesMs, 0.5)), p99Ms: rounded(quantile(timesMs, 0.99)) },
    ...costBetween(before, await usage(), runs * STEPS),
    memoryMiB: mapValues(before, (_, name) => peakOf(name)),
    storedBytesPerRun: bytesPerRun(storedBefore, await system.storedBytes(), runs),
    attemptsLost: await counted('premise_attempts_lost_total'),
    failures: [...new Set(failures)].slice(0, SHOWN_FAILURES),
  };
  const summary = table([
    [`${runs} runs of ${STEPS} steps, ${inFlight} at a time`, `${figures.runsPerSecond} runs/s`],
    ['  each run', `${figures.p50Ms} ms median, ${figures.p99Ms} ms at p99`],
    ['  open at once, at the most', `${peakOpenRuns}`],
    ['  attempts that were lost', `${figures.attemptsLost}`],
  ]);
  const costs = `${costTable(figures)}\nMemory is at its peak. The client includes the scripted models.`;
  return judged(
    figures,
    [summary, costs, storedLine(figures.storedBytesPerRun), ...figures.failures],
    [
      atMost('Runs that failed or were wrong', failures.length, 0),
      atLeast('Runs that were open at once', peakOpenRuns, Math.floor(OPEN_SHARE * inFlight)),
      keptUp(catchUpMs),
    ],
  );
}

export async function testMix(bench: Bench, inFlight: number): Promise<Outcome> {
  const model = await startScriptedServer();
  // Playing it again drops the requests that it has kept.
  const script: typeof reply = (request) => {
    model.play(script);
    return reply(request);
  };
  model.play(script);
  const embeddings = await startEmbeddingServer();
  const env = {
    ...{ ...model.env, PREMISE_MODEL_KEY: '', PREMISE_MODEL_PROVIDER: 'openai', PREMISE_FALLBACK_MODEL: '' },
    ...{ PREMISE_EMBEDDING_URL: embeddings.url, PREMISE_EMBEDDING_MODEL: 'words-384', PREMISE_RERANKER_MODEL: 'off' },
    PREMISE_LOAD: fileURLToPath(new URL('agents.js', import.meta.url)),
    PREMISE_BUILT_IN_AGENTS: 'on',
    WRITE_SLOTS: String(inFlight),
  };
  try {
    return await withPremise(bench, { services: ['manager', 'memory', 'worker'], env }, (premise) =>
      measure(premise, bench, inFlight),
    );
  } finally {
    embeddings.close();
    await model.close();
  }
}
