import { BinaryWriter } from '@bufbuild/protobuf/wire';

/** A writer that has grown past this is not kept. */
const KEPT_WRITER_BYTES = 256 * 1024;
const SLAB_BYTES = 8 * 1024;

/** What the generated code has for each message. */
export interface Codec<Message> {
  encode(message: Message, writer?: BinaryWriter): BinaryWriter;
  decode(bytes: Uint8Array): Message;
}

/** The writer's own fields, which is why package.json holds the library to one minor version. */
interface Written {
  readonly buffer: Uint8Array;
  pos: number;
}

let spare: BinaryWriter | undefined;
let slab = new Uint8Array(0);
let slabUsed = 0;

/**
 * A message's bytes. A buffer of its own would cost more than a small message does, so one writer is reused, and small
 * messages share a slab, as Node's small Buffers do.
 */
export function encode<Message>(codec: Codec<Message>, message: Message): Uint8Array {
  const writer = spare ?? new BinaryWriter();
  spare = undefined;
  const written = codec.encode(message, writer) as unknown as Written;
  const bytes = written.pos > SLAB_BYTES / 2 ? writer.finish() : takeSmall(written);
  if (bytes.length <= KEPT_WRITER_BYTES) spare = writer;
  return bytes;
}

function takeSmall(written: Written): Uint8Array {
  const { buffer, pos } = written;
  if (slabUsed + pos > slab.length) [slab, slabUsed] = [new Uint8Array(SLAB_BYTES), 0];
  const bytes = new Uint8Array(slab.buffer, slabUsed, pos);
  bytes.set(buffer.subarray(0, pos));
  slabUsed += pos;
  written.pos = 0;
  return bytes;
}
