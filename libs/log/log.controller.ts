import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { RebuildRequest, RebuildResponse } from '#lib/contracts/generated/premise/v1/admin_service.js';
import type { Heads } from '#lib/contracts/generated/premise/v1/manager.js';
import {
  RetryOutcome,
  StuckKind,
  StuckWork,
  type ListStuckResponse,
  type RetryStuckRequest,
  type RetryStuckResponse,
} from '#lib/contracts/generated/premise/v1/operations_service.js';
import { limits } from '#lib/contracts/limits.js';
import { HOLD_MS, logMethods } from '#lib/contracts/methods.js';
import type { Model } from './decider.js';
import { LogService } from './log-service.js';
import type { CallContext } from './log-transport.js';
import type { Partition } from './partition.js';

/** The token under which a service's LogService is provided. */
export const LOG = Symbol(LogService.name);

/** The calls that every service with a log answers. */
@Controller()
export class LogController {
  constructor(@Inject(LOG) private readonly log: LogService<Model>) {}

  @MessagePattern(logMethods.head.name)
  async head(@Ctx() call: CallContext<{ partition: Partition<Model> }>): Promise<Heads> {
    return { positions: [await call.owner.partition.head()] };
  }

  @MessagePattern(logMethods.beginRebuild.name)
  async beginRebuild(): Promise<RebuildRequest> {
    await this.log.beginRebuild();
    return {};
  }

  @MessagePattern(logMethods.rebuilt.name)
  async rebuilt(): Promise<RebuildRequest> {
    await this.log.awaitRebuilt(HOLD_MS);
    return {};
  }

  @MessagePattern(logMethods.stalledViews.name)
  async stalledViews(@Payload() { positions }: Heads, @Ctx() call: CallContext<never>): Promise<ListStuckResponse> {
    const sql = `SELECT aggregate_id AS id, views_stalled_at_event AS event FROM ${this.log.database.schema}.aggregates
      WHERE tenant = $1 AND views_stalled_at_event IS NOT NULL ORDER BY aggregate_id LIMIT ${limits.stuckWork + 1}`;
    const ofOthers = `SELECT DISTINCT tenant FROM ${this.log.database.schema}.aggregates
      WHERE tenant <> $1 AND (stuck OR views_stalled_at_event IS NOT NULL) ORDER BY tenant LIMIT ${limits.stuckWork}`;
    const { rows, others } = await this.log.queryAt(positions, async (manager) => ({
      rows: await manager.query<{ id: string; event: string }[]>(sql, [call.address.tenant]),
      others: await manager.query<{ tenant: string }[]>(ofOthers, [call.address.tenant]),
    }));
    const work = rows.slice(0, limits.stuckWork).map(({ id, event }) => {
      const message = `its event ${event} could not be projected; the ${this.log.env.service}'s log says why`;
      return StuckWork.create({ kind: StuckKind.STALLED_VIEW, id, message });
    });
    return { work, truncated: rows.length > work.length, otherTenants: others.map(({ tenant }) => tenant) };
  }

  @MessagePattern(logMethods.resumeViews.name)
  async resumeViews(
    @Payload() { id }: RetryStuckRequest,
    @Ctx() call: CallContext<never>,
  ): Promise<RetryStuckResponse> {
    const outcome = await this.log.resumeViews({ tenant: call.address.tenant, id });
    if (outcome === 'not_stalled') return { outcomes: [] };
    const resolved = outcome === 'resumed';
    const message = resolved
      ? 'its views have caught up'
      : `its views stalled again; the ${this.log.env.service}'s log says why`;
    return { outcomes: [RetryOutcome.create({ kind: StuckKind.STALLED_VIEW, resolved, message })] };
  }

  @MessagePattern(logMethods.projected.name)
  async projected(@Payload() { positions }: Heads): Promise<RebuildResponse> {
    const { index, partitions } = this.log.env;
    await this.log.awaitProjected(positions, HOLD_MS);
    return { partitions, events: await this.log.query(() => index.countEvents()) };
  }
}
