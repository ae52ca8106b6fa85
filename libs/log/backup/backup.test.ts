import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { encode } from '#lib/contracts/codec.js';
import { Batch, Commit } from '#lib/contracts/generated/premise/v1/log.js';
import { startNats } from '#test/support/nats.js';
import { archiveOldest } from '../archive/archiver.js';
import { AppendPause } from '../jetstream/append-pause.js';
import type { Nats } from '../jetstream/connection.js';
import { openStore, type Store } from '../jetstream/store.js';
import { partitionOf } from '../names.js';
import { prepareUpload } from '../objects.js';
import type { StoredCommit } from '../ports.js';
import { connectTo } from '../testing/real-stores.js';
import { load } from './load.js';
import { readInstallation } from './read-installation.js';
import { survey } from './survey.js';
import { beginLoading, checkEmpty, finishLoading } from './target.js';

const masterKey = randomBytes(32);

async function server(): Promise<Nats> {
  const started = await startNats();
  onTestFinished(() => started.stop());
  return connectTo(started);
}

function folder(): string {
  const made = mkdtempSync(join(tmpdir(), 'premise-archive-'));
  onTestFinished(() => rmSync(made, { recursive: true }));
  return made;
}

/** Appends an aggregate's next commit, with an event of `bytes`. A large one goes to the object store. */
async function append(store: Store, id: string, firstEvent: number, bytes: number = 1): Promise<void> {
  const value = encode(
    Commit,
    Commit.create({ tenant: 't', aggregateId: id, firstEvent, events: [randomBytes(bytes)] }),
  );
  const upload = bytes > 300_000 ? prepareUpload('t', value) : undefined;
  if (upload) await store.objects.put(upload.object.name, upload.bytes);
  const entry = upload ? ({ $case: 'object', value: upload.object } as const) : ({ $case: 'commit', value } as const);
  const stream = store.stream(partitionOf({ tenant: 't', id }, store.partitions));
  await stream.append(
    encode(Batch, { formatLevel: 1, epoch: 1, timeMs: firstEvent, entries: [{ entry }] }),
    (await stream.span()).last,
  );
}

async function commitsIn(nats: Nats, archiveDir?: string): Promise<Record<string, string[]>> {
  const found: Record<string, string[]> = {};
  const see = (_service: string, { commit, bytes }: StoredCommit) =>
    void (found[commit.aggregateId] ??= []).push(Buffer.from(bytes).toString('base64'));
  await survey(readInstallation(nats, archiveDir), { see });
  return found;
}

it('cuts all logs at one instant while they are written', async () => {
  const nats = await server();
  const pause = new AppendPause(nats);
  onTestFinished(pause.listen());
  const stores: Store[] = [];
  for (const service of ['manager', 'memory', 'belief'])
    stores.push(await openStore(nats, { service, partitions: 1, masterKey, paused: () => pause.over }));
  let writing = true;
  // Each write follows from the one before, which is in another service's log.
  const chain = (async () => {
    for (let round = 1; writing; round++) for (const store of stores.toReversed()) await append(store, 'a', round);
  })();
  const cuts: number[][] = [];
  while (cuts.length < 15)
    cuts.push((await survey(readInstallation(nats, undefined))).cut.stores.map(({ heads }) => heads[0]!));
  writing = false;
  await chain;
  for (const [manager, memory, belief] of cuts as [number, number, number][])
    expect(['0,0', '0,1', '1,0']).toContain(String([memory - manager, belief - memory]));
  expect(cuts.at(-1)![0]).toBeGreaterThan(cuts[0]![0]!);
});

it('reads archive and stream as one log, also after two archivers have raced, and names a damaged file', async () => {
  const [nats, archiveDir] = [await server(), folder()];
  const store = await openStore(nats, { service: 'manager', partitions: 1, masterKey, archiveDir });
  for (let event = 1; event <= 20; event++) await append(store, 'a', event, event % 7 === 0 ? 600_000 : 10);
  const whole = await commitsIn(nats, archiveDir);
  expect(await archiveOldest(store, 0, 5)).toBe(4);
  await Promise.all([archiveOldest(store, 0, 12), archiveOldest(store, 0, 16)]);
  expect(await commitsIn(nats, archiveDir)).toEqual(whole);
  await archiveOldest(store, 0, Infinity);
  expect(await store.stream(0).span()).toEqual({ first: 20, last: 20 });
  expect((await nats.findStream('PREMISE_OBJECTS'))?.state.messages).toBe(0);
  expect(await commitsIn(nats, archiveDir)).toEqual(whole);

  const files = join(store.archive!.folder, '0');
  const first = join(files, readdirSync(files).sort()[0]!);
  truncateSync(first, 40);
  await expect(commitsIn(nats, archiveDir)).rejects.toMatchObject({
    code: 'log_unreadable',
    message: expect.stringContaining(first),
  });
});

it('lets nothing start on a restore that was cut short, and does it again, archiving as it goes', async () => {
  const [source, nats, archiveDir] = [await server(), await server(), folder()];
  const store = await openStore(source, { service: 'manager', partitions: 1, masterKey });
  for (let event = 1; event <= 9; event++) for (const id of 'abcdefgh') await append(store, id, event, 200_000);
  const [target, parts] = [{ nats, archiveDir }, () => readInstallation(source, undefined)];
  const found = await survey(parts(), { masterKey });
  const open = () => openStore(nats, { service: 'manager', partitions: undefined, masterKey, archiveDir });
  for (const generation of ['cutshort', 'again']) {
    await checkEmpty(target);
    await beginLoading(target, generation);
    await load(target, parts(), found, { generation, masterKey, partitions: 2, archiveAfterMs: 1 });
    await expect(open()).rejects.toMatchObject({
      code: 'refused',
      message: expect.stringContaining('has not finished'),
    });
  }
  await finishLoading(target);
  const restored = await open();
  expect(restored).toMatchObject({ generation: 'again', ancestors: [store.generation], partitions: 2 });
  expect(readdirSync(restored.archive!.folder)).not.toEqual([]);
  expect(await commitsIn(nats, archiveDir)).toEqual(await commitsIn(source));
  await expect(checkEmpty(target)).rejects.toThrow('not empty');
});
