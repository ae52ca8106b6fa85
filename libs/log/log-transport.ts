import type { CustomTransportStrategy } from '@nestjs/microservices';
import { encode } from '#lib/contracts/codec.js';
import type { Call } from '#lib/contracts/generated/premise/v1/bus.js';
import { logMethods, type Method } from '#lib/contracts/methods.js';
import { PremiseError } from '#lib/platform/errors.js';
import { PatternTransport } from '#lib/platform/nest.js';
import { traced, type SpanStart } from '#lib/platform/tracing.js';
import type { Address, Listener, Model } from './decider.js';
import type { LogService } from './log-service.js';
import type { Partition } from './partition.js';

/** Where a call was sent. */
export class CallContext<Owner> {
  constructor(
    readonly address: Address,
    private readonly partitionOwner: Owner | undefined,
  ) {}

  get owner(): Owner {
    if (!this.partitionOwner) throw new PremiseError('internal', "this call must be sent to a partition's owner");
    return this.partitionOwner;
  }
}

/** The Nest transport that brings the calls for this replica, and for the partitions that it owns. */
export class LogTransport<M extends Model> extends PatternTransport implements CustomTransportStrategy {
  private readonly methods: ReadonlyMap<string, Method<unknown, unknown>>;

  constructor(
    private readonly log: LogService<M>,
    methods: Readonly<Record<string, Method<unknown, unknown>>>,
    private readonly own: (partition: Partition<M>) => Listener<M>,
  ) {
    super();
    this.methods = new Map(Object.values({ ...logMethods, ...methods }).map((method) => [method.name, method]));
  }

  listen(started: () => void): void {
    this.log.start({
      own: this.own,
      handle: (call, owner) =>
        call.traceparent
          ? traced(
              () => this.spanOf(call),
              () => this.handle(call, owner),
            )
          : this.handle(call, owner),
    });
    started();
  }

  /** The log is stopped by whoever opened it. */
  close(): void {}

  /** A scope's or a workspace's name is left out, since it is often a subject's. */
  private spanOf({ method, tenant, traceparent: parent }: Call): SpanStart {
    const name = `${this.log.env.service}/${method}`;
    const attributes = { 'rpc.method': name, 'messaging.system': 'nats', 'premise.tenant': tenant };
    return { name, kind: 'server', parent, attributes };
  }

  private async handle(call: Call, owner: Listener<M> | undefined): Promise<Uint8Array> {
    const method = this.methods.get(call.method);
    if (!method) throw new PremiseError('unavailable', `this replica does not serve "${call.method}"`);
    const context = new CallContext({ tenant: call.tenant, id: call.aggregateId }, owner);
    return encode(method.response, await this.dispatch(method.name, method.request.decode(call.body), context));
  }
}
