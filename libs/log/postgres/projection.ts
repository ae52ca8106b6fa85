import type { EntityManager } from 'typeorm';
import { messageOf } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import { addressKey, type Address } from '../decider.js';
import { addressOf, decodeCommit, keyOf, lastEventOf } from '../format.js';
import { logMetrics } from '../metrics.js';
import type { StoredBatch, StoredCommit } from '../ports.js';
import { numberArray, textArray } from './arrays.js';
import type { Session, ViewedCommit, Views } from './database.js';
import { blamesStatement } from './sql-errors.js';

class ViewFailed extends Error {}

type Contents = ViewedCommit<never>['contents'];
/** Gives a commit as views see it. It throws for an event that cannot be decoded. */
type Viewer<Event> = (stored: StoredCommit) => ViewedCommit<Event>;

const NO_CONTENTS: Contents = new Map();
const RESUMED_AT_ONCE = 200;

/** Writes batches of the log into the index and the views, with the checkpoint, in one transaction. */
export class Projection<Event> {
  constructor(
    private readonly database: Session,
    private readonly views: Views<Event>,
    private readonly decodeEvent: (bytes: Uint8Array, formatLevel: number) => Event,
    private readonly logger: Logger,
    private readonly open: (stored: StoredCommit) => Promise<Contents> = () => Promise.resolve(NO_CONTENTS),
  ) {}

  /** False if the checkpoint was not `from`. */
  async write(partition: number, from: number, batches: readonly StoredBatch[]): Promise<boolean> {
    const commits = batches.flatMap((batch) => batch.commits);
    const view = await this.viewer(partition, commits);
    const attempt = (project: (manager: EntityManager, live: StoredCommit[]) => Promise<void>): Promise<boolean> =>
      this.database.transaction(async (manager) => {
        if (!(await this.moveCheckpoint(manager, partition, from, from + batches.length))) return false;
        if (commits.length === 0) return true;
        await this.insertCommits(manager, commits);
        await this.saveSnapshots(manager, commits);
        const stalled = await this.saveAggregates(manager, partition, commits);
        await project(manager, stalled.size > 0 ? commits.filter((stored) => !stalled.has(keyOf(stored))) : commits);
        await this.bury(manager, commits);
        return true;
      });
    try {
      return await attempt((manager, live) => this.projectViews(manager, live, view));
    } catch (error) {
      if (!(error instanceof ViewFailed)) throw error;
      return attempt((manager, live) => this.projectViewsOneByOne(manager, live, view));
    }
  }

  /** Projects an aggregate's views from where they stalled. Gives whether they had, and whether they now go on. */
  async resume(partition: number, address: Address): Promise<'not_stalled' | 'resumed' | 'stalled'> {
    let outcome: 'not_stalled' | 'resumed' = 'not_stalled';
    for (;;) {
      const { from, commits } = await this.database.use((manager) => this.unviewed(manager, address));
      if (from === 0) return outcome;
      const view = await this.viewer(partition, commits);
      try {
        await this.database.transaction(async (manager) => {
          // With the checkpoint's row, the projector waits.
          await manager.query(`SELECT FROM ${this.database.schema}.checkpoints WHERE partition = $1 FOR UPDATE`, [
            partition,
          ]);
          const next = lastEventOf((commits.at(-1) as StoredCommit).commit) + 1;
          const [, moved] = await manager.query<[unknown[], number]>(
            `UPDATE ${this.database.schema}.aggregates SET views_stalled_at_event = nullif($4::bigint, last_event + 1)
             WHERE tenant = $1 AND aggregate_id = $2 AND views_stalled_at_event = $3`,
            [address.tenant, address.id, from, next],
          );
          if (moved === 1) await this.projectViews(manager, commits, view);
        });
      } catch (error) {
        if (!(error instanceof ViewFailed)) throw error;
        this.logger.error({ ...address, event: from, cause: error.message }, 'views stalled again');
        return 'stalled';
      }
      outcome = 'resumed';
    }
  }

