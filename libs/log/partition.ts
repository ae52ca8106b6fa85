import { setMaxListeners } from 'node:events';
import type { ContentId, ContentReader, SealingKey } from '#lib/contracts/decision.js';
import { backoffMs, sleep, within } from '#lib/platform/clock.js';
import { hasCode, messageOf, PremiseError } from '#lib/platform/errors.js';
import { AggregateCache } from './aggregate-cache.js';
import { rememberedCommand, type Aggregate, type Decided, type Execution } from './aggregate.js';
import { ALARM_PAGE, Alarms } from './alarms.js';
import { Appender } from './appender.js';
import { checkId, type Address, type CommandIdentity, type Listener, type Model, type Reading } from './decider.js';
import type { Environment } from './environment.js';
import { readable } from './format.js';
import { History } from './history.js';
import { logMetrics } from './metrics.js';
import { formatPosition, parsePosition } from './names.js';
import type { LogStream } from './ports.js';
import { Projector } from './projector.js';
import type { RememberedCommand } from './snapshot.js';
import { withSpareKeys } from './spare-keys.js';
import { Tail } from './tail.js';

const RESUME_PAGE = 64;
const HISTORY_PAGE_COMMITS = 200;

/** A committed event with its place in its aggregate. */
export interface NumberedEvent<Event> {
  readonly number: number;
  readonly timeMs: number;
  readonly event: Event;
}

/**
 * One term of ownership of one partition. Nothing leaves it before its commit. Once an append fails it is over,
 * and a new term starts from the log.
 */
export class Partition<M extends Model> {
  private readonly controller = new AbortController();
  /** Aborts when the term is over, with the error that requests then get. */
  readonly stopped: AbortSignal = this.controller.signal;
  /** In a handover, the projector outlasts the term. */
  private readonly projecting = new AbortController();
  private readonly stream: LogStream;
  private readonly tail = new Tail(0);
  private readonly appender: Appender;
  private readonly projector: Projector;
  private readonly history: History;
  private readonly cache: AggregateCache<M>;
  private readonly alarms: Alarms;
  private listener: Listener<M> | undefined;

  constructor(
    private readonly env: Environment<M>,
    readonly number: number,
  ) {
    setMaxListeners(0, this.stopped);
    const stepDown = (cause: unknown): void => this.stepDown(cause);
    this.stream = env.stream(number);
    this.appender = new Appender(env, number, this.stream, {
      appended: (batch) => {
        this.tail.push(batch);
        this.projector.nudge();
      },
      failed: stepDown,
    });
    this.projector = new Projector(env, number, this.tail, this.projecting.signal);
    this.history = new History(env, number, this.tail, this.projector, stepDown, this.stopped);
    this.cache = new AggregateCache(env, this.history, ({ address, image }) => {
      if (this.stopped.aborted) return;
      this.alarms.set(address, env.decider.wakeAtMs(image.state));
      this.listener?.loaded(address, image.state);
    });
    this.alarms = new Alarms(env, () => this.appender.now(), this.wake.bind(this), this.stopped);
  }

  /** Where the committed log ends, as far as this owner knows. */
  get position(): string {
    return formatPosition({
      generation: this.env.generation,
      partition: this.number,
      sequence: this.appender.sequence,
    });
  }

  /** No later commit has an earlier time. */
  get nowMs(): number {
    return this.appender.now();
  }

  /** How many aggregates are in memory. */
  get cachedAggregates(): number {
    return this.cache.size;
  }

  /** Deposes every earlier owner with a fence. */
  async takeOver(): Promise<void> {
    // Read first: whatever the index has by now is in the log by now.
    const checkpoint = await this.env.index.checkpoint(this.number);
    await this.appender.findHead();
    checkIndexNotAhead(this.number, checkpoint, this.appender.sequence);
    this.tail.start = this.appender.sequence;
    await this.appender.barrier();
  }

  /** Starts projecting, waking aggregates and resuming the busy ones. */
  serve(listener: Listener<M>): void {
    this.listener = listener;
    for (const duty of [this.projector.run(), this.tick(), this.resumeBusy(), this.watchHead()]) {
      duty.catch((cause: unknown) => this.stepDown(cause));
    }
  }

  /** Writes at this level from now on. Call it only once every replica reads that level. */
  raiseFormatLevel(level: number): void {
    this.appender.formatLevel = Math.max(this.appender.formatLevel, level);
  }

