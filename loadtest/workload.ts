import { closeSync, fsyncSync, openSync, writeSync } from 'node:fs';
import type { Client, PlanFile } from '#lib/sdk/index.js';

/** What some clients saw, each starting a run as soon as its last one ended. */
export interface Measurement {
  readonly runs: number;
  readonly seconds: number;
  readonly medianMs: number;
  readonly p99Ms: number;
}

/** A run of no-op steps in sequence, each of which adds one to `n`. It gives the last step's result. */
export type Count = (n: number) => Promise<unknown>;

/** `field` leads from the tool's output to the count, as in `.n`. */
export function countingPlan(steps: number, tool = 'next', field = ''): PlanFile {
  return {
    goal: 'Count',
    steps: Array.from({ length: steps }, (_, index) => ({
      id: `s${index}`,
      tool,
      needs: index === 0 ? [] : [`s${index - 1}`],
      input: { n: index === 0 ? '${input.n}' : `\${steps.s${index - 1}${field}}` },
    })),
    result: `\${steps.s${steps - 1}${field}}`,
  };
}

export function countingOn(client: Client, steps: number, tool?: string): Count {
  const plan = JSON.stringify(countingPlan(steps, tool));
  return async (n) => {
    const { id, status, reason, result } = await client.run({ plan, input: { n } });
    if (status !== 'succeeded') throw new Error(`run ${id} is ${status}: ${reason}`);
    return result;
  };
}

/** Runs that count, on Premise or on any other system. Each result is checked. */
export class Workload {
  private readonly count: Count;
  private started = 0;

  constructor(
    on: Client | Count,
    readonly steps: number,
  ) {
    this.count = typeof on === 'function' ? on : countingOn(on, steps);
  }

  /** Starts runs for `seconds`, and measures until the last has ended. */
  async drive(concurrency: number, seconds: number, signal?: AbortSignal): Promise<Measurement> {
    const beganAtMs = performance.now();
    const latenciesMs: number[] = [];
    const client = async (): Promise<void> => {
      do latenciesMs.push(await this.runOnce(signal));
      while (performance.now() - beganAtMs < seconds * 1_000);
    };
    await Promise.all(Array.from({ length: concurrency }, client));
    return {
      runs: latenciesMs.length,
      seconds: (performance.now() - beganAtMs) / 1_000,
      medianMs: quantile(latenciesMs, 0.5),
      p99Ms: quantile(latenciesMs, 0.99),
    };
  }

  /** Gives the run's time in milliseconds. */
  async runOnce(signal?: AbortSignal): Promise<number> {
    signal?.throwIfAborted();
    const n = ++this.started;
    const beganAtMs = performance.now();
    const result = await this.count(n);
    if (result !== n + this.steps) throw new Error(`${this.steps} steps counted from ${n} to ${String(result)}`);
    return performance.now() - beganAtMs;
  }
}

/** The median time of a small append with its fsync: what this disk lets any durable step cost at the least. */
export function bareFsyncMs(path: string): number {
  const file = openSync(path, 'a');
  const timesMs = Array.from({ length: 300 }, () => {
    const beganAtMs = performance.now();
    writeSync(file, Buffer.alloc(512));
    fsyncSync(file);
    return performance.now() - beganAtMs;
  });
  closeSync(file);
  return quantile(timesMs, 0.5);
}

export function quantile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(fraction * values.length) - 1)] ?? NaN;
}

/** Of an even number of values, the mean of the middle two. */
export function median(values: readonly number[]): number {
  const upper = -quantile(
    values.map((value) => -value),
    0.5,
  );
  return Number(((quantile(values, 0.5) + upper) / 2).toPrecision(12));
}

export function rounded(value: number): number {
  return Number(value.toPrecision(3));
}
