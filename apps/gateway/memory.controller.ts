import { Controller } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import type * as wire from '#lib/contracts/generated/premise/v1/memory_service.js';
import { memoryMethods as methods } from '#lib/contracts/memory-methods.js';
import { From, type Caller } from './access/caller.js';
import { checked, PositionedPageRules } from './request-rules.js';

const SERVICE = 'MemoryService';

/** The memory service checks each request itself, since workers call it too. */
@Controller()
export class MemoryController {
  @GrpcMethod(SERVICE)
  remember(@Payload() request: wire.RememberRequest, @From() caller: Caller): Promise<wire.RememberResponse> {
    return caller.memory.toScope(methods.remember, request);
  }

  @GrpcMethod(SERVICE)
  recall(@Payload() request: wire.RecallRequest, @From() caller: Caller): Promise<wire.RecallResponse> {
    return caller.memory.toScope(methods.recall, request);
  }

  @GrpcMethod(SERVICE)
  getMemory(@Payload() request: wire.GetMemoryRequest, @From() caller: Caller): Promise<wire.GetMemoryResponse> {
    return caller.memory.toScope(methods.getMemory, request);
  }

  @GrpcMethod(SERVICE)
  getWindow(@Payload() request: wire.GetWindowRequest, @From() caller: Caller): Promise<wire.GetWindowResponse> {
    return caller.memory.toScope(methods.getWindow, request);
  }

  @GrpcMethod(SERVICE)
  reviseMemory(
    @Payload() request: wire.ReviseMemoryRequest,
    @From() caller: Caller,
  ): Promise<wire.ReviseMemoryResponse> {
    return caller.memory.toScope(methods.reviseMemory, request);
  }

  @GrpcMethod(SERVICE)
  addReadings(@Payload() request: wire.AddReadingsRequest, @From() caller: Caller): Promise<wire.AddReadingsResponse> {
    return caller.memory.toScope(methods.addReadings, request);
  }

  @GrpcMethod(SERVICE)
  setConsent(@Payload() request: wire.SetConsentRequest, @From() caller: Caller): Promise<wire.SetConsentResponse> {
    return caller.memory.toScope(methods.setConsent, request);
  }

  @GrpcMethod(SERVICE)
  setMemoryPolicy(
    @Payload() request: wire.SetMemoryPolicyRequest,
    @From() caller: Caller,
  ): Promise<wire.SetMemoryPolicyResponse> {
    return caller.memory.toScope(methods.setMemoryPolicy, request);
  }

  @GrpcMethod(SERVICE)
  getScope(@Payload() request: wire.GetScopeRequest, @From() caller: Caller): Promise<wire.GetScopeResponse> {
    return caller.memory.toScope(methods.getScope, request);
  }

  @GrpcMethod(SERVICE)
  compactScope(
    @Payload() request: wire.CompactScopeRequest,
    @From() caller: Caller,
  ): Promise<wire.CompactScopeResponse> {
    return caller.memory.toScope(methods.compactScope, request);
  }

  @GrpcMethod(SERVICE)
  listScopes(
    @Payload(checked(PositionedPageRules)) request: wire.ListScopesRequest,
    @From() caller: Caller,
  ): Promise<wire.ListScopesResponse> {
    return caller.memory.listScopes(request);
  }

  @GrpcMethod(SERVICE)
  eraseSubject(
    @Payload() request: wire.EraseSubjectRequest,
    @From() caller: Caller,
  ): Promise<wire.EraseSubjectResponse> {
    return caller.memory.erase(request);
  }
}
