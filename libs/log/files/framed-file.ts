// The form of backups and archive files. After a line that names the kind and the version, each frame is its length in
// four bytes, its body in gzip, and the SHA-256 of the checksum before it and that body. An empty frame ends the file.
import { createHash } from 'node:crypto';
import { open, type FileHandle } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { writeDurably } from './durable-file.js';

export type FileKind = 'backup' | 'archive';

const VERSION = 1;
const LENGTH_BYTES = 4;
const CHECKSUM_BYTES = 32;
/** Far more than any frame holds, so that a damaged length takes no more memory than this. */
const MOST_FRAME_BYTES = 2 ** 30;

/** What is wrong with a file. Its message follows the file's name. */
export class BadFile extends Error {}

export function writeFrames(
  path: string,
  kind: FileKind,
  frames: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Promise<void> {
  async function* bytes(): AsyncGenerator<Uint8Array> {
    let checksum: Uint8Array = titleOf(kind);
    const framed = (body: Uint8Array): Buffer => {
      const length = Buffer.alloc(LENGTH_BYTES);
      length.writeUInt32BE(body.length);
      return Buffer.concat([length, body, (checksum = chained(checksum, body))]);
    };
    yield checksum;
    // Most of what is stored is sealed, so to try harder gains little.
    for await (const frame of frames) yield framed(await promisify(gzip)(frame, { level: 1 }));
    yield framed(new Uint8Array());
  }
  return writeDurably(path, bytes());
}

/** Each frame is given only once it is known to be sound and in its place. Throws BadFile. */
export async function* readFrames(path: string, kind: FileKind): AsyncGenerator<Uint8Array> {
  const file = await open(path, 'r');
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new BadFile('is not a file');
    let checksum: Uint8Array = titleOf(kind);
    checkTitle(await readAt(file, 0, checksum.length), kind);
    for (let at = checksum.length; ;) {
      const head = await readAt(file, at, LENGTH_BYTES);
      const length = head.length === LENGTH_BYTES ? head.readUInt32BE() : 0;
      const end = at + LENGTH_BYTES + length + CHECKSUM_BYTES;
      if (length > MOST_FRAME_BYTES) throw new BadFile(`is damaged at byte ${at}`);
      if (end > stats.size) throw new BadFile(`is cut short or damaged: the part at byte ${at} runs past its end`);
      const rest = await readAt(file, at + LENGTH_BYTES, length + CHECKSUM_BYTES);
      const body = rest.subarray(0, length);
      checksum = chained(checksum, body);
      if (!rest.subarray(length).equals(checksum))
        throw new BadFile(`is damaged: the part at byte ${at} fails its checksum`);
      if (length === 0 && end < stats.size) throw new BadFile(`is damaged: it goes on after its end, at byte ${end}`);
      if (length === 0) return;
      yield await promisify(gunzip)(body, { maxOutputLength: MOST_FRAME_BYTES });
      at = end;
    }
  } finally {
    await file.close();
  }
}

function titleOf(kind: FileKind): Buffer {
  return Buffer.from(`premise ${kind} ${VERSION}\n`);
}

function checkTitle(found: Buffer, kind: FileKind): void {
  if (found.equals(titleOf(kind))) return;
  if (found.length === 0) throw new BadFile('is empty');
  if (found[0] === 0x1f && found[1] === 0x8b) throw new BadFile('is compressed; gunzip it first');
  const version = new RegExp(`^premise ${kind} (\\d+)`).exec(found.toString('latin1'))?.[1];
  if (!version) throw new BadFile(`is not a Premise ${kind}`);
  if (Number(version) > VERSION) throw new BadFile('was written by a later release; upgrade Premise');
  throw new BadFile('is damaged in its first line, as by a copy in text mode');
}

function chained(before: Uint8Array, body: Uint8Array): Buffer {
  return createHash('sha256').update(before).update(body).digest();
}

/** Shorter only at the end of the file. */
async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(length);
  let filled = 0;
  for (let bytesRead = -1; filled < length && bytesRead !== 0; filled += bytesRead) {
    ({ bytesRead } = await file.read(buffer, filled, length - filled, position + filled));
  }
  return buffer.subarray(0, filled);
}
