import { hash } from 'node:crypto';
import { encodeToBuffer, type GeneratedMethod } from '#lib/contracts/grpc.js';
import type { Offer } from '#lib/contracts/generated/premise/v1/worker.js';
import { utf8 } from '#lib/contracts/text.js';
import { backoffMs, sleep } from '#lib/platform/clock.js';
import { hasCode } from '#lib/platform/errors.js';
import { activeTracer } from '#lib/platform/tracing.js';
import type { CallOptions } from '../client/client.js';
import { WorkError } from '../definitions.js';
import type { Activities } from './activities.js';
import type { Attempt } from './attempt.js';
import type { Credentials } from './credentials.js';
import type { AgentWork, WorkerLink } from './link.js';

/** Long enough for a partition to change owner. */
const PATIENCE_MS = 10_000;

/** Runs work, which is told its label, unless an earlier attempt has journaled it under that label. */
export type Once = (name: string, work: (label: string) => Promise<string>) => Promise<unknown>;

/** How one method of another service is called. */
export interface Route<Request, Response> {
  readonly writes: boolean;
  /** One try. Undefined if the worker has no link to that service. */
  send(
    link: WorkerLink,
    offer: Offer,
    work: AgentWork,
    request: Request,
    signal: AbortSignal,
  ): Promise<Response> | undefined;
  /**
   * Makes a write safe to repeat in a later attempt. Both names come from the order and what is written.
   * `place`, which only an agent's writes have, also tells equal writes apart.
   */
  identify(request: Request, names: { content: string; place?: string }): Request;
}

/** The calls that one attempt makes to memory and beliefs. */
export class ServiceCalls {
  constructor(
    private readonly attempt: Attempt,
    private readonly work: AgentWork,
    private readonly activities: Activities,
    private readonly credentials: Credentials,
    /** An agent has it: in a replay it would write on the strength of a reading that is long past. */
    private readonly once: Once | undefined,
  ) {}

  async call<Request, Response>(
    method: GeneratedMethod<Request, Response>,
    given: Request,
    options: CallOptions,
    route: Route<Request, Response>,
  ): Promise<Response> {
    const request = this.redacted(given);
    if (!route.writes) return this.activities.track('other', () => this.send(route, request, options));

    const { runId, order } = this.attempt.offer;
    const nameOf = (text: string): string => hash('sha256', `${runId} ${order} ${text}`);
    const digest = hash('sha256', encodeToBuffer(method.requestType, { ...request, key: '' }), 'base64url');
    const write = (place?: string): Promise<Response> =>
      this.send(route, route.identify(request, { content: nameOf(digest), place }), options);
    if (!this.once) return this.activities.track('other', () => write());
    const answer = await this.once(`${method.name} ${digest}`, async (label) =>
      encodeToBuffer(method.responseType, await write(nameOf(label))).toString('base64'),
    );
    return method.responseType.decode(Buffer.from(answer as string, 'base64'));
  }

  private async send<Request, Response>(
    route: Route<Request, Response>,
    request: Request,
    options: CallOptions,
  ): Promise<Response> {
    const { attempt } = this;
    const work = { ...this.work, traceparent: activeTracer()?.current() ?? this.work.traceparent };
    const { clock, link } = attempt;
    const signal = options.signal ? AbortSignal.any([attempt.signal, options.signal]) : attempt.signal;
    const giveUpAtMs = clock.now() + PATIENCE_MS;
    for (let failures = 1; ; failures++) {
      // Word of a cancellation may be late or lost, so each try of a write asks.
      if (route.writes) await attempt.ask();
      signal.throwIfAborted();
      try {
        const sent = route.send(link, attempt.offer, work, request, signal);
        if (!sent) throw new WorkError('this worker has no memory or beliefs', { retry: false });
        return await sent;
      } catch (error) {
        signal.throwIfAborted();
        if (!hasCode(error, 'unavailable') || clock.now() >= giveUpAtMs) throw error;
        await sleep(clock, backoffMs(clock, failures, 10, 500), signal);
      }
    }
  }

  /** A request holds only text, numbers, lists and plain objects. Some of its text is JSON. */
  private redacted<Value>(value: Value, field: string = ''): Value {
    const { credentials } = this;
    if (credentials.isEmpty) return value;
    if (typeof value === 'string')
      return (
        field.endsWith('Json') ? utf8(credentials.redact(Buffer.from(value))) : credentials.redactText(value)
      ) as Value;
    if (Array.isArray(value)) return value.map((item: unknown) => this.redacted(item)) as Value;
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.redacted(item, key)])) as Value;
  }
}
