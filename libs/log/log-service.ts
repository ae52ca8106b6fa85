import type { EntityManager } from 'typeorm';
import type { Call } from '#lib/contracts/generated/premise/v1/bus.js';
import { HOLD_MS } from '#lib/contracts/methods.js';
import { sleep, systemClock, within } from '#lib/platform/clock.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import { Archiver } from './archive/archiver.js';
import { BusServer } from './bus/bus-server.js';
import { ownerChangedSubject, partitionSubject, rebuildSubject, serviceSubject } from './bus/subjects.js';
import type { Address, Decider, Listener, Model } from './decider.js';
import { defaultTuning, type Environment, type Tuning } from './environment.js';
import { decodeBatch } from './format.js';
import { openForViews } from './history.js';
import { AppendPause } from './jetstream/append-pause.js';
import { Bucket } from './jetstream/bucket.js';
import { untilReachable, type Nats } from './jetstream/connection.js';
import { Room } from './jetstream/room.js';
import { openStore, type Store, type StoreOptions } from './jetstream/store.js';
import { KeyRing } from './key-ring.js';
import { parsePosition, partitionOf } from './names.js';
import { checkIndexNotAhead, type Partition } from './partition.js';
import { Database, type Session, type Views } from './postgres/database.js';
import { PostgresIndex } from './postgres/postgres-index.js';
import { Projection } from './postgres/projection.js';
import { Rebuilder } from './postgres/rebuilder.js';
import { refuseIfPermanent } from './postgres/sql-errors.js';
import { Replica } from './replica.js';

const CHECKPOINT_POLL_MS = 20;
const REBUILD_POLL_MS = 50;

export interface LogServiceOptions<M extends Model> extends StoreOptions {
  readonly replica: string;
  readonly postgresUrl: string;
  readonly decider: Decider<M>;
  readonly views: Views<M['event']>;
  readonly logger: Logger;
  readonly tuning?: Partial<Tuning>;
  /** The age at which messages move into the archive, if there is one. */
  readonly archiveAfterMs?: number;
  readonly storeLimitBytes?: number;
}

/** What a service does with its partitions and its calls. */
export interface Serving<M extends Model, Owner extends Listener<M>> {
  /** Makes what lives for one term of one partition. */
  own(partition: Partition<M>): Owner;
  /** `owner` is absent for a call that any replica may answer. */
  handle(call: Call, owner: Owner | undefined): Promise<Uint8Array>;
}

interface Upkeep<Event> {
  readonly store: Store;
  readonly room: Room;
  readonly pause: AppendPause;
  readonly projectionInto: (session: Session) => Projection<Event>;
}

/** The engine on real NATS and Postgres: one replica of one event-sourced service. */
export class LogService<M extends Model> {
  private replica: Replica<M> | undefined;
  private archiver: Archiver | undefined;
  private readonly bus: BusServer;
  private readonly rebuilder: Rebuilder;
  private readonly cleanUps: (() => void)[] = [];

  private constructor(
    private readonly nats: Nats,
    private readonly options: LogServiceOptions<M>,
    readonly env: Environment<M> & { readonly index: PostgresIndex },
    readonly database: Database,
    private readonly leases: Bucket,
    private readonly upkeep: Upkeep<M['event']>,
  ) {
    this.bus = new BusServer(nats);
    this.rebuilder = new Rebuilder(env, {
      live: database,
      openShadow: () => new Database(options.postgresUrl, database.followed, options.views, 'shadow'),
      projectionInto: upkeep.projectionInto,
      tends: (partition) => this.replica?.serves(partition) ?? false,
    });
  }

  /** Waits for both stores, makes what is new in them, and refuses what does not match. */
  static async open<M extends Model>(nats: Nats, options: LogServiceOptions<M>): Promise<LogService<M>> {
    const { decider, views, logger } = options;
    const tuning = { ...defaultTuning, ...options.tuning };
    const leases = new Bucket(nats, 'premise_leases', { ttlMs: tuning.leaseTtlMs });
    const pause = new AppendPause(nats);
    const opened = await untilReachable('JetStream', nats.options, async () => {
      await leases.ensure();
      return openStore(nats, { ...options, paused: () => pause.over });
    });
    const { keys, ...store } = opened;
    const room = new Room(nats, options.storeLimitBytes);
    const database = new Database(options.postgresUrl, store, views);
    const ring = new KeyRing(keys, options.masterKey, systemClock);
    const projectionInto = (session: Session): Projection<M['event']> =>
      new Projection(session, views, decider.decodeEvent.bind(decider), logger, (stored) =>
        openForViews(stored, ring, store.objects),
      );
    const index = new PostgresIndex(database, projectionInto(database));
    const env = {
      ...store,
      crowded: () => room.shortage,
      decider,
      index,
      keys: ring,
      clock: systemClock,
      logger,
      tuning,
    };
    try {
      await untilReachable('Postgres', nats.options, () => checkIndexFollowsLog(env).catch(refuseIfPermanent));
    } catch (error) {
      await database.close();
      throw error;
    }
    return new LogService(nats, options, env, database, leases, { store: opened, room, pause, projectionInto });
  }

  /** Whether both stores answer and this replica serves its share. */
  async ready(): Promise<boolean> {
    if (!this.nats.connected || !this.replica?.ready) return false;
    const answers = this.env.index.checkpoint(0).then(
      () => true,
      () => false,
    );
    return within(systemClock, this.env.tuning.patienceMs, answers, () => false);
  }

