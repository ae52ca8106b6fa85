import { randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import type * as wire from '#lib/contracts/generated/premise/v1/trigger_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { From, type Caller } from './access/caller.js';
import {
  check,
  checked,
  KeyRules,
  PageRules,
  TriggerChangeRules,
  TriggerRules,
  TriggerSpecRules,
} from './request-rules.js';

@Controller()
export class TriggersController {
  @GrpcMethod('TriggerService')
  putTrigger(
    @Payload(checked(KeyRules)) request: wire.PutTriggerRequest,
    @From() caller: Caller,
  ): Promise<wire.PutTriggerResponse> {
    const { name } = check(TriggerSpecRules, request.spec ?? { name: '', agent: '', priority: 0, deadlineMs: 0 });
    return caller.manager.toTrigger(managerMethods.putTrigger, name, keyed(request));
  }

  @GrpcMethod('TriggerService')
  getTrigger(
    @Payload(checked(TriggerRules)) request: wire.GetTriggerRequest,
    @From() caller: Caller,
  ): Promise<wire.GetTriggerResponse> {
    return caller.manager.toTrigger(managerMethods.getTrigger, request.name, request);
  }

  @GrpcMethod('TriggerService')
  async listTriggers(
    @Payload(checked(PageRules)) request: wire.ListTriggersRequest,
    @From() caller: Caller,
  ): Promise<wire.ListTriggersResponse> {
    return caller.manager.toAnyReplica(managerMethods.listTriggers, {
      request,
      positions: await caller.manager.heads(),
    });
  }

  @GrpcMethod('TriggerService')
  pauseTrigger(
    @Payload(checked(TriggerChangeRules)) request: wire.PauseTriggerRequest,
    @From() caller: Caller,
  ): Promise<wire.PauseTriggerResponse> {
    return caller.manager.toTrigger(managerMethods.pauseTrigger, request.name, keyed(request));
  }

  @GrpcMethod('TriggerService')
  deleteTrigger(
    @Payload(checked(TriggerChangeRules)) request: wire.DeleteTriggerRequest,
    @From() caller: Caller,
  ): Promise<wire.DeleteTriggerResponse> {
    return caller.manager.toTrigger(managerMethods.deleteTrigger, request.name, keyed(request));
  }
}

/** The gateway repeats calls too, so each needs a key. */
function keyed<Request extends { key: string }>(request: Request): Request {
  return { ...request, key: request.key || randomUUID() };
}
