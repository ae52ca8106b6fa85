import { addressKey, type Address } from '../decider.js';
import { addressOf, decodeCommit, keyOf, lastEventOf } from '../format.js';
import type { Alarm, AsOf, Index, IndexedAggregate, Selection, StoredBatch, StoredCommit } from '../ports.js';

interface Row {
  readonly partition: number;
  readonly commits: StoredCommit[];
  snapshot?: { readonly lastEvent: number; readonly bytes: Uint8Array };
}

/** The index in memory. It can go back in time, and its snapshots can be damaged. */
export class MemoryIndex implements Index {
  private readonly projected = new Map<number, StoredBatch[]>();
  private readonly rows = new Map<string, Row>();

  /** All that it holds of a partition. */
  batches(partition: number): readonly StoredBatch[] {
    return this.projected.get(partition) ?? [];
  }

  async checkpoint(partition: number): Promise<number> {
    return this.batches(partition).length;
  }

  async project(partition: number, from: number, batches: readonly StoredBatch[]): Promise<boolean> {
    if (from !== this.batches(partition).length) return false;
    this.add(partition, batches);
    return true;
  }

  async select(partition: number, address: Address, selection: Selection): Promise<IndexedAggregate> {
    const row = this.rows.get(addressKey(address));
    const last = row?.commits.at(-1);
    return {
      checkpoint: this.batches(partition).length,
      lastEvent: last ? lastEventOf(last.commit) : 0,
      snapshot: selection.by === 'snapshot' ? row?.snapshot?.bytes : undefined,
      commits: (row ? selected(row, selection) : []).map(({ bytes, formatLevel }) => decodeCommit(bytes, formatLevel)),
    };
  }

  async due(partition: number, beforeMs: number, limit: number): Promise<AsOf & { alarms: Alarm[] }> {
    const alarms = this.latest(partition)
      .map((stored) => ({ address: addressOf(stored), atMs: stored.commit.wakeAtMs }))
      .filter(({ atMs }) => atMs > 0 && atMs <= beforeMs)
      .sort((a, b) => a.atMs - b.atMs);
    return { checkpoint: this.batches(partition).length, alarms: alarms.slice(0, limit) };
  }

  async busy(partition: number, after: Address | undefined, limit: number): Promise<AsOf & { addresses: Address[] }> {
    const addresses = this.latest(partition)
      .filter(({ commit }) => commit.busy)
      .map(addressOf)
      .filter((address) => !after || compare(address, after) > 0)
      .sort(compare);
    return { checkpoint: this.batches(partition).length, addresses: addresses.slice(0, limit) };
  }

  /** Keeps only this share of each partition, as a restored backup would. Gives how many messages were lost. */
  goBack(share: number): number {
    const before = [...this.projected];
    this.projected.clear();
    this.rows.clear();
    let lost = 0;
    for (const [partition, batches] of before) {
      const kept = batches.slice(0, Math.floor(batches.length * share));
      lost += batches.length - kept.length;
      this.add(partition, kept);
    }
    return lost;
  }

  /** Flips a bit at this share of each snapshot's length. Gives how many there were. */
  damageSnapshots(share: number): number {
    const rows = [...this.rows.values()].filter((row) => row.snapshot);
    for (const row of rows) {
      const bytes = Buffer.from(row.snapshot!.bytes);
      bytes[Math.floor(bytes.length * share)]! ^= 1;
      row.snapshot = { lastEvent: row.snapshot!.lastEvent, bytes };
    }
    return rows.length;
  }

  private add(partition: number, batches: readonly StoredBatch[]): void {
    this.projected.set(partition, this.batches(partition).concat(batches));
    for (const stored of batches.flatMap((batch) => batch.commits)) {
      const row = this.rows.get(keyOf(stored)) ?? { partition, commits: [] };
      this.rows.set(keyOf(stored), row);
      row.commits.push(stored);
      if (stored.snapshot) row.snapshot = { lastEvent: lastEventOf(stored.commit), bytes: stored.snapshot };
    }
  }

  private latest(partition: number): StoredCommit[] {
    return [...this.rows.values()].flatMap((row) => (row.partition === partition ? row.commits.slice(-1) : []));
  }
}

function selected({ commits, snapshot }: Row, selection: Selection): StoredCommit[] {
  switch (selection.by) {
    case 'snapshot':
      return commits.filter(({ commit }) => commit.firstEvent > (snapshot?.lastEvent ?? 0));
    case 'range': {
      const first = commits.findLastIndex(({ commit }) => commit.firstEvent <= selection.afterEvent + 1);
      return commits.slice(first, first + (selection.limit ?? Infinity));
    }
    case 'firstEvents':
      return commits.filter(({ commit }) => selection.firstEvents.includes(commit.firstEvent));
    case 'command':
      return commits.filter(({ commit }) => commit.receipt?.commandId === selection.commandId);
  }
}

function compare(a: Address, b: Address): number {
  const bytes = ({ tenant, id }: Address): Buffer => Buffer.from(`${tenant}\0${id}`);
  return Buffer.compare(bytes(a), bytes(b));
}
