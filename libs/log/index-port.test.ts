import { describe, expect, it, onTestFinished } from 'vitest';
import { Commit } from '#lib/contracts/generated/premise/v1/log.js';
import { createPglite } from '#test/support/postgres-pglite.js';
import { createPostgres } from '#test/support/postgres.js';
import type { Address } from './decider.js';
import { decodeCommit } from './format.js';
import type { Index, Selection, StoredBatch, StoredCommit } from './ports.js';
import { Database, type Views } from './postgres/database.js';
import { PostgresIndex } from './postgres/postgres-index.js';
import { Projection } from './postgres/projection.js';
import { MemoryIndex } from './in-memory/memory-index.js';
import { freshName, usePostgres } from './testing/real-stores.js';
import { recordingLogger } from './testing/recording-logger.js';

const noViews: Views<unknown> = { tables: [], entities: [], migrations: [], project: async () => undefined };
const at = (id: string, tenant: string = 'acme'): Address => ({ tenant, id });

/** A commit of two events. */
function commit({ tenant, id }: Address, firstEvent: number, changes: Partial<Commit> = {}): StoredCommit {
  const events = [Buffer.from([0, 255, firstEvent]), Buffer.from(id)];
  const receipt = { commandId: `command ${firstEvent}`, requestDigest: Buffer.alloc(16), answer: Buffer.alloc(0) };
  const whole = { ...Commit.decode(new Uint8Array()), tenant, aggregateId: id, firstEvent, events, receipt };
  return decodeCommit(Commit.encode({ ...whole, ...changes }).finish(), 1);
}

function batches(from: number, ...groups: StoredCommit[][]): StoredBatch[] {
  return groups.map((commits, n) => ({ sequence: from + n + 1, commits }));
}

async function firstEvents(index: Index, selection: Selection): Promise<number[]> {
  return (await index.select(0, at('a'), selection)).commits.map((stored) => stored.commit.firstEvent);
}

describe('the index in memory', () => behavesAsAnIndex(() => new MemoryIndex()));

describe.each([
  ['the best Postgres here', createPostgres],
  ['PGlite', createPglite],
])('the index on %s', (_, create) => {
  const postgres = usePostgres(create);
  behavesAsAnIndex(() => {
    const database = new Database(postgres().url, { service: freshName(), generation: 'g', partitions: 2 }, noViews);
    onTestFinished(() => database.close());
    return new PostgresIndex(database, new Projection(database, noViews, (bytes) => bytes, recordingLogger()));
  });
});

