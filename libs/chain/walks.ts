// `why` and `impact`: each owner draws its own part, and the parts are joined here.
import { citedNodeKey, unversioned } from '#lib/contracts/chain-fragment.js';
import { CHAIN_HOLD_MS, citedMethods, citerMethods } from '#lib/contracts/chain-methods.js';
import { byOwner, citationKey, describeWithdrawal, MISSING } from '#lib/contracts/citations.js';
import type { TracedPart } from '#lib/contracts/generated/premise/v1/chain_calls.js';
import type { ChainGraph } from '#lib/contracts/generated/premise/v1/chain_service.js';
import { CitationKind, type Citation } from '#lib/contracts/generated/premise/v1/common.js';
import { limits } from '#lib/contracts/limits.js';
import { callMethod, headsOf } from '#lib/log/bus/caller.js';
import { hasCode, PremiseError } from '#lib/platform/errors.js';
import { withoutForgotten } from './forgotten.js';
import { JoinedGraph } from './joined-graph.js';
import { callOwner, CITERS, type Buses } from './services.js';

/** Long enough for a partition to change owner. */
const PATIENCE_MS = 10_000;
const OWNERS_AT_ONCE = 32;

type Owner = Pick<Citation, 'kind' | 'owner'>;

export class ChainWalks {
  constructor(
    private readonly buses: Buses,
    readonly tenant: string,
  ) {}

  async why(subject: Citation, knownAtMs: number): Promise<ChainGraph> {
    const graph = new JoinedGraph(citedNodeKey(subject), 'down');
    const cited = new Map<string, Citation>();
    for (let wanted = [subject]; wanted.length > 0;) {
      const asks = byOwner(wanted).map((group) => async () => {
        const fragment = await this.ask('why', group[0] as Citation, group, knownAtMs).catch((error: unknown) => {
          if (group[0] === subject || !hasCode(error, 'content_erased')) throw error;
          for (const citation of group) graph.addAbsent(citation, 'erased');
        });
        for (const citation of fragment?.onward ?? []) cited.set(citedNodeKey(citation), citation);
        graph.join(fragment?.graph);
      });
      await inTurns(asks);
      if (!graph.hasSubject) throw notFound(subject);
      for (const citation of wanted) graph.addAbsent(citation, MISSING.status);
      wanted = graph.undescribed().flatMap((key) => cited.get(key) ?? []);
    }
    return withoutForgotten(graph.finish());
  }

  async impact(given: Citation): Promise<ChainGraph> {
    const subject = unversioned(given);
    const graph = new JoinedGraph(citedNodeKey(subject), 'up');
    const falling = new Map<string, Citation>();
    for (let owners: Owner[] = [subject]; owners.length > 0;) {
      const citations = falling.size > 0 ? [...falling.values()] : [subject];
      const fresh: Citation[] = [];
      const asks = owners.map((owner) => async () => {
        if (graph.isFull) return void (graph.truncated = true);
        const fragment = await this.ask('impact', owner, citations, 0).catch((error: unknown) => {
          if (owner === subject || !hasCode(error, 'content_erased')) throw error;
        });
        graph.join(fragment?.graph);
        for (const citation of fragment?.onward ?? []) {
          if (falling.has(citationKey(citation))) continue;
          falling.set(citationKey(citation), citation);
          fresh.push(citation);
        }
      });
      await inTurns(asks);
      if (!graph.hasSubject) throw notFound(subject);
      owners = await this.citersOf(fresh, graph);
    }
    return withoutForgotten(graph.finish());
  }

  private ask(
    name: 'why' | 'impact',
    { kind, owner }: Owner,
    citations: Citation[],
    knownAtMs: number,
  ): Promise<TracedPart | undefined> {
    const target = { tenant: this.tenant, kind, owner, patienceMs: PATIENCE_MS };
    return callOwner(this.buses, citedMethods[name], target, { citations, knownAtMs }).catch((error: unknown) => {
      if (hasCode(error, 'not_found')) return undefined;
      throw error;
    });
  }

  private async citersOf(citations: readonly Citation[], graph: JoinedGraph): Promise<Owner[]> {
    const { tenant } = this;
    const options = { patienceMs: PATIENCE_MS, holdMs: CHAIN_HOLD_MS };
    const found: Owner[] = [];
    for (const { service, kind } of citations.length > 0 ? CITERS : []) {
      const bus = this.buses[service];
      if (!(await bus.hasStarted())) continue;
      const positions = await headsOf(bus, tenant, options);
      const names = new Set<string>();
      for (const group of byOwner(citations)) {
        const query = { ...(group[0] as Citation), ids: group.map(({ id }) => id), after: '', positions };
        const page = await callMethod(bus, citerMethods.citers, { tenant }, query, options);
        for (const name of page.names) names.add(name);
        graph.truncated ||= page.truncated;
      }
      found.push(...[...names].slice(0, limits.chainNodes).map((owner) => ({ kind, owner })));
    }
    return found;
  }
}

async function inTurns(asks: (() => Promise<unknown>)[]): Promise<void> {
  for (let next = 0; next < asks.length; next += OWNERS_AT_ONCE)
    await Promise.all(asks.slice(next, next + OWNERS_AT_ONCE).map((ask) => ask()));
}

function notFound(citation: Citation): PremiseError {
  const isRun = citation.kind === CitationKind.WORK_RESULT && !citation.id;
  const message = isRun ? 'there is no run with that id' : describeWithdrawal({ citation, status: MISSING.status });
  return new PremiseError('not_found', message);
}
