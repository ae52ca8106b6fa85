import { describe, expect, it, onTestFinished } from 'vitest';
import { Signal } from '#lib/platform/signal.js';
import { freshName, usePostgres } from '../testing/real-stores.js';
import { sql } from '../testing/stored-data.js';
import { indexMigrations } from './migrations.js';
import { Database } from './database.js';

describe('the database', () => {
  const postgres = usePostgres();

  function open(service: string): Database {
    const views = { tables: [], entities: [], migrations: [] };
    const database = new Database(postgres().url, { service, generation: 'g', partitions: 1 }, views);
    onTestFinished(() => database.close());
    return database;
  }

  it('is migrated once by replicas that start together', async () => {
    const service = freshName();
    const seen = await Promise.all([1, 2, 3].map(() => sql(open(service), 'SELECT name FROM $schema.migrations')));
    expect(seen.map((rows) => rows.length)).toEqual(Array(3).fill(indexMigrations('').length));
  });

  it('never lends out a connection that holds half a transaction', async () => {
    const database = open(freshName());
    await database.use(async (manager) => {
      const abandoned = manager.dataSource.createQueryRunner();
      await abandoned.startTransaction();
      await abandoned.query(`UPDATE ${database.schema}.checkpoints SET sequence = 7`);
      await abandoned.release();
    });
    await database.transaction(async () => undefined);
    expect(await sql(database, 'SELECT sequence FROM $schema.checkpoints')).toEqual([{ sequence: '0' }]);
  });

  it('keeps its connection from one query to the next', async () => {
    const database = open(freshName());
    const backend = () => database.transaction((manager) => manager.query('SELECT pg_backend_pid()'));
    const first = await backend();
    await expect(database.transaction((manager) => manager.query('SELECT 1 / 0'))).rejects.toThrow('by zero');
    expect(await backend()).toEqual(first);
  });

  it('has a connection for a write while more readers wait than it has connections', async () => {
    const database = open(freshName());
    const write = () =>
      database.transaction((manager) => manager.query(`UPDATE ${database.schema}.checkpoints SET sequence = 7`));
    const written = new Signal();
    const released = written.next();
    await write();
    const reads = Array.from({ length: 30 }, (_, index) => database.snapshot(() => released.then(() => index)));
    await write().finally(() => written.fire());
    expect(await Promise.all(reads)).toEqual([...reads.keys()]);
  });

  it('rolls back a transaction that is open when it closes', async () => {
    const service = freshName();
    const [database, written, closed] = [open(service), new Signal(), new Signal()];
    const writing = database.transaction(async (manager) => {
      await manager.query(`UPDATE ${database.schema}.checkpoints SET sequence = 7`);
      written.fire();
      await closed.next();
    });
    await written.next();
    await Promise.all([database.close(), database.close()]);
    closed.fire();

    await expect(writing).rejects.toThrow('already released');
    expect(await sql(open(service), 'SELECT sequence FROM $schema.checkpoints')).toEqual([{ sequence: '0' }]);
  });
});
