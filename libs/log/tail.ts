import { Commit } from '#lib/contracts/generated/premise/v1/log.js';
import { ChurnMap } from '#lib/platform/churn.js';
import { addressKey, type Address } from './decider.js';
import { keyOf } from './format.js';
import type { StoredBatch, StoredCommit } from './ports.js';

/** Counted for each message besides its commits, so that a tail of empty ones is bounded too. */
const BATCH_OVERHEAD_BYTES = 128;
/** Past this, each commit is copied: as a slice it would keep a whole slab in memory, and many would be kept for long. */
const SLICED_BYTES = 1024 * 1024;

/** A commit that waits as its bytes alone, which costs less than to keep its objects through several collections. */
class PackedCommit implements StoredCommit {
  readonly bytes: Uint8Array;
  readonly formatLevel: number;
  readonly snapshot: Uint8Array | undefined;
  private decoded: Commit | undefined;

  constructor({ bytes, formatLevel, snapshot }: StoredCommit, copied: boolean) {
    this.bytes = copied ? new Uint8Array(bytes) : bytes;
    this.formatLevel = formatLevel;
    this.snapshot = snapshot;
  }

  get commit(): Commit {
    return (this.decoded ??= Commit.decode(this.bytes));
  }
}

/** The end of the log that the index may not have yet: every message after `start`. */
export class Tail {
  bytes = 0;
  private batches: StoredBatch[] = [];
  private readonly byAggregate = new ChurnMap<string, StoredCommit[]>();

  constructor(public start: number) {}

  get end(): number {
    return this.start + this.batches.length;
  }

  push(batch: StoredBatch): void {
    const packed = batch.commits.map((stored) => {
      const [key, entry] = [keyOf(stored), new PackedCommit(stored, this.bytes > SLICED_BYTES)];
      const commits = this.byAggregate.get(key);
      if (commits) commits.push(entry);
      else this.byAggregate.set(key, [entry]);
      return entry;
    });
    this.batches.push({ sequence: batch.sequence, commits: packed });
    this.bytes += weigh(batch);
  }

  /** The oldest messages: at least one if there is any, and then as many as fit. */
  oldest(maxBytes: number): StoredBatch[] {
    let bytes = 0;
    const count = this.batches.findIndex((batch, index) => (bytes += weigh(batch)) > maxBytes && index > 0);
    return this.batches.slice(0, count === -1 ? undefined : count);
  }

  /** Forgets what the index now has. */
  trim(checkpoint: number): void {
    if (checkpoint <= this.start) return;
    for (const batch of this.batches.splice(0, checkpoint - this.start)) {
      this.bytes -= weigh(batch);
      for (const stored of batch.commits) {
        const commits = this.byAggregate.get(keyOf(stored));
        commits?.shift();
        if (commits?.length === 0) this.byAggregate.delete(keyOf(stored));
      }
    }
    this.start = checkpoint;
  }

  commitsOf(address: Address): readonly StoredCommit[] {
    return this.byAggregate.get(addressKey(address)) ?? [];
  }
}

function weigh({ commits }: StoredBatch): number {
  return commits.reduce(
    (sum, { bytes, snapshot }) => sum + bytes.length + (snapshot?.length ?? 0),
    BATCH_OVERHEAD_BYTES,
  );
}
