import { randomUUID } from 'node:crypto';
import type { ServerWritableStream } from '@grpc/grpc-js';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import { from, type Observable } from 'rxjs';
import { runIdOf } from '#lib/contracts/aggregate-ids.js';
import type { RunSummary } from '#lib/contracts/generated/premise/v1/run.js';
import type * as wire from '#lib/contracts/generated/premise/v1/run_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { PremiseError } from '#lib/platform/errors.js';
import { GrpcCall } from './grpc-call.js';
import { ManagerClient } from './manager-client.js';
import { ChangeRules, checked, ListRules, OrderListRules, RunRules, StepRules, SubmitRules } from './request-rules.js';

const READS_AT_ONCE = 16;

type Watcher = ServerWritableStream<wire.WatchRunRequest, wire.WatchRunResponse>;

@Controller()
export class RunsController {
  constructor(@Inject(ManagerClient) private readonly manager: ManagerClient) {}

  @GrpcMethod('RunService')
  submitRun(@Payload(checked(SubmitRules)) request: wire.SubmitRunRequest): Promise<wire.SubmitRunResponse> {
    const id = runIdOf(this.manager.tenant, request.key || randomUUID());
    return this.manager.toRun(managerMethods.submit, id, request, request.wait);
  }

  @GrpcMethod('RunService')
  getRun(@Payload(checked(RunRules)) request: wire.GetRunRequest): Promise<wire.GetRunResponse> {
    return this.manager.toRun(managerMethods.get, request.id, request, request.wait);
  }

  @GrpcMethod('RunService')
  async listRuns(@Payload(checked(ListRules)) request: wire.ListRunsRequest): Promise<wire.ListRunsResponse> {
    const positions = request.positions.length > 0 ? request.positions : await this.manager.heads();
    const page = await this.manager.toAnyReplica(managerMethods.list, { ...request, positions });
    for (let next = 0; request.withGoals && next < page.runs.length; next += READS_AT_ONCE) {
      await Promise.all(page.runs.slice(next, next + READS_AT_ONCE).map((run) => this.addGoal(run)));
    }
    return page;
  }

  @GrpcMethod('RunService')
  watchRun(
    @Payload(checked(RunRules)) request: wire.WatchRunRequest,
    @GrpcCall() call: Watcher,
  ): Observable<wire.WatchRunResponse> {
    return from(this.follow(request, call));
  }

  @GrpcMethod('RunService')
  cancelRun(@Payload(checked(RunRules)) request: wire.CancelRunRequest): Promise<wire.CancelRunResponse> {
    return this.manager.toRun(managerMethods.cancel, request.id, request);
  }

  @GrpcMethod('RunService')
  settleStep(@Payload(checked(StepRules)) request: wire.SettleStepRequest): Promise<wire.SettleStepResponse> {
    return this.manager.toRun(managerMethods.settle, request.id, { ...request, key: request.key || randomUUID() });
  }

  @GrpcMethod('RunService')
  sendObservation(@Payload(checked(ChangeRules)) request: wire.SendObservationRequest): Promise<wire.GetRunResponse> {
    return this.manager.toRun(managerMethods.observe, request.id, { ...request, key: request.key || randomUUID() });
  }

  @GrpcMethod('RunService')
  forkRun(@Payload(checked(StepRules)) request: wire.ForkRunRequest): Promise<wire.ForkRunResponse> {
    return this.manager.toRun(managerMethods.fork, runIdOf(this.manager.tenant, request.key || randomUUID()), request);
  }

  @GrpcMethod('RunService')
  getPlan(@Payload(checked(RunRules)) request: wire.GetPlanRequest): Promise<wire.GetPlanResponse> {
    return this.manager.toRun(managerMethods.getPlan, request.id, request, true);
  }

  @GrpcMethod('RunService')
  listWorkOrders(
    @Payload(checked(OrderListRules)) request: wire.ListWorkOrdersRequest,
  ): Promise<wire.ListWorkOrdersResponse> {
    return this.manager.toRun(managerMethods.listWorkOrders, request.id, request, true);
  }

  @GrpcMethod('RunService')
  getWorkOrder(@Payload(checked(RunRules)) request: wire.GetWorkOrderRequest): Promise<wire.GetWorkOrderResponse> {
    return this.manager.toRun(managerMethods.getWorkOrder, request.id, request, true);
  }

  @GrpcMethod('RunService')
  getCall(@Payload(checked(RunRules)) request: wire.GetCallRequest): Promise<wire.GetCallResponse> {
    return this.manager.toRun(managerMethods.getCall, request.id, request, true);
  }

  /** One run that cannot be read must not hide the others. */
  private async addGoal(run: RunSummary): Promise<void> {
    try {
      const request = { id: run.id, position: '', wait: false };
      if (run.planVersion > 0) run.goal = (await this.manager.toRun(managerMethods.getGoal, run.id, request)).goal;
    } catch (error) {
      if (PremiseError.from(error).retryable) throw error;
    }
  }

  /** Keeps pace with the client, so that a slow one costs a page of memory and no more. */
  private async *follow(request: wire.WatchRunRequest, call: Watcher): AsyncGenerator<wire.WatchRunResponse> {
    for (let { afterEvent } = request; !call.cancelled;) {
      const page = await this.manager.toRun(managerMethods.progress, request.id, { ...request, afterEvent }, true);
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
