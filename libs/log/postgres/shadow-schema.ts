// The schema in which a rebuild makes a service's tables anew. A rebuild is under way for as long as it exists.
import pg from 'pg';
import type { EntityManager } from 'typeorm';
import { PremiseError } from '#lib/platform/errors.js';
import type { Database } from './database.js';

/** Longer than Postgres's default `deadlock_timeout`, after which autovacuum gives way. */
const WAIT_FOR_VACUUM = `SET LOCAL lock_timeout = '2s'`;
/** Shorter than that, so that the swap gives way to a query, and never the other way round. */
const WAIT_FOR_QUERIES = `SET LOCAL lock_timeout = '500ms'`;

export interface RebuildState {
  readonly underWay: boolean;
  /** Why the last one was given up, if it was. */
  readonly failure: string | null;
}

export function shadowOf(schema: string): string {
  return `${schema}_rebuild`;
}

/**
 * A driver whose statements go to the shadow wherever they name a table of `schema`, so that migrations and views need
 * not know which they write. A name in quotes is left alone, and so are the values of parameters.
 */
export function redirectingClient(schema: string): typeof pg.Client {
  const redirect = (sql: string): string => sql.replaceAll(`${schema}.`, `${shadowOf(schema)}.`);
  return class extends pg.Client {
    constructor(config?: string | pg.ClientConfig) {
      super(config);
      const send = this.query.bind(this) as (query: string | pg.QueryConfig, ...rest: unknown[]) => unknown;
      const redirected: typeof send = (query, ...rest) =>
        send(typeof query === 'string' ? redirect(query) : { ...query, text: redirect(query.text) }, ...rest);
      this.query = redirected as pg.Client['query'];
    }
  };
}

/** The beginning and the end of one service's rebuilds. Any replica may call any of these at any time. */
export class ShadowSchema {
  private readonly live: string;
  private readonly shadow: string;

  constructor(private readonly database: Database) {
    this.live = `"${database.schema}"`;
    this.shadow = `"${shadowOf(database.schema)}"`;
  }

  /** Starts a rebuild, unless one is under way. */
  begin(): Promise<void> {
    return this.alone(async (manager) => {
      const [view] = await manager.query<{ name: string }[]>(
        `SELECT ev_class::regclass::text AS name FROM pg_depend JOIN pg_rewrite ON pg_rewrite.oid = objid
         WHERE classid = 'pg_rewrite'::regclass AND refobjid = ANY($1::regclass[])`,
        [this.database.tables],
      );
      if (view) {
        throw new PremiseError(
          'refused',
          `the view ${view.name} depends on tables that a rebuild replaces; drop it, and make it again afterwards`,
        );
      }
      await manager.query(`CREATE SCHEMA IF NOT EXISTS ${this.shadow}; ${this.noteFailure(null)}`);
    });
  }

  async state(): Promise<RebuildState> {
    const sql = `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1) AS "underWay",
      obj_description($2::regclass, 'pg_class') AS failure`;
    const values = [shadowOf(this.database.schema), `${this.live}.checkpoints`];
    const [state] = await this.database.use((manager) => manager.query<[RebuildState]>(sql, values));
    return state;
  }

  /** Gives the rebuild up. Its rows go, since no erasure would reach them any more. */
  abandon(failure: string): Promise<void> {
    return this.alone(async (manager) => {
      await manager.query(`DROP SCHEMA IF EXISTS ${this.shadow} CASCADE; ${this.noteFailure(failure)}`);
    });
  }

  /**
   * Puts the new tables in the place of the live ones, within the caller's transaction. Projection pauses while
   * `catchUp` brings them to the very same checkpoints, so no reader or projector can tell. If it gives false, or a
   * lock is not to be had, nothing has changed. Reads pause only for the renaming.
   */
  async swap(manager: EntityManager, catchUp: () => Promise<boolean>): Promise<boolean> {
    const { live, shadow } = this;
    await this.database.lockSchema(manager);
    await this.checkSameMigrations(manager);
    const rows = await manager.query<{ name: string }[]>(
      `SELECT quote_ident(tablename) AS name FROM pg_tables WHERE schemaname = $1 AND tablename <> 'migrations'
       ORDER BY tablename <> 'checkpoints', tablename`,
      [shadowOf(this.database.schema)],
    );
    const tablesOf = (schema: string): string[] => rows.map(({ name }) => `${schema}.${name}`);
    const all = [...tablesOf(live), ...tablesOf(shadow)].join(', ');
    await manager.query(`${WAIT_FOR_VACUUM}; LOCK ${all} IN SHARE UPDATE EXCLUSIVE MODE`);
    await manager.query(`LOCK ${shadow}.checkpoints, ${live}.checkpoints IN EXCLUSIVE MODE`);
    if (!(await catchUp())) return false;
    await manager.query(
      [
        ...(await this.grants(manager, tablesOf(live))),
        WAIT_FOR_QUERIES,
        `LOCK ${all}`,
        `DROP TABLE ${tablesOf(live).join(', ')}, ${shadow}.migrations`,
        ...tablesOf(shadow).map((table) => `ALTER TABLE ${table} SET SCHEMA ${live}`),
        `DROP SCHEMA ${shadow}`,
      ].join(';\n'),
    );
    return true;
  }

  /** During an upgrade, a replica of the later release may have migrated only one of the two so far. */
  private async checkSameMigrations(manager: EntityManager): Promise<void> {
    const [odd] = await manager.query<{ name: string }[]>(
      `SELECT name FROM ${this.live}.migrations AS live FULL JOIN ${this.shadow}.migrations AS shadow USING (name)
       WHERE live.id IS NULL OR shadow.id IS NULL`,
    );
    if (odd) throw new PremiseError('unavailable', `only one of the two schemas has the migration ${odd.name}`);
  }

  /** The statements that let other roles do with the new tables what they may with these. */
  private async grants(manager: EntityManager, tables: string[]): Promise<string[]> {
    const rows = await manager.query<{ statement: string }[]>(
      `SELECT format('GRANT %s ON %s.%I TO %s', privilege_type, $2::text, relname,
         CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END) AS statement
       FROM pg_class, aclexplode(relacl) WHERE pg_class.oid = ANY($1::regclass[]) AND grantee <> current_user::regrole`,
      [tables, this.shadow],
    );
    return rows.map(({ statement }) => statement);
  }

  /** It is kept on a live table, which the next rebuild that succeeds takes away. */
  private noteFailure(failure: string | null): string {
    return `COMMENT ON TABLE ${this.live}.checkpoints IS ${failure === null ? 'NULL' : pg.escapeLiteral(failure)}`;
  }

  /** Unlike a projection, this must survive a crash of the database. */
  private alone(work: (manager: EntityManager) => Promise<void>): Promise<void> {
    return this.database.use((outer) =>
      outer.transaction(async (manager) => {
        await this.database.lockSchema(manager);
        await work(manager);
      }),
    );
  }
}
