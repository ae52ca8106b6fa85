import { encode } from '#lib/contracts/codec.js';
import {
  ContractKind,
  RefusalKind,
  WorkerRequest,
  type Assignment,
  type WorkerReply,
} from '#lib/contracts/generated/premise/v1/worker.js';
import { toText } from '#lib/contracts/text.js';
import type { ContractRegistry } from '#lib/log/contract-registry.js';
import { checkId, type Address, type CommandIdentity } from '#lib/log/decider.js';
import type { Clock } from '#lib/platform/clock.js';
import type { RunAnswer, WorkerCommand } from '#lib/runs/commands.js';
import { known, stepPath } from '#lib/runs/queries.js';
import type { RunModel } from '#lib/runs/run-decider.js';
import { RunView } from '#lib/runs/run-view.js';
import { assignmentOf } from '#lib/runs/work-order.js';
import { checkHolder, currentOrder } from '#lib/runs/worker-requests.js';
import type { Aggregates } from '#lib/log/kinds.js';
import type { Dispatcher, OpenAttempt } from './dispatcher.js';
import type { EffectList } from './effect-list.js';
import type { RunLinks } from './run-links.js';

const ACKNOWLEDGED: WorkerReply = { reply: { $case: 'acknowledged', value: { next: undefined } } };
const CLAIM = { $case: 'claim', value: {} } as const;

export type Catalogs = Pick<ContractRegistry, 'catalog' | 'forget'>;

/** The manager's side of the worker protocol, for one partition. */
export class WorkerDesk {
  constructor(
    private readonly partition: Aggregates<RunModel>,
    private readonly dispatcher: Dispatcher,
    private readonly links: RunLinks,
    private readonly catalogs: Catalogs,
    private readonly clock: Clock,
    private readonly effects?: Pick<EffectList, 'add'>,
  ) {}

  async serve(address: Address, request: WorkerRequest): Promise<WorkerReply> {
    checkId('a holder', request.holder);
    const kind = request.request?.$case;
    if (kind === 'claim') return this.claim(address, request);
    const open = this.dispatcher.find(address, request);
    if (open?.holder === request.holder) {
      open.silentTicks = 0;
      // A heartbeat grants nothing, so it needs no commit.
      if (kind === 'heartbeat' && open.logged) return ACKNOWLEDGED;
    }
    return kind === 'report' && request.nextHolder
      ? this.reportAndGoOn(address, request, open)
      : this.decide(address, request, open);
  }

  /** Takes a report, and claims for its worker what that leads to. */
  private async reportAndGoOn(
    address: Address,
    request: WorkerRequest,
    open: OpenAttempt | undefined,
  ): Promise<WorkerReply> {
    const { nextHolder: holder } = request;
    checkId('a holder', holder);
    checkHolder(holder);
    const wish = open?.holder === request.holder ? this.dispatcher.wish(open, holder) : undefined;
    try {
      const answer = await this.decide(address, request, open);
      if (answer.reply?.$case !== 'acknowledged') return answer;
      // Without a wish this may be a repeat, whose first copy may still be under way, with nobody to hear its answer.
      const next = wish ? wish.kept : this.dispatcher.meantFor(address, holder);
      if (!next) return answer;
      const { order, attempt } = next.offer;
      const { reply } = await this.claim(address, { order, attempt, holder, request: CLAIM, nextHolder: '' });
      if (reply?.$case !== 'assignment') return answer;
      return { reply: { $case: 'acknowledged', value: { next: { order, attempt, assignment: reply.value } } } };
    } finally {
      if (wish) this.dispatcher.endWish(wish);
    }
  }

  private async decide(address: Address, request: WorkerRequest, open: OpenAttempt | undefined): Promise<WorkerReply> {
    const bringsPlan =
      request.request?.$case === 'report' &&
      (open ? open.kind === ContractKind.PLANNER : await this.isForPlanner(address, request));
    const catalog = bringsPlan ? await this.catalogs.catalog(address.tenant) : undefined;
    let answer = await this.execute(address, request, { catalog });
    // Outside the commit loop, and only now that the request has arrived. An owner that is away makes the worker ask again.
    if (answer?.refusal && answer.toRead)
      answer = await this.execute(address, request, { readings: await this.links.readings(address, answer.toRead) });
    return answer ? this.replyOf(address, answer) : ACKNOWLEDGED;
  }

