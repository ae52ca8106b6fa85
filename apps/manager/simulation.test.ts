import { describe, expect, it } from 'vitest';
import { FAULTS } from '#lib/log/testing/network.js';
import { seedsToRun } from '#lib/log/testing/simulation.js';
import { runScenario, type Sabotage } from './testing/run-scenario.js';
import { STORIES } from './testing/stories.js';
import { storyScenario } from './testing/story-scenario.js';
import { KINDS } from './testing/workload.js';

const seeds = seedsToRun(50);
/** Fewer seeds than this need not meet everything. */
const ENOUGH_SEEDS = 50;

const WANTED = [
  ...FAULTS,
  ...['offerLost', 'offerDuplicated', 'offerRedelivered', 'ackLost', 'queueVanished', 'hintLost', 'hintFalse'],
  ...['workerCrash', 'workerPause', 'workerDrain', 'workerClockSkew'],
  ...['effectDeclined', 'effectRequestLost', 'effectReplyLost', 'effectTriedAgain', 'effectReplayed'],
  ...['settledAsHappened', 'settledAsNotHappened', 'journalReplayed', 'suspended', 'planSuperseded'],
  ...['WORKER_LOST', 'WORK_FAILED', 'TIMED_OUT', 'CONTRACT_UNMET'],
  ...['claimRefused', 'heartbeatRefused', 'journalRefused', 'gateRefused', 'reportRefused'],
  ...['cancelled', 'deadlinePassed', 'resubmitted', 'watchResumed'],
  ...Object.keys(KINDS).map((kind) => `${kind} run`),
];

const ENOUGH_STORY_SEEDS = 25;
const WANTED_IN_STORIES = [
  ...['workerCrash', 'workerPause', 'workerDrain', 'effectDeclined', 'effectRequestLost', 'effectReplyLost'],
  ...['settledAsHappened', 'settledAsNotHappened', 'reconciledAsHappened', 'reconciledAsNotHappened'],
  ...['effectAdopted', 'keyLetGo', 'callHeld', 'usagePresumed', 'childClosing', 'compensates', 'refreshesFor'],
  ...Object.keys(STORIES).map((name) => `${name} story`),
];

async function runSabotaged(sabotage: Sabotage): Promise<void> {
  for (let seed = 1; seed <= 20; seed++) await runScenario(seed, sabotage);
}

describe('the manager and its workers under faults', () => {
  it('keep their invariants, and come to rest', { timeout: 120_000 + 5_000 * seeds.length }, async () => {
    const met = new Set<string>();
    for (const seed of seeds) {
      const { sim, world } = await runScenario(seed);
      for (const [fault, count] of Object.entries(sim.faults)) if (count > 0) met.add(fault);
      for (const name of world.met) met.add(name);
    }
    if (seeds.length >= ENOUGH_SEEDS) expect(WANTED.filter((name) => !met.has(name))).toEqual([]);
  });

  it('give one history for one seed', async () => {
    const history = async (seed: number) => {
      const { sim, fleet, queue } = await runScenario(seed);
      return { log: sim.audit.fingerprint, logged: fleet.logged, offers: queue.offered, atMs: sim.scheduler.now() };
    };
    const first = await history(7);
    expect(await history(7)).toEqual(first);
    expect((await history(8)).log).not.toBe(first.log);
  });

  it('fail when the fence is taken out', async () => {
    await expect(runSabotaged({ fenced: false })).rejects.toThrow(
      /^seed \d+: (an epoch has one writer|the index is not a prefix of the log)/,
    );
  });

  it('pay twice, and are caught, when a client denies a payment that happened', async () => {
    await expect(runSabotaged({ truthful: false })).rejects.toThrow(/^seed \d+: the effect of \w+ executed twice/);
  });
});

describe('runs that move money under faults', () => {
  const storySeeds = seedsToRun(ENOUGH_STORY_SEEDS);

  it('do to the bank what they should, and no more', { timeout: 120_000 + 5_000 * storySeeds.length }, async () => {
    const met = new Set<string>();
    for (const seed of storySeeds) for (const name of (await storyScenario(seed)).world.met) met.add(name);
    if (storySeeds.length >= ENOUGH_STORY_SEEDS) expect(WANTED_IN_STORIES.filter((name) => !met.has(name))).toEqual([]);
  });

  it.each([
    ['refunds', 'key', 'an order was refunded twice'],
    ['approvedCalls', 'approval', 'what was transferred is what was approved'],
    ['sharedDollar', 'cost', 'a budget of a dollar was passed'],
    ['saga', 'compensation', 'a booking outlived its plan'],
    ['train', 'maxAge', 'only a train that runs is paid for'],
  ] as const)('are caught in the story of %s without its %s', async (story, omitted, complaint) => {
    await expect(storyScenario(1, { story, omitted })).rejects.toThrow(complaint);
  });
});
