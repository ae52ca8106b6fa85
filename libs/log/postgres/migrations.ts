import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A TypeORM migration. Its class name ends in a timestamp, which orders it. */
export type Migration = new () => MigrationInterface;

export const INDEX_TABLES = ['checkpoints', 'commits', 'aggregates', 'snapshots'];

/** The tables that every service has in its own schema. */
export function indexMigrations(schema: string): Migration[] {
  class CreateIndex1798000000000 implements MigrationInterface {
    async up(runner: QueryRunner): Promise<void> {
      await runner.query(`
        CREATE TABLE ${schema}.checkpoints (
          partition integer PRIMARY KEY,
          generation text NOT NULL,
          sequence bigint NOT NULL
        );
        CREATE TABLE ${schema}.commits (
          tenant text COLLATE "C" NOT NULL,
          aggregate_id text COLLATE "C" NOT NULL,
          first_event bigint NOT NULL,
          format_level smallint NOT NULL,
          command_id text COLLATE "C",
          body bytea NOT NULL,
          PRIMARY KEY (tenant, aggregate_id, first_event)
        );
        CREATE TABLE ${schema}.aggregates (
          tenant text COLLATE "C" NOT NULL,
          aggregate_id text COLLATE "C" NOT NULL,
          partition integer NOT NULL,
          last_event bigint NOT NULL,
          wake_at_ms bigint NOT NULL,
          busy boolean NOT NULL,
          views_stalled_at_event bigint,
          PRIMARY KEY (tenant, aggregate_id)
        );
        CREATE INDEX aggregates_due ON ${schema}.aggregates (partition, wake_at_ms) WHERE wake_at_ms > 0;
        CREATE INDEX aggregates_busy ON ${schema}.aggregates (partition, tenant, aggregate_id) WHERE busy;
        CREATE TABLE ${schema}.snapshots (
          tenant text COLLATE "C" NOT NULL,
          aggregate_id text COLLATE "C" NOT NULL,
          last_event bigint NOT NULL,
          body bytea NOT NULL,
          PRIMARY KEY (tenant, aggregate_id)
        )`);
    }

    async down(runner: QueryRunner): Promise<void> {
      await runner.query(`DROP TABLE ${INDEX_TABLES.map((table) => `${schema}.${table}`).join(', ')}`);
    }
  }

  class AddUpkeep1798000000200 implements MigrationInterface {
    async up(runner: QueryRunner): Promise<void> {
      await runner.query(`
        ALTER TABLE ${schema}.aggregates ADD stuck boolean NOT NULL DEFAULT false;
        CREATE INDEX aggregates_stuck ON ${schema}.aggregates (tenant, partition, aggregate_id)
          WHERE stuck OR views_stalled_at_event IS NOT NULL`);
    }

    async down(runner: QueryRunner): Promise<void> {
      await runner.query(`ALTER TABLE ${schema}.aggregates DROP stuck`);
    }
  }
  return [CreateIndex1798000000000, AddUpkeep1798000000200];
}
