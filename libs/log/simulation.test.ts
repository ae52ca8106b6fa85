import { describe, expect, it } from 'vitest';
import { INLINE_COMMIT_BYTES } from './format.js';
import { LedgerScenario } from './testing/ledger-scenario.js';
import { FAULTS } from './testing/network.js';
import { seedsToRun } from './testing/simulation.js';

const seeds = seedsToRun(60);
/** Fewer seeds than this need not meet every fault. */
const ENOUGH_SEEDS = 40;

describe('the log under faults', () => {
  it('keeps its invariants, and comes to rest', { timeout: 120_000 + 2_000 * seeds.length }, async () => {
    const met = new Set<string>();
    for (const seed of seeds) {
      const { sim, seen } = await new LedgerScenario(seed).run();
      const commits = sim.audit.all().flatMap((truth) => truth.commits);
      const events = sim.audit.all().flatMap((truth) => truth.events);
      for (const [name, count] of Object.entries({ ...sim.faults, ...seen })) if (count > 0) met.add(name);
      for (const { type } of events) met.add(type);
      if (commits.some(({ bytes }) => bytes.length > INLINE_COMMIT_BYTES)) met.add('largeCommit');
      if (commits.some(({ commit }) => commit.contents[0]?.place?.$case === 'object')) met.add('largeContent');
    }
    if (seeds.length < ENOUGH_SEEDS) return;
    const outcomes = ['answer', 'repeat', 'noChange', 'refusal', 'keyReused', 'failure', 'read', 'history'];
    const wanted = [...FAULTS, ...outcomes, 'paid', 'jobFinished', 'largeCommit', 'largeContent'];
    expect(wanted.filter((name) => !met.has(name))).toEqual([]);
  });

  it('gives one history for one seed', async () => {
    const history = async (seed: number) => {
      const { sim, seen } = await new LedgerScenario(seed).run();
      return { log: sim.audit.fingerprint, faults: sim.faults, seen, endedAtMs: sim.scheduler.now() };
    };
    const first = await history(7);
    expect(await history(7)).toEqual(first);
    expect((await history(8)).log).not.toBe(first.log);
  });

  it('fails when the fence is taken out', async () => {
    const runUnfenced = async () => {
      for (let seed = 1; seed <= 10; seed++) await new LedgerScenario(seed, false).run();
    };
    await expect(runUnfenced()).rejects.toThrow(
      /^seed \d+: (an epoch has one writer|the index is not a prefix of the log)/,
    );
  });
});
