import { randomUUID } from 'node:crypto';
import { AccessServiceDefinition as access } from '#lib/contracts/generated/premise/v1/access_service.js';
import { AdminServiceDefinition as admin } from '#lib/contracts/generated/premise/v1/admin_service.js';
import { AskServiceDefinition as asks } from '#lib/contracts/generated/premise/v1/ask_service.js';
import { BeliefServiceDefinition as beliefs } from '#lib/contracts/generated/premise/v1/belief_service.js';
import { ChainServiceDefinition as chain } from '#lib/contracts/generated/premise/v1/chain_service.js';
import { MemoryServiceDefinition as memory } from '#lib/contracts/generated/premise/v1/memory_service.js';
import { OperationsServiceDefinition as operations } from '#lib/contracts/generated/premise/v1/operations_service.js';
import * as wire from '#lib/contracts/generated/premise/v1/run.js';
import { RunServiceDefinition as runs } from '#lib/contracts/generated/premise/v1/run_service.js';
import { TriggerServiceDefinition as triggers } from '#lib/contracts/generated/premise/v1/trigger_service.js';
import type { GeneratedMethod } from '#lib/contracts/grpc.js';
import { parseJson, stringifyJson } from '#lib/contracts/json.js';
import { checkSize, limits } from '#lib/contracts/limits.js';
import type { JsonSchema } from '#lib/contracts/plan-file.js';
import { fromText } from '#lib/contracts/text.js';
import { PremiseError } from '#lib/platform/errors.js';
import { Beliefs } from '../beliefs/beliefs.js';
import type { ChainGraph, Citation, WhyOptions } from '../chain/types.js';
import { citationToWire, graphFromWire } from '../chain/wire.js';
import { Memories } from '../memory/memories.js';
import type { Progress, Run, RunStatus, RunSummary } from '../run.js';
import { laterMsOf } from './arguments.js';
import { Asks } from './asks.js';
import { Channel, type Transport } from './channel.js';
import type { ConnectionOptions } from './endpoint.js';
import { callerOf, Keys, type Caller } from './keys.js';
import { Operations } from './operations.js';
import { RunDetails } from './run-details.js';
import { checkWhole, requestOf, type Submission } from './submission.js';
import { Triggers } from './triggers.js';
import { progressOf, runOf, summaryOf } from './views.js';

/** How many runs' latest positions are kept, so that a read includes this client's own writes. */
const REMEMBERED_POSITIONS = 1_024;

export interface ClientOptions extends ConnectionOptions {
  /** How long a call is tried again while the service is unavailable. Default 30,000. Waiting for a run never gives up. */
  patienceMs?: number;
  /** Told when a call first fails and will be tried again. */
  onUnavailable?: (error: PremiseError) => void;
}

export interface CallOptions {
  /** Stops the call, and not the run. */
  signal?: AbortSignal;
}

/** Calls one method of a service, as often as it takes. */
export type ServiceCall = <Request, Response>(
  method: GeneratedMethod<Request, Response>,
  request: Request,
  options: CallOptions,
) => Promise<Response>;

export interface WaitOptions extends CallOptions {
  /** Gets each event once, in order. */
  onProgress?: (progress: Progress) => void;
}

export interface WatchOptions extends CallOptions {
  /** The number of the last event already seen. Default 0. */
  afterEvent?: number;
}

export interface ListOptions extends CallOptions {
  status?: RunStatus;
  agent?: string;
  /** Only those that acted on something that has since been withdrawn. */
  flagged?: boolean;
  /** Only those whose id, agent or subject contains this, in any case. */
  query?: string;
  /** Also reads the start of each run's goal, which takes longer. */
  withGoals?: boolean;
  /** Default 50, and at most 1,000. */
  pageSize?: number;
  pageToken?: string;
}

export interface RunPage {
  /** With `withGoals`, one that has a plan has its `goal`. */
  runs: (RunSummary & { goal?: string })[];
  /** Null on the last page. */
  nextPageToken: string | null;
}

export interface Settlement extends CallOptions {
  happened: boolean;
  /** What the effect returned, if it happened. Default null. */
  output?: unknown;
  /** The effect's `id`. It is needed if the step has several unknown ones, and guards against settling a later try. */
  effect?: number;
}

/** `input` and `plan` replace the run's own. */
export interface ForkOptions extends CallOptions, Pick<Submission, 'input' | 'inputJson' | 'plan' | 'key'> {
  /** Uses the contracts that workers offer now. Default: those that the run had. */
  latestVersions?: boolean;
}

export interface AgentSummary {
  name: string;
  /** "planner", "specialist" or "tool". */
  kind: string;
  version: string;
  description: string;
  /** JSON Schema, or null if anything will do. */
  input: JsonSchema | null;
  output: JsonSchema | null;
  /** It is a tool that changes the world. */
  effect: boolean;
}

