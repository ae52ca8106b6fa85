import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { ListAsksRequest, ListAsksResponse } from '#lib/contracts/generated/premise/v1/ask_service.js';
import type { EndedRunsPage, EndedRunsRequest } from '#lib/contracts/generated/premise/v1/feeds.js';
import type {
  ErasedRun,
  OpenRuns,
  OpenRunsQuery,
  SubjectQuery,
  SubjectRuns,
} from '#lib/contracts/generated/premise/v1/manager.js';
import type { ListRunsRequest, ListRunsResponse } from '#lib/contracts/generated/premise/v1/run_service.js';
import type { TriggerQuery } from '#lib/contracts/generated/premise/v1/trigger_calls.js';
import { ListTriggersRequest, type ListTriggersResponse } from '#lib/contracts/generated/premise/v1/trigger_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import type { LogService } from '#lib/log/log-service.js';
import { LOG } from '#lib/log/log.controller.js';
import { listAsks } from './ask-views.js';
import type { ManagerCall } from './partition-owner.js';
import type { ManagerModel } from './manager-decider.js';
import { countOpenRuns, listRuns, runsOfSubject } from './run-list.js';
import { keysOfSubject } from './subject-keys.js';
import { listTriggers } from './trigger-views.js';

const KEYS_AT_ONCE = 4_096;

/** The calls that read the database. */
@Controller()
export class ProjectionsController {
  constructor(@Inject(LOG) private readonly log: LogService<ManagerModel>) {}

  @MessagePattern(managerMethods.list.name)
  list(@Payload() request: ListRunsRequest, @Ctx() call: ManagerCall): Promise<ListRunsResponse> {
    return this.log.queryAt(request.positions, (manager) => listRuns(manager, call.address.tenant, request));
  }

  @MessagePattern(managerMethods.countOpenRuns.name)
  async countOpenRuns(@Payload() { positions, most }: OpenRunsQuery, @Ctx() call: ManagerCall): Promise<OpenRuns> {
    return { count: await this.log.queryAt(positions, (manager) => countOpenRuns(manager, call.address.tenant, most)) };
  }

  @MessagePattern(managerMethods.endedRuns.name)
  endedRuns(@Payload() request: EndedRunsRequest, @Ctx() call: ManagerCall): Promise<EndedRunsPage> {
    return call.owner.runs.endings.next(call.address.tenant, request, this.log);
  }

  @MessagePattern(managerMethods.runsOfSubject.name)
  async runsOfSubject(@Payload() query: SubjectQuery, @Ctx() call: ManagerCall): Promise<SubjectRuns> {
    return {
      ids: await this.log.queryAt(query.positions, (manager) => runsOfSubject(manager, call.address.tenant, query)),
    };
  }

  @MessagePattern(managerMethods.eraseOutsideRuns.name)
  async eraseOutsideRuns(
    @Payload() { subject, positions }: SubjectQuery,
    @Ctx() call: ManagerCall,
  ): Promise<ErasedRun> {
    const { tenant } = call.address;
    const keys = await this.log.queryAt(positions, (manager) => keysOfSubject(manager, tenant, subject));
    for (let next = 0; next < keys.length; next += KEYS_AT_ONCE) {
      await this.log.query(() => this.log.env.keys.destroy(tenant, ...keys.slice(next, next + KEYS_AT_ONCE)));
    }
    return { erased: true };
  }

  @MessagePattern(managerMethods.listAsks.name)
  listAsks(@Payload() request: ListAsksRequest, @Ctx() call: ManagerCall): Promise<ListAsksResponse> {
    return this.log.queryAt(request.positions, (manager) => listAsks(manager, call.address.tenant, request));
  }

  @MessagePattern(managerMethods.listTriggers.name)
  listTriggers(@Payload() query: TriggerQuery, @Ctx() call: ManagerCall): Promise<ListTriggersResponse> {
    const { request = ListTriggersRequest.create(), positions } = query;
    return this.log.queryAt(positions, (manager) => listTriggers(manager, call.address.tenant, request));
  }
}
