import { hash } from 'node:crypto';
import { PremiseError } from '#lib/platform/errors.js';
import { addressKey, type Address } from './decider.js';

/** A name as one token of a subject, a key or a consumer's name. Different names give different tokens. */
export function token(name: string): string {
  return name.replace(/[^A-Za-z0-9-]/g, (char) => `_${char.charCodeAt(0).toString(16).padStart(4, '0')}`) || '_';
}

/** The partition that owns an aggregate. Stored data depends on this never changing. */
export function partitionOf(address: Address, partitions: number): number {
  return Number.parseInt(hash('sha256', addressKey(address)).slice(0, 8), 16) % partitions;
}

/** An installation keeps this name through every restore and copy. */
export function originOf({ ancestors, generation }: { ancestors?: readonly string[]; generation: string }): string {
  return ancestors?.[0] ?? generation;
}

/** A point in one partition's log. */
export interface Position {
  readonly generation: string;
  readonly partition: number;
  readonly sequence: number;
}

/** The opaque form that clients carry. */
export function formatPosition({ generation, partition, sequence }: Position): string {
  return `${generation}.${partition}.${sequence}`;
}

/** Reads a client's position, which must be one of this store's. */
export function parsePosition(
  text: string,
  store: { generation: string; partitions: number; ancestors?: readonly string[] },
): Position {
  const [, generation, partition, sequence] = /^(\w+)\.(\d{1,4})\.(\d{1,15})$/.exec(text) ?? [];
  // A client may outlive a restore. All that is left of what it wrote is there from the start.
  if (generation && store.ancestors?.includes(generation)) return { generation, partition: 0, sequence: 0 };
  if (generation !== store.generation || Number(partition) >= store.partitions) {
    throw new PremiseError('input_invalid', 'the position is not one that this store returned');
  }
  return { generation, partition: Number(partition), sequence: Number(sequence) };
}
