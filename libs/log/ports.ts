import type { Commit } from '#lib/contracts/generated/premise/v1/log.js';
import type { Address } from './decider.js';

export interface StreamMessage {
  readonly sequence: number;
  readonly bytes: Uint8Array;
}

/** One partition's stream. */
export interface LogStream {
  /** Resolves false if the stream's last sequence was another. If it throws, the message may yet be stored. */
  append(bytes: Uint8Array, expectedLastSequence: number): Promise<boolean>;
  last(): Promise<StreamMessage | undefined>;
  /** The next messages after `afterSequence`, up to `lastSequence`: at least one, and a bounded amount. */
  read(afterSequence: number, lastSequence: number): Promise<StreamMessage[]>;
}

/** The owner that stores an object, by which a sweep can tell whether the message that names it was ever appended. */
export interface Uploader {
  readonly service: string;
  readonly generation: string;
  readonly partition: number;
  readonly epoch: number;
  /** Where its log ended then. */
  readonly sequence: number;
}

/** Write-once blobs. */
export interface ObjectStore {
  /** Without an uploader, it is never swept. */
  put(name: string, bytes: Uint8Array, uploader?: Uploader): Promise<void>;
  get(name: string, sizeBytes: number): Promise<Uint8Array>;
}

export interface Revision<T> {
  readonly value: T;
  readonly revision: number;
}

/** Values that are written by compare-and-set. Revision 0 means absent. */
export interface Registers {
  get(key: string): Promise<Revision<Uint8Array> | undefined>;
  /** Gives the new revision, or undefined if `expectedRevision` was given and is not the current one. */
  put(key: string, value: Uint8Array, expectedRevision?: number): Promise<number | undefined>;
  keys(prefix: string): Promise<string[]>;
}

/** Registers whose old values can be wiped from disk. */
export interface KeyStore extends Registers {
  eraseBefore(key: string, revision: number): Promise<void>;
}

/** A commit with the bytes and level at which it was written. */
export interface StoredCommit {
  readonly commit: Commit;
  readonly bytes: Uint8Array;
  readonly formatLevel: number;
  /** The aggregate as it was just after this commit. */
  readonly snapshot?: Uint8Array;
}

export interface StoredBatch {
  readonly sequence: number;
  readonly commits: readonly StoredCommit[];
}

/** What the index held at one instant, and how far it had got then. */
export interface AsOf {
  readonly checkpoint: number;
}

export interface IndexedAggregate extends AsOf {
  readonly lastEvent: number;
  readonly snapshot: Uint8Array | undefined;
  readonly commits: StoredCommit[];
}

/** Which of an aggregate's commits to read. */
export type Selection =
  | { readonly by: 'snapshot' }
  | { readonly by: 'range'; readonly afterEvent: number; readonly limit?: number }
  | { readonly by: 'firstEvents'; readonly firstEvents: readonly number[] }
  | { readonly by: 'command'; readonly commandId: string };

/** The derived copy of the log, by aggregate. It may lose recent work, or all of it, at any time. */
export interface Index {
  checkpoint(partition: number): Promise<number>;
  /** Stores the batches, their views and the new checkpoint together. False if the checkpoint was not `from`. */
  project(partition: number, from: number, batches: readonly StoredBatch[]): Promise<boolean>;
  select(partition: number, address: Address, selection: Selection): Promise<IndexedAggregate>;
  /** Soonest first. */
  due(partition: number, beforeMs: number, limit: number): Promise<AsOf & { alarms: Alarm[] }>;
  /** A page of busy aggregates, in a fixed order. */
  busy(partition: number, after: Address | undefined, limit: number): Promise<AsOf & { addresses: Address[] }>;
}

export interface Alarm {
  readonly address: Address;
  readonly atMs: number;
}