  /** Takes a share of the partitions, and answers calls. */
  start<Owner extends Listener<M>>(serving: Serving<M, Owner>): void {
    const { service } = this.env;
    const { store, room, pause } = this.upkeep;
    const leasesChanged = `premise.leases.${service}`;
    const replica = new Replica(this.env, {
      name: this.options.replica,
      leases: this.leases,
      serve: (partition) => this.servePartition(partition, serving),
      announce: () => this.nats.tell(leasesChanged),
    });
    this.replica = replica;
    this.cleanUps.push(
      this.bus.listen(serviceSubject(service), (call) => serving.handle(call, undefined), service),
      this.nats.hear(leasesChanged, () => replica.poke()),
      this.nats.onReconnect(() => replica.poke()),
      this.nats.hear(rebuildSubject(service), () => this.rebuilder.poke()),
      pause.listen(),
      room.watch(),
    );
    const { archiveAfterMs: afterMs, logger } = this.options;
    if (store.archive && afterMs) {
      // A full store has no owners, since they cannot write their leases.
      const tends = (partition: number): boolean => this.nats.full || replica.serves(partition);
      this.archiver = new Archiver(store, {
        afterMs,
        logger,
        tends,
        room: () => (this.nats.full ? 'none' : room.shortage ? 'short' : 'enough'),
      });
    }
    replica.start();
    this.rebuilder.start();
  }

  /** Resolves once the projections include the writes that returned these positions. */
  async awaitProjected(positions: readonly string[], timeoutMs: number): Promise<void> {
    const giveUpAtMs = performance.now() + timeoutMs;
    const checkpoint = (partition: number): Promise<number> => {
      // Even the last look gets time to answer, but not the minutes that a hung database would take.
      const allowedMs = Math.max(giveUpAtMs - performance.now(), this.env.tuning.patienceMs);
      return within(
        systemClock,
        allowedMs,
        this.query(() => this.env.index.checkpoint(partition)),
        () => -1,
      );
    };
    for (const { partition, sequence } of positions.map((text) => parsePosition(text, this.env))) {
      while ((await checkpoint(partition)) < sequence) {
        if (performance.now() > giveUpAtMs) throw new PremiseError('unavailable', 'the database is behind the log');
        await sleep(systemClock, CHECKPOINT_POLL_MS);
      }
    }
  }

  /** Runs a read of the database, whose failure is a reason to try again. */
  async query<T>(read: (database: Database) => Promise<T>): Promise<T> {
    try {
      return await read(this.database);
    } catch (cause) {
      if (cause instanceof PremiseError) throw cause;
      throw new PremiseError('unavailable', `the database is not ready: ${messageOf(cause)}`, { cause });
    }
  }

  /** Runs a read of the tables that includes the writes which returned these positions, even if the database goes back. */
  async queryAt<T>(positions: readonly string[], read: (manager: EntityManager) => Promise<T>): Promise<T> {
    await this.awaitProjected(positions, HOLD_MS);
    return this.query((database) =>
      database.snapshot(async (manager) => {
        const sql = `SELECT partition, sequence::float8 FROM ${database.schema}.checkpoints`;
        const rows = await manager.query<{ partition: number; sequence: number }[]>(sql);
        const reached = new Map(rows.map(({ partition, sequence }) => [partition, sequence]));
        for (const { partition, sequence } of positions.map((text) => parsePosition(text, this.env))) {
          if ((reached.get(partition) ?? 0) < sequence)
            throw new PremiseError('unavailable', 'the database is behind the log');
        }
        return read(manager);
      }),
    );
  }

  /** Projects an aggregate's views from where they stalled, if they have. */
  resumeViews(address: Address): ReturnType<Projection<unknown>['resume']> {
    return this.query((database) =>
      this.upkeep.projectionInto(database).resume(partitionOf(address, this.env.partitions), address),
    );
  }

  /** Has the replicas build the tables anew beside the live ones, unless they are doing so. */
  async beginRebuild(): Promise<void> {
    await this.query(() => this.rebuilder.begin());
    this.nats.tell(rebuildSubject(this.env.service));
  }

  /** Resolves once the rebuilt tables are the live ones. */
  async awaitRebuilt(timeoutMs: number): Promise<void> {
    const giveUpAtMs = performance.now() + timeoutMs;
    while (!(await this.query(() => this.rebuilder.isOver()))) {
      if (performance.now() > giveUpAtMs) throw new PremiseError('unavailable', 'the rebuild is still under way');
      await sleep(systemClock, REBUILD_POLL_MS);
    }
  }

  /** Hands its partitions over and closes the database. */
  async stop(): Promise<void> {
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
    await Promise.all([this.replica?.stop(), this.archiver?.stop(), this.rebuilder.stop()]);
    this.bus.flush();
    await this.database.close();
  }

  private servePartition<Owner extends Listener<M>>(partition: Partition<M>, serving: Serving<M, Owner>): Owner {
    const { service, partitions } = this.env;
    const owner = serving.own(partition);
    const stopListening = this.bus.listen(partitionSubject(service, partition.number), (call) => {
      // An aggregate that was written to two partitions would have two histories.
      if (
        call.aggregateId &&
        partitionOf({ tenant: call.tenant, id: call.aggregateId }, partitions) !== partition.number
      ) {
        throw new PremiseError(
          'store_mismatch',
          'a call came to the wrong partition; restart the service that sent it',
        );
      }
      return serving.handle(call, owner);
    });
    partition.stopped.addEventListener('abort', stopListening);
    this.nats.tell(ownerChangedSubject(service, partition.number));
    return owner;
  }
}

async function checkIndexFollowsLog(env: Environment<Model>): Promise<void> {
  for (let partition = 0; partition < env.partitions; partition++) {
    const checkpoint = await env.index.checkpoint(partition);
    const last = await env.stream(partition).last();
    if (last) decodeBatch(last);
    checkIndexNotAhead(partition, checkpoint, last?.sequence ?? 0);
  }
}
