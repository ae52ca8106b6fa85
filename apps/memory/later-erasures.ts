// The erasures that a backup does not know of, and how a restore repeats them.
import { randomUUID } from 'node:crypto';
import type { Buses } from '#lib/chain/services.js';
import { scopeId } from '#lib/contracts/aggregate-ids.js';
import type { KeyRef } from '#lib/contracts/generated/premise/v1/log.js';
import { ErasureEvent, MemoryEvent, ScopeEvent } from '#lib/contracts/generated/premise/v1/memory_events.js';
import { ReviseMemoryRequest, Revision } from '#lib/contracts/generated/premise/v1/memory_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { MEMORY_HOLD_MS, memoryMethods } from '#lib/contracts/memory-methods.js';
import { callMethod } from '#lib/log/bus/caller.js';
import { addressKey } from '#lib/log/decider.js';
import { keyOf, readable } from '#lib/log/format.js';
import type { StoredCommit } from '#lib/log/ports.js';
import type { Erasure } from './erasure-list.js';

export function keyName({ block, slot }: KeyRef): string {
  return `${block}.${slot}`;
}

/** Goes through a backup's log. Ids and keys tell what it has erased, so no clock is trusted. */
export class LaterErasures {
  private readonly listedKeys: Set<string>;
  private readonly liveKeys = new Set<string>();
  private readonly finished = new Set<string>();

  constructor(private readonly listed: readonly Erasure[]) {
    this.listedKeys = new Set(listed.flatMap((erasure) => ('keys' in erasure ? erasure.keys : [])));
  }

  get all(): Erasure[] {
    return this.listed.filter((erasure) =>
      erasure.kind === 'subject'
        ? !this.finished.has(addressKey({ tenant: erasure.tenant, id: erasure.erasure }))
        : erasure.keys.some((key) => this.liveKeys.has(key)),
    );
  }

  see(stored: StoredCommit): void {
    for (const bytes of stored.commit.events) {
      const event = readable(`an event of ${stored.commit.aggregateId}`, () => decode(bytes));
      if (event.$case === 'erasureAdvanced' && event.value.finished) this.finished.add(keyOf(stored));
      if (event.$case === 'recordsEnded') for (const key of event.value.keys) this.liveKeys.delete(keyName(key));
      const added = event.$case === 'recordAdded' && event.value.key && keyName(event.value.key);
      if (added && this.listedKeys.has(added)) this.liveKeys.add(added);
    }
  }
}

function decode(bytes: Uint8Array): NonNullable<ScopeEvent['event'] | ErasureEvent['event']> {
  const { event: tagged } = MemoryEvent.decode(bytes);
  const event = tagged && (tagged.$case === 'scope' ? ScopeEvent : ErasureEvent).decode(tagged.value).event;
  if (!event) throw new Error('it is of a kind that this build does not know');
  return event;
}

/**
 * Repeats an erasure to its end. A restored run cannot wait for its effects to be settled or undone, as it would have
 * the first time, so it is erased as it is. Gives the ids of such runs.
 */
export async function repeatErasure(buses: Buses, erasure: Erasure, signal: AbortSignal): Promise<string[]> {
  const { tenant } = erasure;
  // The database is being built meanwhile, which takes as long as it takes.
  const options = { patienceMs: Infinity, holdMs: MEMORY_HOLD_MS, signal };
  if (erasure.kind !== 'subject') {
    const [{ scope }, target] = [erasure, { tenant, id: scopeId(erasure.scope) }];
    await (erasure.kind === 'record'
      ? callMethod(
          buses.memory,
          memoryMethods.reviseMemory,
          target,
          ReviseMemoryRequest.create({ scope, id: erasure.id, revision: Revision.FORGET, key: randomUUID() }),
          options,
        )
      : callMethod(
          buses.memory,
          memoryMethods.setConsent,
          target,
          { scope, subject: erasure.subject, granted: false },
          options,
        ));
    return [];
  }
  const discarded = new Set<string>();
  for (;;) {
    signal.throwIfAborted();
    const [target, request] = [
      { tenant, id: erasure.erasure },
      { subject: erasure.subject, key: '' },
    ];
    const { receipt } = await callMethod(buses.memory, memoryMethods.eraseSubject, target, request, options);
    if (receipt?.finishedAtMs) return [...discarded];
    for (const id of receipt?.pendingRuns ?? []) {
      await callMethod(buses.manager, managerMethods.discardRun, { tenant, id }, { id }, options);
      discarded.add(id);
    }
  }
}
