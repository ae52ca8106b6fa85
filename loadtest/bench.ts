import { table } from '#app/cli/terminal.js';
import { rounded } from './workload.js';

export const DEFAULT_ROUNDS = 3;

/** The command's options. One that is missing has a default in each test. */
export interface Options {
  readonly seconds?: number;
  readonly concurrency: number;
  readonly steps: number;
  readonly rounds?: number;
  readonly only?: string[];
  readonly node?: string;
  readonly rate?: number[];
  readonly long: number;
  readonly stored: number;
  readonly partitions?: number;
  readonly keep?: string;
  readonly json?: boolean;
}

/** What a test is given. */
export interface Bench extends Options {
  /** Empty, and removed afterwards. */
  readonly folder: string;
  readonly profileDir: string | undefined;
  readonly signal: AbortSignal;
}

export interface Outcome {
  /** For `--json`. */
  readonly figures: object;
  readonly text: string;
  /** False makes the exit status 1. */
  readonly met: boolean;
}

/** A figure with the bounds that it should keep. */
export interface Target {
  readonly name: string;
  readonly value: number;
  readonly wanted: string;
  readonly met: boolean;
}

export function atLeast(name: string, value: number, least: number): Target {
  return { name, value: rounded(value), wanted: `at least ${rounded(least)}`, met: value >= least };
}

export function atMost(name: string, value: number, most: number): Target {
  return { name, value: rounded(value), wanted: `at most ${rounded(most)}`, met: value <= most };
}

export function judged(figures: object, paragraphs: readonly string[], targets: readonly Target[]): Outcome {
  const verdicts = targets.map(({ name, value, wanted, met }) => [met ? 'met' : 'MISSED', name, `${value}`, wanted]);
  const met = targets.every((target) => target.met);
  return { figures: { ...figures, targets, met }, text: [...paragraphs, table(verdicts)].join('\n\n').trimEnd(), met };
}