  private async claim(address: Address, request: WorkerRequest): Promise<WorkerReply> {
    let assignment = this.dispatcher.find(address, request)?.needsLoggedClaim
      ? undefined
      : await this.assign(address, request);
    if (!assignment) {
      const answer = await this.execute(address, request);
      if (answer?.refusal) return this.replyOf(address, answer);
      assignment = await this.assign(address, request);
    }
    if (assignment) return { reply: { $case: 'assignment', value: assignment } };
    return this.replyOf(address, { refusal: RefusalKind.ATTEMPT_OVER });
  }

  /** The assignment, if the attempt is this holder's or can become so without a commit. */
  private assign(address: Address, request: WorkerRequest): Promise<Assignment | undefined> {
    const { dispatcher } = this;
    return this.partition.read(address, (state, content) => {
      const order = currentOrder(state, request);
      if (!order) return undefined;
      const open = dispatcher.find(address, request);
      if (order.phase === 'offered') {
        if (!open || open.needsLoggedClaim || (open.holder ?? request.holder) !== request.holder) return undefined;
        dispatcher.hold(open, request.holder, false);
      }
      return assignmentOf(new RunView(state, content), order, dispatcher.heartbeatIntervalMs);
    });
  }

  private isForPlanner(address: Address, request: WorkerRequest): Promise<boolean> {
    return this.partition.read(address, (state) => state.orders.get(request.order)?.role === 'planner');
  }

  private execute(
    address: Address,
    request: WorkerRequest,
    { catalog, readings }: Pick<WorkerCommand, 'catalog' | 'readings'> = {},
  ): Promise<RunAnswer> {
    const open = this.dispatcher.find(address, request);
    const unlogged = open?.holder !== undefined && !open.logged;
    const heldByAnother = unlogged && open.holder !== request.holder;
    const heldForMs = unlogged ? Math.max(0, this.clock.now() - open.heldSinceMs) : 0;
    const command = { kind: 'worker', request, heldByAnother, heldForMs, catalog, readings } as const;
    return this.partition.execute(address, command, identityOf(request));
  }

  private async replyOf(address: Address, answer: NonNullable<RunAnswer>): Promise<WorkerReply> {
    const { idempotencyKey = '' } = answer;
    if (answer.refusal !== undefined) {
      const message = answer.message ? toText(answer.message) : undefined;
      const withdrawn = [...(answer.withdrawn ?? [])];
      return { reply: { $case: 'refusal', value: { kind: answer.refusal, idempotencyKey, message, withdrawn } } };
    }
    if (this.effects && idempotencyKey && !answer.recordedContent)
      await this.list(this.effects, address, idempotencyKey);
    const read = async (id: number | undefined): Promise<Uint8Array | undefined> =>
      id ? this.partition.read(address, (_state, content) => content.read(id)) : undefined;
    const [recordedOutput, input] = [await read(answer.recordedContent), await read(answer.editedContent)];
    return { reply: { $case: 'grant', value: { idempotencyKey, recordedOutput, input } } };
  }

  /** No worker learns of a grant before a restore could. If this fails the worker asks again, and gets the same grant. */
  private async list(effects: Pick<EffectList, 'add'>, address: Address, idempotencyKey: string): Promise<void> {
    const granted = await this.partition.read(address, (state) => {
      const { order, tool, claimed: key } = known(state.effects.get(idempotencyKey), 'such effect');
      return { step: stepPath(order), tool, idempotencyKey, key };
    });
    await effects.add({
      version: 1,
      position: this.partition.position,
      tenant: address.tenant,
      run: address.id,
      ...granted,
    });
  }
}

/** What carries usage or text must count once. Every other request is judged afresh each time. */
function identityOf(envelope: WorkerRequest): CommandIdentity | undefined {
  const { order, holder, request } = envelope;
  if (request?.$case === 'streamText') {
    const { passage, piece } = request.value;
    return { id: `${order} text ${passage} ${piece} ${holder}`, request: encode(WorkerRequest, envelope) };
  }
  if (request?.$case !== 'journal' && request?.$case !== 'report' && request?.$case !== 'suspend') return undefined;
  const what = request.$case === 'journal' ? request.value.call : request.$case;
  return { id: `${order} ${what} ${holder}`, request: encode(WorkerRequest, { ...envelope, nextHolder: '' }) };
}
