import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { addressKey, type Address, type Decider, type Listener, type Model } from '../decider.js';
import { addressOf, decodeBatch, decodeCommit, lastEventOf } from '../format.js';
import { partitionOf } from '../names.js';
import type { StoredBatch, StoredCommit, StreamMessage } from '../ports.js';
import type { MemoryObjects } from '../in-memory/memory-stores.js';
import { unfolded } from './unfolded.js';

export interface AuditedCommit extends StoredCommit {
  readonly sequence: number;
}

/** One aggregate, as the log alone tells it. */
export interface Truth<M extends Model> {
  readonly address: Address;
  readonly commits: AuditedCommit[];
  /** Event number n is at n - 1. */
  readonly events: M['event'][];
  readonly byCommand: Map<string, AuditedCommit>;
  state: M['state'];
}

interface Head {
  readonly epoch: number;
  readonly timeMs: number;
  readonly writer: object | undefined;
}

/** Reads each message as it is stored, without the engine's help, and throws on any that breaks a rule of the log. */
export class Audit<M extends Model> {
  /** Called for each commit in the instant that it is stored, with `truth` already including it. */
  onCommit: (truth: Truth<M>, commit: AuditedCommit) => void = () => undefined;
  private readonly aggregates = new Map<string, Truth<M>>();
  private readonly heads = new Map<number, Head>();
  private readonly messages = new Map<string, StoredCommit[]>();
  private readonly hash = createHash('sha256');

  constructor(
    private readonly decider: Decider<M>,
    private readonly partitions: number,
    private readonly objects: MemoryObjects,
    private readonly secrets: readonly string[],
  ) {}

  /** Equal for equal histories. It leaves out sealed bytes, whose nonces are not seeded. */
  get fingerprint(): string {
    return this.hash.copy().digest('hex');
  }

  /** Every aggregate that has an event. */
  all(): Truth<M>[] {
    return [...this.aggregates.values()];
  }

  of(address: Address): Truth<M> {
    const known = this.aggregates.get(addressKey(address));
    return known ?? { address, commits: [], events: [], byCommand: new Map(), state: this.decider.initial(address) };
  }

  /** The state just after an event. */
  stateAt(address: Address, event: number): M['state'] {
    const { commits, events } = this.of(address);
    assert(event <= events.length, `event ${event} of ${address.id} is not committed`);
    let state = this.decider.initial(address);
    for (const stored of commits) state = this.apply(state, stored, event - stored.commit.firstEvent + 1);
    return state;
  }

  /** `writer` stands for the term that sent the message. */
  stored(partition: number, message: StreamMessage, writer: object): void {
    const { epoch, timeMs, entries, formatLevel } = decodeBatch(message);
    const head = this.heads.get(partition) ?? { epoch: 0, timeMs: 0, writer: undefined };
    this.checkSealed(message.bytes);
    assert.equal(epoch, head.epoch + (writer === head.writer ? 0 : 1), 'an epoch has one writer, and never goes back');
    assert(writer === head.writer || entries.length === 0, 'a term must begin with a fence');
    assert(timeMs >= head.timeMs, 'the time of the log went back');
    this.heads.set(partition, { epoch, timeMs, writer });
    this.hash.update(`${partition} ${message.sequence} ${epoch} ${timeMs}`);

    const commits = entries.map(({ entry }) => {
      const bytes = entry?.$case === 'object' ? this.objects.objects.get(entry.value.name) : entry?.value;
      assert(bytes, 'a message names a commit that is not stored');
      return { ...decodeCommit(bytes, formatLevel), sequence: message.sequence };
    });
    this.messages.set(`${partition}.${message.sequence}`, commits);
    for (const stored of commits) {
      assert.equal(partitionOf(addressOf(stored), this.partitions), partition);
      assert(stored.commit.timeMs <= timeMs, 'a commit is later than its message');
      this.committed(stored);
    }
  }

  /** Checks that what the index takes after `from` is the next part of the log. */
  projected(partition: number, from: number, batches: readonly StoredBatch[]): void {
    for (const [offset, { commits }] of batches.entries()) {
      const logged = this.messages.get(`${partition}.${from + offset + 1}`);
      const same = (stored: StoredCommit, at: number): boolean => !Buffer.compare(stored.bytes, logged![at]!.bytes);
      assert(logged?.length === commits.length && commits.every(same), 'the index is not a prefix of the log');
      for (const { snapshot } of commits) if (snapshot) this.checkSealed(snapshot);
    }
  }

  checkSealed(bytes: Uint8Array): void {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    for (const secret of this.secrets) assert(!buffer.includes(secret), `a store holds "${secret}" in plain text`);
  }

  /** A listener that checks that it hears exactly what is committed, in order, for an owner at `sequence()`. */
  listener(sequence: () => number): Listener<M> {
    const heard = new Map<string, number>();
    return {
      loaded: (address, state) => {
        const known = this.of(address).commits.filter((stored) => stored.sequence <= sequence());
        assert(known.length > 0, `${address.id} was loaded before it was committed`);
        assert.deepEqual(unfolded(state), unfolded(this.stateAt(address, lastEventOf(known.at(-1)!.commit))));
        heard.set(addressKey(address), known.length);
      },
      committed: (address, events) => {
        const count = heard.get(addressKey(address)) ?? 0;
        const next = this.of(address).commits[count];
        assert.equal(events.length, next?.commit.events.length, 'a listener heard of what is not the next commit');
        assert.deepEqual(events, this.decode(next!));
        heard.set(addressKey(address), count + 1);
      },
    };
  }

  private committed(stored: AuditedCommit): void {
    const { commit } = stored;
    const truth = this.of(addressOf(stored));
    this.aggregates.set(addressKey(truth.address), truth);
    assert.equal(commit.firstEvent, truth.events.length + 1, `the events of ${commit.aggregateId} do not follow on`);
    assert(commit.timeMs >= (truth.commits.at(-1)?.commit.timeMs ?? 0), "an aggregate's time went back");
    assert.equal(commit.key !== undefined, commit.firstEvent === 1, 'the first commit alone names the key');
    for (const { place } of commit.contents) {
      assert(place?.$case !== 'object' || this.objects.objects.has(place.value.name), 'content is not stored');
    }
    if (commit.receipt) {
      assert(!truth.byCommand.has(commit.receipt.commandId), `${commit.receipt.commandId} was applied twice`);
      truth.byCommand.set(commit.receipt.commandId, stored);
    }
    truth.commits.push(stored);
    truth.events.push(...this.decode(stored));
    truth.state = this.apply(truth.state, stored, Infinity);
    assert.equal(commit.wakeAtMs, Math.ceil(this.decider.wakeAtMs(truth.state)));
    assert.equal(commit.busy, this.decider.busy(truth.state));
    this.hash.update(addressKey(truth.address));
    for (const event of commit.events) this.hash.update(event);
    this.onCommit(truth, stored);
  }

  /** Decodes afresh, since a state may keep parts of an event and change them. */
  private apply(state: M['state'], stored: StoredCommit, count: number): M['state'] {
    const events = count > 0 ? this.decode(stored).slice(0, count) : [];
    return events.reduce((next, event) => this.decider.evolve(next, event, stored.commit.timeMs), state);
  }

  private decode({ commit, formatLevel }: StoredCommit): M['event'][] {
    return commit.events.map((bytes) => this.decider.decodeEvent(bytes, formatLevel));
  }
}
