import { encode } from '#lib/contracts/codec.js';
import type { ContentId } from '#lib/contracts/decision.js';
import { Commit, type Receipt } from '#lib/contracts/generated/premise/v1/log.js';
import { utf8 } from '#lib/contracts/text.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Address, CommandIdentity, Model, Reading } from './decider.js';
import { Draft, storedSize } from './draft.js';
import type { Environment } from './environment.js';
import { readable } from './format.js';
import { erasedError, gapError } from './history.js';
import type { ContentKey } from './key-ring.js';
import type { Upload } from './objects.js';
import type { StoredCommit } from './ports.js';
import { keyedDigest } from './seal.js';
import { writeSnapshot, type Image, type RememberedCommand } from './snapshot.js';

/** Content is let go of only once this much has been stored, so that most aggregates never pay for it. */
const SHED_FLOOR_BYTES = 1024 * 1024;

/** What came of one command. Without `stored`, it changed nothing. */
export interface Decided<M extends Model> {
  readonly answer: M['answer'];
  readonly events: readonly M['event'][];
  readonly stored?: StoredCommit;
  readonly uploads: readonly Upload[];
}

/** How a command is to be decided. */
export interface Execution {
  readonly identity?: CommandIdentity;
  readonly keyless?: boolean;
}

/** One aggregate in memory. Its state runs ahead of the log by the commits that are pending. */
export class Aggregate<M extends Model> implements Reading {
  /** Absent until the first command. */
  key: ContentKey | undefined;
  contents = new Map<ContentId, Uint8Array>();
  /** Settles when the latest commit does. Absent when none is pending. */
  pending: Promise<number> | undefined;
  /** A decision failed halfway, so the state is not what the commits say. */
  spoiled = false;
  /** Its tombstone is decided, so the index is about to lose its past. */
  buried = false;
  usedAtMs = 0;
  private bytesSinceSnapshot = 0;
  /** The part of `image.contentBytes` that is not in memory. */
  private absentBytes = 0;
  private keptBytes = 0;

  constructor(
    private readonly env: Environment<M>,
    readonly address: Address,
    readonly image: Image<M['state']> = {
      state: env.decider.initial(address),
      lastEvent: 0,
      contentBytes: 0,
      commands: new Map(),
      forgotCommands: false,
    },
    private snapshotBytes: number = 0,
  ) {}

  get lastEvent(): number {
    return this.image.lastEvent;
  }

  /** Roughly what it takes in memory. */
  get weightBytes(): number {
    return this.image.contentBytes - this.absentBytes + this.snapshotBytes + this.bytesSinceSnapshot;
  }

  /** Replaces the content that is in memory. */
  keep(contents: Map<ContentId, Uint8Array>): void {
    this.contents = contents;
    this.keptBytes = 0;
    for (const { length } of contents.values()) this.keptBytes += length;
    this.absentBytes = this.image.contentBytes - this.keptBytes;
  }

  /** Lets go of content that is no longer in use, so that an aggregate which is never idle does not grow for ever. */
  shed(): void {
    const storedBytes = this.image.contentBytes - this.absentBytes - this.keptBytes;
    if (this.spoiled || storedBytes <= Math.max(this.keptBytes, SHED_FLOOR_BYTES)) return;
    const inUse = new Set(this.env.decider.contentInUse(this.image.state));
    this.keep(new Map([...this.contents].filter(([id]) => inUse.has(id))));
  }

  read(id: ContentId): Uint8Array {
    const content = this.contents.get(id);
    if (content) return content;
    throw this.key?.secret ? new Error(`content ${id} of ${this.address.id} is not loaded`) : this.erased();
  }

  holds(id: ContentId): boolean {
    return this.contents.has(id);
  }

  /** Applies the next commit of the log. */
  replay({ commit, bytes, formatLevel }: StoredCommit): void {
    const { decider } = this.env;
    if (commit.firstEvent !== this.lastEvent + 1) throw gapError(this.address, this.lastEvent + 1);
    for (const encoded of commit.events) {
      this.image.state = readable(`event ${this.lastEvent + 1} of ${this.address.id}`, () =>
        decider.evolve(this.image.state, decider.decodeEvent(encoded, formatLevel), commit.timeMs),
      );
      this.image.lastEvent++;
    }
    for (const content of commit.contents) if (!content.key) this.image.contentBytes += storedSize(content);
    this.remember(commit.receipt);
    this.bytesSinceSnapshot += bytes.length;
  }