  /** The next commits that an aggregate's views lack. `from` is 0 if they have not stalled. */
  private async unviewed(
    manager: EntityManager,
    { tenant, id }: Address,
  ): Promise<{ from: number; commits: StoredCommit[] }> {
    const { schema } = this.database;
    const rows = await manager.query<{ from: number; level: number; body: Buffer }[]>(
      `SELECT views_stalled_at_event::float8 AS from, format_level AS level, body
       FROM ${schema}.aggregates JOIN ${schema}.commits USING (tenant, aggregate_id)
       WHERE tenant = $1 AND aggregate_id = $2 AND first_event >= views_stalled_at_event
       ORDER BY first_event LIMIT ${RESUMED_AT_ONCE}`,
      [tenant, id],
    );
    return { from: rows[0]?.from ?? 0, commits: rows.map(({ body, level }) => decodeCommit(body, level)) };
  }

  /** Of an aggregate with a tombstone only that stays, unless its views have yet to see the rest. */
  private async bury(manager: EntityManager, commits: readonly StoredCommit[]): Promise<void> {
    const buried = commits.flatMap(({ commit }) => (commit.tombstone ? [commit] : []));
    if (buried.length === 0) return;
    const { schema } = this.database;
    await manager.query(
      `WITH buried AS (
         SELECT given.* FROM unnest($1::text[], $2::text[], $3::bigint[]) AS given (tenant, aggregate_id, first_event)
         JOIN ${schema}.aggregates USING (tenant, aggregate_id) WHERE views_stalled_at_event IS NULL
       ), uncached AS (
         DELETE FROM ${schema}.snapshots WHERE (tenant, aggregate_id) IN (SELECT tenant, aggregate_id FROM buried)
       ) DELETE FROM ${schema}.commits c USING buried b
         WHERE c.tenant = b.tenant AND c.aggregate_id = b.aggregate_id AND c.first_event < b.first_event`,
      [buried.map((it) => it.tenant), buried.map((it) => it.aggregateId), buried.map((it) => it.firstEvent)],
    );
  }

  /** Content is opened ahead, so that no transaction waits for a key, and a key store that is away stalls no view. */
  private async viewer(partition: number, commits: readonly StoredCommit[]): Promise<Viewer<Event>> {
    const opened = new Map<StoredCommit, Contents>();
    for (const stored of commits)
      if (stored.commit.contents.some(({ key }) => key)) opened.set(stored, await this.open(stored));
    return (stored) => ({
      address: addressOf(stored),
      partition,
      timeMs: stored.commit.timeMs,
      contents: opened.get(stored) ?? NO_CONTENTS,
      events: stored.commit.events.map((bytes) => this.decodeEvent(bytes, stored.formatLevel)),
    });
  }

  private async projectViews(
    manager: EntityManager,
    commits: readonly StoredCommit[],
    view: Viewer<Event>,
  ): Promise<void> {
    try {
      await this.views.project(manager, commits.map(view));
    } catch (cause) {
      throw blamesStatement(cause) ? new ViewFailed(messageOf(cause), { cause }) : cause;
    }
  }

  /** Finds the commits at fault, and stops their aggregates' views exactly there. */
  private async projectViewsOneByOne(
    manager: EntityManager,
    commits: readonly StoredCommit[],
    view: Viewer<Event>,
  ): Promise<void> {
    const stalled = new Set<string>();
    for (const stored of commits) {
      if (stalled.has(keyOf(stored))) continue;
      try {
        await manager.transaction((savepoint) => this.projectViews(savepoint, [stored], view));
      } catch (error) {
        if (!(error instanceof ViewFailed)) throw error;
        const { tenant, aggregateId, firstEvent } = stored.commit;
        await manager.query(
          `UPDATE ${this.database.schema}.aggregates SET views_stalled_at_event = $3 WHERE tenant = $1 AND aggregate_id = $2`,
          [tenant, aggregateId, firstEvent],
        );
        stalled.add(keyOf(stored));
        logMetrics.stalledViews.inc({ service: this.database.followed.service });
        this.logger.error({ tenant, id: aggregateId, event: firstEvent, cause: error.message }, 'views stalled');
      }
    }
  }

