import type { Metadata } from '@grpc/grpc-js';
import { createParamDecorator, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { Buses } from '#lib/chain/services.js';
import { ChainWalks } from '#lib/chain/walks.js';
import { BeliefCaller } from '#lib/log/bus/belief-caller.js';
import { MemoryCaller } from '#lib/log/bus/memory-caller.js';
import { PremiseError } from '#lib/platform/errors.js';
import { ManagerClient } from '../manager-client.js';
import { StuckWorkCaller } from '../stuck-work.js';
import type { Authenticator } from './authenticator.js';
import type { Identity } from './identity.js';
import type { Quotas } from './quotas.js';
import { checkRight } from './rights.js';

interface Call {
  readonly metadata: Metadata;
  getPath(): string;
}

const callers = new WeakMap<Call, Caller>();

/** Who makes a call, and the services as that tenant sees them. Controllers reach the services in no other way. */
export class Caller {
  readonly tenant: string;
  readonly manager: ManagerClient;

  constructor(
    readonly identity: Identity,
    readonly buses: Buses,
    private readonly identifyAgain: () => Promise<Identity>,
  ) {
    this.tenant = identity.tenant;
    this.manager = new ManagerClient(buses.manager, this.tenant);
  }

  get memory(): MemoryCaller {
    return new MemoryCaller(this.buses.memory, this.tenant);
  }

  get beliefs(): BeliefCaller {
    return new BeliefCaller(this.buses.belief, this.tenant);
  }

  get stuck(): StuckWorkCaller {
    return new StuckWorkCaller(this.buses, this.tenant);
  }

  get walks(): ChainWalks {
    return new ChainWalks(this.buses, this.tenant);
  }

  /** For a stream that outlives its credential. It ends as `unavailable`, so that a client with a new token comes back. */
  async confirm(): Promise<void> {
    await this.identifyAgain().catch(({ message }: Error) => {
      throw new PremiseError('unavailable', message);
    });
  }
}

/** Every gRPC call of the API passes here before its controller. */
export class AccessGuard implements CanActivate {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly quotas: Quotas,
    private readonly buses: Buses,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const call = callOf(context);
    const authorization = call.metadata.get('authorization')[0]?.toString();
    const identify = (): Promise<Identity> => this.authenticator.identify(authorization);
    const identity = await identify();
    checkRight(identity, call.getPath());
    this.quotas.admitCall(identity.tenant);
    callers.set(call, new Caller(identity, this.buses, identify));
    return true;
  }
}

/** Gives a handler its Caller. */
export const From = createParamDecorator((_data: unknown, context) => callers.get(callOf(context)));

/** Nest passes the call after the request and the metadata, or alone if requests come as a stream. */
function callOf(context: ExecutionContext): Call {
  return context.getArgByIndex<Call | undefined>(2) ?? context.getArgByIndex<Call>(0);
}
