import type { EntityManager } from 'typeorm';
import type { EndedRun, EndedRunsRequest, EndingCursor } from '#lib/contracts/generated/premise/v1/feeds.js';
import type { SubjectQuery } from '#lib/contracts/generated/premise/v1/manager.js';
import { RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { ListRunsRequest, ListRunsResponse } from '#lib/contracts/generated/premise/v1/run_service.js';
import { PremiseError } from '#lib/platform/errors.js';
import { RunEntity, RUNS, statusWord } from './run-views.js';

const SUBJECT_PAGE = 100;
const DEFAULT_PAGE_SIZE = 50;

/** One page of a tenant's runs, newest first. */
export async function listRuns(
  manager: EntityManager,
  tenant: string,
  { status, agent, flagged, query: text, pageSize, pageToken }: ListRunsRequest,
): Promise<ListRunsResponse> {
  const size = pageSize || DEFAULT_PAGE_SIZE;
  const query = manager
    .createQueryBuilder(RunEntity, 'run')
    .where({
      tenant,
      ...(status ? { status: statusWord(status) } : {}),
      ...(agent ? { agent } : {}),
      ...(flagged && { flagged }),
    })
    .orderBy({ 'run.startedAtMs': 'DESC', 'run.id': 'DESC' })
    .limit(size + 1);
  if (text) {
    const holds = ['id', 'agent', 'subject'].map((column) => `strpos(lower(run.${column}), lower(:text)) > 0`);
    query.andWhere(`(${holds.join(' OR ')})`, { text });
  }
  if (pageToken) query.andWhere('(run.started_at_ms, run.id) < (:atMs, :id)', parsePageToken(pageToken));
  const rows = await query.getMany();
  const last = rows.length > size ? rows[size - 1] : undefined;
  return {
    runs: rows
      .slice(0, size)
      .map((row) => ({ ...row, goal: undefined, status: RunStatus[row.status.toUpperCase() as 'RUNNING'] })),
    nextPageToken: last ? `${last.startedAtMs}.${last.id}` : '',
  };
}

function parsePageToken(token: string): { atMs: string; id: string } {
  const [, atMs, id] = /^(\d{1,15})\.([\w-]{1,64})$/.exec(token) ?? [];
  if (!atMs || !id) throw new PremiseError('input_invalid', 'the page token is not one that a list returned');
  return { atMs, id };
}

/** One page of the ids of a subject's runs. */
export async function runsOfSubject(
  manager: EntityManager,
  tenant: string,
  { subject, after }: SubjectQuery,
): Promise<string[]> {
  const sql = `SELECT id FROM ${RUNS} WHERE tenant = $1 AND subject = $2 AND subject <> '' AND id > $3 ORDER BY id LIMIT ${SUBJECT_PAGE}`;
  return (await manager.query<{ id: string }[]>(sql, [tenant, subject, after])).map(({ id }) => id);
}

export async function countOpenRuns(manager: EntityManager, tenant: string, most: number): Promise<number> {
  const sql = `SELECT count(*) FROM (SELECT 1 FROM ${RUNS} WHERE tenant = $1 AND ended_at_ms = 0 LIMIT $2) AS open`;
  return Number((await manager.query<{ count: unknown }[]>(sql, [tenant, most]))[0]?.count);
}

interface EndingBounds extends EndedRunsRequest {
  readonly tenant: string;
  readonly partition: number;
  readonly after: EndingCursor;
  readonly beforeMs: number;
  readonly limit: number;
}

/** In the order of their ends. */
export function runsEndedBetween(manager: EntityManager, bounds: EndingBounds): Promise<Omit<EndedRun, 'account'>[]> {
  const { tenant, partition, after, beforeMs, agents, statuses, limit } = bounds;
  return manager.query(
    `SELECT id, agent, status, subject, ended_at_ms::float8 AS "endedAtMs" FROM ${RUNS}
     WHERE tenant = $1 AND partition = $2 AND ended_at_ms > 0 AND (ended_at_ms, id) > ($3, $4) AND ended_at_ms < $5
       AND (cardinality($6::text[]) = 0 OR agent = ANY($6)) AND (cardinality($7::text[]) = 0 OR status = ANY($7))
     ORDER BY ended_at_ms, id LIMIT $8`,
    [tenant, partition, after.endedAtMs, after.runId, beforeMs, agents, statuses, limit],
  );
}
