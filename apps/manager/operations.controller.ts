import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import { kindOf } from '#lib/contracts/aggregate-ids.js';
import type { ErasedRun } from '#lib/contracts/generated/premise/v1/manager.js';
import type * as wire from '#lib/contracts/generated/premise/v1/operations_service.js';
import { limits } from '#lib/contracts/limits.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import type { LogService } from '#lib/log/log-service.js';
import { LOG } from '#lib/log/log.controller.js';
import { hasCode } from '#lib/platform/errors.js';
import type { ManagerModel } from './manager-decider.js';
import type { ManagerCall } from './partition-owner.js';

const LOADED_AT_ONCE = 32;

/** The calls of operators, and of a restore. */
@Controller()
export class OperationsController {
  constructor(@Inject(LOG) private readonly log: LogService<ManagerModel>) {}

  @MessagePattern(managerMethods.listStuck.name)
  async listStuck(
    @Payload() { kinds }: wire.ListStuckRequest,
    @Ctx() call: ManagerCall,
  ): Promise<wire.ListStuckResponse> {
    const { address, owner } = call;
    const { tenant } = address;
    const describe = (id: string): Promise<wire.StuckWork[]> =>
      (kindOf(id) === 'trigger'
        ? owner.triggers.describeStuck({ tenant, id })
        : owner.runs.stuck.describe({ tenant, id })
      ).catch((error: unknown) => {
        if (hasCode(error, 'content_erased')) return [];
        throw error;
      });
    const work: wire.StuckWork[] = [];
    for await (const ids of this.stuckIds(call)) {
      if (work.length >= limits.stuckWork) return { work, truncated: true, otherTenants: [] };
      const found = (await Promise.all(ids.map(describe))).flat();
      work.push(...found.filter(({ kind }) => kinds.length === 0 || kinds.includes(kind)));
    }
    return { work, truncated: false, otherTenants: [] };
  }

  @MessagePattern(managerMethods.retryRun.name)
  retry(@Payload() request: wire.RetryStuckRequest, @Ctx() call: ManagerCall): Promise<wire.RetryStuckResponse> {
    return call.owner.runs.stuck.retry(call.address, request);
  }

  @MessagePattern(managerMethods.releaseHeld.name)
  release(@Ctx() { address, owner }: ManagerCall): Promise<wire.ReleaseHeldResponse> {
    return kindOf(address.id) === 'trigger' ? owner.triggers.release(address) : owner.runs.stuck.release(address);
  }

  @MessagePattern(managerMethods.recordLostKey.name)
  recordLostKey(
    @Payload() request: wire.RecordEffectKeyRequest,
    @Ctx() call: ManagerCall,
  ): Promise<wire.RecordEffectKeyResponse> {
    return call.owner.keys.recordLost(call.address, request);
  }

  @MessagePattern(managerMethods.discardRun.name)
  discard(@Ctx() call: ManagerCall): Promise<ErasedRun> {
    return call.owner.runs.discard(call.address);
  }

  /** A few at a time, and each once. */
  private async *stuckIds({ address: { tenant }, owner }: ManagerCall): AsyncGenerator<string[]> {
    const sql = `SELECT aggregate_id AS id FROM ${this.log.database.schema}.aggregates
      WHERE tenant = $1 AND partition = $2 AND stuck AND aggregate_id > $3 ORDER BY aggregate_id LIMIT ${LOADED_AT_ONCE}`;
    const position = await owner.partition.head();
    const unserved = new Set(owner.runs.stuck.unserved(tenant));
    for (let after: string | undefined = ''; after !== undefined;) {
      const values: unknown[] = [tenant, owner.partition.number, after];
      const rows = await this.log.queryAt([position], (manager) => manager.query<{ id: string }[]>(sql, values));
      for (const { id } of rows) unserved.delete(id);
      if (rows.length > 0) yield rows.map(({ id }) => id);
      after = rows[LOADED_AT_ONCE - 1]?.id;
    }
    for (const rest = [...unserved]; rest.length > 0;) yield rest.splice(0, LOADED_AT_ONCE);
  }
}