/** Reaches runs, memory and beliefs through a gateway. Every call is safe to repeat, and is repeated while that may help. */
export class Client {
  readonly asks: Asks = new Asks((method, request, options) => this.call(asks, method, request, options));
  readonly triggers: Triggers = new Triggers((method, request, options) =>
    this.call(triggers, method, request, options),
  );
  readonly memory: Memories = new Memories((method, request, options) => this.call(memory, method, request, options));
  readonly beliefs: Beliefs = new Beliefs((method, request, options) => this.call(beliefs, method, request, options));
  readonly operations: Operations = new Operations((method, request, options) =>
    this.call(operations, method, request, options),
  );
  readonly details: RunDetails = new RunDetails((method, request, options) =>
    this.call(runs, method, request, options),
  );
  readonly keys: Keys = new Keys((method, request, options) => this.call(access, method, request, options));
  private readonly channel: Transport;
  private readonly patienceMs: number;
  private readonly positions = new Map<string, string>();

  constructor(options?: ClientOptions);
  /** @internal */
  constructor(options: ClientOptions, transport: Transport);
  constructor(
    private readonly options: ClientOptions = {},
    transport?: Transport,
  ) {
    this.channel = transport ?? new Channel(options, { onUnavailable: options.onUnavailable });
    this.patienceMs = options.patienceMs ?? 30_000;
  }

  /** A client with another credential, on this one's connection. It needs no closing, and ends when this one does. */
  withKey(apiKey: NonNullable<ClientOptions['apiKey']>): Client {
    const { channel: over, server } = this;
    const options = { ...this.options, server, apiKey };
    const { onUnavailable } = options;
    return new Client(options, over instanceof Channel ? new Channel(options, { onUnavailable, over }) : over);
  }

  /** The gateway's `host:port`. */
  get server(): string {
    return this.channel.server;
  }

  /** Resolves once the run is on disk. */
  async submit(submission: Submission, options: CallOptions = {}): Promise<Run> {
    return this.seen(await this.call(runs, runs.methods.submitRun, requestOf(submission, false), options));
  }

  /** Submits, and resolves with the run however it ends. */
  async run(submission: Submission, options: WaitOptions = {}): Promise<Run> {
    const request = requestOf(submission, !options.onProgress);
    const run = this.seen(await this.call(runs, runs.methods.submitRun, request, options));
    return run.endedAt && !options.onProgress ? run : this.wait(run.id, options);
  }

  async get(id: string, options: CallOptions = {}): Promise<Run> {
    return this.seen(await this.call(runs, runs.methods.getRun, this.about(id, { wait: false }), options));
  }

  /** Resolves with the run however it ends. */
  async wait(id: string, { onProgress, signal }: WaitOptions = {}): Promise<Run> {
    if (onProgress) {
      for (const watch = this.watch(id, { signal }); ;) {
        const next = await watch.next();
        if (next.done) return next.value;
        onProgress(next.value);
      }
    }
    for (;;) {
      const request = this.about(id, { wait: true });
      const response = await this.call(runs, runs.methods.getRun, request, { signal }, Infinity);
      if (response.run?.endedAtMs) return this.seen(response);
    }
  }

  /** Yields each event once and in order, across lost connections, and returns the ended run. */
  async *watch(id: string, { afterEvent = 0, signal }: WatchOptions = {}): AsyncGenerator<Progress, Run> {
    checkWhole('afterEvent', afterEvent, 0, Number.MAX_SAFE_INTEGER);
    for (const retry = this.channel.retrier(Infinity, signal); ;) {
      try {
        const updates = this.channel.stream(
          runs.fullName,
          runs.methods.watchRun,
          this.about(id, { afterEvent }),
          signal,
        );
        for await (const { update } of updates) {
          if (update?.$case === 'run') return runOf(update.value);
          if (!update) continue;
          afterEvent = update.value.number;
          yield progressOf(update.value);
        }
        throw new PremiseError('unavailable', 'the watch ended before the run did');
      } catch (error) {
        await retry(error);
      }
    }
  }

  /** Newest first. It includes every run that was accepted before the call. */
  async list({
    status,
    agent = '',
    flagged = false,
    query = '',
    withGoals = false,
    pageSize = 0,
    pageToken = '',
    signal,
  }: ListOptions = {}): Promise<RunPage> {
    const wanted = status ? wire.RunStatus[status.toUpperCase() as 'RUNNING'] : wire.RunStatus.UNSPECIFIED;
    if (typeof wanted !== 'number') throw new PremiseError('input_invalid', `"${status}" is not a status of a run`);
    checkWhole('pageSize', pageSize, 0, limits.pageSize);
    const request = { status: wanted, agent, flagged, query, withGoals, pageSize, pageToken, positions: [] };
    const page = await this.call(runs, runs.methods.listRuns, request, { signal });
    const listed = page.runs.map((run) => ({ ...summaryOf(run), ...(run.goal && { goal: fromText(run.goal) }) }));
    return { runs: listed, nextPageToken: page.nextPageToken || null };
  }

  /** Every run that `list` finds, newest first. Each page is fetched when it is reached, and again if that fails. */
  async *listAll(options: ListOptions = {}): AsyncGenerator<RunPage['runs'][number], void> {
    for (let pageToken: string | null = options.pageToken ?? ''; pageToken !== null;) {
      const page: RunPage = await this.list({ ...options, pageToken });
      yield* page.runs;
      pageToken = page.nextPageToken;
    }
  }

