import type { ContentId, ContentReader } from '#lib/contracts/decision.js';
import type { RunGoal } from '#lib/contracts/generated/premise/v1/manager.js';
import type * as wire from '#lib/contracts/generated/premise/v1/run_service.js';
import { toText, truncate } from '#lib/contracts/text.js';
import type { Address } from '#lib/log/decider.js';
import type { Aggregates } from '#lib/log/kinds.js';
import { PremiseError } from '#lib/platform/errors.js';
import { contentOfCall, describeCall, findCall } from '#lib/runs/details/describe-call.js';
import {
  contentOfOrder,
  describeOrder,
  findOrder,
  pathOfOrder,
  summariseOrder,
} from '#lib/runs/details/describe-order.js';
import { describePlan, findPlan } from '#lib/runs/details/describe-plan.js';
import { contentOfSummary, RunHistory } from '#lib/runs/details/run-history.js';
import { runNotFound, type RunModel } from '#lib/runs/run-decider.js';
import { RunView } from '#lib/runs/run-view.js';

const GOAL_CHARS = 500;
const DEFAULT_PAGE_SIZE = 100;

/** Reads of one run that go beyond its state. Nothing is kept for them: they replay its events. */
export class RunDetails {
  private lastEvent = 0;

  constructor(
    private readonly partition: Aggregates<RunModel>,
    private readonly address: Address,
  ) {}

  goal(): Promise<RunGoal> {
    return this.partition.read(this.address, (state, reading) => ({
      goal:
        state.root.plans.length > 0 ? toText(truncate(new RunView(state, reading).plan().goal, GOAL_CHARS)) : undefined,
    }));
  }

  async plan(request: wire.GetPlanRequest): Promise<wire.GetPlanResponse> {
    const latest = await this.partition.read(
      this.address,
      (state, reading) => {
        const found = findPlan(state, request);
        return found.record === found.frame.plans.at(-1) ? describePlan(new RunView(state, reading), found) : undefined;
      },
      request.position,
    );
    if (latest) return { plan: latest };
    const { state, stepsOf } = await this.replay(request);
    const found = findPlan(state, request);
    const run = new RunView(state, await this.open([]));
    return { plan: describePlan(run, found, stepsOf.get(found.record)) };
  }

  async orders(request: wire.ListWorkOrdersRequest): Promise<wire.ListWorkOrdersResponse> {
    const { stepId, pageToken } = request;
    if (!/^\d{0,10}$/.test(pageToken))
      throw new PremiseError('input_invalid', 'the page token is not one that a list returned');
    const { orders } = await this.replay(request);
    const rest = orders.slice(Number(pageToken)).filter((past) => !stepId || pathOfOrder(past) === stepId);
    const page = rest.slice(0, request.pageSize || DEFAULT_PAGE_SIZE);
    const content = await this.open(page.flatMap(contentOfSummary));
    return {
      orders: page.map((past) => summariseOrder(past, content)),
      nextPageToken: rest.length > page.length ? String(page.at(-1)?.order.number) : '',
    };
  }

  async order(request: wire.GetWorkOrderRequest): Promise<wire.GetWorkOrderResponse> {
    const history = await this.replay(request);
    const past = findOrder(history, request.order);
    const content = await this.open(contentOfOrder(past));
    return { order: describeOrder(new RunView(history.state, content), past) };
  }

  async call(request: wire.GetCallRequest): Promise<wire.GetCallResponse> {
    const past = findOrder(await this.replay(request), request.order);
    const call = findCall(past, request.call);
    return { call: describeCall(past, call, await this.open(contentOfCall(past, call))) };
  }

  /** Ends with the events that there were when it began, so that a busy run cannot keep it going. */
  private async replay({ position }: { position: string }): Promise<RunHistory> {
    const { partition, address } = this;
    this.lastEvent = await partition.read(
      address,
      (state, reading) => {
        if (!state.started) throw runNotFound();
        if (state.erased) throw new PremiseError('content_erased', 'the run has been erased');
        return reading.lastEvent;
      },
      position,
    );
    const history = new RunHistory();
    for (let after = 0; after < this.lastEvent;) {
      const { events } = await partition.events(address, after, () => []);
      for (const { event, timeMs } of events) history.apply(event, timeMs);
      after = events.at(-1)?.number ?? this.lastEvent;
    }
    return history;
  }

  /** A reader of this content, and of that which the run keeps in use. */
  private async open(ids: ContentId[]): Promise<ContentReader> {
    return (await this.partition.events(this.address, this.lastEvent - 1, () => ids.splice(0))).content;
  }
}