  /** Decides a command, and answers once the outcome is committed. On `unavailable`, the outcome is unknown. */
  async execute(address: Address, command: M['command'], identity?: CommandIdentity): Promise<M['answer']> {
    if (identity) checkId('a command id', identity.id);
    if (this.backlogged()) await this.awaitProjector();
    let searched: { lastEvent: number; found: RememberedCommand | undefined } | undefined;
    for (;;) {
      this.stopped.throwIfAborted();
      const aggregate = this.cache.get(address);
      if (!aggregate) await this.whenReachable(this.cache.load(address));
      else if (!aggregate.key) {
        const key = await this.whenReachable(this.env.keys.take(address.tenant));
        aggregate.key ??= key;
      } else {
        const first = identity && (aggregate.image.commands.get(identity.id) ?? searched?.found);
        if (identity && first) return this.answerRepeat(aggregate, identity, first);
        if (!identity || !this.mayHaveForgotten(aggregate, searched?.lastEvent)) {
          return this.decide(aggregate, command, { identity });
        }
        await aggregate.pending;
        const { lastEvent, commits } = await this.history.select(address, { by: 'command', commandId: identity.id });
        const receipt = commits[0]?.commit.receipt;
        searched = { lastEvent, found: receipt && rememberedCommand(receipt) };
      }
    }
  }

  /**
   * Refuses new work while the store or the database is short of room, or for the caller's own `reason`, so that accepted
   * work has what is left. With an address, only an aggregate that does not exist yet is new work.
   */
  async admit(address?: Address, reason?: string): Promise<void> {
    const lagging = this.tail.bytes + this.appender.queuedBytes > this.env.tuning.backlogBytes / 2;
    const why = reason ?? this.env.crowded?.() ?? (lagging ? 'the database is too far behind the log' : undefined);
    if (!why) return;
    // Without the database it cannot be told whether this is a repeat, and either way it may be sent again.
    const lastEvent = address && (await this.acquire(address).catch(unlessUnavailable))?.lastEvent;
    if (lastEvent) return;
    logMetrics.overloads.inc({ service: this.env.service });
    throw new PremiseError('overloaded', `no new work is taken for now, since ${why}`);
  }

  /** Destroys an aggregate's key, and then decides `command`, which records that. Safe to repeat. */
  async erase(address: Address, command: M['command']): Promise<void> {
    const { key, lastEvent } = await this.acquire(address);
    if (!key || lastEvent === 0) return;
    await this.whenReachable(this.env.keys.destroy(address.tenant, key.ref));
    for (;;) {
      await this.acquire(address);
      const aggregate = this.cache.get(address);
      if (!aggregate) continue;
      aggregate.key = { ref: key.ref, secret: undefined };
      aggregate.keep(new Map());
      return void (await this.decide(aggregate, command, { keyless: true }));
    }
  }

  withSpareKeys<T>({ tenant }: Address, count: number, work: (keys: SealingKey[]) => Promise<T>): Promise<T> {
    return withSpareKeys(this.env.keys, tenant, count, work);
  }

  /** Answers with a view once all that it shows is committed. `view` must copy what it takes from the state. */
  async read<T>(address: Address, view: (state: M['state'], reading: Reading) => T, position?: string): Promise<T> {
    if (position) await this.checkReached(position);
    this.stopped.throwIfAborted();
    let aggregate = this.cache.get(address);
    // Asked for again after the wait, since another command may have spoiled it in between.
    for (; !aggregate; aggregate = this.cache.get(address)) await this.acquire(address);
    let seen: T;
    try {
      seen = view(aggregate.image.state, aggregate);
    } catch (error) {
      return this.refuse(error);
    }
    if (aggregate.pending) await aggregate.pending;
    return seen;
  }

  /** Word that an aggregate will hardly be used again. What leaves memory while it is young costs little to collect. */
  retire(address: Address): void {
    this.env.clock.soon(() => this.cache.drop(address));
  }

  /** The next committed events after `afterEvent`, with the content that `contentOf` names in them. */
  async events(
    address: Address,
    afterEvent: number,
    contentOf: (event: M['event']) => Iterable<ContentId>,
  ): Promise<{ events: NumberedEvent<M['event']>[]; content: ContentReader }> {
    const aggregate = await this.acquire(address);
    const commits =
      afterEvent < aggregate.lastEvent ? await this.history.after(address, afterEvent, HISTORY_PAGE_COMMITS) : [];
    const events = commits
      .flatMap(({ commit: { events, firstEvent, timeMs }, formatLevel }) =>
        events.map((bytes, offset) => ({
          number: firstEvent + offset,
          timeMs,
          event: readable(`an event of ${address.id}`, () => this.env.decider.decodeEvent(bytes, formatLevel)),
        })),
      )
      .filter(({ number }) => number > afterEvent);
    const ids = events.flatMap(({ event }) => [...contentOf(event)]);
    const opened = aggregate.key && (await this.whenReachable(this.history.open(address, aggregate.key, ids, commits)));
    return { events, content: { read: (id) => opened?.get(id) ?? aggregate.read(id) } };
  }

  /** Proves that this is still the owner, has the projection catch up at once, and gives the log's position. */
  async head(): Promise<string> {
    await this.appender.barrier();
    this.projector.hurry();
    return this.position;
  }

