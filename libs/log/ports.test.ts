import { randomBytes } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { utf8 } from '#lib/contracts/text.js';
import { systemClock } from '#lib/platform/clock.js';
import { BATCH_BYTES } from './format.js';
import { Bucket, type BucketOptions } from './jetstream/bucket.js';
import { ObjectStream } from './jetstream/object-stream.js';
import { openStore } from './jetstream/store.js';
import { download, prepareUpload } from './objects.js';
import type { KeyStore, LogStream, ObjectStore, StreamMessage } from './ports.js';
import { MemoryObjects, MemoryRegisters, MemoryStream } from './in-memory/memory-stores.js';
import { connectTo, eventually, freshName, useNats } from './testing/real-stores.js';

interface Stores {
  stream(): Promise<LogStream>;
  objects(): Promise<ObjectStore>;
  registers(options?: BucketOptions): Promise<KeyStore>;
}

const server = useNats();

const inMemory: Stores = {
  stream: async () => new MemoryStream(),
  objects: async () => new MemoryObjects(),
  registers: async (options) => new MemoryRegisters(systemClock, options?.ttlMs),
};

const jetStream: Stores = {
  async stream() {
    const options = { service: freshName(), partitions: 1, masterKey: randomBytes(32) };
    return (await openStore(await connectTo(server()), options)).stream(0);
  },
  objects: async () => new ObjectStream(await connectTo(server()), freshName()).ensure(),
  registers: async (options) => new Bucket(await connectTo(server()), freshName(), options).ensure(),
};

const bytes = (text: string): Buffer => Buffer.from(text);
const shown = (message?: StreamMessage): string | undefined => message && `${message.sequence}:${utf8(message.bytes)}`;

describe.each([
  ['in memory', inMemory],
  ['on JetStream', jetStream],
])('the stores %s', (_, stores) => {
  describe('a stream', () => {
    it('stores an append only after the sequence that it expects', async () => {
      const stream = await stores.stream();
      expect(await stream.last()).toBeUndefined();
      expect(await stream.append(bytes('early'), 1)).toBe(false);
      expect(await stream.append(bytes('first'), 0)).toBe(true);
      expect(await stream.append(bytes('first'), 0)).toBe(false);
      expect(await stream.append(bytes('first'), 1)).toBe(true);
      expect(await stream.append(bytes(''), 2)).toBe(true);
      expect(await stream.append(bytes('stale'), 2)).toBe(false);
      expect(shown(await stream.last())).toBe('3:');
      expect((await stream.read(0, 3)).map(shown)).toEqual(['1:first', '2:first', '3:']);
    });

    it('lets one of many racing appends win', async () => {
      const stream = await stores.stream();
      const won = await Promise.all(Array.from({ length: 20 }, (_, n) => stream.append(bytes(`${n}`), 0)));
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(shown(await stream.last())).toBe(`1:${won.indexOf(true)}`);
    });

    it('reads a range in order, in parts when it is large', async () => {
      const stream = await stores.stream();
      const sent = Array.from({ length: 40 }, (_, n) => randomBytes(n % 5 === 4 ? BATCH_BYTES : 10));
      for (const [n, message] of sent.entries()) await stream.append(message, n);
      const parts: StreamMessage[][] = [];
      for (let after = 2; after < 38; after += parts.at(-1)!.length) parts.push(await stream.read(after, 38));

      expect(parts.length).toBeGreaterThan(1);
      expect(parts.flat().map(({ sequence }) => sequence)).toEqual(Array.from({ length: 36 }, (_, n) => n + 3));
      expect(parts.flat().every(({ sequence, bytes }) => sent[sequence - 1]!.equals(bytes))).toBe(true);
    });
  });

  describe('objects', () => {
    it.each([0, 1, 512 * 1024, 512 * 1024 + 1, 5_000_000])('gives back %i bytes unchanged', async (size) => {
      const [objects, content] = [await stores.objects(), randomBytes(size)];
      const { object } = prepareUpload('a tenant.*', content);
      await objects.put(object.name, content);
      expect(content.equals(await download(objects, object))).toBe(true);
    });

    it('reports one that is missing as unreadable', async () => {
      const { object } = prepareUpload('acme', bytes('never stored'));
      await expect(download(await stores.objects(), object)).rejects.toMatchObject({ code: 'log_unreadable' });
    });
  });

  describe.each([{}, { erasable: true }])('registers with %o', (options) => {
    it('writes only over the revision that it expects', async () => {
      const registers = await stores.registers(options);
      expect(await registers.get('a.x')).toBeUndefined();
      expect(await registers.put('a.x', bytes('early'), 1)).toBeUndefined();
      const first = await registers.put('a.x', bytes('first'), 0);
      await registers.put('a.y', bytes('another key'), 0);
      expect(await registers.put('a.x', bytes('again'), 0)).toBeUndefined();
      const second = await registers.put('a.x', bytes('second'), first);
      expect(await registers.put('a.x', bytes('stale'), first)).toBeUndefined();
      expect(await registers.get('a.x')).toEqual({ value: bytes('second'), revision: second });

      const third = await registers.put('a.x', bytes(''));
      expect(await registers.get('a.x')).toEqual({ value: bytes(''), revision: third });
      expect([first, second, third]).toEqual([1, 3, 4]);
    });

    it('lists the keys under a prefix', async () => {
      const registers = await stores.registers(options);
      expect(await registers.keys('')).toEqual([]);
      for (const key of ['a.x', 'a.x', 'a.y.z', 'ab.x']) await registers.put(key, bytes(''));
      expect((await registers.keys('a.')).sort()).toEqual(['a.x', 'a.y.z']);
      expect(await registers.keys('')).toHaveLength(3);
    });

    it('keeps the current value when two erase the older ones at once', async () => {
      const registers = await stores.registers(options);
      await registers.put('a.y', bytes('another key'));
      for (const text of ['1', '2', '3']) await registers.put('a.x', bytes(text));
      await Promise.all([registers.eraseBefore('a.x', 4), registers.eraseBefore('a.x', 4)]);
      expect(await registers.get('a.x')).toEqual({ value: bytes('3'), revision: 4 });
      expect(await registers.get('a.y')).toEqual({ value: bytes('another key'), revision: 1 });
    });
  });

  it('treats a register that has expired as absent', async () => {
    const registers = await stores.registers({ ttlMs: 200 });
    const revision = await registers.put('a.x', bytes('lease'), 0);
    await eventually(async () => expect(await registers.get('a.x')).toBeUndefined());
    expect(await registers.keys('a.')).toEqual([]);
    expect(await registers.put('a.x', bytes('renewed'), revision)).toBeUndefined();
    expect(await registers.put('a.x', bytes('taken'), 0)).toBe(2);
  });
});
