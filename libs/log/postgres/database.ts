import { DataSource, MigrationExecutor, type EntityManager, type EntitySchema } from 'typeorm';
import type { ContentId } from '#lib/contracts/decision.js';
import { systemClock } from '#lib/platform/clock.js';
import { PremiseError } from '#lib/platform/errors.js';
import { Turns } from '#lib/platform/turns.js';
import type { Address } from '../decider.js';
import { INDEX_TABLES, indexMigrations, type Migration } from './migrations.js';
import { discardUnfinished, poolOf } from './pool.js';
import { redirectingClient, shadowOf } from './shadow-schema.js';
import { isMissingTable } from './sql-errors.js';

/** One commit, as views see it. */
export interface ViewedCommit<Event> {
  readonly address: Address;
  readonly partition: number;
  readonly timeMs: number;
  /** What it holds under other keys than the aggregate's, unless those are destroyed. Views see no other content. */
  readonly contents: ReadonlyMap<ContentId, Uint8Array>;
  readonly events: readonly Event[];
}

/** A service's own tables, derived from its events. */
export interface Views<Event> {
  readonly tables: readonly string[];
  readonly entities: readonly EntitySchema[];
  readonly migrations: readonly Migration[];
  /** Must give the same rows however the commits are split into calls. */
  project(manager: EntityManager, commits: readonly ViewedCommit<Event>[]): Promise<void>;
}

/** Which log the database follows. */
export interface Followed {
  readonly service: string;
  readonly generation: string;
  readonly partitions: number;
}

const POOL_SIZE = 10;
/** The rest of the pool is for projecting and loading, which no flood of readers may hold up. */
const SNAPSHOTS_AT_ONCE = 6;
const CONNECT_MS = 10_000;
/** The embedded database runs one query at a time, and shares a few connections among all the services. */
const EMBEDDED_POOL_SIZE = 3;
/** Frees the locks of a replica that froze. The embedded database has no time-outs. */
const IDLE_TIMEOUT = `SET LOCAL idle_in_transaction_session_timeout = '10s'`;

/** The schema that holds a service's tables. */
export function schemaOf(service: string): string {
  return `premise_${service}`;
}

/** What a projection needs of a database. */
export type Session = Pick<Database, 'schema' | 'followed' | 'use' | 'transaction'>;

/** A service's schema. It connects and migrates on first use, and again if its tables are dropped. */
export class Database {
  readonly schema: string;
  /** By their full names. */
  readonly tables: readonly string[];
  private readonly source: DataSource;
  private readonly snapshots = new Turns(systemClock, SNAPSHOTS_AT_ONCE);
  private prepared: Promise<void> | undefined;
  private destroyed: Promise<void> | undefined;
  private isServer = false;
  private closed = false;

  constructor(
    url: string,
    readonly followed: Followed,
    views: Omit<Views<never>, 'project'>,
    private readonly role: 'live' | 'shadow' = 'live',
  ) {
    const live = schemaOf(followed.service);
    this.schema = role === 'live' ? live : shadowOf(live);
    const driver = role === 'shadow' && { Client: redirectingClient(live) };
    this.tables = [...INDEX_TABLES, ...views.tables].map((table) => `${this.schema}.${table}`);
    this.source = new DataSource({
      type: 'postgres',
      url,
      schema: this.schema,
      applicationName: `premise-${followed.service}`,
      entities: [...views.entities],
      migrations: [...indexMigrations(this.schema), ...views.migrations],
      installExtensions: false,
      // The default one prints to standard output.
      logger: 'debug',
      poolSize: POOL_SIZE,
      connectTimeoutMS: CONNECT_MS,
      // A connection whose peer has vanished must fail, or its partition would never project again.
      extra: { keepAlive: true, keepAliveInitialDelayMillis: 10_000, query_timeout: 120_000, ...driver },
    });
  }

  /** Runs queries outside a transaction. */
  async use<T>(work: (manager: EntityManager) => Promise<T>): Promise<T> {
    if (this.closed) throw new PremiseError('unavailable', 'the service is stopping');
    const prepared = (this.prepared ??= this.prepare());
    try {
      await prepared;
    } catch (error) {
      if (this.prepared === prepared) this.prepared = undefined;
      throw error;
    }
    try {
      return await work(this.source.manager);
    } catch (error) {
      if (this.prepared === prepared && isMissingTable(error)) this.prepared = undefined;
      throw error;
    }
  }

