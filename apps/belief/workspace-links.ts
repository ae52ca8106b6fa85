import { citedBy, citersOf, hasUnchecked, standingOf } from '#lib/beliefs/links.js';
import { findNode, nodeAt, type WorkspaceState } from '#lib/beliefs/state.js';
import { sourcesOf } from '#lib/beliefs/views/explain.js';
import { stateAt, type History } from '#lib/beliefs/views/history.js';
import { formerGrounds, impactInWorkspace, whyInWorkspace } from '#lib/beliefs/views/trace.js';
import type { WorkspaceCommand, WorkspaceModel } from '#lib/beliefs/workspace-decider.js';
import { TOLD_AT_ONCE, type Chain, type Changed } from '#lib/chain/chain.js';
import { workspaceNameOf } from '#lib/contracts/aggregate-ids.js';
import { citationKey, hasOwner, isMissing, MISSING, problemWithCitation } from '#lib/contracts/citations.js';
import type * as wire from '#lib/contracts/generated/premise/v1/chain_calls.js';
import { CitationKind, type Citation } from '#lib/contracts/generated/premise/v1/common.js';
import type { Address } from '#lib/log/decider.js';
import { Errands } from '#lib/log/errands.js';
import type { Aggregates } from '#lib/log/kinds.js';
import type { Clock } from '#lib/platform/clock.js';
import type { Logger } from '#lib/platform/logger.js';
import { refuseCircles, type Why } from './circles.js';

const CHECKED_AT_ONCE = 1_000;

export interface WorkspaceLinksOptions {
  readonly chain: Chain;
  readonly why: Why;
  readonly clock: Clock;
  readonly logger: Logger;
}

/** One partition's workspaces as links of the chain: they check what their evidence cites, and answer for their hypotheses. */
export class WorkspaceLinks {
  private readonly errands: Errands<WorkspaceModel>;
  private readonly chain: Chain;
  private readonly trace: Why;

  constructor(
    private readonly partition: Aggregates<WorkspaceModel>,
    private readonly history: (address: Address) => History,
    { chain, why, clock, logger }: WorkspaceLinksOptions,
  ) {
    this.chain = chain;
    this.trace = why;
    this.errands = new Errands<WorkspaceModel>({
      ...{ partition, clock, logger },
      owed: (address, state) => [
        ...(hasUnchecked(state) ? [{ id: `check ${state.lastChecked}`, run: () => this.checkNew(address) }] : []),
        ...(state.untold.length > 0 ? [{ id: 'tell', run: () => this.tell(address) }] : []),
      ],
    });
  }

  review(address: Address, state: WorkspaceState): void {
    if (hasUnchecked(state) || state.untold.length > 0) this.errands.review(address);
  }

  /** Gives a report the standings of what it cites, so that the rules can refuse one that rests on nothing. */
  async withStandings({ tenant, id }: Address, command: WorkspaceCommand): Promise<WorkspaceCommand> {
    if (command.kind !== 'report') return command;
    const cited = command.request.evidence.flatMap(({ cites }) => cites);
    const citations = cited.filter((citation) => hasOwner(citation) && !problemWithCitation(citation));
    if (citations.length === 0) return command;
    const answers = await this.chain.check(tenant, citations);
    const standings = new Map(citations.map((citation, at) => [citationKey(citation), answers[at] ?? MISSING]));
    const standing = citations.filter((_, at) => answers[at]?.stands);
    await refuseCircles(workspaceNameOf(id), command.request.evidence, standing, (ground) =>
      this.trace(tenant, ground),
    );
    return { ...command, request: { ...command.request, standings } };
  }

