import type { EntityManager } from 'typeorm';
import { backoffMs, within } from '#lib/platform/clock.js';
import { hasCode, messageOf, PremiseError } from '#lib/platform/errors.js';
import { Signal } from '#lib/platform/signal.js';
import type { Model } from '../decider.js';
import type { Environment } from '../environment.js';
import { readBatches } from '../read-batches.js';
import type { Database, Session } from './database.js';
import type { Projection } from './projection.js';
import { ShadowSchema } from './shadow-schema.js';
import { sqlState } from './sql-errors.js';

/** How often a replica looks for a rebuild that it has not been told of. */
const IDLE_TICKS = 5;
/** A swap is tried once no partition lacks more messages than this. */
const NEAR_MESSAGES = 1_024;
/** The most projections of one partition for which a swap keeps the live ones waiting. */
const LAST_PROJECTIONS = 2;
const MOST_BACKOFF_MS = 10_000;
/** Something else depends on a table, a privilege is missing, or the disk is full. */
const HOPELESS = /^(2BP01|42501|53100)$/;

export interface RebuilderOptions {
  readonly live: Database;
  openShadow(): Database;
  projectionInto(shadow: Session): Pick<Projection<unknown>, 'write'>;
  /** Whether a partition is this replica's. */
  tends(partition: number): boolean;
}

/** The messages of one partition that the live tables have, and the new ones lack. */
interface Gap {
  readonly partition: number;
  readonly from: number;
  readonly to: number;
}

/**
 * A replica's part in its service's rebuilds: it projects its own partitions into the shadow, and the owner of the
 * first makes the swap. All progress is in the database, so whoever owns a partition next goes on from there.
 */
export class Rebuilder {
  private readonly schema: ShadowSchema;
  private readonly poked = new Signal();
  private shadow: Database | undefined;
  private running: Promise<void> | undefined;
  private stopped = false;

  constructor(
    private readonly env: Environment<Model>,
    private readonly options: RebuilderOptions,
  ) {
    this.schema = new ShadowSchema(options.live);
  }

  start(): void {
    this.running = this.run();
  }

  /** Starts a rebuild, unless one is under way. */
  begin(): Promise<void> {
    return this.schema.begin();
  }

  /** Whether no rebuild is under way. It throws if the last one was given up. */
  async isOver(): Promise<boolean> {
    const { underWay, failure } = await this.schema.state();
    if (underWay || failure === null) return !underWay;
    throw new PremiseError(
      'setup_failed',
      `the ${this.env.service}'s rebuild was given up, and its tables are as they were: ${failure}`,
    );
  }

  poke(): void {
    this.poked.fire();
  }

  /** What is being written is rolled back. */
  async stop(): Promise<void> {
    this.stopped = true;
    this.poke();
    await this.shadow?.close();
    await within(this.env.clock, this.env.tuning.tickMs, this.running ?? Promise.resolve(), () => undefined);
  }

  private async run(): Promise<void> {
    const { clock, logger, tuning } = this.env;
    for (let failures = 0; !this.stopped;) {
      const poked = this.poked.next();
      let restMs = tuning.tickMs * IDLE_TICKS;
      try {
        if (!(await this.schema.state()).underWay) await this.closeShadow();
        else restMs = (await this.advance()) ? 0 : tuning.tickMs / 10;
        failures = 0;
      } catch (error) {
        if (this.shadow && !this.stopped) {
          // One failure is no news: another replica may have just made the swap.
          if (++failures > 1) logger.warn({ cause: messageOf(error) }, 'cannot rebuild for now');
          restMs = backoffMs(clock, failures, tuning.tickMs / 10, MOST_BACKOFF_MS);
        }
      }
      await within(clock, restMs, poked, () => undefined);
      // A wait that ran out would otherwise stay on the signal.
      this.poked.fire();
    }
  }

  /** Gives whether there may be more to do at once. */
  private async advance(): Promise<boolean> {
    if (this.stopped) return false;
    const shadow = (this.shadow ??= this.options.openShadow());
    try {
      const gaps = await shadow.use((manager) => this.gaps(manager));
      // Live tables that were lost are behind the new ones for a while.
      const isNear = gaps.every(({ from, to }) => from <= to && to - from <= NEAR_MESSAGES);
      const swaps = isNear && this.options.tends(0);
      const due = gaps.filter(({ partition, from, to }) => from < to && (swaps || this.options.tends(partition)));
      let closed = true;
      for (const gap of due) closed = (await this.narrow(shadow, gap, 1)) && closed;
      if (!swaps) return due.length > 0 && !(isNear && closed);
      if (closed && (await this.swap(shadow))) this.env.logger.info({}, 'the rebuilt tables are live');
    } catch (error) {
      if (!isHopeless(error)) throw error;
      this.env.logger.error({ cause: messageOf(error) }, 'giving up the rebuild');
      await this.schema.abandon(messageOf(error));
    }
    return true;
  }

  private swap(shadow: Database): Promise<boolean> {
    return shadow.transaction((manager) => {
      const { schema, followed } = shadow;
      const session: Session = {
        ...{ schema, followed },
        use: (work) => work(manager),
        transaction: (work) => manager.transaction(work),
      };
      return this.schema.swap(manager, async () => {
        for (const gap of await this.gaps(manager))
          if (!(await this.narrow(session, gap, LAST_PROJECTIONS))) return false;
        return true;
      });
    });
  }

  /**
   * Gives whether that many projections have closed the gap. It never goes past the live tables, since an owner takes
   * a checkpoint beyond what it knows to be stored for the work of its successor.
   */
  private async narrow(shadow: Session, { partition, from, to }: Gap, projections: number): Promise<boolean> {
    const projection = this.options.projectionInto(shadow);
    let reached = from;
    for (let done = 0; done < projections && reached < to; done++) {
      const batches = await readBatches(this.env, partition, reached, to);
      if (!(await projection.write(partition, reached, batches))) return false;
      reached += batches.length;
    }
    return reached === to;
  }

  /** `manager` is the shadow's, so the live schema's name is in quotes. */
  private gaps(manager: EntityManager): Promise<Gap[]> {
    const { schema } = this.options.live;
    return manager.query<Gap[]>(
      `SELECT partition, shadow.sequence::float8 AS from, coalesce(live.sequence, 0)::float8 AS to
       FROM ${schema}.checkpoints AS shadow LEFT JOIN "${schema}".checkpoints AS live USING (partition) ORDER BY partition`,
    );
  }

  private async closeShadow(): Promise<void> {
    const { shadow } = this;
    this.shadow = undefined;
    await shadow?.close();
  }
}

function isHopeless(error: unknown): boolean {
  return hasCode(error, 'log_unreadable') || hasCode(error, 'store_mismatch') || HOPELESS.test(sqlState(error));
}
