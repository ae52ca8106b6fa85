import { encode } from '#lib/contracts/codec.js';
import { BackupPart } from '#lib/contracts/generated/premise/v1/backup.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { BadFile, readFrames, writeFrames } from '../files/framed-file.js';
import type { Part } from './read-installation.js';

export function writeBackup(path: string, parts: AsyncIterable<Part>): Promise<void> {
  async function* frames(): AsyncGenerator<Uint8Array> {
    for await (const part of parts) yield encode(BackupPart, { part });
  }
  return writeFrames(path, 'backup', frames());
}

/** It throws `input_invalid` on reaching anything that is not as it was written. */
export async function* readBackup(path: string): AsyncGenerator<Part> {
  try {
    for await (const frame of readFrames(path, 'backup')) {
      const { part } = BackupPart.decode(frame);
      if (!part) throw new BadFile('was written by a later release; upgrade Premise');
      yield part;
    }
  } catch (cause) {
    const isMissing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
    const problem =
      cause instanceof BadFile ? cause.message : isMissing ? 'does not exist' : `cannot be read: ${messageOf(cause)}`;
    throw new PremiseError('input_invalid', `${path} ${problem}`, { cause });
  }
}
