import { randomBytes } from 'node:crypto';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { CallBatch } from '#lib/contracts/generated/premise/v1/bus.js';
import { utf8 } from '#lib/contracts/text.js';
import { systemClock } from '#lib/platform/clock.js';
import { PremiseError } from '#lib/platform/errors.js';
import { connectTo, eventually, freshName, useNats } from '../testing/real-stores.js';
import { BusClient, type CallOptions } from './bus-client.js';
import { BusServer, type CallHandler } from './bus-server.js';
import { ownerChangedSubject, partitionSubject, serviceSubject } from './subjects.js';

const server = useNats();
const echo: CallHandler = async ({ body }) => body;

async function openBus() {
  const service = freshName();
  const nats = await connectTo(server());
  const client = new BusClient(nats, service);
  onTestFinished(() => client.close());
  return {
    nats,
    client,
    service,
    subject: serviceSubject(service),
    call: (body: string | Uint8Array, options: Partial<CallOptions> = {}) =>
      client.call('method', { tenant: 'acme' }, Buffer.from(body), { patienceMs: 30_000, ...options }),
    async serve(handle: CallHandler): Promise<void> {
      const own = await connectTo(server());
      new BusServer(own).listen(serviceSubject(service), handle, service);
      await own.core.flush();
    },
  };
}

describe('the bus', () => {
  it.each([256 * 1024, 1_100_000, 5_000_000])('carries %i bytes each way, and keeps none', async (size) => {
    const bus = await openBus();
    await bus.serve(echo);
    const body = randomBytes(size);
    expect(body.equals(await bus.call(body))).toBe(true);
    await eventually(async () => expect((await bus.nats.findStream('PREMISE_PARCELS'))?.state.messages ?? 0).toBe(0));
  });

  it('gives each of many calls its own answer, though they overfill a message', async () => {
    const bus = await openBus();
    await bus.serve(echo);
    const bodies = Array.from({ length: 500 }, (_, n) => randomBytes(n % 50 === 0 ? 250_000 : 20));
    const answers = await Promise.all(bodies.map((body) => bus.call(body)));
    expect(bodies.filter((body, n) => !body.equals(answers[n]!))).toEqual([]);
  });

  it('carries errors with their codes, and repeats only what is unavailable', async () => {
    const bus = await openBus();
    const heard: string[] = [];
    await bus.serve(async ({ body }) => {
      const tries = heard.push(utf8(body));
      if (utf8(body) === 'refused') throw new PremiseError('refused', 'no');
      if (utf8(body) === 'bug') throw new Error('x'.repeat(2_000_000));
      if (tries < 4) throw new PremiseError('unavailable', 'not yet');
      return body;
    });
    await expect(bus.call('refused')).rejects.toMatchObject({ code: 'refused', message: 'no' });
    await expect(bus.call('bug')).rejects.toMatchObject({ code: 'internal' });
    expect(utf8(await bus.call('busy'))).toBe('busy');
    expect(heard).toEqual(['refused', 'bug', 'busy', 'busy']);
  });

  it('says that nobody serves, or with patience waits until somebody does', async () => {
    const bus = await openBus();
    await expect(bus.call('now', { patienceMs: 0 })).rejects.toThrow('no replica is serving');
    await expect(bus.client.partitions()).rejects.toThrow('it has not started yet');
    const patient = bus.call('later');
    await bus.serve(echo);
    expect(utf8(await patient)).toBe('later');
  });

  it('repeats a call as soon as its partition has a new owner, whether it was resting or unanswered', async () => {
    const { nats, client, service } = await openBus();
    // No rest ends by itself.
    const rests = vi.spyOn(systemClock, 'after').mockReturnValue(() => undefined);
    onTestFinished(() => rests.mockRestore());
    const subject = partitionSubject(service, 3);
    const answer = client.call('method', { tenant: 'acme', partition: 3 }, Buffer.from('a'), { patienceMs: 30_000 });
    await eventually(() => expect(rests).toHaveBeenCalled());

    const silent = vi.fn<CallHandler>(() => new Promise(() => undefined));
    const stop = new BusServer(nats).listen(subject, silent);
    nats.tell(ownerChangedSubject(service, 3));
    await eventually(() => expect(silent).toHaveBeenCalled());
    stop();
    new BusServer(nats).listen(subject, echo);
    nats.tell(ownerChangedSubject(service, 3));
    expect(utf8(await answer)).toBe('a');
  });

  it('ends a held call when its caller leaves, or the client closes', async () => {
    const bus = await openBus();
    await bus.serve(() => new Promise(() => undefined));
    const holdMs = 3_600_000;
    const kept = bus.call('kept', { holdMs });
    await expect(bus.call('left', { holdMs, signal: AbortSignal.timeout(20) })).rejects.toThrow('the caller has left');
    bus.client.close();
    await expect(kept).rejects.toThrow('this service is stopping');
  });

  it('goes on after a message that is not a call, or not a reply', async () => {
    const bus = await openBus();
    await bus.serve(echo);
    const garbage = Buffer.from([255, 255, 255]);
    const call = { id: 1, method: 'method', tenant: '', aggregateId: '', body: garbage, parcel: undefined };
    bus.nats.tell(bus.subject, garbage);
    bus.nats.tell(bus.subject, CallBatch.encode({ replySubject: '', calls: [call] }).finish());
    bus.nats.subscribe(bus.subject, ({ data }) => bus.nats.tell(CallBatch.decode(data).replySubject, garbage));

    for (const body of ['first', 'second']) expect(utf8(await bus.call(body, { patienceMs: 0 }))).toBe(body);
  });
});