  /** It answers only from a state all of whose sources it has checked since the request came. */
  async check(address: Address, { citations, via }: wire.CheckCitationsRequest): Promise<wire.CheckCitationsResponse> {
    await this.partition.execute(address, { kind: 'watch', request: { ids: citations.map(({ id }) => id) } });
    const circling = new Set(via.map(citationKey));
    const followed = citations.filter((citation) => !circling.has(citationKey(citation)));
    const checked = new Set<string>();
    for (let before = ''; ;) {
      const { standings, sources } = await this.partition.read(address, (state) => ({
        standings: citations.map((citation) => standingOf(state, citation)),
        sources: sourcesOf(
          state,
          state.byCited.size > 0 ? followed.flatMap(({ id }) => findNode(state, id) ?? []) : [],
        ),
      }));
      // One of these may rest on another by way of a source, which was told how the other stood before it changed.
      const versions = standings.map(({ version }) => version).join();
      if (versions !== before)
        for (const source of sources) if (source.kind !== CitationKind.MEMORY) checked.delete(citationKey(source));
      before = versions;
      const unchecked = sources.filter((source) => hasOwner(source) && !checked.has(citationKey(source)));
      if (unchecked.length === 0) return { standings };
      for (const source of unchecked) checked.add(citationKey(source));
      await this.withdrawFallen(address, unchecked, { via: [...via, ...citations] });
    }
  }

  async recheck(address: Address, { kind, owner, ids }: Changed): Promise<void> {
    const changed = new Set(ids);
    const cited = await this.partition.read(address, (state) =>
      citedBy(ids.flatMap((id) => citersOf(state, { kind, owner, id }))),
    );
    await this.withdrawFallen(
      address,
      cited.filter((it) => it.kind === kind && it.owner === owner && changed.has(it.id)),
    );
  }

  async why(address: Address, { citations, knownAtMs }: wire.TraceRequest): Promise<wire.TracedPart> {
    const { partition } = this;
    const past = knownAtMs ? await stateAt(this.history(address), { knownAtMs, validAtMs: 0 }) : undefined;
    const left = await partition.read(address, (state) =>
      citations.filter(({ id, version }) => version > 0 && version < (findNode(past ?? state, id)?.version ?? 0)),
    );
    const former = await formerGrounds(left.length > 0 ? this.history(address) : [], left);
    return partition.read(address, (state, reader) =>
      whyInWorkspace({ state: past ?? state, reader }, workspaceNameOf(address.id), citations, former),
    );
  }

  impact(address: Address, { citations }: wire.TraceRequest): Promise<wire.TracedPart> {
    return this.partition.read(address, (state, reader) =>
      impactInWorkspace({ state, reader }, workspaceNameOf(address.id), citations),
    );
  }

  /** A withdrawal between a report's own check and its commit is found here. */
  private async checkNew(address: Address): Promise<void> {
    const { cited, through } = await this.partition.read(address, ({ evidence, lastChecked, lastCiting }) => {
      const last = Math.min(lastCiting, lastChecked + CHECKED_AT_ONCE);
      return { cited: citedBy(evidence.slice(lastChecked, last)), through: last };
    });
    await this.withdrawFallen(address, cited, { through });
  }

  /** What its owner does not have is left alone: an imported workspace cites things of another installation. */
  private async withdrawFallen(
    address: Address,
    citations: readonly Citation[],
    { via, through = 0 }: { via?: Citation[]; through?: number } = {},
  ): Promise<void> {
    const standings = await this.chain.check(address.tenant, citations, via);
    const fallen = citations.filter((_, at) => standings[at]?.stands === false && !isMissing(standings[at]));
    if (fallen.length > 0 || through > 0)
      await this.partition.execute(address, { kind: 'withdraw', request: { fallen, through } });
  }

  private async tell(address: Address): Promise<void> {
    for (;;) {
      const ids = await this.partition.read(address, (state) =>
        state.untold.slice(0, TOLD_AT_ONCE).map((number) => nodeAt(state, number).id),
      );
      if (ids.length === 0) return;
      await this.chain.tell(address.tenant, { kind: CitationKind.BELIEF, owner: workspaceNameOf(address.id), ids });
      await this.partition.execute(address, { kind: 'told', request: { count: ids.length } });
    }
  }
}
