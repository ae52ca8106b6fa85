import { Batch, Commit, type StoredObject } from '#lib/contracts/generated/premise/v1/log.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { addressKey, type Address } from './decider.js';
import { download } from './objects.js';
import type { ObjectStore, StoredBatch, StoredCommit, StreamMessage } from './ports.js';

/** The highest format level that this build reads. */
export const FORMAT_LEVEL = 1;

/** Up to this size, to seal content costs more than its length does, so a commit seals all such content together. */
export const BUNDLED_CONTENT_BYTES = 4 * 1024;
/** Content past this size goes to the object store. */
export const INLINE_CONTENT_BYTES = 64 * 1024;
/** A commit past this size goes to the object store. */
export const INLINE_COMMIT_BYTES = 256 * 1024;
/** Leaves room for headers under NATS's default limit of 1 MiB. */
export const BATCH_BYTES = 768 * 1024;

const CONTENT_SLOTS = 2 ** 20;

/** The id of the content at `slot` in the commit that starts at `firstEvent`. */
export function contentId(firstEvent: number, slot: number): number {
  if (slot >= CONTENT_SLOTS)
    throw new PremiseError('limit_exceeded', `a commit holds at most ${CONTENT_SLOTS} contents`);
  return firstEvent * CONTENT_SLOTS + slot;
}

/** The first event of the commit that holds this content. */
export function commitOfContent(id: number): number {
  return Math.floor(id / CONTENT_SLOTS);
}

export function addressOf({ commit }: StoredCommit): Address {
  return { tenant: commit.tenant, id: commit.aggregateId };
}

export function keyOf(stored: StoredCommit): string {
  return addressKey(addressOf(stored));
}

export function lastEventOf(commit: Commit): number {
  return commit.firstEvent + commit.events.length - 1;
}

/** Decodes a message of the log. What this build cannot read stops it; nothing is skipped. */
export function decodeBatch({ sequence, bytes }: StreamMessage): Batch {
  const batch = readable(`message ${sequence}`, () => Batch.decode(bytes));
  checkLevel(`message ${sequence}`, batch.formatLevel);
  return batch;
}

export function decodeCommit(bytes: Uint8Array, formatLevel: number): StoredCommit {
  checkLevel('a commit', formatLevel);
  return { bytes, formatLevel, commit: readable('a commit', () => Commit.decode(bytes)) };
}

/** A message with all its commits, including those that lie in the object store. */
export async function openBatch(message: StreamMessage, objects: ObjectStore): Promise<StoredBatch> {
  const { entries, formatLevel } = decodeBatch(message);
  const commits: StoredCommit[] = [];
  for (const { entry } of entries) {
    if (!entry) throw new PremiseError('log_unreadable', `message ${message.sequence} has an entry of an unknown kind`);
    const bytes = entry.$case === 'commit' ? entry.value : await download(objects, entry.value);
    commits.push(decodeCommit(bytes, formatLevel));
  }
  return { sequence: message.sequence, commits };
}

/** The objects that a message names: its large commits, and their large content. */
export async function objectsOf(message: StreamMessage, objects: ObjectStore): Promise<StoredObject[]> {
  const { commits } = await openBatch(message, objects);
  const places = commits.flatMap(({ commit }) => commit.contents.map(({ place }) => place));
  const entries = decodeBatch(message).entries.map(({ entry }) => entry);
  return [...entries, ...places].flatMap((each) => (each?.$case === 'object' ? [each.value] : []));
}

/** Runs a decoder, and turns its failure into one that names what could not be read. */
export function readable<T>(what: string, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    throw new PremiseError('log_unreadable', `cannot read ${what} of the log: ${messageOf(error)}`, { cause: error });
  }
}

function checkLevel(what: string, level: number): void {
  if (level >= 1 && level <= FORMAT_LEVEL) return;
  throw new PremiseError(
    'log_unreadable',
    `${what} of the log is at format level ${level}, and this build reads up to ${FORMAT_LEVEL}; upgrade Premise`,
  );
}
