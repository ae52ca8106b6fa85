import type { Address } from '../decider.js';
import { decodeCommit } from '../format.js';
import type { Alarm, AsOf, Index, IndexedAggregate, Selection, StoredBatch } from '../ports.js';
import type { Database } from './database.js';
import { Probes } from './probes.js';
import type { Projection } from './projection.js';

/** `pg` gives a bigint as text. */
type Int8 = string;

/** The index in Postgres. Each read is one statement, so its rows and its checkpoint are of one instant. */
export class PostgresIndex implements Index {
  private readonly probes: Probes;

  constructor(
    private readonly database: Database,
    private readonly projection: Pick<Projection<unknown>, 'write'>,
  ) {
    this.probes = new Probes(database);
  }

  async checkpoint(partition: number): Promise<number> {
    return (await this.asOf(partition, 'SELECT', [])).checkpoint;
  }

  project(partition: number, from: number, batches: readonly StoredBatch[]): Promise<boolean> {
    return this.projection.write(partition, from, batches);
  }

  async select(partition: number, { tenant, id }: Address, selection: Selection): Promise<IndexedAggregate> {
    const { schema } = this.database;
    const mine = 'tenant = $3 AND aggregate_id = $4';
    // Most loads are of an aggregate that is about to be made, and this is far cheaper to plan than the whole read.
    const probe = await this.probes.find(partition, { tenant, id });
    if (!probe.found) return { checkpoint: probe.checkpoint, lastEvent: 0, snapshot: undefined, commits: [] };

    const [filter, ...values] = commitFilter(schema, mine, selection);
    const { checkpoint, rows } = await this.asOf<{ part: string; event: Int8; level: number; body: Buffer }>(
      partition,
      `SELECT 'aggregate' AS part, last_event AS event, 0 AS level, NULL::bytea AS body FROM ${schema}.aggregates WHERE ${mine}
       UNION ALL SELECT 'snapshot', last_event, 0, body FROM ${schema}.snapshots WHERE ${mine} AND ${selection.by === 'snapshot'}
       UNION ALL (SELECT 'commit', first_event, format_level, body FROM ${schema}.commits WHERE ${mine} AND ${filter})`,
      [tenant, id, ...values],
    );
    return {
      checkpoint,
      lastEvent: Number(rows.find(({ part }) => part === 'aggregate')?.event ?? 0),
      snapshot: rows.find(({ part }) => part === 'snapshot')?.body,
      commits: rows
        .filter(({ part }) => part === 'commit')
        .sort((a, b) => Number(a.event) - Number(b.event))
        .map(({ body, level }) => decodeCommit(body, level)),
    };
  }

  async due(partition: number, beforeMs: number, limit: number): Promise<AsOf & { alarms: Alarm[] }> {
    const { checkpoint, rows } = await this.asOf<{ tenant: string | null; id: string; at: Int8 }>(
      partition,
      `SELECT tenant, aggregate_id AS id, wake_at_ms AS at FROM ${this.database.schema}.aggregates
       WHERE partition = $1 AND wake_at_ms > 0 AND wake_at_ms <= $3 ORDER BY wake_at_ms LIMIT $4`,
      [Math.floor(beforeMs), limit],
      'ORDER BY at',
    );
    const alarms = rows.flatMap(({ tenant, id, at }) =>
      tenant ? [{ address: { tenant, id }, atMs: Number(at) }] : [],
    );
    return { checkpoint, alarms };
  }

  async busy(partition: number, after: Address | undefined, limit: number): Promise<AsOf & { addresses: Address[] }> {
    const { checkpoint, rows } = await this.asOf<{ tenant: string | null; id: string }>(
      partition,
      `SELECT tenant, aggregate_id AS id FROM ${this.database.schema}.aggregates
       WHERE partition = $1 AND busy AND (tenant, aggregate_id) > ($3, $4) ORDER BY tenant, aggregate_id LIMIT $5`,
      [after?.tenant ?? '', after?.id ?? '', limit],
      'ORDER BY tenant, id',
    );
    return { checkpoint, addresses: rows.flatMap(({ tenant, id }) => (tenant ? [{ tenant, id }] : [])) };
  }

  /** How many events the index holds. */
  async countEvents(): Promise<number> {
    const sql = `SELECT coalesce(sum(last_event), 0) AS events FROM ${this.database.schema}.aggregates`;
    const [row] = await this.database.use((manager) => manager.query<{ events: Int8 }[]>(sql));
    return Number(row?.events);
  }

  /** Runs a query whose own parameters start at $3. If it finds nothing, there is one row of nulls. */
  private async asOf<Row>(
    partition: number,
    sql: string,
    values: unknown[],
    order: string = '',
  ): Promise<AsOf & { rows: Row[] }> {
    const { schema, followed } = this.database;
    const rows = await this.database.use((manager) =>
      manager.query<(Row & { sequence: Int8 })[]>(
        `SELECT sequence, found.* FROM ${schema}.checkpoints LEFT JOIN (${sql}) AS found ON true
         WHERE partition = $1 AND generation = $2 ${order}`,
        [partition, followed.generation, ...values],
      ),
    );
    if (!rows[0]) throw this.database.mismatch();
    return { checkpoint: Number(rows[0].sequence), rows };
  }
}

/** The condition on commits, with its parameters from $5. */
function commitFilter(schema: string, mine: string, selection: Selection): [string, ...unknown[]] {
  switch (selection.by) {
    case 'snapshot':
      return [`first_event > coalesce((SELECT last_event FROM ${schema}.snapshots WHERE ${mine}), 0)`];
    case 'range':
      return [
        `first_event >= coalesce((SELECT max(first_event) FROM ${schema}.commits WHERE ${mine} AND first_event <= $5), 0)
         ORDER BY first_event LIMIT $6`,
        selection.afterEvent + 1,
        selection.limit ?? null,
      ];
    case 'firstEvents':
      return ['first_event = ANY($5::bigint[])', selection.firstEvents];
    case 'command':
      return ['command_id = $5', selection.commandId];
  }
}