  /** Resolves once the index has all that is committed now. `doubted` says that it was seen to have gone back. */
  async projected(doubted: boolean = false): Promise<void> {
    const { clock, tuning } = this.env;
    const { end } = this.tail;
    if (doubted) this.projector.joins({ checkpoint: 0 }, end);
    const giveUpAtMs = clock.now() + tuning.patienceMs;
    while (!this.projector.hasReached(end)) {
      this.stopped.throwIfAborted();
      if (clock.now() >= giveUpAtMs) throw new PremiseError('unavailable', 'the database is behind the log');
      const progressed = this.projector.progressed.next();
      this.projector.hurry();
      await within(clock, giveUpAtMs - clock.now(), progressed, () => undefined);
    }
  }

  /** Ends the term with the index caught up if it can, since the next owner loads nothing until it is. */
  async close(): Promise<void> {
    const { clock, tuning } = this.env;
    const catchUp = (stored: Promise<unknown> | undefined): Promise<void> => {
      const caughtUp = Promise.resolve(stored).then(() => this.projector.catchUp());
      return within(clock, tuning.patienceMs / 5, caughtUp, () => undefined).catch(() => undefined);
    };
    // Most of it while commands are still taken, and then what came meanwhile.
    await catchUp(this.appender.queuedBytes > 0 ? this.appender.barrier() : undefined);
    this.stop('it is being handed over');
    await catchUp(this.appender.idle);
    this.projecting.abort();
  }

  /** Ends the term at once. Requests that wait get `unavailable`. */
  stepDown(cause: unknown): void {
    if (this.stopped.aborted) return;
    logMetrics.stepDowns.inc({ service: this.env.service });
    const level = hasCode(cause, 'log_unreadable') ? 'error' : 'warn';
    this.env.logger[level]({ partition: this.number, cause: messageOf(cause) }, 'stepping down');
    this.stop(messageOf(cause));
    this.projecting.abort();
  }

  private stop(why: string): void {
    const failure = new PremiseError('unavailable', `partition ${this.number} is changing owner: ${why}`);
    this.controller.abort(failure);
    this.appender.stop(failure);
    for (const gauge of [logMetrics.projectionLag, logMetrics.projectionLagSeconds])
      gauge.remove({ service: this.env.service, partition: this.number });
  }

  private async acquire(address: Address): Promise<Aggregate<M>> {
    for (;;) {
      this.stopped.throwIfAborted();
      const aggregate = this.cache.get(address);
      if (aggregate) return aggregate;
      await this.whenReachable(this.cache.load(address));
    }
  }

  private async decide(aggregate: Aggregate<M>, command: M['command'], execution: Execution): Promise<M['answer']> {
    let decided: Decided<M>;
    try {
      decided = aggregate.decide(command, execution, this.appender.now(), this.appender.formatLevel);
    } catch (error) {
      // The listener is about to be shown, with the pending commits, a state that will never be committed.
      if (aggregate.spoiled && aggregate.pending) void this.resume(aggregate.address);
      return this.refuse(error);
    }
    const { answer, events, stored, uploads } = decided;
    if (!stored) {
      // An answer that changes nothing may rest on state that a later owner has already changed.
      if (command !== this.env.decider.wake) await this.appender.barrier();
      return answer;
    }
    const pending = (aggregate.pending = this.appender.commit(stored, uploads));
    await pending;
    if (aggregate.pending === pending) aggregate.pending = undefined;
    if (!this.stopped.aborted) {
      this.alarms.set(aggregate.address, stored.commit.wakeAtMs);
      try {
        this.listener?.committed(aggregate.address, events, aggregate.image.state);
      } catch (cause) {
        // The command did commit, so it gets its answer. A new term resumes the work that the listener dropped.
        this.stepDown(cause);
      }
    }
    return answer;
  }

  private async answerRepeat(
    aggregate: Aggregate<M>,
    identity: CommandIdentity,
    first: RememberedCommand,
  ): Promise<M['answer']> {
    let answer: M['answer'];
    try {
      answer = aggregate.repeat(identity, first);
    } catch (error) {
      return this.refuse(error);
    }
    await aggregate.pending;
    return answer;
  }

  /** Whether a command that memory lacks might still have been seen, given a search up to `searchedEvent`. */
  private mayHaveForgotten({ image }: Aggregate<M>, searchedEvent: number | undefined): boolean {
    if (!image.forgotCommands) return false;
    // Each command adds at least one event, so this many cannot have pushed a newer one out of memory.
    return searchedEvent === undefined || image.lastEvent - searchedEvent > image.commands.size;
  }

  private async refuse(error: unknown): Promise<never> {
    await this.appender.barrier();
    throw error;
  }

