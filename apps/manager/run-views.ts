import { EntitySchema, type EntityManager, type MigrationInterface, type QueryRunner } from 'typeorm';
import { ReasonKind, RunStatus, type RunSummary } from '#lib/contracts/generated/premise/v1/run.js';
import type { RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import { addressKey, type Address } from '#lib/log/decider.js';
import { schemaOf, type ViewedCommit, type Views } from '#lib/log/postgres/database.js';

export const RUNS = `${schemaOf('manager')}.runs`;

/** A row of `runs`. The status is in words, for people who query the table. */
export interface RunRow extends Omit<RunSummary, 'status' | 'goal'> {
  tenant: string;
  status: string;
}

const asNumber = { from: Number, to: (value: number): number => value };

export const RunEntity = new EntitySchema<RunRow>({
  name: 'Run',
  tableName: 'runs',
  columns: {
    tenant: { type: 'text', primary: true },
    id: { type: 'text', primary: true },
    status: { type: 'text' },
    agent: { type: 'text' },
    subject: { type: 'text' },
    planVersion: { type: 'integer', name: 'plan_version' },
    startedAtMs: { type: 'bigint', name: 'started_at_ms', transformer: asNumber },
    endedAtMs: { type: 'bigint', name: 'ended_at_ms', transformer: asNumber },
    flagged: { type: 'boolean' },
  },
});

class CreateRuns1798000000001 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE ${RUNS} (
        tenant text COLLATE "C" NOT NULL,
        id text COLLATE "C" NOT NULL,
        status text NOT NULL,
        agent text NOT NULL,
        subject text NOT NULL,
        plan_version integer NOT NULL,
        started_at_ms bigint NOT NULL,
        ended_at_ms bigint NOT NULL,
        partition integer NOT NULL,
        flagged boolean NOT NULL,
        consequential boolean NOT NULL,
        PRIMARY KEY (tenant, id)
      );
      CREATE INDEX runs_newest ON ${RUNS} (tenant, started_at_ms, id);
      CREATE INDEX runs_ended ON ${RUNS} (tenant, partition, ended_at_ms, id) WHERE ended_at_ms > 0;
      CREATE INDEX runs_open ON ${RUNS} (tenant) WHERE ended_at_ms = 0;
      CREATE INDEX runs_flagged ON ${RUNS} (tenant, started_at_ms, id) WHERE flagged;
      CREATE INDEX runs_of_subject ON ${RUNS} (tenant, subject, id) WHERE subject <> ''`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP TABLE ${RUNS}`);
  }
}

/** The kind of the reason for which an open run waits, or empty. */
class AddWaitsFor1798000000040 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE ${RUNS} ADD COLUMN waits_for text NOT NULL DEFAULT '';
      CREATE INDEX runs_by_wait ON ${RUNS} (waits_for) WHERE ended_at_ms = 0`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`ALTER TABLE ${RUNS} DROP COLUMN waits_for`);
  }
}

class IndexRunsByAge1798000000210 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(
      `CREATE INDEX runs_oldest ON ${RUNS} (partition, ended_at_ms, tenant, id) WHERE ended_at_ms > 0`,
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP INDEX ${RUNS}_oldest`);
  }
}

export function statusWord(status: RunStatus): string {
  return RunStatus[status].toLowerCase();
}

/** A run is consequential once it has been granted an effect, or one of its results is cited. */
type Change = Address &
  Partial<RunRow> & { partition: number; erased?: boolean; consequential?: boolean; waitsFor?: string };

function changeOf({ event, child }: RunEvent, timeMs: number): Partial<Change> | undefined {
  switch (event?.$case) {
    case 'runStarted': {
      const { agent, subject } = event.value;
      const unmarked = { flagged: false, consequential: false, waitsFor: '' };
      return { status: 'running', agent, subject, planVersion: 0, startedAtMs: timeMs, endedAtMs: 0, ...unmarked };
    }
    case 'planAdopted':
      return child ? undefined : { planVersion: event.value.version };
    case 'runWaitChanged': {
      const { cause } = event.value;
      return { status: cause ? 'waiting' : 'running', waitsFor: cause ? ReasonKind[cause.kind].toLowerCase() : '' };
    }
    case 'runEnded':
      return { status: statusWord(event.value.status), endedAtMs: timeMs, waitsFor: '' };
    case 'effectGranted':
    case 'resultWatched':
      return { consequential: true };
    case 'effectsFlagged':
      return { flagged: true };
    case 'runErased':
      return { erased: true };
    default:
      return undefined;
  }
}

/** For a whole batch, one statement for the runs that start in it, one for the rest, and one for those that are erased. */
async function project(manager: EntityManager, commits: readonly ViewedCommit<RunEvent>[]): Promise<void> {
  const changes = new Map<string, Change>();
  for (const { address, partition, timeMs, events } of commits) {
    for (const event of events) {
      const change = changeOf(event, timeMs);
      if (change)
        changes.set(addressKey(address), { ...(changes.get(addressKey(address)) ?? address), partition, ...change });
    }
  }
  const columns = (rows: Change[], ...names: (keyof Change)[]): unknown[][] =>
    names.map((name) => rows.map((row) => row[name] ?? null));

  const started = [...changes.values()].filter(({ startedAtMs }) => startedAtMs !== undefined);
  if (started.length > 0) {
    await manager.query(
      `INSERT INTO ${RUNS}
         (tenant, id, status, agent, subject, plan_version, started_at_ms, ended_at_ms, partition, flagged, consequential,
          waits_for)
       SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::int[], $7::bigint[],
         $8::bigint[], $9::int[], $10::boolean[], $11::boolean[], $12::text[])`,
      columns(
        started,
        'tenant',
        'id',
        'status',
        'agent',
        'subject',
        'planVersion',
        'startedAtMs',
        'endedAtMs',
        'partition',
        'flagged',
        'consequential',
        'waitsFor',
      ),
    );
  }
  const changed = [...changes.values()].filter(({ startedAtMs }) => startedAtMs === undefined);
  if (changed.length > 0) {
    await manager.query(
      `UPDATE ${RUNS} AS run SET
         status = coalesce(given.status, run.status),
         plan_version = coalesce(given.plan_version, run.plan_version),
         ended_at_ms = coalesce(given.ended_at_ms, run.ended_at_ms),
         flagged = coalesce(given.flagged, run.flagged),
         consequential = coalesce(given.consequential, run.consequential),
         waits_for = coalesce(given.waits_for, run.waits_for)
       FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::bigint[], $6::boolean[], $7::boolean[], $8::text[])
         AS given (tenant, id, status, plan_version, ended_at_ms, flagged, consequential, waits_for)
       WHERE run.tenant = given.tenant AND run.id = given.id`,
      columns(changed, 'tenant', 'id', 'status', 'planVersion', 'endedAtMs', 'flagged', 'consequential', 'waitsFor'),
    );
  }
  const erased = [...changes.values()].filter((change) => change.erased);
  if (erased.length > 0) {
    const sql = `DELETE FROM ${RUNS} WHERE (tenant, id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`;
    await manager.query(sql, columns(erased, 'tenant', 'id'));
  }
}

/** The table of runs. */
export const runViews: Views<RunEvent> = {
  tables: ['runs'],
  entities: [RunEntity],
  migrations: [CreateRuns1798000000001, AddWaitsFor1798000000040, IndexRunsByAge1798000000210],
  project,
};
