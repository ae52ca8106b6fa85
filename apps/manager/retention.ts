import type { Model } from '#lib/log/decider.js';
import type { LogService } from '#lib/log/log-service.js';
import { sleep } from '#lib/platform/clock.js';
import { hasCode, messageOf, PremiseError } from '#lib/platform/errors.js';
import type { RunOwner } from './run-owner.js';
import { RUNS } from './run-views.js';

/** Runs that began together share a block of keys, which is then written once for all of them. */
const PAGE = 128;
const MOST_REST_MS = 60_000;
/** How often the runs that had to be kept are looked at again. */
const MOST_ROUND_MS = 86_400_000;

interface Row {
  readonly tenant: string;
  readonly id: string;
  readonly endedAtMs: number;
}

const START: Row = { endedAtMs: 0, tenant: '', id: '' };

/** Erases a partition's runs once they have been over for `retentionMs`. It goes on until the term ends. */
export async function expireRuns(
  runs: RunOwner,
  log: Pick<LogService<Model>, 'queryAt' | 'env'>,
  retentionMs: number,
): Promise<void> {
  const { partition } = runs;
  const { clock, logger } = log.env;
  const sql = `SELECT tenant, id, ended_at_ms::float8 AS "endedAtMs" FROM ${RUNS}
    WHERE partition = $1 AND ended_at_ms > 0 AND ended_at_ms < $2 AND (ended_at_ms, tenant, id) > ($3, $4, $5)
    ORDER BY ended_at_ms, tenant, id LIMIT ${PAGE}`;
  const expire = ({ tenant, id }: Row): Promise<void> =>
    runs.expire({ tenant, id }).catch((error: unknown) => {
      if (PremiseError.from(error).retryable) throw error;
      if (!hasCode(error, 'content_erased')) logger.error({ id, cause: messageOf(error) }, 'cannot expire a run');
    });

  let [after, roundBeganAtMs] = [START, clock.now()];
  while (!partition.stopped.aborted) {
    try {
      const values = [partition.number, partition.nowMs - retentionMs, after.endedAtMs, after.tenant, after.id];
      const rows = await log.queryAt([], (manager) => manager.query<Row[]>(sql, values));
      await Promise.all(rows.map(expire));
      after = rows.at(-1) ?? after;
      if (rows.length === PAGE) continue;
    } catch (error) {
      if (!partition.stopped.aborted)
        logger.warn({ partition: partition.number, cause: messageOf(error) }, 'cannot expire runs');
    }
    await sleep(clock, Math.min(retentionMs / 2, MOST_REST_MS), partition.stopped);
    if (clock.now() - roundBeganAtMs > Math.min(retentionMs, MOST_ROUND_MS))
      [after, roundBeganAtMs] = [START, clock.now()];
  }
}
