import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import { workspaceNameOf } from '#lib/contracts/aggregate-ids.js';
import { beliefMethods, workspaceMethods, type WorkspaceMethodName } from '#lib/contracts/belief-methods.js';
import type {
  ListWorkspacesRequest,
  ListWorkspacesResponse,
} from '#lib/contracts/generated/premise/v1/belief_service.js';
import * as chain from '#lib/contracts/generated/premise/v1/chain_calls.js';
import type { FeedPage, FeedRequest } from '#lib/contracts/generated/premise/v1/feeds.js';
import type { TaggedModel } from '#lib/log/kinds.js';
import type { LogService } from '#lib/log/log-service.js';
import type { CallContext } from '#lib/log/log-transport.js';
import { LOG } from '#lib/log/log.controller.js';
import { addHandler } from '#lib/platform/nest.js';
import type { WorkspaceOwner } from './workspace-owner.js';
import { citingWorkspaces, listWorkspaces } from './workspace-views.js';

type BeliefCall = CallContext<WorkspaceOwner>;

@Controller()
export class BeliefController {
  constructor(@Inject(LOG) private readonly log: LogService<TaggedModel>) {}

  @MessagePattern(beliefMethods.feed.name)
  feed(@Payload() request: FeedRequest, @Ctx() call: BeliefCall): Promise<FeedPage> {
    return call.owner.feed.next(call.address, request);
  }

  @MessagePattern(beliefMethods.check.name)
  check(
    @Payload() request: chain.CheckCitationsRequest,
    @Ctx() call: BeliefCall,
  ): Promise<chain.CheckCitationsResponse> {
    return call.owner.links.check(call.address, request);
  }

  @MessagePattern(beliefMethods.why.name)
  why(@Payload() request: chain.TraceRequest, @Ctx() call: BeliefCall): Promise<chain.TracedPart> {
    return call.owner.links.why(call.address, request);
  }

  @MessagePattern(beliefMethods.impact.name)
  impact(@Payload() request: chain.TraceRequest, @Ctx() call: BeliefCall): Promise<chain.TracedPart> {
    return call.owner.links.impact(call.address, request);
  }

  @MessagePattern(beliefMethods.recheck.name)
  recheck(
    @Payload() request: chain.RecheckRequest,
    @Ctx() { owner, address }: BeliefCall,
  ): Promise<chain.RecheckResponse> {
    const { changed = chain.CitersQuery.create() } = request;
    return citingWorkspaces.recheck(this.log, owner.partition, address.tenant, changed, (workspace) =>
      owner.links.recheck(workspace, changed),
    );
  }

  @MessagePattern(beliefMethods.citers.name)
  async citers(@Payload() query: chain.CitersQuery, @Ctx() call: BeliefCall): Promise<chain.Citers> {
    const { names, truncated } = await citingWorkspaces.citers(this.log, call.address.tenant, query);
    return { names: names.map(workspaceNameOf), truncated };
  }

  @MessagePattern(beliefMethods.listWorkspaces.name)
  listWorkspaces(@Payload() request: ListWorkspacesRequest, @Ctx() call: BeliefCall): Promise<ListWorkspacesResponse> {
    return this.log.queryAt(request.positions, (manager) => listWorkspaces(manager, call.address.tenant, request));
  }
}

for (const name of Object.keys(workspaceMethods) as WorkspaceMethodName[]) {
  addHandler(
    BeliefController,
    name,
    [MessagePattern(name), Payload(), Ctx()],
    async (request: never, { owner, address }: BeliefCall) => {
      // Any other write may be a step of a run that was accepted.
      if (name === 'importWorkspace') await owner.partition.admit();
      return owner.api(address)[name](request);
    },
  );
}
