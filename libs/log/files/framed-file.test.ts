import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { BadFile, readFrames, writeFrames } from './framed-file.js';

const folder = mkdtempSync(join(tmpdir(), 'premise-frames-'));
const path = join(folder, 'file');
let sound: Buffer;

beforeAll(async () => {
  await writeFrames(
    path,
    'backup',
    ['one', '', 'two'].map((text) => Buffer.from(text)),
  );
  sound = readFileSync(path);
});
afterAll(() => rmSync(folder, { recursive: true }));

async function read(bytes: Uint8Array | string): Promise<string[]> {
  writeFileSync(path, bytes);
  const frames: string[] = [];
  for await (const frame of readFrames(path, 'backup')) frames.push(String(frame));
  return frames;
}

it('gives back what was written', async () => {
  expect(await read(sound)).toEqual(['one', '', 'two']);
});

it('refuses a file that is cut short anywhere, or in which any byte has changed', async () => {
  for (let at = 0; at < sound.length; at++) {
    await expect(read(sound.subarray(0, at))).rejects.toThrow(BadFile);
    await expect(read(sound.map((byte, index) => (index === at ? byte ^ 4 : byte)))).rejects.toThrow(BadFile);
  }
});

it('refuses a file that lacks a whole frame', async () => {
  const first = sound.indexOf('\n') + 1;
  const second = first + 4 + sound.readUInt32BE(first) + 32;
  await expect(read(Buffer.concat([sound.subarray(0, first), sound.subarray(second)]))).rejects.toThrow('checksum');
});

it.each([
  ['is compressed', () => gzipSync(sound)],
  ['goes on after its end', () => Buffer.concat([sound, sound])],
  ['later release', () => 'premise backup 2\n'],
  ['text mode', () => 'premise backup 1\r\n'],
  ['is not a Premise backup', () => 'premise archive 1\n'],
])('says that a file %s', async (message, bytes) => {
  await expect(read(bytes())).rejects.toThrow(message);
});

it('leaves nothing behind when a write fails', async () => {
  function* failing(): Generator<Uint8Array> {
    yield Buffer.from('one');
    throw new Error('lost NATS');
  }
  await expect(writeFrames(join(folder, 'other'), 'backup', failing())).rejects.toThrow('lost NATS');
  expect(readdirSync(folder)).toEqual(['file']);
});
