import type { ContentId, ContentReader, Decision } from '#lib/contracts/decision.js';
import { PremiseError } from '#lib/platform/errors.js';

/** Names one aggregate. */
export interface Address {
  readonly tenant: string;
  readonly id: string;
}

/** Most calls come in a row for one address, and a string that has been a key before is quicker to look up. */
let latest = { tenant: '', id: '', key: '0:' };

/** A map key for an address. The length keeps two different pairs from reading alike. */
export function addressKey({ tenant, id }: Address): string {
  if (id !== latest.id || tenant !== latest.tenant) latest = { tenant, id, key: `${tenant.length}:${tenant}${id}` };
  return latest.key;
}

const MAX_ID_BYTES = 512;

/** Refuses an id that the log or its index could not hold unchanged, before it can stall a partition. */
export function checkId(what: string, id: string): void {
  if (id !== '' && id.isWellFormed() && !id.includes('\0') && Buffer.byteLength(id) <= MAX_ID_BYTES) return;
  throw new PremiseError('input_invalid', `${what} must be 1 to ${MAX_ID_BYTES} bytes of Unicode text, without NUL`);
}

/** The types of one kind of aggregate. An answer is JSON, holds no content, and shares no object with the state. */
export interface Model {
  state: unknown;
  command: unknown;
  event: unknown;
  answer: unknown;
}

/** The pure rules of one kind of aggregate. */
export interface Decider<M extends Model> {
  /** Snapshots of another version are discarded, so raise it whenever the state's shape or meaning changes. */
  readonly stateVersion: number;
  /** How many commands' answers stay in memory. Older ones are looked up in the index. */
  readonly rememberedCommands: number | ((address: Address) => number);
  /** The command that an aggregate gets at `wakeAtMs`. */
  readonly wake: M['command'];
  initial(address: Address): M['state'];
  /** Yields events, each of which is applied before it resumes. To refuse, it throws a PremiseError. */
  decide(state: M['state'], command: M['command'], decision: Decision): Generator<M['event'], M['answer'], void>;
  /** May update `state` in place. */
  evolve(state: M['state'], event: M['event'], timeMs: number): M['state'];
  encodeEvent(event: M['event']): Uint8Array;
  /** Upcasts an event written at an earlier level, and throws on one that it does not know. */
  decodeEvent(bytes: Uint8Array, formatLevel: number): M['event'];
  /** The content that decisions and reads may need. */
  contentInUse(state: M['state']): Iterable<ContentId>;
  /** 0 for never. */
  wakeAtMs(state: M['state']): number;
  /** Whether work is out that a new owner must resume. */
  busy(state: M['state']): boolean;
  /** Whether it has work that waits for an operator. */
  stuck?(state: M['state']): boolean;
  /** Whether it is erased and nothing will read it again. From then on, every load gives `content_erased`. */
  isTombstone?(state: M['state']): boolean;
}

/** Hears only of what is committed. */
export interface Listener<M extends Model> {
  loaded(address: Address, state: M['state']): void;
  /**
   * `state` may already include later events that are not committed yet. If they come from a decision that failed
   * halfway, they never will be, and `loaded` follows with the true state. To throw ends the term.
   */
  committed(address: Address, events: readonly M['event'][], state: M['state']): void;
}

/** Makes a command idempotent: once it has made an event, the same id and request get that answer. */
export interface CommandIdentity {
  readonly id: string;
  readonly request: Uint8Array;
}

/** What a read sees besides the state. */
export interface Reading extends ContentReader {
  readonly lastEvent: number;
  /** For content that is in use: false if it had a key of its own, which has been destroyed. */
  holds(id: ContentId): boolean;
}