  /** A transaction that need not survive a crash of the database, since the log has all that it writes. */
  transaction<T>(work: (manager: EntityManager) => Promise<T>): Promise<T> {
    return this.use((outer) =>
      outer.transaction(async (manager) => {
        if (this.isServer) await manager.query(`SET LOCAL synchronous_commit = off; ${IDLE_TIMEOUT}`);
        return work(manager);
      }),
    );
  }

  /** Reads that all see one instant. The lock comes before that instant, so a rebuild's swap is wholly before or after. */
  snapshot<T>(work: (manager: EntityManager) => Promise<T>): Promise<T> {
    const begin = `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; LOCK ${this.schema}.checkpoints IN ACCESS SHARE MODE`;
    const read = (): Promise<T> =>
      this.use((outer) => outer.transaction((manager) => manager.query(begin).then(() => work(manager))));
    return this.snapshots.take(read, CONNECT_MS, () => {
      throw new PremiseError('unavailable', 'too many reads are waiting for the database');
    });
  }

  /** Until the transaction ends, no other replica migrates the service's tables, nor begins or ends a rebuild. */
  async lockSchema(manager: EntityManager): Promise<void> {
    if (!this.isServer) return;
    await manager.query(IDLE_TIMEOUT);
    await manager.query('SELECT pg_advisory_xact_lock(hashtext($1))', [schemaOf(this.followed.service)]);
  }

  /** The error for a database that has no checkpoint for this log. */
  mismatch(): PremiseError {
    return new PremiseError(
      'store_mismatch',
      `the database was built from another log than generation ${this.followed.generation}; ` +
        `check PREMISE_NATS_URL, or drop the schema ${this.schema} to have it rebuilt from this one`,
    );
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.prepared?.catch(() => undefined);
    if (this.source.isInitialized) await (this.destroyed ??= this.source.destroy());
  }

  private async prepare(): Promise<void> {
    if (!this.source.isInitialized) discardUnfinished(poolOf(await this.source.initialize()));
    await this.source.transaction(async (manager) => {
      const [server] = await manager.query<{ version: string }[]>('SELECT version()');
      this.isServer = !/emscripten|wasm|pglite/i.test(server?.version ?? '');
      if (!this.isServer) poolOf(this.source).options.max = EMBEDDED_POOL_SIZE;
      await this.lockSchema(manager);
      // A shadow is made only by an operator's request, so this fails once its rebuild is over.
      if (this.role === 'shadow') await manager.query('SELECT $1::regnamespace', [this.schema]);
      await this.migrate(manager);
      if (await this.missingTable(manager)) {
        await manager.query(`DROP SCHEMA ${this.schema} CASCADE`);
        await this.migrate(manager);
        const missing = await this.missingTable(manager);
        if (missing) throw new PremiseError('setup_failed', `no migration makes the table ${missing}`);
      }
      await this.seedCheckpoints(manager);
    });
  }

  private async migrate(manager: EntityManager): Promise<void> {
    await manager.query(`CREATE SCHEMA IF NOT EXISTS ${this.schema}`);
    await new MigrationExecutor(this.source, manager.queryRunner).executePendingMigrations();
  }

  private async missingTable(manager: EntityManager): Promise<string | undefined> {
    const sql = 'SELECT name FROM unnest($1::text[]) AS name WHERE to_regclass(name) IS NULL';
    return (await manager.query<{ name: string }[]>(sql, [this.tables]))[0]?.name;
  }

  private async seedCheckpoints(manager: EntityManager): Promise<void> {
    const { generation, partitions } = this.followed;
    const rows = await manager.query<{ generation: string }[]>(`SELECT generation FROM ${this.schema}.checkpoints`);
    if (rows.some((row) => row.generation !== generation)) throw this.mismatch();
    if (rows.length > 0) return;
    await manager.query(`INSERT INTO ${this.schema}.checkpoints SELECT generate_series(0, $1::int - 1), $2, 0`, [
      partitions,
      generation,
    ]);
  }
}
