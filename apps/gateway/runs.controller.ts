import { randomUUID } from 'node:crypto';
import type { Metadata, ServerWritableStream } from '@grpc/grpc-js';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import { finalize, from, type Observable } from 'rxjs';
import { runIdOf } from '#lib/contracts/aggregate-ids.js';
import type { RunSummary } from '#lib/contracts/generated/premise/v1/run.js';
import type * as wire from '#lib/contracts/generated/premise/v1/run_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { PremiseError } from '#lib/platform/errors.js';
import { From, type Caller } from './access/caller.js';
import { Quotas } from './access/quotas.js';
import { GrpcCall } from './grpc-call.js';
import { ChangeRules, checked, ListRules, OrderListRules, RunRules, StepRules, SubmitRules } from './request-rules.js';
import { traceparentIn, traceSubmit } from './submit-span.js';

const READS_AT_ONCE = 16;

type Watcher = ServerWritableStream<wire.WatchRunRequest, wire.WatchRunResponse>;

@Controller()
export class RunsController {
  constructor(@Inject(Quotas) private readonly quotas: Quotas) {}

  @GrpcMethod('RunService')
  async submitRun(
    @Payload(checked(SubmitRules)) request: wire.SubmitRunRequest,
    @From() caller: Caller,
    @GrpcCall() { metadata }: { metadata: Metadata },
  ): Promise<wire.SubmitRunResponse> {
    const id = runIdOf(caller.tenant, request.key || randomUUID());
    await this.quotas.admitRun(caller.manager, id);
    return traceSubmit(id, request.traceparent || traceparentIn(metadata.get('traceparent')[0]), (traceparent) =>
      caller.manager.toRun(managerMethods.submit, id, { ...request, traceparent }, request.wait),
    );
  }

  @GrpcMethod('RunService')
  getRun(
    @Payload(checked(RunRules)) request: wire.GetRunRequest,
    @From() caller: Caller,
  ): Promise<wire.GetRunResponse> {
    return caller.manager.toRun(managerMethods.get, request.id, request, request.wait);
  }

  @GrpcMethod('RunService')
  async listRuns(
    @Payload(checked(ListRules)) request: wire.ListRunsRequest,
    @From() caller: Caller,
  ): Promise<wire.ListRunsResponse> {
    const positions = request.positions.length > 0 ? request.positions : await caller.manager.heads();
    const page = await caller.manager.toAnyReplica(managerMethods.list, { ...request, positions });
    for (let next = 0; request.withGoals && next < page.runs.length; next += READS_AT_ONCE) {
      await Promise.all(page.runs.slice(next, next + READS_AT_ONCE).map((run) => this.addGoal(run, caller)));
    }
    return page;
  }

  @GrpcMethod('RunService')
  watchRun(
    @Payload(checked(RunRules)) request: wire.WatchRunRequest,
    @GrpcCall() call: Watcher,
    @From() caller: Caller,
  ): Observable<wire.WatchRunResponse> {
    return from(this.follow(request, call, caller)).pipe(finalize(this.quotas.admitStream(caller.tenant)));
  }

  @GrpcMethod('RunService')
  cancelRun(
    @Payload(checked(RunRules)) request: wire.CancelRunRequest,
    @From() caller: Caller,
  ): Promise<wire.CancelRunResponse> {
    return caller.manager.toRun(managerMethods.cancel, request.id, request);
  }

  @GrpcMethod('RunService')
  settleStep(
    @Payload(checked(StepRules)) request: wire.SettleStepRequest,
    @From() caller: Caller,
  ): Promise<wire.SettleStepResponse> {
    return caller.manager.toRun(managerMethods.settle, request.id, { ...request, key: request.key || randomUUID() });
  }

  @GrpcMethod('RunService')
  sendObservation(
    @Payload(checked(ChangeRules)) request: wire.SendObservationRequest,
    @From() caller: Caller,
  ): Promise<wire.GetRunResponse> {
    return caller.manager.toRun(managerMethods.observe, request.id, { ...request, key: request.key || randomUUID() });
  }

  @GrpcMethod('RunService')
  async forkRun(
    @Payload(checked(StepRules)) request: wire.ForkRunRequest,
    @From() caller: Caller,
  ): Promise<wire.ForkRunResponse> {
    const id = runIdOf(caller.tenant, request.key || randomUUID());
    await this.quotas.admitRun(caller.manager, id);
    return caller.manager.toRun(managerMethods.fork, id, request);
  }

  @GrpcMethod('RunService')
  getPlan(
    @Payload(checked(RunRules)) request: wire.GetPlanRequest,
    @From() caller: Caller,
  ): Promise<wire.GetPlanResponse> {
    return caller.manager.toRun(managerMethods.getPlan, request.id, request, true);
  }

  @GrpcMethod('RunService')
  listWorkOrders(
    @Payload(checked(OrderListRules)) request: wire.ListWorkOrdersRequest,
    @From() caller: Caller,
  ): Promise<wire.ListWorkOrdersResponse> {
    return caller.manager.toRun(managerMethods.listWorkOrders, request.id, request, true);
  }

  @GrpcMethod('RunService')
  getWorkOrder(
    @Payload(checked(RunRules)) request: wire.GetWorkOrderRequest,
    @From() caller: Caller,
  ): Promise<wire.GetWorkOrderResponse> {
    return caller.manager.toRun(managerMethods.getWorkOrder, request.id, request, true);
  }

  @GrpcMethod('RunService')
  getCall(
    @Payload(checked(RunRules)) request: wire.GetCallRequest,
    @From() caller: Caller,
  ): Promise<wire.GetCallResponse> {
    return caller.manager.toRun(managerMethods.getCall, request.id, request, true);
  }

  /** One run that cannot be read must not hide the others. */
  private async addGoal(run: RunSummary, caller: Caller): Promise<void> {
    try {
      const request = { id: run.id, position: '', wait: false };
      if (run.planVersion > 0) run.goal = (await caller.manager.toRun(managerMethods.getGoal, run.id, request)).goal;
    } catch (error) {
      if (PremiseError.from(error).retryable) throw error;
    }
  }

  /** Keeps pace with the client, so that a slow one costs a page of memory and no more. */
  private async *follow(
    request: wire.WatchRunRequest,
    call: Watcher,
    caller: Caller,
  ): AsyncGenerator<wire.WatchRunResponse> {
    for (let { afterEvent } = request; !call.cancelled;) {
      const page = await caller.manager.toRun(managerMethods.progress, request.id, { ...request, afterEvent }, true);
      await caller.confirm();
      for (const value of page.events) {
        if (call.writableNeedDrain) await drained(call);
        yield { update: { $case: 'progress', value } };
        afterEvent = value.number;
      }
      if (!page.run) continue;
      yield { update: { $case: 'run', value: page.run } };
      return;
    }
  }
}

function drained(call: Watcher): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      call.off('drain', done).off('close', done);
      resolve();
    };
    call.on('drain', done).on('close', done);
  });
}
