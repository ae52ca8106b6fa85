// Which of a service's aggregates cite what, and the walk over those that must hear of a change.
import { hash } from 'node:crypto';
import type { EntityManager, QueryRunner } from 'typeorm';
import { hasOwner } from '#lib/contracts/citations.js';
import type { Citers, CitersQuery, RecheckResponse } from '#lib/contracts/generated/premise/v1/chain_calls.js';
import type { Citation } from '#lib/contracts/generated/premise/v1/common.js';
import { limits } from '#lib/contracts/limits.js';
import type { Address, Model } from '#lib/log/decider.js';
import type { Aggregates } from '#lib/log/kinds.js';
import type { LogService } from '#lib/log/log-service.js';
import { schemaOf, type ViewedCommit } from '#lib/log/postgres/database.js';
import { hasCode, messageOf } from '#lib/platform/errors.js';

export const CITERS_TABLE = 'citers';

const RECHECKED_AT_ONCE = 128;

export type Queries = Pick<LogService<Model>, 'queryAt' | 'env'>;

export interface CiterIndexOptions<Event> {
  readonly service: string;
  citationsIn(event: Event): readonly Citation[];
  /** SQL over the row `c`. It gives the text by which the citers take turns, or null for one that need not hear. */
  readonly turn?: string;
}

export class CiterIndex<Event> {
  readonly table: string;

  constructor(private readonly options: CiterIndexOptions<Event>) {
    this.table = `${schemaOf(options.service)}.${CITERS_TABLE}`;
  }

  async create(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE ${this.table} (
        cited uuid,
        partition integer,
        citer text COLLATE "C",
        tenant text COLLATE "C" NOT NULL,
        PRIMARY KEY (cited, partition, citer)
      );
      CREATE INDEX citers_citer ON ${this.table} (tenant, citer)`);
  }

  async project(manager: EntityManager, commits: readonly ViewedCommit<Event>[]): Promise<void> {
    const rows = commits.flatMap(({ address: { tenant, id: citer }, partition, events }) =>
      events
        .flatMap((event) => this.options.citationsIn(event).filter(hasOwner))
        .map((citation) => ({ cited: digestOf(tenant, citation), partition, citer, tenant })),
    );
    if (rows.length === 0) return;
    await manager.query(
      `INSERT INTO ${this.table} SELECT * FROM json_populate_recordset(NULL::${this.table}, $1) ON CONFLICT DO NOTHING`,
      [JSON.stringify(rows)],
    );
  }

  /** The ids of the citers in all partitions, as far as one graph could show them. */
  async citers(log: Queries, tenant: string, query: CitersQuery): Promise<Citers> {
    const rows = await this.select(log, tenant, query, undefined, limits.chainNodes + 1);
    return { names: rows.slice(0, limits.chainNodes).map(({ id }) => id), truncated: rows.length > limits.chainNodes };
  }

  /** Has one page of a partition's citers check again. It includes every citation that was committed before the call. */
  async recheck(
    log: Queries,
    partition: Pick<Aggregates<Model>, 'head' | 'number'>,
    tenant: string,
    query: CitersQuery,
    check: (citer: Address) => Promise<void>,
  ): Promise<RecheckResponse> {
    const positions = [await partition.head()];
    const rows = await this.select(log, tenant, { ...query, positions }, partition.number, RECHECKED_AT_ONCE);
    await Promise.all(
      rows.map(({ id }) =>
        check({ tenant, id }).catch((error: unknown) => {
          if (hasCode(error, 'unavailable')) throw error;
          if (!hasCode(error, 'content_erased'))
            log.env.logger.error({ id, cause: messageOf(error) }, 'cannot pass a withdrawal on');
        }),
      ),
    );
    return { next: rows[RECHECKED_AT_ONCE - 1]?.turn ?? '' };
  }

  private select(
    log: Queries,
    tenant: string,
    { kind, owner, ids, after, positions }: CitersQuery,
    partition: number | undefined,
    limit: number,
  ): Promise<{ id: string; turn: string }[]> {
    const turn = this.options.turn ?? 'c.citer';
    const sql = `SELECT id, turn FROM (
        SELECT c.citer AS id, (${turn}) COLLATE "C" AS turn FROM (
          SELECT DISTINCT tenant, citer FROM ${this.table} WHERE cited = ANY($1::uuid[]) AND ($2::int IS NULL OR partition = $2)
        ) c
      ) citers WHERE turn > $3 ORDER BY turn LIMIT $4`;
    const cited = ids.map((id) => digestOf(tenant, { kind, owner, id }));
    return log.queryAt(positions, (manager) => manager.query(sql, [cited, partition ?? null, after, limit]));
  }
}

function digestOf(tenant: string, { kind, owner, id }: Omit<Citation, 'version'>): string {
  return hash('sha256', JSON.stringify([tenant, kind, owner, id])).slice(0, 32);
}
