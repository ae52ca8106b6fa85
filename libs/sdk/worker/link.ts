import type {
  ContractKind,
  Offer,
  WorkerReply,
  WorkerRequest,
  WorkOrder,
} from '#lib/contracts/generated/premise/v1/worker.js';
import type { GeneratedMethod } from '#lib/contracts/grpc.js';

/** The work on whose behalf a service is called. */
export interface AgentWork extends Pick<WorkOrder, 'subject' | 'isolated'> {
  readonly holder: string;
  /** Those of its contract. */
  readonly name: string;
  readonly kind: ContractKind;
  /** The span that makes the call, or else its run's. */
  readonly traceparent?: string;
}

/** One try of a method of the memory or belief service. The link decides what the work may do there, and as whom. */
export type ServiceLink = <Request, Response>(
  offer: Offer,
  work: AgentWork,
  method: GeneratedMethod<Request, Response>,
  request: Request,
  signal: AbortSignal,
) => Promise<Response>;

/** Carries the worker protocol to the manager. */
export interface WorkerLink {
  /** One try. It fails with `unavailable` when the same request should be sent again. */
  request(offer: Offer, request: WorkerRequest): Promise<WorkerReply>;
  readonly memory?: ServiceLink;
  readonly beliefs?: ServiceLink;
}

/** An offer that the link has pulled. Exactly one of its methods is called. */
export interface DeliveredOffer {
  readonly offer: Offer;
  /** The manager has answered the claim, so the offer need not come again. */
  ack(): void;
  /** Gives it back for another worker. */
  nak(): void;
}
