import { table } from '#app/cli/terminal.js';
import { mapValues, sum, type Usage } from './processes.js';

/** What some steps cost each process. */
export interface Cost {
  readonly cpuMicrosecondsPerStep: Record<string, number>;
  /** At their end. */
  readonly memoryMiB: Record<string, number>;
}

export function costBetween(before: Record<string, Usage>, after: Record<string, Usage>, steps: number): Cost {
  return {
    cpuMicrosecondsPerStep: mapValues(after, ({ cpuSeconds }, name) =>
      Math.round((1e6 * (cpuSeconds - (before[name]?.cpuSeconds ?? 0))) / steps),
    ),
    memoryMiB: mapValues(after, ({ memoryMiB }) => Math.round(memoryMiB)),
  };
}

export function total(byProcess: Record<string, number>): number {
  return sum(Object.values(byProcess));
}

export function costTable({ cpuMicrosecondsPerStep: cpu, memoryMiB }: Cost): string {
  const row = (name: string, values: Record<string, number>): string[] => [
    name,
    ...[...Object.values(values), total(values)].map(String),
  ];
  return table([['', ...Object.keys(cpu), 'all'], row('CPU per step, in µs', cpu), row('Memory, in MiB', memoryMiB)]);
}
