// The tests that the command offers in place of its default. Each is loaded only when it is asked for.
import { resolve } from 'node:path';
import { READINGS_AT_ONCE } from './memory/streams.js';
import type { Bench, Outcome } from './bench.js';
import { withPremise } from './premise.js';

export interface Test {
  readonly flag: string;
  readonly about: string;
  /** The number that may follow the flag. */
  readonly size?: { readonly preset: number; readonly least: number; readonly most: number };
  readonly run: (bench: Bench, size: number) => Promise<Outcome>;
}

async function testMemory(bench: Bench, records: number | undefined, readingsAtOnce: number): Promise<Outcome> {
  const { measureRecall, recallReport } = await import('./memory/recall.js');
  const { measureStreams, streamsReport } = await import('./memory/streams.js');
  const rig = { ...bench, keep: bench.keep && resolve(bench.keep) };
  const recall = records ? await measureRecall(rig, records) : undefined;
  if (recall && !bench.json) console.log(`${recallReport(recall)}\n`);
  const streams = await measureStreams(rig, readingsAtOnce);
  return { figures: { recall, streams }, text: streamsReport(streams), met: recall?.met !== false && streams.met };
}

export const TESTS: readonly Test[] = [
  {
    flag: 'peers',
    about: 'the same runs on Premise, Restate, DBOS, Temporal and LangGraph, in turn',
    run: async (bench) => (await import('./comparison/compare.js')).testPeers(bench),
  },
  {
    flag: 'open-loop',
    about: 'the time of a run at fixed rates of arrival',
    run: async (bench) => (await import('./open-loop.js')).testOpenLoop(bench),
  },
  {
    flag: 'mix',
    about: 'this many runs in flight, with model calls of a second, recall and 10 KB payloads',
    size: { preset: 5_000, least: 1, most: 10_000 },
    run: async (bench, inFlight) => (await import('./mix/mix.js')).testMix(bench, inFlight),
  },
  {
    flag: 'effects',
    about: 'the same steps as effects, through the gate',
    run: async (bench) => (await import('./effects.js')).testEffects(bench),
  },
  {
    flag: 'soak',
    about: "each process's memory through 20 minutes of load",
    run: async (bench) => (await import('./soak.js')).testSoak(bench),
  },
  {
    flag: 'flat',
    about: 'the cost of a step late in a long run, and with a full store',
    run: async (bench) => (await import('./flat/flat.js')).testFlat(bench),
  },
  {
    flag: 'shares',
    about: "each one's share of the load, as managers and workers are added up to this many",
    size: { preset: 4, least: 2, most: 32 },
    run: async (bench, most) => (await import('./shares.js')).testShares(bench, most),
  },
  {
    flag: 'start',
    about: 'a second start of `premise dev`, and `premise --help` against a bare node',
    run: async (bench) => (await import('./start.js')).testStart(bench),
  },
  {
    flag: 'waiting',
    about: "the manager's memory while this many runs wait for approval",
    size: { preset: 100_000, least: 1, most: 10_000_000 },
    async run(bench, runs) {
      const { measureWaiting, waitingReport } = await import('./waiting.js');
      const figures = await withPremise(bench, {}, ({ system, client }) =>
        measureWaiting(system, client, { ...bench, runs }),
      );
      return { figures, text: waitingReport(figures), met: figures.withinTwiceIdle };
    },
  },
  {
    flag: 'withdraw',
    about: 'one correction that supersedes this many waiting runs',
    size: { preset: 1_000, least: 1, most: 1_000_000 },
    async run(bench, runs) {
      const { measureWithdrawal, withdrawalReport } = await import('./withdrawal.js');
      const env = { PREMISE_EMBEDDING_MODEL: 'off', PREMISE_BUILT_IN_AGENTS: 'on' };
      const figures = await withPremise(
        bench,
        { services: ['manager', 'worker', 'memory', 'belief'], env },
        ({ client }) => measureWithdrawal(client, { ...bench, runs }),
      );
      return { figures, text: withdrawalReport(figures), met: figures.untouched >= runs };
    },
  },
  {
    flag: 'memory',
    about: 'recall among this many records and ten times as many, then streams',
    size: { preset: 30_000, least: 100, most: 300_000 },
    run: (bench, records) => testMemory(bench, records, READINGS_AT_ONCE),
  },
  {
    flag: 'streams',
    about: 'only streams, with this many readings in a request',
    size: { preset: READINGS_AT_ONCE, least: 1, most: 1_000 },
    run: (bench, atOnce) => testMemory(bench, undefined, atOnce),
  },
  {
    flag: 'beliefs',
    about: 'a graph of this many hypotheses beside hypotree, and one of ten times as many',
    size: { preset: 10_000, least: 100, most: 50_000 },
    async run({ folder, profileDir, signal }, hypotheses) {
      const { graphReport, measureGraph } = await import('./beliefs/graph.js');
      const figures = await measureGraph(folder, profileDir, signal, hypotheses);
      return { figures, text: graphReport(figures), met: figures.met };
    },
  },
  {
    flag: 'console',
    about: 'the console in Chromium, with this many runs and 5,000 hypotheses',
    size: { preset: 100_000, least: 100, most: 10_000_000 },
    async run({ folder, profileDir, signal }, runs) {
      const { consoleReport, measureConsole } = await import('./console.js');
      const figures = await measureConsole({ dataDir: resolve(folder, 'data'), profileDir }, runs, signal);
      return { figures, text: consoleReport(figures), met: true };
    },
  },
];
