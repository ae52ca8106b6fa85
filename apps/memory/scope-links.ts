import { TOLD_AT_ONCE, type Chain } from '#lib/chain/chain.js';
import { scopeNameOf } from '#lib/contracts/aggregate-ids.js';
import { MISSING } from '#lib/contracts/citations.js';
import type * as wire from '#lib/contracts/generated/premise/v1/chain_calls.js';
import { CitationKind } from '#lib/contracts/generated/premise/v1/common.js';
import type { Address } from '#lib/log/decider.js';
import { Errands } from '#lib/log/errands.js';
import type { ScopeModel } from '#lib/memory/scope-decider.js';
import { standingOf } from '#lib/memory/standing.js';
import type { ScopeState } from '#lib/memory/state.js';
import type { Logger } from '#lib/platform/logger.js';
import { impactInScope, versionsById, whyInScope } from './queries/trace.js';
import type { ScopeStore } from './scope-store.js';
import { T } from './views/tables.js';

/** One partition's scopes as links of the chain: they answer for their records, and tell of each withdrawal. */
export class ScopeLinks {
  private readonly errands: Errands<ScopeModel>;

  constructor(
    private readonly store: ScopeStore,
    private readonly options: { readonly chain: Chain; readonly logger: Logger },
  ) {
    this.errands = new Errands<ScopeModel>({
      ...{ partition: store.partition, clock: store.log.env.clock, logger: options.logger },
      owed: (address, { untold }) => (untold.length > 0 ? [{ id: 'tell', run: () => this.tell(address) }] : []),
    });
  }

  changed(address: Address, { untold }: ScopeState): void {
    if (untold.length > 0) this.errands.review(address);
  }

  /** The command's append shows that this is still the owner. */
  async check(address: Address, { citations }: wire.CheckCitationsRequest): Promise<wire.CheckCitationsResponse> {
    await this.store.partition.execute(address, { kind: 'watch' });
    return this.store.read(address, async (reader, { isWatched }) => {
      const versions = await versionsById(reader, citations);
      const nowMs = Math.max(reader.nowMs, this.store.partition.nowMs);
      return {
        standings: citations.map(({ id, version }) =>
          isWatched ? standingOf(versions.get(id) ?? [], version, nowMs) : MISSING,
        ),
      };
    });
  }

  why(address: Address, request: wire.TraceRequest): Promise<wire.TracedPart> {
    return this.store.read(address, (reader) => whyInScope(reader, scopeNameOf(address.id), request));
  }

  impact(address: Address, { citations }: wire.TraceRequest): Promise<wire.TracedPart> {
    return this.store.read(address, (reader) => impactInScope(reader, scopeNameOf(address.id), citations));
  }

  private async tell(address: Address): Promise<void> {
    const { store } = this;
    for (;;) {
      const numbers = await store.partition.read(address, ({ untold }) => untold.slice(0, TOLD_AT_ONCE));
      if (numbers.length === 0) return;
      const rows = await store.read(address, (reader) =>
        reader.query<{ id: string }>(
          (bind) =>
            `SELECT DISTINCT id FROM ${T.records} WHERE scope = $1 AND number = ANY(${bind(numbers)}::bigint[])`,
        ),
      );
      const changed = { kind: CitationKind.MEMORY, owner: scopeNameOf(address.id), ids: rows.map(({ id }) => id) };
      await this.options.chain.tell(address.tenant, changed);
      await store.partition.execute(address, { kind: 'told', count: numbers.length });
    }
  }
}