function behavesAsAnIndex(open: () => Index): void {
  it('projects only from its checkpoint, which counts empty messages too', async () => {
    const index = open();
    expect(await index.project(0, 1, batches(1, [commit(at('early'), 1)]))).toBe(false);
    expect(await index.project(0, 0, batches(0, [], []))).toBe(true);
    const race = [1, 2, 3].map(() => index.project(0, 2, batches(2, [commit(at('a'), 1)])));
    expect((await Promise.all(race)).sort()).toEqual([false, false, true]);

    expect([await index.checkpoint(0), await index.checkpoint(1)]).toEqual([3, 0]);
    expect(await firstEvents(index, { by: 'snapshot' })).toEqual([1]);
    expect(await index.select(0, at('early'), { by: 'snapshot' })).toEqual({
      checkpoint: 3,
      lastEvent: 0,
      commits: [],
    });
  });

  it('selects commits by range, first event and command', async () => {
    const index = open();
    const mine = [1, 3, 5, 7, 9, 11].map((first) => commit(at('a'), first));
    await index.project(0, 0, batches(0, mine, [commit(at('a', 'other'), 1), commit(at('b'), 1)]));

    expect(await firstEvents(index, { by: 'range', afterEvent: 0 })).toEqual([1, 3, 5, 7, 9, 11]);
    expect(await firstEvents(index, { by: 'range', afterEvent: 3, limit: 2 })).toEqual([3, 5]);
    expect(await firstEvents(index, { by: 'range', afterEvent: 8, limit: 5 })).toEqual([9, 11]);
    expect(await firstEvents(index, { by: 'range', afterEvent: 20 })).toEqual([11]);
    expect(await firstEvents(index, { by: 'firstEvents', firstEvents: [11, 2, 1] })).toEqual([1, 11]);
    expect(await firstEvents(index, { by: 'firstEvents', firstEvents: [] })).toEqual([]);
    expect(await firstEvents(index, { by: 'command', commandId: 'command 5' })).toEqual([5]);
    expect(await firstEvents(index, { by: 'command', commandId: 'command 6' })).toEqual([]);
  });

  it('gives the latest snapshot with the commits after it', async () => {
    const index = open();
    const snapped = (first: number) => ({ ...commit(at('a'), first), snapshot: Uint8Array.of(0, first) });
    await index.project(0, 0, batches(0, [snapped(1)]));
    await index.project(0, 1, batches(1, [snapped(3), snapped(5)], [commit(at('a'), 7)]));

    const found = await index.select(0, at('a'), { by: 'snapshot' });
    expect({ ...found, snapshot: [...found.snapshot!] }).toMatchObject({
      checkpoint: 3,
      lastEvent: 8,
      snapshot: [0, 5],
    });
    expect(await firstEvents(index, { by: 'snapshot' })).toEqual([7]);
    expect((await index.select(0, at('a'), { by: 'range', afterEvent: 0 })).snapshot).toBeUndefined();
  });

  it('keeps awkward names and their bytes unchanged', async () => {
    const index = open();
    const names = ['NULL', '"', '\\', '{a,b}', "'; --", ' ', '$1', '\u{1f600}'.repeat(128)];
    const commits = names.map((name) => commit(at(name, name), 1));
    await index.project(0, 0, batches(0, commits));
    for (const [n, name] of names.entries()) {
      const found = await index.select(0, at(name, name), { by: 'snapshot' });
      expect(found.commits.map(({ bytes }) => [...bytes])).toEqual([[...commits[n]!.bytes]]);
    }
  });

  it("finds a partition's alarms by their latest commits, soonest first", async () => {
    const index = open();
    const wake = (id: string, first: number, wakeAtMs: number) => commit(at(id), first, { wakeAtMs });
    const baseMs = Date.UTC(2030, 0);
    const alarms = [wake('c', 1, baseMs + 3), wake('b', 1, baseMs + 2), wake('a', 1, baseMs + 9), wake('off', 1, 1)];
    await index.project(0, 0, batches(0, alarms));
    await index.project(0, 1, batches(1, [wake('off', 3, 0), wake('a', 3, baseMs + 1)]));
    await index.project(1, 0, batches(0, [wake('elsewhere', 1, 1)]));

    const due = (...ids: string[]) => ({
      checkpoint: 2,
      alarms: ids.map((id, n) => ({ address: at(id), atMs: baseMs + n + 1 })),
    });
    expect(await index.due(0, baseMs, 9)).toEqual(due());
    expect(await index.due(0, baseMs + 2.5, 9)).toEqual(due('a', 'b'));
    expect(await index.due(0, baseMs + 3, 9)).toEqual(due('a', 'b', 'c'));
    expect(await index.due(0, baseMs + 3, 1)).toEqual(due('a'));
  });

  it("pages through a partition's busy aggregates in the order of their bytes", async () => {
    const index = open();
    const ordered = [at('z', 'A'), at('B'), at('a'), at('\uffff'), at('\u{1f600}'), at('a', 'acme2')];
    const busy = [at('done'), ...ordered].reverse().map((address) => commit(address, 1, { busy: true }));
    await index.project(0, 0, batches(0, busy, [commit(at('done'), 3)]));
    await index.project(1, 0, batches(0, [commit(at('elsewhere'), 1, { busy: true })]));

    expect(await index.busy(0, undefined, 4)).toEqual({ checkpoint: 2, addresses: ordered.slice(0, 4) });
    expect(await index.busy(0, ordered[3], 4)).toEqual({ checkpoint: 2, addresses: ordered.slice(4) });
    expect(await index.busy(0, ordered[5], 4)).toEqual({ checkpoint: 2, addresses: [] });
  });
}
