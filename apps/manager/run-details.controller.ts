import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { RunGoal } from '#lib/contracts/generated/premise/v1/manager.js';
import type * as wire from '#lib/contracts/generated/premise/v1/run_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import type { ManagerCall } from './partition-owner.js';
import { RunDetails } from './run-details.js';

function detailsOf({ owner, address }: ManagerCall): RunDetails {
  return new RunDetails(owner.runs.partition, address);
}

/** The calls that look into one run. */
@Controller()
export class RunDetailsController {
  @MessagePattern(managerMethods.getGoal.name)
  getGoal(@Ctx() call: ManagerCall): Promise<RunGoal> {
    return detailsOf(call).goal();
  }

  @MessagePattern(managerMethods.getPlan.name)
  getPlan(@Payload() request: wire.GetPlanRequest, @Ctx() call: ManagerCall): Promise<wire.GetPlanResponse> {
    return detailsOf(call).plan(request);
  }

  @MessagePattern(managerMethods.listWorkOrders.name)
  listWorkOrders(
    @Payload() request: wire.ListWorkOrdersRequest,
    @Ctx() call: ManagerCall,
  ): Promise<wire.ListWorkOrdersResponse> {
    return detailsOf(call).orders(request);
  }

  @MessagePattern(managerMethods.getWorkOrder.name)
  getWorkOrder(
    @Payload() request: wire.GetWorkOrderRequest,
    @Ctx() call: ManagerCall,
  ): Promise<wire.GetWorkOrderResponse> {
    return detailsOf(call).order(request);
  }

  @MessagePattern(managerMethods.getCall.name)
  getCall(@Payload() request: wire.GetCallRequest, @Ctx() call: ManagerCall): Promise<wire.GetCallResponse> {
    return detailsOf(call).call(request);
  }
}
