import { Commit } from '#lib/contracts/generated/premise/v1/log.js';
import { RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import type { Tagged } from '#lib/log/kinds.js';
import { keyOf, lastEventOf, readable } from '#lib/log/format.js';
import type { StoredCommit } from '#lib/log/ports.js';
import { event } from '#lib/triggers/state.js';
import { kinds, managerDecider } from './manager-decider.js';

const HOLDS: Record<string, Tagged> = {
  run: { kind: 'run', value: RunEvent.create({ event: { $case: 'runHeld', value: {} } }) },
  trigger: { kind: 'trigger', value: event('triggerHeld', { held: true }) },
};

/**
 * Goes through a backup's log, and finds the runs and triggers that may have acted after it was made. The events that
 * hold them are in the new log before any manager reads it.
 */
export class RestoreHolds {
  private readonly found = new Map<string, { kind: string; isOpen: boolean; next: Commit }>();

  /** How many open runs or triggers there are. */
  count(kind: 'run' | 'trigger'): number {
    return [...this.found.values()].filter((each) => each.kind === kind && each.isOpen).length;
  }

  see(stored: StoredCommit): void {
    const { tenant, aggregateId, wakeAtMs, busy, stuck, events } = stored.commit;
    let isOpen = this.found.get(keyOf(stored))?.isOpen ?? false;
    let kind = '';
    for (const bytes of events) {
      const tagged = readable(`an event of ${aggregateId}`, () =>
        managerDecider.decodeEvent(bytes, stored.formatLevel),
      );
      ({ kind } = tagged);
      isOpen = opens(tagged) ?? isOpen;
    }
    // What has ended may still owe a run: a firing's, or one that tries a compensation again.
    if (kind === 'key' || !(isOpen || busy)) return void this.found.delete(keyOf(stored));
    const firstEvent = lastEventOf(stored.commit) + 1;
    const next = Commit.create({ tenant, aggregateId, firstEvent, wakeAtMs, busy, stuck: stuck || isOpen });
    this.found.set(keyOf(stored), { kind, isOpen, next });
  }

  *commits(timeMs: number): Iterable<Commit> {
    for (const { kind, next } of this.found.values())
      yield { ...next, timeMs, events: [managerDecider.encodeEvent(HOLDS[kind] as Tagged)] };
  }
}

/** Whether an event opens or closes its aggregate, if it does either. */
function opens(tagged: Tagged): boolean | undefined {
  if (tagged.kind === 'key') return undefined;
  const kind = (tagged.kind === 'run' ? kinds.eventOf('run', tagged) : kinds.eventOf('trigger', tagged)).event?.$case;
  if (kind === 'runStarted' || kind === 'triggerPut') return true;
  return kind === 'runEnded' || kind === 'runErased' || kind === 'triggerDeleted' ? false : undefined;
}
