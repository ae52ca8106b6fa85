import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { encode } from '#lib/contracts/codec.js';
import { BeliefServiceDefinition } from '#lib/contracts/generated/premise/v1/belief_service.js';
import { MemoryServiceDefinition } from '#lib/contracts/generated/premise/v1/memory_service.js';
import type {
  Contract,
  Offer,
  WorkerReply,
  WorkerRequest,
  WorkOrder,
} from '#lib/contracts/generated/premise/v1/worker.js';
import type { AgentServiceCall, WorkerAnswer, WorkerCall } from '#lib/contracts/generated/premise/v1/worker_service.js';
import type { GeneratedMethod, GeneratedService } from '#lib/contracts/grpc.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { agentBeliefLink } from '#lib/log/bus/agent-beliefs.js';
import { agentMemoryLink } from '#lib/log/bus/agent-memory.js';
import { THROUGH_HANDOVER } from '#lib/log/bus/bus-client.js';
import { callMethod } from '#lib/log/bus/caller.js';
import type { WorkQueue } from '#lib/log/work-queue.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Caller } from '../access/caller.js';
import { traceparentIn } from '../submit-span.js';

const RUN_ID = /^[\da-f]{32}$/;
/** How long an attempt keeps its way to memory and beliefs before the manager is asked about it again. */
const ORDER_FRESH_MS = 5_000;

const SERVICE_METHODS = new Map<string, { service: string; method: GeneratedMethod<unknown, unknown> }>(
  [MemoryServiceDefinition, BeliefServiceDefinition].flatMap(({ fullName, methods }: GeneratedService) =>
    Object.values(methods).map((method) => [`${fullName}/${method.name}`, { service: fullName, method }] as const),
  ),
);

type Bounds = Pick<WorkOrder, 'subject' | 'isolated'> & { readonly traceparent?: string };

/** Carries one worker's calls to the services, within its tenant and under its own holders. */
export class AttemptCalls {
  private readonly orders = new LRUCache<string, Bounds>({ max: 1_000, ttl: ORDER_FRESH_MS });
  private readonly closing = new AbortController();
  /** No worker of another tenant, and none of the installation's, has a holder that starts so. */
  private readonly prefix: string;

  constructor(
    private readonly caller: Caller,
    private readonly workerId: string,
    private readonly contracts: readonly Contract[],
  ) {
    this.prefix = `${caller.tenant}:`;
    setMaxListeners(0, this.closing.signal);
  }

  hearHints(queue: WorkQueue, listener: (holder: string) => void): () => void {
    return queue.hearHints(this.prefix + this.workerId, (holder) => listener(holder.slice(this.prefix.length)));
  }

  async make({ offer, call }: WorkerCall): Promise<WorkerAnswer['answer']> {
    if (!offer || !call) throw new PremiseError('input_invalid', 'a call needs an offer and a known kind');
    if (offer.tenant !== this.caller.tenant) {
      throw new PremiseError('forbidden', `this worker serves only the tenant ${this.caller.tenant}`);
    }
    if (!RUN_ID.test(offer.runId)) throw new PremiseError('input_invalid', 'the offer does not name a run');
    return call.$case === 'work'
      ? { $case: 'work', value: await this.toManager(offer, call.value) }
      : { $case: 'service', value: await this.toService(offer, call.value) };
  }

  close(): void {
    this.closing.abort();
  }

  private toManager({ tenant, runId: id }: Offer, request: WorkerRequest): Promise<WorkerReply> {
    const { holder, nextHolder } = request;
    const held = { ...request, holder: this.own(holder), nextHolder: nextHolder && this.own(nextHolder) };
    return callMethod(this.caller.buses.manager, managerMethods.work, { tenant, id }, held, THROUGH_HANDOVER);
  }

  private own(holder: string): string {
    if (holder.startsWith(`${this.workerId}.`)) return this.prefix + holder;
    throw new PremiseError('input_invalid', "a holder is the worker's id, a dot and a number");
  }

  private async toService(offer: Offer, call: AgentServiceCall): Promise<Uint8Array> {
    const { service, method } = SERVICE_METHODS.get(call.method) ?? {};
    if (!method) throw new PremiseError('refused', 'an agent can call only memory and beliefs');
    const kind = this.contracts.findLast(({ name }) => name === call.name)?.kind;
    if (!kind) throw new PremiseError('input_invalid', "the call must name one of the hello's contracts");
    const request = decoded(method, call.request);
    const order = await this.orderOf(offer, call.holder);
    const { memory, belief } = this.caller.buses;
    const { signal } = this.closing;
    const link = service === MemoryServiceDefinition.fullName ? agentMemoryLink(memory) : agentBeliefLink(belief);
    const response = await link(
      offer,
      {
        ...order,
        holder: call.holder,
        name: call.name,
        kind,
        traceparent: traceparentIn(call.traceparent) || order.traceparent,
      },
      method,
      request,
      signal,
    );
    return encode(method.responseType, response);
  }

  /** What bounds an agent's rights comes from the manager, which answers a holder's repeated claim as it did the first. */
  private async orderOf(offer: Offer, holder: string): Promise<Bounds> {
    const { runId, order: number, attempt } = offer;
    const key = `${number} ${attempt} ${runId} ${holder}`;
    const known = this.orders.get(key);
    if (known) return known;
    const { reply } = await this.toManager(offer, { order: number, attempt, holder, nextHolder: '', request: CLAIM });
    if (reply?.$case !== 'assignment' || !reply.value.order) throw new PremiseError('refused', 'the attempt is over');
    const { subject, isolated, parent } = reply.value.order;
    const order = { subject, isolated, traceparent: parent?.traceparent };
    this.orders.set(key, order);
    return order;
  }
}

const CLAIM = { $case: 'claim', value: {} } as const;

function decoded({ name, requestType }: GeneratedMethod<unknown, unknown>, bytes: Uint8Array): unknown {
  try {
    return requestType.decode(bytes);
  } catch (cause) {
    throw new PremiseError('input_invalid', `the request is not one of ${name}`, { cause });
  }
}
