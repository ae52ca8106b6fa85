// Memory's records live in SQL tables, so it alone needs a database: PGlite, in this process and with no files.
import { randomBytes } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import { servePglite } from '#app/cli/embedded/pglite-server.js';
import { MemoryController } from '#app/memory/memory.controller.js';
import { kinds, PartitionOwner } from '#app/memory/partition-owner.js';
import { scopeViews } from '#app/memory/views/scope-views.js';
import { BusChain } from '#lib/chain/bus-chain.js';
import type { Buses } from '#lib/chain/services.js';
import { memoryMethods } from '#lib/contracts/memory-methods.js';
import { openModels } from '#lib/embeddings/index.js';
import { openForViews } from '#lib/log/history.js';
import type { TaggedModel } from '#lib/log/kinds.js';
import type { LogService } from '#lib/log/log-service.js';
import { Database } from '#lib/log/postgres/database.js';
import { PostgresIndex } from '#lib/log/postgres/postgres-index.js';
import { Projection } from '#lib/log/postgres/projection.js';
import { erasureDecider } from '#lib/memory/erasure-decider.js';
import { scopeDecider } from '#lib/memory/scope-decider.js';
import type { Env } from '#lib/platform/config.js';
import { environmentOf, LocalService, type Served, type Surroundings } from './local-service.js';

export async function startLocalMemory(buses: Buses, settings: Env, { clock, logger }: Surroundings): Promise<Served> {
  const decider = kinds.decider({ scope: scopeDecider, erasure: erasureDecider });
  const views = kinds.views('scope', scopeViews);
  const stores = environmentOf('memory', decider, { clock, logger });
  const models = openModels({ PREMISE_EMBEDDING_MODEL: 'off', ...settings }, logger);
  const server = await servePglite({ directory: 'memory://', listen: { port: 0 } });

  class TrackedDatabase extends Database {
    override use<T>(work: (manager: EntityManager) => Promise<T>): Promise<T> {
      return clock.during(super.use(work));
    }
  }
  const database = new TrackedDatabase(`postgres://postgres@${server.address}/postgres`, stores, views);
  const projection = new Projection(database, views, decider.decodeEvent.bind(decider), logger, (stored) =>
    openForViews(stored, stores.keys, stores.objects),
  );
  const env = { ...stores, index: new PostgresIndex(database, projection) };
  const log: Pick<LogService<TaggedModel>, 'env' | 'query'> = { env, query: (read) => read(database) };
  const options = {
    ...buses,
    models,
    logger,
    log: log as LogService<TaggedModel>,
    chain: new BusChain(buses),
    secret: randomBytes(32),
  };
  const service = await LocalService.start<TaggedModel, PartitionOwner>({
    env,
    methods: memoryMethods,
    controllers: [MemoryController],
    own: (partition) => new PartitionOwner(partition, options),
    overrides: { listScopes: null, eraseSubject: null },
  });
  return {
    call: (...request) => service.call(...request),
    wakeDue: () => service.wakeDue(),
    get nextAlarmMs(): number {
      return service.nextAlarmMs;
    },
    async close(): Promise<void> {
      await service.close();
      await Promise.all([database.close(), models.close()]);
      await server.close();
    },
  };
}
