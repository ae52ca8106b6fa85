// From each system's rounds to medians, and from those to the targets.
import { availableParallelism } from 'node:os';
import { table } from '#app/cli/terminal.js';
import { atLeast, atMost, judged, type Outcome, type Target } from '../bench.js';
import type { LoopFigures } from '../closed-loop.js';
import { total, type Cost } from '../cost.js';
import { keptUp } from '../premise.js';
import { mapValues } from '../processes.js';
import { median } from '../workload.js';
import type { Contender } from './contenders.js';

export interface Entry {
  readonly contender: Contender;
  readonly version?: string;
  readonly rounds: LoopFigures[];
  /** Why it has no figures. A system that fails in any round has none. */
  failure?: string;
}

export interface Setting {
  readonly node: string;
  readonly concurrency: number;
  readonly steps: number;
  readonly seconds: number;
  readonly rounds: number;
  readonly bareFsyncMs: number;
}

const MEASURES = {
  stepsPerSecond: (round: LoopFigures) => round.stepsPerSecond,
  singleRunMs: (round: LoopFigures) => round.singleRunMs,
  cpuMicrosecondsPerStep: (round: LoopFigures) => total(round.cpuMicrosecondsPerStep),
  memoryMiB: (round: LoopFigures) => total(round.memoryMiB),
};
type Measure = keyof typeof MEASURES;

/** Each figure is the median of its rounds. */
interface Summary extends Record<Measure, number> {
  readonly name: string;
  readonly delegates: boolean;
  readonly version: string | undefined;
  readonly range: Record<string, [least: number, most: number]>;
  readonly byProcess: Cost;
  readonly rounds: readonly LoopFigures[];
}

function summaryOf({ contender: { name, delegates }, version, rounds }: Entry): Summary {
  const values = mapValues(MEASURES, (measure) => rounds.map(measure));
  const byProcess = (key: keyof Cost): Record<string, number> =>
    mapValues(rounds[0]?.[key] ?? {}, (_, process) => median(rounds.map((round) => round[key][process] ?? NaN)));
  return {
    ...{ name, delegates, ...(mapValues(values, median) as Record<Measure, number>), version },
    range: mapValues(values, (all) => [Math.min(...all), Math.max(...all)]),
    byProcess: { cpuMicrosecondsPerStep: byProcess('cpuMicrosecondsPerStep'), memoryMiB: byProcess('memoryMiB') },
    rounds,
  };
}

function targetsOf(systems: readonly Summary[]): Target[] {
  const ours = systems.find(({ name }) => name === 'premise');
  if (!ours) return [];
  const peers = systems.filter((system) => system !== ours).sort((a, b) => b.stepsPerSecond - a.stepsPerSecond);
  const [fastest] = peers;
  const delegating = peers.filter(({ delegates }) => delegates);
  const [busiest] = delegating;
  const [quickest] = delegating.toSorted((a, b) => a.singleRunMs - b.singleRunMs);
  const throughput = (peer: Summary, least: number): Target =>
    atLeast(`Steps a second, in times those of ${peer.name}`, ours.stepsPerSecond / peer.stepsPerSecond, least);
  const catchUpMs = Math.max(...ours.rounds.map(({ projectionCatchUpMs }) => projectionCatchUpMs ?? NaN));
  return [
    busiest && throughput(busiest, 4),
    fastest && { ...throughput(fastest, 1), wanted: 'above 1', met: ours.stepsPerSecond > fastest.stepsPerSecond },
    quickest &&
      atMost(`One run alone, in times that of ${quickest.name}`, ours.singleRunMs / quickest.singleRunMs, 1 / 3),
    keptUp(catchUpMs),
  ].filter((target) => target !== undefined);
}

export function comparison(entries: readonly Entry[], setting: Setting): Outcome {
  const systems = entries.filter(({ failure }) => !failure).map(summaryOf);
  const unmeasured = entries.flatMap(({ contender: { name }, failure }) => (failure ? { name, reason: failure } : []));
  const cores = availableParallelism();
  const { node, concurrency, steps, rounds, bareFsyncMs } = setting;
  const spread = (system: Summary): string[] =>
    (Object.keys(MEASURES) as Measure[]).map((key) => `${system[key]} (${system.range[key]?.join(' to ')})`);
  const processes = ({ byProcess: { cpuMicrosecondsPerStep, memoryMiB } }: Summary): string =>
    Object.entries(cpuMicrosecondsPerStep)
      .map(([name, used]) => `${name} ${used} / ${memoryMiB[name]}`)
      .join(', ');
  const paragraphs = [
    `Runs of ${steps} steps, on Node ${node} and ${cores} cores, where a bare fsync takes ${bareFsyncMs} ms.\n` +
      `Each figure is the median of ${rounds} rounds, with their range.`,
    table([
      [
        'SYSTEM',
        'DELEGATES',
        `STEPS/S, ${concurrency} AT A TIME`,
        'ONE RUN ALONE, MS',
        'CPU PER STEP, µS',
        'MEMORY, MIB',
      ],
      ...systems.map((system) => [system.name, system.delegates ? 'yes' : 'no', ...spread(system)]),
    ]),
    table([['SYSTEM', 'µS PER STEP / MIB, BY PROCESS'], ...systems.map((system) => [system.name, processes(system)])]),
    table([['SYSTEM', 'WITH'], ...systems.map(({ name, version = '' }) => [name, version])]),
    ...unmeasured.map(({ name, reason }) => `${name} was not measured: ${reason}`),
  ];
  return judged({ systems, unmeasured, ...setting, cores }, paragraphs, [
    ...targetsOf(systems),
    atLeast('Systems that were measured', systems.length, entries.length),
  ]);
}
