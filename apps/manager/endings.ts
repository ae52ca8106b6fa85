import {
  EndingCursor,
  type EndedRun,
  type EndedRunsPage,
  type EndedRunsRequest,
} from '#lib/contracts/generated/premise/v1/feeds.js';
import { HOLD_MS } from '#lib/contracts/methods.js';
import type { Model } from '#lib/log/decider.js';
import type { Aggregates } from '#lib/log/kinds.js';
import type { LogService } from '#lib/log/log-service.js';
import { Waiters } from '#lib/log/waiters.js';
import { sleep, type Clock } from '#lib/platform/clock.js';
import { hasCode } from '#lib/platform/errors.js';
import { describeEpisode } from '#lib/runs/describe-episode.js';
import type { RunModel } from '#lib/runs/run-decider.js';
import { RunView } from '#lib/runs/run-view.js';
import { runsEndedBetween } from './run-list.js';

const PAGE = 100;
/** Each look costs an append and a projection, so endings are gathered for this long. */
const LINGER_MS = 200;
const ANY = { tenant: '', id: '' };

/** Tells followers which of a partition's runs have ended. While none ends, a follower costs no store anything. */
export class Endings {
  private readonly waiters: Waiters;
  /** No run has ended later. What ended before this term is not known, so it starts at the present. */
  private latestMs: number;
  private askedAtMs = -Infinity;

  constructor(
    private readonly partition: Aggregates<RunModel>,
    private readonly clock: Clock,
  ) {
    this.waiters = new Waiters(clock, partition.stopped);
    this.latestMs = partition.nowMs;
  }

  /** Whether a follower is likely to read each run soon after its end. */
  get followed(): boolean {
    return this.clock.now() - this.askedAtMs < 2 * HOLD_MS;
  }

  ended(endedAtMs: number): void {
    this.latestMs = Math.max(this.latestMs, endedAtMs);
    this.waiters.wake(ANY);
  }

  async next(
    tenant: string,
    request: EndedRunsRequest,
    log: Pick<LogService<Model>, 'queryAt'>,
  ): Promise<EndedRunsPage> {
    const { partition, clock } = this;
    this.askedAtMs = clock.now();
    const { after = EndingCursor.create() } = request;
    const hasNews = (): boolean => this.latestMs >= after.endedAtMs;
    await this.waiters.holdUnless(ANY, HOLD_MS, () => Promise.resolve(hasNews()));
    if (!hasNews()) return { runs: [], end: after };
    if (!after.runId) await sleep(clock, LINGER_MS, partition.stopped);
    // Time never goes back, so once this append is projected the table has all that ended before it.
    const beforeMs = partition.nowMs;
    const position = await partition.head();
    const bounds = { ...request, tenant, partition: partition.number, after, beforeMs, limit: PAGE };
    const rows = await log.queryAt([position], (manager) => runsEndedBetween(manager, bounds));
    const runs = (await Promise.all(rows.map((row) => this.withAccount(tenant, row)))).flat();
    const last = rows[PAGE - 1];
    const reached = beforeMs > after.endedAtMs ? { endedAtMs: beforeMs, runId: '' } : after;
    return { runs, end: last ? { endedAtMs: last.endedAtMs, runId: last.id } : reached };
  }

  /** Nothing, if the run has just been erased. */
  private async withAccount(tenant: string, row: Omit<EndedRun, 'account'>): Promise<EndedRun[]> {
    try {
      const account = await this.partition.read({ tenant, id: row.id }, (state, reading) =>
        describeEpisode(new RunView(state, reading)),
      );
      return [{ ...row, account }];
    } catch (error) {
      if (hasCode(error, 'content_erased')) return [];
      throw error;
    }
  }
}