  /** What a run, given by its id, or a memory, a belief or a step's result rests on, down to its sources. */
  async why(about: string | Citation, { knownAt, signal }: WhyOptions = {}): Promise<ChainGraph> {
    const subject = citationToWire(typeof about === 'string' ? { kind: 'work_result', owner: about, id: '' } : about);
    const request = { subject, knownAtMs: laterMsOf('knownAt', knownAt, 'to') };
    return graphFromWire((await this.call(chain, chain.methods.why, request, { signal })).graph);
  }

  /** What would fall if a memory, a belief or a step's result fell. It changes nothing. */
  async impact(about: Citation, options: CallOptions = {}): Promise<ChainGraph> {
    const request = { subject: citationToWire(about) };
    return graphFromWire((await this.call(chain, chain.methods.impact, request, options)).graph);
  }

  /** Changes nothing if the run has ended. The run ends once its effects under way have, and its compensations have run. */
  async cancel(id: string, options: CallOptions = {}): Promise<Run> {
    return this.seen(await this.call(runs, runs.methods.cancelRun, { id }, options));
  }

  /** Says whether a step's effect, whose outcome is unknown, happened. */
  async settle(id: string, stepId: string, { happened, output, effect = 0, signal }: Settlement): Promise<Run> {
    checkWhole('effect', effect, 0, 2 ** 32 - 1);
    const outputJson = output === undefined ? '' : stringifyJson(output);
    const request = { id, stepId, happened, outputJson, effect, key: randomUUID() };
    return this.seen(await this.call(runs, runs.methods.settleStep, request, { signal }));
  }

  /** Tells a run something from outside. Once this resolves, its assumptions have been checked against it. */
  async observe(id: string, name: string, value: unknown, options: CallOptions = {}): Promise<Run> {
    const request = { id, name, valueJson: stringifyJson(value), key: randomUUID() };
    checkSize('the observation', Buffer.byteLength(request.valueJson));
    return this.seen(await this.call(runs, runs.methods.sendObservation, request, options));
  }

  /** Starts a new run from a step of one that has ended. Effects that happened there are not caused again. */
  async fork(id: string, stepId: string, options: ForkOptions = {}): Promise<Run> {
    const { key, plan, inputJson } = requestOf(options, false);
    const keepsInput = options.input === undefined && options.inputJson === undefined;
    const changes = { plan, inputJson: keepsInput ? '' : inputJson, latestVersions: options.latestVersions ?? false };
    return this.seen(await this.call(runs, runs.methods.forkRun, { id, stepId, key, ...changes }, options));
  }

  /** What workers have offered, by name. */
  async agents(options: CallOptions = {}): Promise<AgentSummary[]> {
    const { agents } = await this.call(admin, admin.methods.listAgents, {}, options);
    const schemaOf = (text: string): JsonSchema | null => (text ? (parseJson(text) as JsonSchema) : null);
    return agents.map(({ inputSchemaJson, outputSchemaJson, ...agent }) => ({
      ...agent,
      input: schemaOf(inputSchemaJson),
      output: schemaOf(outputSchemaJson),
    }));
  }

  /** Forgets a name that the tenant's own workers have offered. Runs that have it keep it. */
  async removeAgent(name: string, options: CallOptions = {}): Promise<void> {
    await this.call(admin, admin.methods.removeAgent, { name }, options);
  }

  /** Whom the gateway takes this client for. */
  async caller(options: CallOptions = {}): Promise<Caller> {
    return callerOf(await this.call(access, access.methods.getCaller, {}, options));
  }

  /** Builds the database again from the log, while it serves, and resolves once that is done. */
  rebuild(options: CallOptions = {}): Promise<{ partitions: number; events: number }> {
    return this.call(admin, admin.methods.rebuild, {}, options);
  }

  /** Calls that are under way fail with `unavailable`. Their runs go on. */
  close(): void {
    this.channel.close();
  }

  private async call<Request, Response>(
    service: { fullName: string },
    method: GeneratedMethod<Request, Response>,
    request: Request,
    { signal }: CallOptions,
    patienceMs: number = this.patienceMs,
  ): Promise<Response> {
    for (const retry = this.channel.retrier(patienceMs, signal); ;) {
      try {
        return await this.channel.unary(service.fullName, method, request, signal);
      } catch (error) {
        await retry(error);
      }
    }
  }

  private about<Rest>(id: string, rest: Rest): Rest & { id: string; position: string } {
    return { id, position: this.positions.get(id) ?? '', ...rest };
  }

  private seen({ run, position }: { run: wire.Run | undefined; position: string }): Run {
    if (!run) throw new PremiseError('internal', 'the gateway answered without a run');
    this.positions.delete(run.id);
    this.positions.set(run.id, position);
    const [oldest] = this.positions.size > REMEMBERED_POSITIONS ? this.positions.keys() : [];
    if (oldest) this.positions.delete(oldest);
    return runOf(run);
  }
}
