import { budgetFileOf } from '#lib/contracts/amounts.js';
import { AssumptionStatus, StepStatus } from '#lib/contracts/generated/premise/v1/run.js';
import * as wire from '#lib/contracts/generated/premise/v1/run_detail.js';
import { RunServiceDefinition } from '#lib/contracts/generated/premise/v1/run_service.js';
import { limits } from '#lib/contracts/limits.js';
import { fromText } from '#lib/contracts/text.js';
import type * as sdk from '../run-detail.js';
import type { CallOptions, ServiceCall } from './client.js';
import { checkWhole } from './submission.js';
import { explained, isoOrNull, json, usageOf, versionsOf, word } from './views.js';

const { methods } = RunServiceDefinition;
const MOST = 2 ** 32 - 1;

/** What a run was told and what it did: its plans, its work orders and their journals. */
export class RunDetails {
  constructor(private readonly send: ServiceCall) {}

  /** The latest version of the run's own plan, unless `version` or the path of a `child` is given. */
  async plan(id: string, options: CallOptions & { version?: number; child?: string } = {}): Promise<sdk.PlanDetail> {
    const { version = 0, child = '' } = options;
    checkWhole('version', version, 0, MOST);
    return planOf((await this.send(methods.getPlan, { id, version, child, position: '' }, options)).plan);
  }

  /** Every work order, or those of one step, oldest first. */
  async orders(id: string, options: CallOptions & { stepId?: string } = {}): Promise<sdk.OrderSummary[]> {
    const request = { id, stepId: options.stepId ?? '', pageSize: limits.pageSize, pageToken: '', position: '' };
    const orders: sdk.OrderSummary[] = [];
    do {
      const page = await this.send(methods.listWorkOrders, request, options);
      orders.push(...page.orders.map(summaryOf));
      request.pageToken = page.nextPageToken;
    } while (request.pageToken);
    return orders;
  }

  async order(id: string, order: number, options: CallOptions = {}): Promise<sdk.OrderDetail> {
    checkWhole('the order', order, 1, MOST);
    return orderOf((await this.send(methods.getWorkOrder, { id, order, position: '' }, options)).order);
  }

  /** One entry of an order's journal. For a model's call, it has the prompt and what that left out. */
  async call(id: string, order: number, call: number, options: CallOptions = {}): Promise<sdk.CallDetail> {
    checkWhole('the order', order, 1, MOST);
    checkWhole('the call', call, 1, MOST);
    return callOf((await this.send(methods.getCall, { id, order, call, position: '' }, options)).call);
  }
}

function iso(timeMs: number): string {
  return new Date(timeMs).toISOString();
}

function planOf(plan: wire.PlanDetail = wire.PlanDetail.create()): sdk.PlanDetail {
  return {
    ...{ version: plan.version, goal: fromText(plan.goal), source: fromText(plan.source), input: json(plan.inputJson) },
    budget: budgetFileOf(plan.budget ?? {}),
    steps: plan.steps.map((step) => ({
      ...step,
      ...{ assignee: step.assignee || null, when: fromText(step.when) || null, status: word(StepStatus, step.status) },
    })),
    assumptions: plan.assumptions.map((each) => ({
      ...each,
      ...{ condition: fromText(each.condition), status: word(AssumptionStatus, each.status) },
    })),
  };
}

function summaryOf(order: wire.OrderSummary = wire.OrderSummary.create()): sdk.OrderSummary {
  const { number, stepId, item, planVersion, assignee } = order;
  return {
    ...{ number, purpose: word(wire.OrderPurpose, order.purpose), status: word(wire.OrderStatus, order.status) },
    ...{ stepId: stepId || null, item: item ?? null, planVersion, assignee: assignee || null },
    ...{ orderedAt: iso(order.orderedAtMs), endedAt: isoOrNull(order.endedAtMs) },
    attempts: order.attempts.map((attempt) => ({
      ...{ number: attempt.number, offeredAt: iso(attempt.offeredAtMs), claimedAt: isoOrNull(attempt.claimedAtMs) },
      ...{ endedAt: isoOrNull(attempt.endedAtMs), ...explained(attempt.reason) },
    })),
    ...{ usage: usageOf(order.usage), versions: versionsOf(order.versions) },
  };
}

function orderOf(order: wire.OrderDetail = wire.OrderDetail.create()): sdk.OrderDetail {
  const { outputSchemaJson, contractSchemaJson, ...terms } = order.terms ?? wire.OrderTerms.create();
  return {
    ...summaryOf(order.summary),
    terms: {
      ...{ ...terms, objective: fromText(terms.objective), budget: budgetFileOf(terms.budget ?? {}) },
      ...{ outputSchema: json(outputSchemaJson), contractSchema: json(contractSchemaJson) },
      ...{ completeWhen: terms.completeWhen.map(fromText), expect: terms.expect.map(fromText) },
    },
    ...{ input: json(order.inputJson), files: order.files, output: json(order.outputJson) },
    ...{ evidence: (json(order.evidenceJson) ?? []) as unknown[], calls: order.calls.map(callSummaryOf) },
  };
}

function callSummaryOf(call: wire.CallSummary = wire.CallSummary.create()): sdk.CallSummary {
  return {
    ...{
      number: call.number,
      time: iso(call.timeMs),
      tool: call.tool || null,
      idempotencyKey: call.idempotencyKey || null,
    },
    ...{
      outcome: word(wire.CallOutcome, call.outcome),
      usage: usageOf(call.usage),
      versions: versionsOf(call.versions),
    },
  };
}

function callOf({ summary, outputJson, prompt, answer }: wire.CallDetail = wire.CallDetail.create()): sdk.CallDetail {
  const toolCalls = answer?.toolCalls.map((call) => ({ tool: call.tool, arguments: fromText(call.arguments) })) ?? [];
  return {
    ...{ ...callSummaryOf(summary), output: json(outputJson) },
    prompt: prompt ? { ...prompt, parts: prompt.parts.map((part) => ({ ...part, text: fromText(part.text) })) } : null,
    answer: answer ? { text: fromText(answer.text), toolCalls, failure: fromText(answer.failure) || null } : null,
  };
}
