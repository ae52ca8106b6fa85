import { askNotFound, parseAskId } from '#lib/contracts/ask-id.js';
import { encode } from '#lib/contracts/codec.js';
import { AnswerAskRequest, type AnswerAskResponse } from '#lib/contracts/generated/premise/v1/ask_service.js';
import type { ErasedRun, ProgressPage } from '#lib/contracts/generated/premise/v1/manager.js';
import type { RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import {
  SendObservationRequest,
  SettleStepRequest,
  SubmitRunRequest,
  type ForkRunRequest,
  type GetRunRequest,
  type GetRunResponse,
  type WatchRunRequest,
} from '#lib/contracts/generated/premise/v1/run_service.js';
import {
  Refusal,
  RefusalKind,
  type WorkerReply,
  type WorkerRequest,
} from '#lib/contracts/generated/premise/v1/worker.js';
import { HOLD_MS } from '#lib/contracts/methods.js';
import type { Address, Listener } from '#lib/log/decider.js';
import { hasCode } from '#lib/platform/errors.js';
import { describeAsk } from '#lib/runs/describe-ask.js';
import { contentOfEvent, describeEvent } from '#lib/runs/describe-event.js';
import { describeRun } from '#lib/runs/describe-run.js';
import { isErasable, mayExpire } from '#lib/runs/erasure.js';
import { isLive } from '#lib/runs/queries.js';
import { runNotFound, type RunModel } from '#lib/runs/run-decider.js';
import { RunView } from '#lib/runs/run-view.js';
import type { RunState } from '#lib/runs/state.js';
import type { Aggregates } from '#lib/log/kinds.js';
import { Dispatcher, type DispatchQueue } from './dispatcher.js';
import type { EffectList } from './effect-list.js';
import { Endings } from './endings.js';
import { withNoWorker } from './flow/no-worker.js';
import type { Throttle } from './flow/throttle.js';
import { startFork } from './forks.js';
import { countEvents } from './metrics.js';
import { RunErrands, type RunErrandsOptions } from './run-errands.js';
import { Waiters } from '#lib/log/waiters.js';
import { RunLinks, type RunLinksOptions } from './run-links.js';
import { traceEnd, traceStart } from './run-spans.js';
import { StuckRuns } from './stuck-runs.js';
import { WorkerDesk, type Catalogs } from './worker-desk.js';

const WITHHELD: WorkerReply = {
  reply: { $case: 'refusal', value: Refusal.create({ kind: RefusalKind.ATTEMPT_OVER }) },
};

export interface RunOwnerOptions extends RunErrandsOptions, RunLinksOptions {
  readonly queue: DispatchQueue;
  /** One for the whole process. */
  readonly throttle: Throttle;
  readonly catalogs: Catalogs;
  readonly attemptLeaseMs: number;
  readonly holdMs?: number;
  /** Absent if no folder is kept apart. */
  readonly effects?: Pick<EffectList, 'add'>;
}

/** The manager of one partition's runs, for one term. All its I/O is behind ports, so it runs in the simulation. */
export class RunOwner implements Listener<RunModel> {
  readonly endings: Endings;
  readonly links: RunLinks;
  readonly stuck: StuckRuns;
  private readonly workers: WorkerDesk;
  private readonly dispatcher: Dispatcher;
  private readonly errands: RunErrands;
  private readonly awaitingEnd: Waiters;
  private readonly awaitingEvents: Waiters;
  private readonly holdMs: number;

  constructor(
    readonly partition: Aggregates<RunModel>,
    private readonly options: RunOwnerOptions,
  ) {
    const { clock, catalogs, holdMs = HOLD_MS } = options;
    const { number, stopped } = partition;
    this.holdMs = holdMs;
    this.dispatcher = new Dispatcher({
      ...options,
      partition: number,
      stopped,
      lose: ({ address, offer: { order, attempt } }) => partition.execute(address, { kind: 'lose', order, attempt }),
    });
    this.links = new RunLinks(partition, options);
    this.workers = new WorkerDesk(partition, this.dispatcher, this.links, catalogs, clock, options.effects);
    this.errands = new RunErrands(partition, options);
    this.stuck = new StuckRuns(partition, this.dispatcher, options);
    this.endings = new Endings(partition, clock);
    this.awaitingEnd = new Waiters(clock, stopped);
    this.awaitingEvents = new Waiters(clock, stopped);
  }

  loaded(address: Address, state: RunState): void {
    if (state.erased) return;
    this.dispatcher.loaded(address, state);
    this.stuck.review(address, state);
    this.errands.review(address, state);
    this.links.review(address, state);
  }

  committed(address: Address, events: readonly RunEvent[], state: RunState): void {
    this.dispatcher.committed(address, events, state);
    this.stuck.review(address, state);
    this.errands.review(address, state);
    this.links.review(address, state);
    this.awaitingEvents.wake(address);
    if (!isLive(state)) {
      this.awaitingEnd.wake(address);
      this.endings.ended(state.endedAtMs);
    }
    // People take their time, so a run that has only them to wait for need not stay in memory.
    if (events.some(({ event }) => event?.$case === 'askOpened')) this.partition.retire(address);
    countEvents(address.tenant, events, state);
    traceEnd(address, events, state);
  }

  /** Answers a worker. */
  work(address: Address, request: WorkerRequest): Promise<WorkerReply> {
    const withheld = (): boolean => request.request?.$case === 'claim' && this.dispatcher.withholds(address, request);
    if (!withheld()) return this.workers.serve(address, request);
    // The worker drops this offer, and another is sent in its turn. As any refusal, it first waits for an append.
    return this.partition.head().then(() => (withheld() ? WITHHELD : this.workers.serve(address, request)));
  }

  async submit(address: Address, request: SubmitRunRequest, held: boolean = false): Promise<GetRunResponse> {
    await this.partition.admit(address, this.dispatcher.overload);
    const { catalogs } = this.options;
    const essence = encode(SubmitRunRequest, { ...request, traceparent: '', wait: false });
    const start = (catalog: Awaited<ReturnType<Catalogs['catalog']>>): Promise<unknown> =>
      traceStart(address, request.traceparent, (traceparent) => {
        const command = { kind: 'submit', request: { ...request, traceparent }, catalog, held } as const;
        return this.partition.execute(address, command, { id: 'submit', request: essence });
      });
    const catalog = await catalogs.catalog(address.tenant);
    try {
      await start(catalog);
    } catch (error) {
      if (!hasCode(error, 'agent_unknown') && !hasCode(error, 'plan_invalid')) throw error;
      // What is missing may have been offered a moment ago.
      catalogs.forget();
      const fresh = await catalogs.catalog(address.tenant);
      if (fresh === catalog) throw error;
      await start(fresh);
    }
    return this.get(address, { position: '', wait: request.wait });
  }

  async get(address: Address, { position, wait }: Omit<GetRunRequest, 'id'>): Promise<GetRunResponse> {
    const { partition } = this;
    if (wait) {
      const hasEnded = (): Promise<boolean> => partition.read(address, (state) => !isLive(state), position);
      await this.awaitingEnd.holdUnless(address, this.holdMs, hasEnded);
    }
    const run = await partition.read(
      address,
      (state, reading) => {
        const described = describeRun(address.id, new RunView(state, reading), reading.lastEvent);
        return withNoWorker(described, this.dispatcher.unserved(address, state), reading);
      },
      position,
    );
    if (wait && run.endedAtMs > 0 && !this.endings.followed) partition.retire(address);
    return { run, position: partition.position };
  }

  async cancel(address: Address): Promise<GetRunResponse> {
    await this.partition.execute(address, { kind: 'cancel' });
    return this.get(address, { position: '', wait: false });
  }

  /** Cancels the run, and destroys its content unless it has yet to end or to learn the outcome of an effect. */
  async erase(address: Address): Promise<ErasedRun> {
    const { partition } = this;
    if (await partition.read(address, (state) => isLive(state) && !state.erased))
      await partition.execute(address, { kind: 'cancel' });
    const erased = await partition.read(address, isErasable);
    if (!erased) return { erased };
    await partition.erase(address, { kind: 'erased' });
    await this.links.erased(address);
    return { erased };
  }

  /** Erases a run that is past the retention period, unless something still needs it. */
  async expire(address: Address): Promise<void> {
    if (!(await this.partition.read(address, mayExpire))) return;
    await this.partition.erase(address, { kind: 'erased', expired: true });
    // Only one that was cited at the last moment can still be read, and has anyone to tell.
    await this.links.erased(address).catch((error: unknown) => {
      if (!hasCode(error, 'content_erased')) throw error;
    });
  }

  /** For a restore: erases a cancelled run as it is. The key of an effect that may have happened counts as done. */
  async discard(address: Address): Promise<ErasedRun> {
    await this.errands.closeKeys(address);
    await this.partition.erase(address, { kind: 'erased' });
    await this.links.erased(address);
    return { erased: true };
  }

  async settle(address: Address, request: SettleStepRequest): Promise<GetRunResponse> {
    const identity = { id: `settle ${request.key}`, request: encode(SettleStepRequest, request) };
    await this.partition.execute(address, { kind: 'settle', ...request }, identity);
    return this.get(address, { position: '', wait: false });
  }

  async observe(address: Address, request: SendObservationRequest): Promise<GetRunResponse> {
    const identity = { id: `observe ${request.key}`, request: encode(SendObservationRequest, request) };
    await this.partition.execute(address, { kind: 'observe', ...request }, identity);
    return this.get(address, { position: '', wait: false });
  }

  async fork(address: Address, request: ForkRunRequest): Promise<GetRunResponse> {
    await this.partition.admit(address, this.dispatcher.overload);
    await traceStart(address, '', (traceparent) =>
      startFork(this.partition, this.options, address, request, traceparent),
    );
    return this.get(address, { position: '', wait: false });
  }

  async getAsk(address: Address, id: string): Promise<AnswerAskResponse> {
    const ask = await this.partition.read(address, (state, reading) => {
      const found = state.asks[parseAskId(id).number - 1];
      if (!found) throw askNotFound();
      return describeAsk(address.id, new RunView(state, reading), found);
    });
    return { ask, position: this.partition.position };
  }

  async answerAsk(address: Address, request: AnswerAskRequest): Promise<AnswerAskResponse> {
    const identity = { id: `answer ${request.key}`, request: encode(AnswerAskRequest, request) };
    await this.partition.execute(address, { kind: 'answer', ask: parseAskId(request.id).number, ...request }, identity);
    return this.getAsk(address, request.id);
  }

  /** The events after `afterEvent`. If there are none yet, it waits a while for some. */
  async progress(address: Address, { afterEvent, position }: Omit<WatchRunRequest, 'id'>): Promise<ProgressPage> {
    const { partition } = this;
    const look = (): Promise<{ lastEvent: number; ended: boolean }> =>
      partition.read(
        address,
        (state, { lastEvent }) => {
          if (!state.started) throw runNotFound();
          return { lastEvent, ended: !isLive(state) };
        },
        position,
      );
    await this.awaitingEvents.holdUnless(address, this.holdMs, async () => {
      const { lastEvent, ended } = await look();
      return ended || lastEvent > afterEvent;
    });
    const { lastEvent, ended } = await look();
    const { events, content } = await partition.events(address, afterEvent, contentOfEvent);
    const complete = ended && (events.at(-1)?.number ?? afterEvent) >= lastEvent;
    return {
      events: events.map(({ number, timeMs, event }) => describeEvent(number, timeMs, event, content)),
      run: complete ? (await this.get(address, { position: '', wait: false })).run : undefined,
    };
  }
}
