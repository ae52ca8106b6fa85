import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type * as chain from '#lib/contracts/generated/premise/v1/chain_calls.js';
import type { FeedPage, FeedRequest } from '#lib/contracts/generated/premise/v1/feeds.js';
import * as wire from '#lib/contracts/generated/premise/v1/memory_service.js';
import { memoryMethods as methods } from '#lib/contracts/memory-methods.js';
import type { TaggedModel } from '#lib/log/kinds.js';
import type { LogService } from '#lib/log/log-service.js';
import { LOG } from '#lib/log/log.controller.js';
import { memoryMetrics } from './metrics.js';
import type { MemoryCall } from './partition-owner.js';
import { T } from './views/tables.js';

const DEFAULT_PAGE_SIZE = 50;

@Controller()
export class MemoryController {
  constructor(@Inject(LOG) private readonly log: LogService<TaggedModel>) {}

  @MessagePattern(methods.remember.name)
  async remember(@Payload() request: wire.RememberRequest, @Ctx() call: MemoryCall): Promise<wire.RememberResponse> {
    // An agent's write is part of a run that has been accepted.
    if (!request.agent) await call.owner.partition.admit();
    return call.owner.scopes.writer.remember(call.address, request);
  }

  @MessagePattern(methods.recall.name)
  recall(@Payload() request: wire.RecallRequest, @Ctx() call: MemoryCall): Promise<wire.RecallResponse> {
    return call.owner.scopes.recaller.recall(call.address, request).finally(memoryMetrics.recallSeconds.startTimer());
  }

  @MessagePattern(methods.getMemory.name)
  async getMemory(@Payload() request: wire.GetMemoryRequest, @Ctx() call: MemoryCall): Promise<wire.GetMemoryResponse> {
    return { versions: await call.owner.scopes.versions(call.address, request) };
  }

  @MessagePattern(methods.getWindow.name)
  getWindow(@Payload() request: wire.GetWindowRequest, @Ctx() call: MemoryCall): Promise<wire.GetWindowResponse> {
    return call.owner.scopes.window(call.address, request);
  }

  @MessagePattern(methods.reviseMemory.name)
  async revise(
    @Payload() request: wire.ReviseMemoryRequest,
    @Ctx() call: MemoryCall,
  ): Promise<wire.ReviseMemoryResponse> {
    return { receipt: await call.owner.scopes.writer.revise(call.address, request) };
  }

  @MessagePattern(methods.addReadings.name)
  async addReadings(
    @Payload() request: wire.AddReadingsRequest,
    @Ctx() call: MemoryCall,
  ): Promise<wire.AddReadingsResponse> {
    await call.owner.partition.admit();
    return call.owner.scopes.writer.addReadings(call.address, request);
  }

  @MessagePattern(methods.setConsent.name)
  async setConsent(
    @Payload() request: wire.SetConsentRequest,
    @Ctx() call: MemoryCall,
  ): Promise<wire.SetConsentResponse> {
    return { receipt: await call.owner.scopes.writer.setConsent(call.address, request) };
  }

  @MessagePattern(methods.setMemoryPolicy.name)
  async setPolicy(
    @Payload() { policy }: wire.SetMemoryPolicyRequest,
    @Ctx() call: MemoryCall,
  ): Promise<wire.GetScopeResponse> {
    await call.owner.scopes.writer.setPolicy(call.address, policy);
    return this.getScope(call);
  }

  @MessagePattern(methods.getScope.name)
  async getScope(@Ctx() call: MemoryCall): Promise<wire.GetScopeResponse> {
    return { scope: await call.owner.scopes.describe(call.address) };
  }

  @MessagePattern(methods.compactScope.name)
  async compact(@Ctx() call: MemoryCall): Promise<wire.CompactScopeResponse> {
    return { receipt: await call.owner.scopes.writer.keepUp(call.address, true) };
  }

  @MessagePattern(methods.feed.name)
  feed(@Payload() request: FeedRequest, @Ctx() call: MemoryCall): Promise<FeedPage> {
    return call.owner.scopes.feed.next(call.address, request);
  }

  @MessagePattern(methods.check.name)
  check(
    @Payload() request: chain.CheckCitationsRequest,
    @Ctx() call: MemoryCall,
  ): Promise<chain.CheckCitationsResponse> {
    return call.owner.scopes.links.check(call.address, request);
  }

  @MessagePattern(methods.why.name)
  why(@Payload() request: chain.TraceRequest, @Ctx() call: MemoryCall): Promise<chain.TracedPart> {
    return call.owner.scopes.links.why(call.address, request);
  }

  @MessagePattern(methods.impact.name)
  impact(@Payload() request: chain.TraceRequest, @Ctx() call: MemoryCall): Promise<chain.TracedPart> {
    return call.owner.scopes.links.impact(call.address, request);
  }

  @MessagePattern(methods.eraseInScope.name)
  async eraseInScope(
    @Payload() { subject, key }: wire.EraseSubjectRequest,
    @Ctx() call: MemoryCall,
  ): Promise<wire.ErasureReceipt> {
    call.owner.scopes.episodes.erasing();
    return wire.ErasureReceipt.create({ records: await call.owner.scopes.writer.erase(call.address, subject, key) });
  }

  @MessagePattern(methods.eraseSubject.name)
  async eraseSubject(
    @Payload() { subject }: wire.EraseSubjectRequest,
    @Ctx() call: MemoryCall,
  ): Promise<wire.EraseSubjectResponse> {
    return { receipt: await call.owner.erasures.erase(call.address, subject) };
  }

  @MessagePattern(methods.listScopes.name)
  async listScopes(
    @Payload() request: wire.ListScopesRequest,
    @Ctx() call: MemoryCall,
  ): Promise<wire.ListScopesResponse> {
    const size = request.pageSize || DEFAULT_PAGE_SIZE;
    const sql = `SELECT name, live::float8 AS records FROM ${T.scopes} WHERE tenant = $1 AND name > $2 ORDER BY name LIMIT $3`;
    const rows = await this.log.queryAt(request.positions, (manager) =>
      manager.query<Partial<wire.Scope>[]>(sql, [call.address.tenant, request.pageToken, size + 1]),
    );
    const scopes = rows.slice(0, size).map((row) => wire.Scope.create(row));
    return { scopes, nextPageToken: rows.length > size ? (scopes.at(-1)?.name ?? '') : '' };
  }
}