  /** The first answer to a command, if `identity` repeats it. Another request under its id is refused. */
  repeat(identity: CommandIdentity, first: RememberedCommand): M['answer'] {
    if (keyedDigest(this.secret(), identity.request).toString('base64') !== first.digest) {
      throw new PremiseError('key_reused', 'that key was already used for a different request');
    }
    return first.answer === '' ? undefined : (JSON.parse(first.answer) as unknown);
  }

  /**
   * Runs the rules. Each event is applied as it will later be read: encoded, then decoded.
   * Once the key is destroyed, only a `keyless` command is decided, which must read and store no content.
   */
  decide(command: M['command'], { identity, keyless }: Execution, nowMs: number, formatLevel: number): Decided<M> {
    const { decider } = this.env;
    if (!keyless) this.secret();
    const draft = new Draft(
      this,
      () => this.secret(),
      nowMs,
      formatLevel,
      () => this.env.clock.random(),
    );
    const events: M['event'][] = [];
    const encoded: Uint8Array[] = [];
    try {
      const steps = decider.decide(this.image.state, command, draft);
      let step = steps.next();
      for (; !step.done; step = steps.next()) {
        const bytes = decider.encodeEvent(step.value);
        const event = decider.decodeEvent(bytes, formatLevel);
        this.spoiled = true;
        this.image.state = decider.evolve(this.image.state, event, nowMs);
        this.image.lastEvent++;
        events.push(event);
        encoded.push(bytes);
      }
      const answer = step.value;
      const stored = events.length > 0 ? this.commit(draft, encoded, identity, answer) : undefined;
      if (stored && draft.underOwnKeys.size > 0) this.keepInUse(draft.underOwnKeys);
      this.spoiled = false;
      return { answer, events, stored, uploads: draft.uploads };
    } finally {
      if (events.length === 0) draft.discard();
    }
  }

  private keepInUse(contents: ReadonlyMap<ContentId, Uint8Array>): void {
    for (const id of this.env.decider.contentInUse(this.image.state)) {
      const content = contents.get(id);
      if (!content) continue;
      this.contents.set(id, Buffer.from(content));
      this.absentBytes -= content.length;
    }
  }

  private commit(
    draft: Draft,
    events: Uint8Array[],
    identity: CommandIdentity | undefined,
    answer: unknown,
  ): StoredCommit {
    const { decider, tuning } = this.env;
    const { firstEvent, formatLevel } = draft;
    const commit: Commit = {
      tenant: this.address.tenant,
      aggregateId: this.address.id,
      firstEvent,
      timeMs: draft.nowMs,
      events,
      contents: draft.contents,
      bundle: draft.sealBundle(),
      receipt: identity && {
        commandId: identity.id,
        requestDigest: keyedDigest(this.secret(), identity.request),
        answer: Buffer.from(JSON.stringify(answer) ?? ''),
      },
      key: firstEvent === 1 ? this.key?.ref : undefined,
      wakeAtMs: Math.ceil(decider.wakeAtMs(this.image.state)),
      busy: decider.busy(this.image.state),
      stuck: decider.stuck?.(this.image.state) ?? false,
      tombstone: decider.isTombstone?.(this.image.state) ?? false,
    };
    if (!Number.isSafeInteger(commit.wakeAtMs)) throw new Error(`${commit.wakeAtMs} is not a time to wake at`);
    const bytes = encode(Commit, commit);
    this.remember(commit.receipt);

    this.bytesSinceSnapshot += bytes.length;
    this.buried = commit.tombstone;
    if (!this.key?.secret || this.bytesSinceSnapshot <= Math.max(this.snapshotBytes, tuning.snapshotFloorBytes)) {
      return { commit, bytes, formatLevel };
    }
    const snapshot = writeSnapshot(this.image, decider.stateVersion, this.key);
    this.snapshotBytes = snapshot?.length ?? 0;
    this.bytesSinceSnapshot = 0;
    return { commit, bytes, formatLevel, snapshot };
  }

  private remember(receipt: Receipt | undefined): void {
    if (!receipt) return;
    const { commands } = this.image;
    commands.set(receipt.commandId, rememberedCommand(receipt));
    const { rememberedCommands: most } = this.env.decider;
    if (commands.size <= (typeof most === 'number' ? most : most(this.address))) return;
    const [oldest] = commands.keys();
    if (oldest !== undefined) commands.delete(oldest);
    this.image.forgotCommands = true;
  }

  private secret(): Uint8Array {
    if (!this.key?.secret) throw this.erased();
    return this.key.secret;
  }

  private erased(): PremiseError {
    return erasedError(this.address);
  }
}

export function rememberedCommand({ requestDigest, answer }: Receipt): RememberedCommand {
  return { digest: Buffer.from(requestDigest).toString('base64'), answer: utf8(answer) };
}
