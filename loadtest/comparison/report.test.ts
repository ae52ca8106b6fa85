import { describe, expect, it } from 'vitest';
import { CONTENDERS } from './contenders.js';
import { comparison, type Entry } from './report.js';

const setting = { node: 'v24.0.0', concurrency: 64, steps: 10, seconds: 10, rounds: 3, bareFsyncMs: 1 };

function entry(name: string, throughputs: number[], singleRunMs: number, projectionCatchUpMs = 50): Entry {
  const cost = { cpuMicrosecondsPerStep: { server: 70, client: 30 }, memoryMiB: { server: 200, client: 50 } };
  const rest = { singleRunMs, projectionCatchUpMs, medianRunMs: 1, p99RunMs: 1, runs: 1, ...cost };
  return {
    contender: CONTENDERS.find((contender) => contender.name === name)!,
    rounds: throughputs.map((stepsPerSecond) => ({ stepsPerSecond, ...rest })),
  };
}

const peers = [entry('restate-calls', [700], 120), entry('dbos-queued', [300], 90), entry('langgraph', [3_000], 20)];

describe('the comparison', () => {
  it('gives medians with their range, and the cost of all processes', () => {
    const { figures, met } = comparison([entry('premise', [9_000, 3_100, 2_000], 30), ...peers], setting);
    expect((figures as any).systems[0]).toMatchObject({
      ...{ name: 'premise', delegates: true, stepsPerSecond: 3_100, singleRunMs: 30 },
      ...{ cpuMicrosecondsPerStep: 100, memoryMiB: 250, range: { stepsPerSecond: [2_000, 9_000] } },
    });
    expect(met).toBe(true);
  });

  it.each([
    ['restate-calls', [entry('premise', [2_799], 30), ...peers.slice(0, 2)]],
    ['langgraph', [entry('premise', [3_000], 30), ...peers]],
    ['dbos-queued', [entry('premise', [3_100], 31), ...peers]],
    ['catch up', [entry('premise', [3_100], 30, 1_001), ...peers]],
  ])('misses the one target that names %s', (name, entries) => {
    const { text, met } = comparison(entries, setting);
    expect(text.match(/^MISSED.*/gm)).toEqual([expect.stringContaining(name)]);
    expect(met).toBe(false);
  });

  it('names a system that failed, and is not met without it', () => {
    const failed = { ...entry('temporal', [90], 240), failure: 'its server ended' };
    const { figures, text, met } = comparison([entry('premise', [3_100], 30), failed], setting);
    expect(figures).toMatchObject({ systems: [{ name: 'premise' }], unmeasured: [{ name: 'temporal' }] });
    expect(text).toContain('temporal was not measured: its server ended');
    expect(met).toBe(false);
  });
});
