import { EntitySchema, MoreThan, type EntityManager, type MigrationInterface, type QueryRunner } from 'typeorm';
import { triggerNameOf } from '#lib/contracts/aggregate-ids.js';
import type { TriggerEvent } from '#lib/contracts/generated/premise/v1/trigger_events.js';
import {
  FiringStatus,
  type ListTriggersRequest,
  type ListTriggersResponse,
  type TriggerSummary,
} from '#lib/contracts/generated/premise/v1/trigger_service.js';
import { addressKey, type Address } from '#lib/log/decider.js';
import { schemaOf, type ViewedCommit, type Views } from '#lib/log/postgres/database.js';

const TABLE = `${schemaOf('manager')}.triggers`;
const COMMITS = `${schemaOf('manager')}.commits`;
const DEFAULT_PAGE_SIZE = 50;

/** A row of `triggers`. */
interface TriggerRow extends Omit<TriggerSummary, 'lastFiringStatus'> {
  tenant: string;
  lastFiringStatus: 'started' | 'refused' | null;
}

const STATUSES = { started: FiringStatus.STARTED, refused: FiringStatus.REFUSED };
const asNumber = { from: Number, to: (value: number): number => value };

const TriggerEntity = new EntitySchema<TriggerRow>({
  name: 'Trigger',
  tableName: 'triggers',
  columns: {
    tenant: { type: 'text', primary: true },
    name: { type: 'text', primary: true },
    source: { type: 'text' },
    paused: { type: 'boolean' },
    nextFiringAtMs: { type: 'bigint', name: 'next_firing_at_ms', transformer: asNumber },
    lastFiringAtMs: { type: 'bigint', name: 'last_firing_at_ms', transformer: asNumber },
    lastFiringStatus: { type: 'text', name: 'last_firing_status', nullable: true },
  },
});

class CreateTriggers1798000000010 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE ${TABLE} (
        tenant text COLLATE "C" NOT NULL,
        name text COLLATE "C" NOT NULL,
        source text NOT NULL,
        paused boolean NOT NULL DEFAULT false,
        next_firing_at_ms bigint NOT NULL DEFAULT 0,
        last_firing_at_ms bigint NOT NULL DEFAULT 0,
        last_firing_status text,
        PRIMARY KEY (tenant, name)
      )`);
    // A trigger looks up each new delivery's id among all its commits. Runs never do, and do not pay for this index.
    await runner.query(`
      CREATE INDEX commits_of_triggers ON ${COMMITS} (tenant, aggregate_id, command_id)
      WHERE aggregate_id >= 'trigger:' AND aggregate_id < 'trigger;' AND command_id IS NOT NULL`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP TABLE ${TABLE}; DROP INDEX ${COMMITS}_of_triggers`);
  }
}

/** What a batch does to one row: a delete, then a put, then an update, each if there is one. */
interface Change {
  readonly address: Address;
  deleted?: boolean;
  source?: string;
  update?: Partial<TriggerRow>;
}

function withEvent(change: Change, { event }: TriggerEvent, timeMs: number): Change {
  const updated = (update: Partial<TriggerRow>): Change => ({ ...change, update: { ...change.update, ...update } });
  switch (event?.$case) {
    case 'triggerDeleted':
      return { address: change.address, deleted: true };
    case 'triggerPut':
      // What came between a delete and this put found no row.
      return { ...change, source: event.value.source, ...(change.deleted && !change.source && { update: undefined }) };
    case 'triggerScheduled':
    case 'triggerPaused':
      return updated(event.value);
    case 'firingStarted':
      return updated({ lastFiringAtMs: timeMs, lastFiringStatus: 'started' });
    case 'firingRefused':
      return updated({ lastFiringAtMs: timeMs, lastFiringStatus: 'refused' });
    case 'triggerFired':
    case 'triggerHeld':
    case 'feedFollowed':
    case undefined:
      return change;
  }
}

async function project(manager: EntityManager, commits: readonly ViewedCommit<TriggerEvent>[]): Promise<void> {
  const changes = new Map<string, Change>();
  for (const { address, timeMs, events } of commits) {
    const before = changes.get(addressKey(address)) ?? { address };
    changes.set(
      addressKey(address),
      events.reduce((change, event) => withEvent(change, event, timeMs), before),
    );
  }
  for (const { address, deleted, source, update } of changes.values()) {
    const row = { tenant: address.tenant, name: triggerNameOf(address.id) };
    if (deleted) await manager.delete(TriggerEntity, row);
    if (source) {
      await manager.query(
        `INSERT INTO ${TABLE} (tenant, name, source) VALUES ($1, $2, $3)
         ON CONFLICT (tenant, name) DO UPDATE SET source = excluded.source`,
        [row.tenant, row.name, source],
      );
    }
    if (update) await manager.update(TriggerEntity, row, update);
  }
}

/** The table of triggers. */
export const triggerViews: Views<TriggerEvent> = {
  tables: ['triggers'],
  entities: [TriggerEntity],
  migrations: [CreateTriggers1798000000010],
  project,
};

/** One page of a tenant's triggers, by name. */
export async function listTriggers(
  manager: EntityManager,
  tenant: string,
  { pageSize, pageToken }: ListTriggersRequest,
): Promise<ListTriggersResponse> {
  const size = pageSize || DEFAULT_PAGE_SIZE;
  const where = { tenant, name: MoreThan(pageToken) };
  const rows = await manager.find(TriggerEntity, { where, order: { name: 'ASC' }, take: size + 1 });
  const triggers = rows.slice(0, size).map((row) => ({
    ...row,
    lastFiringStatus: row.lastFiringStatus ? STATUSES[row.lastFiringStatus] : FiringStatus.UNSPECIFIED,
  }));
  return { triggers, nextPageToken: rows.length > size ? (triggers.at(-1)?.name ?? '') : '' };
}
