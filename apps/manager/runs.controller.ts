import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type * as asks from '#lib/contracts/generated/premise/v1/ask_service.js';
import type { ErasedRun, ForkSeed, ProgressPage } from '#lib/contracts/generated/premise/v1/manager.js';
import type * as wire from '#lib/contracts/generated/premise/v1/run_service.js';
import type { WorkerReply, WorkerRequest } from '#lib/contracts/generated/premise/v1/worker.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { seedOf } from './forks.js';
import type { ManagerCall } from './partition-owner.js';

/** The calls about one run, which come to the owner of its partition. */
@Controller()
export class RunsController {
  @MessagePattern(managerMethods.submit.name)
  submit(@Payload() request: wire.SubmitRunRequest, @Ctx() call: ManagerCall): Promise<wire.SubmitRunResponse> {
    return call.owner.runs.submit(call.address, request);
  }

  @MessagePattern(managerMethods.submitHeld.name)
  submitHeld(@Payload() request: wire.SubmitRunRequest, @Ctx() call: ManagerCall): Promise<wire.SubmitRunResponse> {
    return call.owner.runs.submit(call.address, request, true);
  }

  @MessagePattern(managerMethods.get.name)
  get(@Payload() request: wire.GetRunRequest, @Ctx() call: ManagerCall): Promise<wire.GetRunResponse> {
    return call.owner.runs.get(call.address, request);
  }

  @MessagePattern(managerMethods.progress.name)
  progress(@Payload() request: wire.WatchRunRequest, @Ctx() call: ManagerCall): Promise<ProgressPage> {
    return call.owner.runs.progress(call.address, request);
  }

  @MessagePattern(managerMethods.cancel.name)
  cancel(@Ctx() call: ManagerCall): Promise<wire.CancelRunResponse> {
    return call.owner.runs.cancel(call.address);
  }

  @MessagePattern(managerMethods.eraseRun.name)
  erase(@Ctx() call: ManagerCall): Promise<ErasedRun> {
    return call.owner.runs.erase(call.address);
  }

  @MessagePattern(managerMethods.settle.name)
  settle(@Payload() request: wire.SettleStepRequest, @Ctx() call: ManagerCall): Promise<wire.SettleStepResponse> {
    return call.owner.runs.settle(call.address, request);
  }

  @MessagePattern(managerMethods.observe.name)
  observe(@Payload() request: wire.SendObservationRequest, @Ctx() call: ManagerCall): Promise<wire.GetRunResponse> {
    return call.owner.runs.observe(call.address, request);
  }

  @MessagePattern(managerMethods.fork.name)
  fork(@Payload() request: wire.ForkRunRequest, @Ctx() call: ManagerCall): Promise<wire.ForkRunResponse> {
    return call.owner.runs.fork(call.address, request);
  }

  @MessagePattern(managerMethods.forkSeed.name)
  forkSeed(@Payload() request: wire.ForkRunRequest, @Ctx() call: ManagerCall): Promise<ForkSeed> {
    return seedOf(call.owner.runs.partition, call.address, request.stepId);
  }

  @MessagePattern(managerMethods.getAsk.name)
  getAsk(@Payload() request: asks.GetAskRequest, @Ctx() call: ManagerCall): Promise<asks.GetAskResponse> {
    return call.owner.runs.getAsk(call.address, request.id);
  }

  @MessagePattern(managerMethods.answerAsk.name)
  answerAsk(@Payload() request: asks.AnswerAskRequest, @Ctx() call: ManagerCall): Promise<asks.AnswerAskResponse> {
    return call.owner.runs.answerAsk(call.address, request);
  }

  @MessagePattern(managerMethods.work.name)
  work(@Payload() request: WorkerRequest, @Ctx() call: ManagerCall): Promise<WorkerReply> {
    return call.owner.runs.work(call.address, request);
  }
}