  private async checkReached(text: string): Promise<void> {
    const { partition, sequence } = parsePosition(text, this.env);
    if (partition !== this.number || sequence <= this.appender.sequence) return;
    // Either a later owner gave that position, and the barrier fails, or nobody did.
    await this.refuse(new PremiseError('input_invalid', 'the position is past the end of the log'));
  }

  /** A store that cannot be reached is a reason to try again, not a fault of the request. */
  private whenReachable<T>(work: Promise<T>): Promise<T> {
    return work.catch((cause: unknown) => {
      throw cause instanceof PremiseError ? cause : new PremiseError('unavailable', messageOf(cause), { cause });
    });
  }

  private backlogged(): boolean {
    return this.tail.bytes + this.appender.queuedBytes > this.env.tuning.backlogBytes;
  }

  private async awaitProjector(): Promise<void> {
    const { clock, tuning } = this.env;
    for (let turn = 0; this.backlogged(); turn++) {
      if (turn === 50)
        throw new PremiseError('unavailable', 'the database is too far behind the log to take more work');
      this.projector.hurry();
      await sleep(clock, tuning.patienceMs / 50, this.stopped);
      this.stopped.throwIfAborted();
    }
  }

  private async wake(address: Address): Promise<void> {
    const { decider } = this.env;
    const atMs = await this.read(address, (state) => decider.wakeAtMs(state));
    if (atMs === 0 || atMs > this.appender.now()) this.alarms.suggest({ address, atMs });
    else await this.execute(address, decider.wake);
  }

  /** Looks up alarms, which also notices a database that has gone back while the partition was idle. */
  private async tick(): Promise<void> {
    const { clock, index, service, tuning } = this.env;
    while (!this.stopped.aborted) {
      this.cache.sweep();
      logMetrics.projectionLag.set({ service, partition: this.number }, this.projector.lag);
      logMetrics.projectionLagSeconds.set({ service, partition: this.number }, this.projector.measureLagMs() / 1_000);
      const tailStart = this.tail.start;
      const found = await index.due(this.number, this.alarms.horizonMs, ALARM_PAGE).catch(() => undefined);
      if (found && this.projector.joins(found, tailStart)) for (const alarm of found.alarms) this.alarms.suggest(alarm);
      await sleep(clock, found?.alarms.length === ALARM_PAGE ? tuning.tickMs / 5 : tuning.tickMs, this.stopped);
    }
  }

  /** An idle owner appends nothing, so only a look tells it that another has written, and left work that nobody does. */
  private async watchHead(): Promise<void> {
    const { clock, tuning } = this.env;
    while (!this.stopped.aborted) {
      const before = this.appender.sequence;
      await sleep(clock, tuning.leaseTtlMs, this.stopped);
      if (this.stopped.aborted || this.appender.sequence !== before) continue;
      const last = await this.stream.last().catch(() => undefined);
      if (last && last.sequence > this.appender.sequence) await this.appender.barrier();
    }
  }

  /** Loads an aggregate, however long that takes, so that the listener hears of it. */
  private async resume(address: Address): Promise<void> {
    const { clock, logger } = this.env;
    for (let failures = 1; !this.stopped.aborted; failures++) {
      try {
        await this.acquire(address);
        return;
      } catch (error) {
        if (!hasCode(error, 'unavailable')) {
          return logger.error({ id: address.id, cause: messageOf(error) }, 'cannot resume');
        }
        await sleep(clock, backoffMs(clock, failures), this.stopped);
      }
    }
  }

  /** Loads every aggregate that had work out when the term began, so that the listener hears of it. */
  private async resumeBusy(): Promise<void> {
    const { clock, index } = this.env;
    const termStart = this.tail.start;
    let after: Address | undefined;
    for (let failures = 0; !this.stopped.aborted;) {
      try {
        const page = await index.busy(this.number, after, RESUME_PAGE);
        if (!this.projector.joins(page, termStart)) throw new Error('the index is behind');
        await Promise.all(page.addresses.map((address) => this.resume(address)));
        if (page.addresses.length < RESUME_PAGE) return;
        after = page.addresses.at(-1);
        failures = 0;
      } catch {
        await within(clock, backoffMs(clock, ++failures), this.projector.progressed.next(), () => undefined);
      }
    }
  }
}

function unlessUnavailable(error: unknown): undefined {
  if (!hasCode(error, 'unavailable')) throw error;
}

/** A database that has more than the log means that the log has lost writes, and nothing may be built on either. */
export function checkIndexNotAhead(partition: number, checkpoint: number, lastSequence: number): void {
  if (checkpoint <= lastSequence) return;
  throw new PremiseError(
    'store_mismatch',
    `the database has partition ${partition} up to message ${checkpoint}, but the log ends at ${lastSequence}; ` +
      'restore the log, or give Premise an empty database',
  );
}
