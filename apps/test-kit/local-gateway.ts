// Takes the client's calls straight to the services.
import { ChainWalks } from '#lib/chain/walks.js';
import { runIdOf } from '#lib/contracts/aggregate-ids.js';
import { parseAskId } from '#lib/contracts/ask-id.js';
import { workspaceMethods, type WorkspaceMethodName } from '#lib/contracts/belief-methods.js';
import { encode } from '#lib/contracts/codec.js';
import type { ListAsksRequest, ListAsksResponse } from '#lib/contracts/generated/premise/v1/ask_service.js';
import type { Citation } from '#lib/contracts/generated/premise/v1/common.js';
import { AskStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { WatchRunRequest, WatchRunResponse } from '#lib/contracts/generated/premise/v1/run_service.js';
import type { GeneratedMethod } from '#lib/contracts/grpc.js';
import { managerMethods as manager } from '#lib/contracts/manager-methods.js';
import { memoryMethods } from '#lib/contracts/memory-methods.js';
import { DEFAULT_TENANT, type Method } from '#lib/contracts/methods.js';
import { BeliefCaller } from '#lib/log/bus/belief-caller.js';
import { callMethod } from '#lib/log/bus/caller.js';
import { MemoryCaller } from '#lib/log/bus/memory-caller.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Transport } from '#lib/sdk/client/channel.js';
import { notInKit } from './local-service.js';
import type { LocalServices } from './local-services.js';

/** The fields by which any request is routed. */
interface Routed {
  id: string;
  key: string;
  scope: string;
  workspace: string;
  subject: Citation;
  knownAtMs: number;
}

const byId = ({ id }: Routed): string => id;
const byKey = ({ key }: Routed): string => runIdOf(DEFAULT_TENANT, key);
const byAsk = ({ id }: Routed): string => parseAskId(id).runId;

/** Each call about a run: the manager's method, and how the run is found. */
const TO_RUN: Record<string, [Method<never, unknown>, (request: Routed) => string]> = {
  submitRun: [manager.submit as never, byKey],
  forkRun: [manager.fork as never, byKey],
  getRun: [manager.get as never, byId],
  cancelRun: [manager.cancel as never, byId],
  settleStep: [manager.settle as never, byId],
  sendObservation: [manager.observe as never, byId],
  getPlan: [manager.getPlan as never, byId],
  listWorkOrders: [manager.listWorkOrders as never, byId],
  getWorkOrder: [manager.getWorkOrder as never, byId],
  getCall: [manager.getCall as never, byId],
  getAsk: [manager.getAsk as never, byAsk],
  answerAsk: [manager.answerAsk as never, byAsk],
};

/** The kit's timers do not keep the process alive, so whoever waits for them must. */
export function keptAlive<T>(work: Promise<T>): Promise<T> {
  const timer = setInterval(() => undefined, 60_000);
  return work.finally(() => clearInterval(timer));
}

export class LocalGateway implements Transport {
  readonly server: string = 'test-kit:0';
  private closed = false;

  constructor(private readonly services: LocalServices) {}

  async unary<Request, Response>(
    _service: string,
    method: GeneratedMethod<Request, Response>,
    request: Request,
    signal?: AbortSignal,
  ): Promise<Response> {
    signal?.throwIfAborted();
    if (this.closed) throw new PremiseError('unavailable', 'the test kit is closed');
    const name = method.name.replace(/^./, (first) => first.toLowerCase());
    const response = await keptAlive(this.route(name, request as Routed));
    return method.responseType.decode(encode(method.responseType, response as Response));
  }

  async *stream<Request, Response>(
    _service: string,
    _method: unknown,
    request: Request,
    signal?: AbortSignal,
  ): AsyncGenerator<Response> {
    const watch = { ...(request as WatchRunRequest) };
    const update = (value: WatchRunResponse['update']): Response => ({ update: value }) as Response;
    for (;;) {
      signal?.throwIfAborted();
      const { events, run } = await keptAlive(this.toRun(manager.progress, watch.id, watch));
      for (const value of events) yield update({ $case: 'progress', value });
      watch.afterEvent = events.at(-1)?.number ?? watch.afterEvent;
      if (!run) continue;
      yield update({ $case: 'run', value: run });
      return;
    }
  }

  /** Nothing here is ever away, so nothing is tried again. */
  retrier(): (error: unknown) => Promise<void> {
    return (error) => Promise.reject(error as Error);
  }

  close(): void {
    this.closed = true;
  }

  private route(name: string, request: Routed): Promise<unknown> {
    const buses = this.services.outsideBuses;
    const [method, runOf] = TO_RUN[name] ?? [];
    if (method && runOf) return this.toRun(method, runOf(request), request as never);
    if (name === 'listAsks') return this.listAsks(request as never);
    if (name === 'why' || name === 'impact') {
      const walks = new ChainWalks(buses, DEFAULT_TENANT);
      return walks[name](request.subject, request.knownAtMs).then((graph) => ({ graph }));
    }
    if (name in workspaceMethods) {
      return new BeliefCaller(buses.belief, DEFAULT_TENANT).toWorkspace(name as WorkspaceMethodName, request);
    }
    if (name in memoryMethods && 'scope' in request) {
      return new MemoryCaller(buses.memory, DEFAULT_TENANT).toScope(memoryMethods[name as 'recall'] as never, request);
    }
    throw notInKit(`the call ${name}`);
  }

  private async listAsks({ kind, runId, pageSize }: ListAsksRequest): Promise<ListAsksResponse> {
    const runs = (await this.services.runs()).filter(({ id }) => !runId || id === runId);
    const read = await Promise.all(
      runs.map(({ id }) => this.toRun(manager.get, id, { id, position: '', wait: false })),
    );
    const open = read
      .flatMap(({ run }) => run?.asks ?? [])
      .filter((ask) => ask.status === AskStatus.OPEN && (!kind || ask.kind === kind));
    return { asks: open.sort((a, b) => a.askedAtMs - b.askedAtMs).slice(0, pageSize), nextPageToken: '' };
  }

  private toRun<Request, Response>(method: Method<Request, Response>, id: string, request: Request): Promise<Response> {
    return callMethod(this.services.outsideBuses.manager, method, { tenant: DEFAULT_TENANT, id }, request, {
      patienceMs: 0,
    });
  }
}
