import { effectKeyId, kindOf } from '#lib/contracts/aggregate-ids.js';
import type { StoreCut } from '#lib/contracts/generated/premise/v1/backup.js';
import { Commit } from '#lib/contracts/generated/premise/v1/log.js';
import { RunEvent, type LostEffect } from '#lib/contracts/generated/premise/v1/run_events.js';
import { addressKey, type Address } from '#lib/log/decider.js';
import { keyOf, lastEventOf, readable } from '#lib/log/format.js';
import type { KeyRing } from '#lib/log/key-ring.js';
import type { Tagged } from '#lib/log/kinds.js';
import type { StoredCommit } from '#lib/log/ports.js';
import type { ListedEffect } from './effect-list.js';
import { kinds, managerDecider } from './manager-decider.js';

/** How many of a lost run's effects its hold names. The list has the rest. */
const NAMED_EFFECTS = 20;

interface Doubted {
  readonly address: Address;
  readonly effects: LostEffect[];
  /** In the backup. */
  lastEvent: number;
}

/**
 * The runs and effect keys that were granted an effect after a backup. A restore marks each in the new log, so that
 * whichever run takes that id or claims that key is held at its gate. Positions tell what came after, so no clock is trusted.
 */
export class LostEffects {
  private readonly doubted = new Map<string, Doubted>();

  constructor(private readonly cut: StoreCut | undefined) {}

  count(kind: 'run' | 'key'): number {
    return [...this.doubted.values()].filter(({ address }) => kindOf(address.id) === kind).length;
  }

  /** Takes the list's entries, before the backup's log. */
  add({ position, tenant, run, step: stepId, tool, idempotencyKey, key }: ListedEffect): void {
    if (this.isInBackup(position)) return;
    if (key) this.doubt({ tenant, id: effectKeyId(key) });
    const { effects } = this.doubt({ tenant, id: run });
    if (effects.length < NAMED_EFFECTS && !effects.some((each) => each.idempotencyKey === idempotencyKey))
      effects.push({ stepId, tool, idempotencyKey });
  }

  /** A run that the backup has is not lost: if it was open, it is held as any other. */
  see(stored: StoredCommit): void {
    const doubted = this.doubted.get(keyOf(stored));
    if (!doubted) return;
    doubted.lastEvent = lastEventOf(stored.commit);
    if (startsRun(stored)) this.doubted.delete(keyOf(stored));
  }

  /** An aggregate's first commit names its key, which seals all that it will hold. */
  async *commits(timeMs: number, keys: Pick<KeyRing, 'take'>): AsyncGenerator<Commit> {
    for (const { address, effects: lost, lastEvent } of this.doubted.values()) {
      const { tenant, id: aggregateId } = address;
      const event: Tagged =
        kindOf(aggregateId) === 'key'
          ? { kind: 'key', value: { event: { $case: 'keyDoubted', value: {} } } }
          : { kind: 'run', value: RunEvent.create({ event: { $case: 'runHeld', value: { lost } } }) };
      const key = lastEvent === 0 ? (await keys.take(tenant)).ref : undefined;
      const events = [managerDecider.encodeEvent(event)];
      yield Commit.create({ tenant, aggregateId, firstEvent: lastEvent + 1, timeMs, key, events });
    }
  }

  /** What an earlier generation was granted is in the log, or was marked there by the restore that ended it. */
  private isInBackup(position: string): boolean {
    const [generation = '', partition, sequence] = position.split('.');
    const { manifest, heads = [] } = this.cut ?? {};
    if (manifest?.ancestors.includes(generation)) return true;
    return generation === manifest?.generation && Number(sequence) <= (heads[Number(partition)] ?? 0);
  }

  private doubt(address: Address): Doubted {
    const doubted = this.doubted.get(addressKey(address)) ?? { address, effects: [], lastEvent: 0 };
    this.doubted.set(addressKey(address), doubted);
    return doubted;
  }
}

function startsRun({ commit: { aggregateId, events }, formatLevel }: StoredCommit): boolean {
  return events.some((bytes) => {
    const tagged = readable(`an event of ${aggregateId}`, () => managerDecider.decodeEvent(bytes, formatLevel));
    return tagged.kind === 'run' && kinds.eventOf('run', tagged).event?.$case === 'runStarted';
  });
}
