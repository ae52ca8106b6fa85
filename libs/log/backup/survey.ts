import type { Cut, LogExcerpt } from '#lib/contracts/generated/premise/v1/backup.js';
import { PremiseError } from '#lib/platform/errors.js';
import { objectsOf, openBatch } from '../format.js';
import { masterKeyCheckOf } from '../jetstream/store.js';
import { download } from '../objects.js';
import type { ObjectStore, StoredCommit, StreamMessage } from '../ports.js';
import { BUCKETS, SERVICES, type Part } from './read-installation.js';

/** What a first reading of a backup has found. */
export interface Survey {
  readonly cut: Cut;
  readonly events: number;
  /** For each key of each bucket, the place among the entries of the one that counts. */
  readonly latestEntries: ReadonlySet<number>;
}

export interface SurveyOptions {
  /** Without it, the backup is only checked to be whole. */
  readonly masterKey?: Uint8Array;
  /** Is shown each commit, each aggregate's in order. */
  see?(service: string, stored: StoredCommit): void;
}

/** The objects that came before an excerpt. */
export class ObjectsAtHand extends Map<string, Uint8Array> {
  readonly store: ObjectStore = {
    get: (name) => Promise.resolve(this.get(name) ?? new Uint8Array()),
    put: (name, bytes) => Promise.resolve(void this.set(name, bytes)),
  };
}

export function messagesOf({ firstSequence, messages }: LogExcerpt): StreamMessage[] {
  return messages.map((bytes, offset) => ({ sequence: firstSequence + offset, bytes }));
}

/** Reads a backup to its end, and refuses one that could not be restored whole. It writes nothing. */
export async function survey(parts: AsyncIterable<Part>, options: SurveyOptions = {}): Promise<Survey> {
  const entries = new Map<string, number>();
  const reached = new Map<string, number>();
  const objects = new ObjectsAtHand();
  let cut: Cut | undefined;
  let [entryCount, events] = [0, 0];
  for await (const { $case, value } of parts) {
    if ($case === 'entry') {
      if (!BUCKETS.includes(value.bucket)) throw later(`the bucket ${value.bucket}`);
      entries.set(`${value.bucket} ${value.key}`, entryCount++);
    } else if ($case === 'cut') checkCut((cut = value), options.masterKey);
    else if ($case === 'object') objects.set(value.name, value.body);
    else {
      const name = `${value.service} ${value.partition}`;
      if (value.firstSequence !== (reached.get(name) ?? 0) + 1) throw incomplete(name);
      reached.set(name, value.firstSequence + value.messages.length - 1);
      for (const message of messagesOf(value)) {
        for (const object of await objectsOf(message, objects.store)) await download(objects.store, object);
        for (const stored of (await openBatch(message, objects.store)).commits) {
          events += stored.commit.events.length;
          options.see?.(value.service, stored);
        }
      }
      objects.clear();
    }
  }
  if (!cut) throw incomplete('any');
  for (const { service, heads } of cut.stores) {
    for (const [partition, head] of heads.entries())
      if ((reached.get(`${service} ${partition}`) ?? 0) !== head) throw incomplete(`${service} ${partition}`);
  }
  return { cut, events, latestEntries: new Set(entries.values()) };
}

function checkCut({ stores }: Cut, masterKey: Uint8Array | undefined): void {
  for (const { service, manifest } of stores) {
    if (!manifest || !SERVICES.some((known) => known === service)) throw later(`the service ${service}`);
    if (masterKey && !masterKeyCheckOf(masterKey).equals(manifest.masterKeyCheck))
      throw new PremiseError('store_mismatch', `the master key is not the one that the ${service}'s log was made with`);
  }
}

function incomplete(partition: string): PremiseError {
  return new PremiseError('input_invalid', `the backup lacks messages of partition ${partition}`);
}

function later(what: string): PremiseError {
  return new PremiseError(
    'input_invalid',
    `the backup holds ${what}, which this release does not know; upgrade Premise`,
  );
}
