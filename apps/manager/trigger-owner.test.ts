import { describe, expect, it } from 'vitest';
import { kindOf, runIdOf, triggerId } from '#lib/contracts/aggregate-ids.js';
import {
  PutTriggerRequest,
  WebhookAuth,
  type TriggerSpec,
} from '#lib/contracts/generated/premise/v1/trigger_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { type Method } from '#lib/contracts/methods.js';
import { seedsToRun } from '#lib/log/testing/simulation.js';
import { hasCode } from '#lib/platform/errors.js';
import { tool } from '#lib/sdk/definitions.js';
import { triggerDecider } from '#lib/triggers/trigger-decider.js';
import { kinds } from './manager-decider.js';
import { Cluster } from './testing/cluster.js';
import { SECRET } from './testing/world.js';

const tenant = 'north';
const TOKEN = `${SECRET}-token-of-the-hook`;

function triggersIn(seed: number) {
  const define = () => [tool({ name: 'look', input: { type: 'object' }, run: () => 1 })];
  const tuning = { snapshotFloorBytes: 600, idleMs: seed % 2 ? 100 : 2_000, tickMs: 500 };
  const { sim, peers } = new Cluster({ seed, workers: 1, define, tuning });
  async function call<Request, Response>(method: Method<Request, Response>, name: string, request: Request) {
    for (; ; await sim.sleep(50)) {
      try {
        return await peers.call(method, { tenant, id: triggerId(name) }, request);
      } catch (error) {
        if (!hasCode(error, 'unavailable')) throw error;
      }
    }
  }
  const put = (name: string, spec: Partial<TriggerSpec>, secret?: string) =>
    call(
      managerMethods.putTrigger,
      name,
      PutTriggerRequest.fromPartial({ key: 'k', secret, spec: { name, agent: 'look', ...spec } }),
    );
  return {
    sim,
    call,
    put,
    putHook: () => put('hook', { source: { $case: 'webhook', value: { auth: WebhookAuth.BEARER } } }, TOKEN),
    deliver: (id: string) =>
      call(managerMethods.deliver, 'hook', {
        headers: { authorization: `Bearer ${TOKEN}`, 'idempotency-key': id },
        body: Buffer.from(JSON.stringify({ note: SECRET })),
        requestId: String(sim.random.next()),
      }),
    runIds: () => sim.audit.all().flatMap(({ address: { id } }) => (kindOf(id) === 'run' ? [id] : [])),
    /** The runs that a trigger's committed firings name. */
    fired: (name: string) =>
      sim.audit.of({ tenant, id: triggerId(name) }).events.flatMap((tagged) => {
        const { event } = kinds.eventOf('trigger', tagged);
        return event?.$case === 'triggerFired' ? [runIdOf(tenant, event.value.submitKey)] : [];
      }),
    noneOwed: () =>
      sim.audit
        .all()
        .every(({ state }) => state.kind !== 'trigger' || !triggerDecider.busy(kinds.stateOf('trigger', state))),
  };
}

describe('triggers', () => {
  it.each(seedsToRun(12))(
    'start one run for each firing and each delivery id under faults, with seed %i',
    async (seed) => {
      const { sim, call, put, putHook, deliver, runIds, fired, noneOwed } = triggersIn(seed);
      const answered = new Set<string>();
      sim.spawn(async () => {
        await put('clock', { source: { $case: 'schedule', value: { cron: '* * * * * *', timeZone: '' } } });
        await sim.sleep(25_000);
        await call(managerMethods.deleteTrigger, 'clock', { name: 'clock', key: 'k' });
      });
      for (let count = 0; count < 45; count++) {
        sim.spawn(async () => {
          await putHook();
          await sim.sleep(sim.random.between(0, 15_000));
          answered.add((await deliver(`delivery-${count % 15}`)).runId);
        });
      }
      await sim.run(15_000, noneOwed);
      expect(answered.size).toBe(15);
      expect(fired('hook').sort()).toEqual([...answered].sort());
      expect(fired('clock').length).toBeGreaterThan(3);
      expect(runIds().sort()).toEqual([...fired('hook'), ...fired('clock')].sort());
      expect(sim.errors).toEqual([]);
    },
  );

  it('know a delivery that has left their memory', async () => {
    const { sim, putHook, deliver, fired, noneOwed } = triggersIn(2);
    const others = triggerDecider.rememberedCommands + 50;
    sim.spawn(async () => {
      await putHook();
      const first = await deliver('first');
      for (let sent = 0; sent < others; sent += 50) {
        await Promise.all(Array.from({ length: 50 }, (_, index) => deliver(String(sent + index))));
      }
      expect(await deliver('first')).toEqual(first);
    });
    await sim.run(0, noneOwed);
    expect(fired('hook')).toHaveLength(others + 1);
  });

  it('let no stream of wrong senders grow the log by more than a message a second', async () => {
    const { sim, call, putHook, deliver, noneOwed } = triggersIn(4);
    const messages = () => sim.streams.reduce((sum, stream) => sum + stream.messages.length, 0);
    const wrong = { headers: { authorization: 'Bearer wrong' }, body: Buffer.from('{}'), requestId: 'r' };
    const codes: Promise<string>[] = [];
    let appended = NaN;
    sim.spawn(async () => {
      await putHook();
      const before = messages();
      for (let sent = 0; sent < 100; sent++, await sim.sleep(30))
        codes.push(call(managerMethods.deliver, 'hook', wrong).then(String, ({ code }) => code));
      expect(new Set(await Promise.all(codes))).toEqual(new Set(['unauthenticated']));
      appended = messages() - before;
      expect((await deliver('right')).runId).not.toBe('');
    });
    await sim.run(0, noneOwed);
    expect(appended).toBeGreaterThan(0);
    expect(appended).toBeLessThanOrEqual(5);
  });

  it('record a submit that is refused', async () => {
    const { sim, call, put, runIds } = triggersIn(1);
    sim.spawn(async () => {
      await put('clock', {
        source: { $case: 'schedule', value: { cron: '* * * * *', timeZone: '' } },
        inputJson: '"${event.time}"',
      });
      await sim.sleep(65_000);
      const { trigger } = await call(managerMethods.getTrigger, 'clock', { name: 'clock' });
      expect(trigger!.firings.at(-1)).toMatchObject({
        number: 1,
        errorMessage: { text: expect.stringMatching(/does not suit look/) },
      });
    });
    await sim.run(0);
    expect(runIds()).toEqual([]);
  });
});
