import type { Commit } from '#lib/contracts/generated/premise/v1/log.js';
import { PremiseError } from '#lib/platform/errors.js';
import { download } from './objects.js';
import type { ObjectStore } from './ports.js';
import { unseal } from './seal.js';

/** Opens the contents of one commit, wherever each lies. Its bundle is opened once. */
export function contentOpener(
  { contents, bundle }: Commit,
  objects: ObjectStore,
): (slot: number, secret: Uint8Array) => Promise<Uint8Array> {
  let end = 0;
  const ends = contents.map(({ place }) => (end += place?.$case === 'bundledBytes' ? place.value : 0));
  let opened: Uint8Array | undefined;
  return async (slot, secret) => {
    const place = contents[slot]?.place;
    if (!place) throw new PremiseError('log_unreadable', 'a commit has content of an unknown kind');
    if (place.$case === 'sealed') return unseal(secret, place.value);
    if (place.$case === 'object') return unseal(secret, await download(objects, place.value));
    opened ??= unseal(secret, bundle);
    if (opened.length !== end) throw new PremiseError('log_unreadable', "a commit's bundle does not fit its contents");
    // A copy, since a slice would keep the whole bundle in memory.
    return Buffer.from(opened.subarray(ends[slot - 1] ?? 0, ends[slot]));
  };
}
