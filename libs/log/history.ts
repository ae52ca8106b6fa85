import type { ContentId } from '#lib/contracts/decision.js';
import { within } from '#lib/platform/clock.js';
import { hasCode, messageOf, PremiseError } from '#lib/platform/errors.js';
import { contentOpener } from './content-opener.js';
import type { Address, Model } from './decider.js';
import type { Environment } from './environment.js';
import { commitOfContent, contentId, lastEventOf } from './format.js';
import type { ContentKey, KeyRing } from './key-ring.js';
import type { IndexedAggregate, ObjectStore, Selection, StoredCommit } from './ports.js';
import type { Projector } from './projector.js';
import type { Tail } from './tail.js';

/** Reads an aggregate's committed past: the index up to its own checkpoint, and the tail from there. */
export class History {
  constructor(
    private readonly env: Environment<Model>,
    private readonly partition: number,
    private readonly tail: Tail,
    private readonly projector: Projector,
    private readonly stepDown: (cause: unknown) => void,
    private readonly stopped: AbortSignal,
  ) {}

  /** The selected commits in order, with the aggregate's last event, as of the call or later. */
  async select(address: Address, selection: Selection): Promise<IndexedAggregate> {
    // Taken first: under steady traffic the tail is trimmed during any slow read, which could then never join it.
    const unprojected = [...this.tail.commitsOf(address)];
    const indexed = await this.readIndex(address, selection, this.tail.start);
    const recent = unprojected.filter(({ commit }) => commit.firstEvent > indexed.lastEvent);
    const last = recent.at(-1);
    if ((last ?? indexed.commits.at(-1))?.commit.tombstone) throw erasedError(address);
    const cutShort = selection.by === 'range' && indexed.commits.length === selection.limit;
    return {
      ...indexed,
      lastEvent: last ? lastEventOf(last.commit) : indexed.lastEvent,
      commits: cutShort
        ? indexed.commits
        : indexed.commits.concat(recent.filter((stored) => matches(stored, selection))),
    };
  }

  /** The commits that hold the next events after `afterEvent`, which the caller knows to exist. */
  async after(address: Address, afterEvent: number, limit: number): Promise<readonly StoredCommit[]> {
    const selection = { by: 'range', afterEvent, limit } as const;
    const recent = this.tail.commitsOf(address);
    const covered = recent[0] !== undefined && recent[0].commit.firstEvent <= afterEvent + 1;
    const commits = covered ? recent : (await this.select(address, selection)).commits;
    const wanted = commits.filter((stored) => matches(stored, selection)).slice(0, limit);
    let next = Math.min(afterEvent + 1, wanted[0]?.commit.firstEvent ?? 0);
    for (const { commit } of wanted) {
      if (commit.firstEvent !== next) throw gapError(address, next);
      next += commit.events.length;
    }
    return wanted;
  }

  /** Opens content, looking first in the commits `atHand`. What has been erased is left out. */
  async open(
    address: Address,
    key: ContentKey,
    ids: Iterable<ContentId>,
    atHand: readonly StoredCommit[],
  ): Promise<Map<ContentId, Uint8Array>> {
    const wanted = new Set(ids);
    wanted.delete(0);
    const missing = new Set([...wanted].map(commitOfContent));
    for (const { commit } of atHand) missing.delete(commit.firstEvent);
    const selection = { by: 'firstEvents', firstEvents: [...missing] } as const;
    const fetched = missing.size > 0 ? (await this.select(address, selection)).commits : [];

    const opened = new Map<ContentId, Uint8Array>();
    for (const { commit } of [...atHand, ...fetched]) {
      const open = contentOpener(commit, this.env.objects);
      for (const [slot, { key: ownKey, place }] of commit.contents.entries()) {
        const id = contentId(commit.firstEvent, slot);
        if (!place || !wanted.delete(id)) continue;
        const { secret } = ownKey ? await this.env.keys.find(address.tenant, ownKey) : key;
        if (secret) opened.set(id, await open(slot, secret));
      }
    }
    for (const id of wanted) throw gapError(address, commitOfContent(id));
    return opened;
  }

  /** Waits, for a bounded time, until the index is there and reaches `tailStart`. */
  private async readIndex(address: Address, selection: Selection, tailStart: number): Promise<IndexedAggregate> {
    const { clock, index, tuning } = this.env;
    let waiting = true;
    const cancel = clock.after(tuning.patienceMs, () => (waiting = false));
    let problem = 'it is catching up with the log';
    try {
      while (waiting) {
        this.stopped.throwIfAborted();
        try {
          const indexed = await index.select(this.partition, address, selection);
          if (this.projector.joins(indexed, tailStart)) return indexed;
        } catch (error) {
          if (hasCode(error, 'log_unreadable')) throw error;
          problem = messageOf(error);
          if (hasCode(error, 'store_mismatch')) {
            this.stepDown(error);
            break;
          }
        }
        await within(clock, tuning.patienceMs / 10, this.projector.progressed.next(), () => undefined);
      }
    } finally {
      cancel();
    }
    throw new PremiseError('unavailable', `the database is not ready: ${problem}`);
  }
}

/** The content that a commit holds under other keys than its aggregate's. What has been erased is left out. */
export async function openForViews(
  { commit }: StoredCommit,
  keys: KeyRing,
  objects: ObjectStore,
): Promise<Map<ContentId, Uint8Array>> {
  const opened = new Map<ContentId, Uint8Array>();
  const open = contentOpener(commit, objects);
  for (const [slot, { key, place }] of commit.contents.entries()) {
    const secret = key && (await keys.find(commit.tenant, key)).secret;
    if (secret && place) opened.set(contentId(commit.firstEvent, slot), await open(slot, secret));
  }
  return opened;
}

function matches({ commit }: StoredCommit, selection: Selection): boolean {
  switch (selection.by) {
    case 'snapshot':
      return true;
    case 'range':
      return lastEventOf(commit) > selection.afterEvent;
    case 'firstEvents':
      return selection.firstEvents.includes(commit.firstEvent);
    case 'command':
      return commit.receipt?.commandId === selection.commandId;
  }
}

/** An aggregate's events are numbered without gaps, so a missing one means that the index is damaged. */
export function gapError({ id }: Address, event: number): PremiseError {
  return new PremiseError('log_unreadable', `the database lacks event ${event} of ${id}; run "premise admin rebuild"`);
}

export function erasedError({ id }: Address): PremiseError {
  return new PremiseError('content_erased', `the content of ${id} has been erased`);
}