  private async moveCheckpoint(manager: EntityManager, partition: number, from: number, to: number): Promise<boolean> {
    const [, moved] = await manager.query<[unknown[], number]>(
      `UPDATE ${this.database.schema}.checkpoints SET sequence = $4
       WHERE partition = $1 AND generation = $2 AND sequence = $3`,
      [partition, this.database.followed.generation, from, to],
    );
    return moved === 1;
  }

  /** The bodies travel as one binary value and are cut apart by the server: an array of them would be sent as hex. */
  private async insertCommits(manager: EntityManager, commits: readonly StoredCommit[]): Promise<void> {
    let end = 1;
    await manager.query(
      `INSERT INTO ${this.database.schema}.commits (tenant, aggregate_id, first_event, format_level, command_id, body)
       SELECT tenant, id, first_event, level, command_id, substring($8::bytea FROM start FOR length)
       FROM unnest($1::text[], $2::text[], $3::bigint[], $4::smallint[], $5::text[], $6::int[], $7::int[])
         AS given (tenant, id, first_event, level, command_id, start, length)`,
      [
        textArray(commits.map(({ commit }) => commit.tenant)),
        textArray(commits.map(({ commit }) => commit.aggregateId)),
        numberArray(commits.map(({ commit }) => commit.firstEvent)),
        numberArray(commits.map(({ formatLevel }) => formatLevel)),
        textArray(commits.map(({ commit }) => commit.receipt?.commandId)),
        numberArray(commits.map(({ bytes }) => (end += bytes.length) - bytes.length)),
        numberArray(commits.map(({ bytes }) => bytes.length)),
        Buffer.concat(commits.map(({ bytes }) => bytes)),
      ],
    );
  }

  private async saveSnapshots(manager: EntityManager, commits: readonly StoredCommit[]): Promise<void> {
    for (const { commit, snapshot } of latestOfEach(commits.filter((stored) => stored.snapshot))) {
      await manager.query(
        `INSERT INTO ${this.database.schema}.snapshots VALUES ($1, $2, $3, $4)
         ON CONFLICT (tenant, aggregate_id) DO UPDATE SET last_event = excluded.last_event, body = excluded.body`,
        [commit.tenant, commit.aggregateId, lastEventOf(commit), snapshot],
      );
    }
  }

  /** Gives the keys of those whose views have stalled. */
  private async saveAggregates(
    manager: EntityManager,
    partition: number,
    commits: readonly StoredCommit[],
  ): Promise<Set<string>> {
    const latest = latestOfEach(commits).map(({ commit }) => commit);
    const stalled = await manager.query<Address[]>(
      `WITH saved AS (
         INSERT INTO ${this.database.schema}.aggregates (partition, tenant, aggregate_id, last_event, wake_at_ms, busy, stuck)
         SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::boolean[], $7::boolean[])
         ON CONFLICT (tenant, aggregate_id) DO UPDATE
           SET last_event = excluded.last_event, wake_at_ms = excluded.wake_at_ms, busy = excluded.busy, stuck = excluded.stuck
         RETURNING tenant, aggregate_id AS id, views_stalled_at_event
       ) SELECT tenant, id FROM saved WHERE views_stalled_at_event IS NOT NULL`,
      [
        partition,
        latest.map((commit) => commit.tenant),
        latest.map((commit) => commit.aggregateId),
        latest.map(lastEventOf),
        latest.map((commit) => commit.wakeAtMs),
        latest.map((commit) => commit.busy),
        latest.map((commit) => commit.stuck),
      ],
    );
    return new Set(stalled.map(addressKey));
  }
}

function latestOfEach(commits: readonly StoredCommit[]): StoredCommit[] {
  return [...new Map(commits.map((stored) => [keyOf(stored), stored])).values()];
}
