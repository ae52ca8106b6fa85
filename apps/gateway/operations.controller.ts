import { Controller } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import { Role } from '#lib/contracts/generated/premise/v1/access_service.js';
import type * as wire from '#lib/contracts/generated/premise/v1/operations_service.js';
import { From, type Caller } from './access/caller.js';
import { hasRole } from './access/identity.js';
import { ChangeRules, checked, EffectKeyRules, RunRules } from './request-rules.js';

@Controller()
export class OperationsController {
  @GrpcMethod('OperationsService')
  listStuck(@Payload() request: wire.ListStuckRequest, @From() caller: Caller): Promise<wire.ListStuckResponse> {
    return caller.stuck.list(request, hasRole(caller.identity, Role.OPERATOR));
  }

  @GrpcMethod('OperationsService')
  retryStuck(
    @Payload(checked(ChangeRules)) request: wire.RetryStuckRequest,
    @From() caller: Caller,
  ): Promise<wire.RetryStuckResponse> {
    return caller.stuck.retry(request);
  }

  @GrpcMethod('OperationsService')
  releaseHeld(
    @Payload(checked(RunRules)) request: wire.ReleaseHeldRequest,
    @From() caller: Caller,
  ): Promise<wire.ReleaseHeldResponse> {
    return caller.stuck.release(request);
  }

  @GrpcMethod('OperationsService')
  recordEffectKey(
    @Payload(checked(EffectKeyRules)) request: wire.RecordEffectKeyRequest,
    @From() caller: Caller,
  ): Promise<wire.RecordEffectKeyResponse> {
    return caller.stuck.recordKey(request);
  }
}
