import { encode } from '#lib/contracts/codec.js';
import { BeliefServiceDefinition } from '#lib/contracts/generated/premise/v1/belief_service.js';
import { MemoryServiceDefinition } from '#lib/contracts/generated/premise/v1/memory_service.js';
import type { Offer, WorkerReply, WorkerRequest } from '#lib/contracts/generated/premise/v1/worker.js';
import type { WorkerCall } from '#lib/contracts/generated/premise/v1/worker_service.js';
import { systemClock, within } from '#lib/platform/clock.js';
import { PremiseError } from '#lib/platform/errors.js';
import { Signal } from '#lib/platform/signal.js';
import type { ServiceLink, WorkerLink } from '../worker/link.js';
import type { WorkStream } from './work-stream.js';

/** Longer than the usual time between heartbeats, so that one is always ready to go when the gateway is back. */
const HOLD_MS = 3_000;

/** Carries the worker protocol over whichever stream the worker has at the time. */
export class GatewayLink implements WorkerLink {
  readonly memory: ServiceLink = this.serviceLink(MemoryServiceDefinition.fullName);
  readonly beliefs: ServiceLink = this.serviceLink(BeliefServiceDefinition.fullName);
  private current: WorkStream | undefined;
  private readonly connected = new Signal();

  get stream(): WorkStream | undefined {
    return this.current;
  }

  set stream(stream: WorkStream | undefined) {
    this.current = stream;
    if (stream) this.connected.fire();
  }

  async request(offer: Offer, request: WorkerRequest): Promise<WorkerReply> {
    const answer = await this.call({ offer, call: { $case: 'work', value: request } });
    if (answer?.$case !== 'work') throw unexpected();
    return answer.value;
  }

  private serviceLink(service: string): ServiceLink {
    return async (
      offer,
      { holder, name, traceparent = '' },
      { name: method, requestType, responseType },
      request,
      signal,
    ) => {
      const value = {
        holder,
        name,
        traceparent,
        method: `${service}/${method}`,
        request: encode(requestType, request),
      };
      const answer = await untilAborted(this.call({ offer, call: { $case: 'service', value } }), signal);
      if (answer?.$case !== 'service') throw unexpected();
      return responseType.decode(answer.value);
    };
  }

  private async call(call: Omit<WorkerCall, 'id'>): ReturnType<WorkStream['call']> {
    if (!this.current) await within(systemClock, HOLD_MS, this.connected.next(), () => undefined);
    if (!this.current) throw new PremiseError('unavailable', 'the worker has lost its gateway');
    return this.current.call(call);
  }
}

function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}

function unexpected(): PremiseError {
  return new PremiseError('internal', "the gateway's answer does not fit the call");
}
