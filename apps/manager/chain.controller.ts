import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import * as wire from '#lib/contracts/generated/premise/v1/chain_calls.js';
import { managerMethods as methods } from '#lib/contracts/manager-methods.js';
import type { LogService } from '#lib/log/log-service.js';
import { LOG } from '#lib/log/log.controller.js';
import { citingRuns } from './citer-views.js';
import type { ManagerModel } from './manager-decider.js';
import type { ManagerCall } from './partition-owner.js';

/** The calls about what runs cite, and about their results. */
@Controller()
export class ChainController {
  constructor(@Inject(LOG) private readonly log: LogService<ManagerModel>) {}

  @MessagePattern(methods.check.name)
  check(
    @Payload() request: wire.CheckCitationsRequest,
    @Ctx() call: ManagerCall,
  ): Promise<wire.CheckCitationsResponse> {
    return call.owner.runs.links.check(call.address, request);
  }

  @MessagePattern(methods.why.name)
  why(@Payload() request: wire.TraceRequest, @Ctx() call: ManagerCall): Promise<wire.TracedPart> {
    return call.owner.runs.links.why(call.address, request);
  }

  @MessagePattern(methods.impact.name)
  impact(@Payload() request: wire.TraceRequest, @Ctx() call: ManagerCall): Promise<wire.TracedPart> {
    return call.owner.runs.links.impact(call.address, request);
  }

  @MessagePattern(methods.recheck.name)
  recheck(@Payload() request: wire.RecheckRequest, @Ctx() call: ManagerCall): Promise<wire.RecheckResponse> {
    const { changed = wire.CitersQuery.create() } = request;
    const { partition, links } = call.owner.runs;
    return citingRuns.recheck(this.log, partition, call.address.tenant, changed, (run) => links.recheck(run, changed));
  }

  @MessagePattern(methods.citers.name)
  citers(@Payload() query: wire.CitersQuery, @Ctx() call: ManagerCall): Promise<wire.Citers> {
    return citingRuns.citers(this.log, call.address.tenant, query);
  }
}
