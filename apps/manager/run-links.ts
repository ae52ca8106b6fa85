import type { Chain, Changed } from '#lib/chain/chain.js';
import { citationKey, MISSING } from '#lib/contracts/citations.js';
import type * as wire from '#lib/contracts/generated/premise/v1/chain_calls.js';
import { CitationKind, type Citation, type Standing } from '#lib/contracts/generated/premise/v1/common.js';
import type { Address } from '#lib/log/decider.js';
import { Errands } from '#lib/log/errands.js';
import type { Aggregates } from '#lib/log/kinds.js';
import type { Clock } from '#lib/platform/clock.js';
import type { Logger } from '#lib/platform/logger.js';
import { premisesBehindResult, standingOfResult } from '#lib/runs/cited-results.js';
import type { Readings } from '#lib/runs/commands.js';
import { owesTheChain } from '#lib/runs/due.js';
import { evolve } from '#lib/runs/evolve/evolve.js';
import { mayChange, premiseAt } from '#lib/runs/premises.js';
import { isLive, resultKey } from '#lib/runs/queries.js';
import { contentInUse } from '#lib/runs/content-in-use.js';
import type { RunModel } from '#lib/runs/run-decider.js';
import { RunView } from '#lib/runs/run-view.js';
import { initialState, type Premise, type RunState } from '#lib/runs/state.js';
import { impactOnRun, whyOfRun } from '#lib/runs/trace.js';

export interface RunLinksOptions {
  readonly chain: Chain;
  readonly clock: Clock;
  readonly logger: Logger;
}

type Choice = (run: RunView) => Iterable<Premise>;

/** One partition's runs as links of the chain: they read their premises, and answer for their results. */
export class RunLinks {
  private readonly errands: Errands<RunModel>;
  private readonly chain: Chain;

  constructor(
    private readonly partition: Aggregates<RunModel>,
    { chain, clock, logger }: RunLinksOptions,
  ) {
    this.chain = chain;
    this.errands = new Errands<RunModel>({
      ...{ partition, clock, logger, concurrency: Infinity },
      owed: (address, state) => {
        if (!owesTheChain(state)) return [];
        const [first] = isLive(state) ? state.unread : [];
        const read = (): Promise<void> => this.refresh(address, (run) => run.state.unread);
        return [
          ...(first ? [{ id: `read ${first.number}`, run: read }] : []),
          ...(state.untold.length > 0 ? [{ id: 'tell', run: () => this.tell(address) }] : []),
        ];
      },
    });
  }

  review(address: Address, state: RunState): void {
    if (owesTheChain(state)) this.errands.review(address);
  }

  /** What their owners say of these premises now. */
  readings(address: Address, numbers: readonly number[]): Promise<Readings> {
    return this.read(address, ({ state }) => numbers.map((number) => premiseAt(state, number)));
  }

  recheck(address: Address, { kind, owner, ids }: Changed): Promise<void> {
    const changed = new Set(ids);
    return this.refresh(address, ({ state }) =>
      state.premises.filter(({ citation: it }) => it.kind === kind && it.owner === owner && changed.has(it.id)),
    );
  }

  async check(address: Address, { citations, via }: wire.CheckCitationsRequest): Promise<wire.CheckCitationsResponse> {
    await this.partition.execute(address, { kind: 'watch', citations });
    const circling = new Set(via.map(citationKey));
    const paths = citations.filter((citation) => !circling.has(citationKey(citation))).map(({ id }) => id);
    const basis: Choice = (run) =>
      new Set(paths.flatMap((path) => premisesBehindResult(run, path)).map((number) => premiseAt(run.state, number)));
    const standingsIn = (run: RunView): Standing[] =>
      citations.map((citation) => {
        const standing = standingOfResult(run, citation);
        // It has succeeded only since the watch began, so nobody would tell of its withdrawal.
        const isWatched = run.state.citedResults.has(resultKey({ path: citation.id, version: standing.version }));
        return standing.stands && !isWatched ? MISSING : standing;
      });
    const stand = (all: Standing[]): number => all.filter(({ stands }) => stands).length;
    // One of these may rest on another by way of a belief, which was told that the other stood. So a fall is checked again.
    for (let before = citations.length; ;) {
      await this.refresh(address, basis, [...via, ...citations]);
      const standings = await this.view(address, standingsIn);
      if (stand(standings) >= before || stand(standings) === 0) return { standings };
      before = stand(standings);
    }
  }

  /** An erased run decides nothing more, so its results are told of here. */
  async erased(address: Address): Promise<void> {
    const ids = await this.partition.read(address, ({ citedResults, untold }) => [
      ...[...citedResults.values()].map(({ path }) => path),
      ...untold,
    ]);
    if (ids.length > 0) await this.tellOf(address, ids);
  }

  async why(address: Address, { knownAtMs }: wire.TraceRequest): Promise<wire.TracedPart> {
    if (!knownAtMs) return this.view(address, (run) => whyOfRun(address.id, run));
    const { state, lastEvent } = await this.stateAt(address, knownAtMs);
    const ids = [...contentInUse(state)];
    const { content } = await this.partition.events(address, Math.max(0, lastEvent - 1), () => ids.splice(0));
    return whyOfRun(address.id, new RunView(state, content));
  }

  impact(address: Address, { citations }: wire.TraceRequest): Promise<wire.TracedPart> {
    return this.view(address, (run) => impactOnRun(address.id, run, citations));
  }

  private async stateAt(address: Address, atMs: number): Promise<{ state: RunState; lastEvent: number }> {
    const past = { state: initialState(), lastEvent: 0 };
    for (;;) {
      const { events } = await this.partition.events(address, past.lastEvent, () => []);
      const known = events.filter(({ timeMs }) => timeMs <= atMs);
      for (const { event, timeMs } of known) evolve(past.state, event, timeMs);
      past.lastEvent += known.length;
      if (known.length === 0 || known.length < events.length) return past;
    }
  }

  private async refresh(address: Address, choose: Choice, via?: Citation[]): Promise<void> {
    const readings = await this.read(address, choose, via);
    if (readings.size > 0) await this.partition.execute(address, { kind: 'read', readings });
  }

  private async read(address: Address, choose: Choice, via?: Citation[]): Promise<Readings> {
    const wanted = await this.view(address, (run) =>
      [...choose(run)].filter(mayChange).map(({ number, citation }) => ({ number, citation })),
    );
    const citations = wanted.map(({ citation }) => citation);
    const standings = await this.chain.check(address.tenant, citations, via);
    return new Map(wanted.map(({ number }, at) => [number, standings[at] ?? MISSING]));
  }

  private async tell(address: Address): Promise<void> {
    const ids = await this.partition.read(address, ({ untold }) => [...untold]);
    if (ids.length === 0) return;
    await this.tellOf(address, ids);
    await this.partition.execute(address, { kind: 'told', count: ids.length });
  }

  private tellOf({ tenant, id: owner }: Address, ids: string[]): Promise<void> {
    return this.chain.tell(tenant, { kind: CitationKind.WORK_RESULT, owner, ids });
  }

  private view<T>(address: Address, show: (run: RunView) => T): Promise<T> {
    return this.partition.read(address, (state, content) => show(new RunView(state, content)));
  }
}
