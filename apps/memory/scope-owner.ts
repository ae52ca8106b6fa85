import type { Chain } from '#lib/chain/chain.js';
import { scopeNameOf } from '#lib/contracts/aggregate-ids.js';
import { MemoryClass, type Memory } from '#lib/contracts/generated/premise/v1/memory.js';
import type { ScopeEvent } from '#lib/contracts/generated/premise/v1/memory_events.js';
import type * as wire from '#lib/contracts/generated/premise/v1/memory_service.js';
import type { Models } from '#lib/embeddings/index.js';
import type { BusClient } from '#lib/log/bus/bus-client.js';
import type { Address, Listener } from '#lib/log/decider.js';
import { Errands } from '#lib/log/errands.js';
import { isSeenBy, sightOf } from '#lib/memory/access.js';
import { checkName } from '#lib/memory/checks.js';
import { windowOf } from '#lib/memory/importance.js';
import { recordNotFound } from '#lib/memory/revisions.js';
import { scopeDecider, type ScopeModel } from '#lib/memory/scope-decider.js';
import type { ScopeState } from '#lib/memory/state.js';
import type { Logger } from '#lib/platform/logger.js';
import { countUnembedded, EmbeddingQueue } from './embedding-queue.js';
import { Episodes } from './episodes.js';
import type { ErasureList } from './erasure-list.js';
import { countEvents } from './metrics.js';
import { describer } from './queries/describe.js';
import { filterOf } from './queries/filter.js';
import { SeriesReader } from './queries/readings.js';
import type { Bind, Found, ScopeReader } from './queries/scope-reader.js';
import { byIds } from './queries/shelving.js';
import { Recaller } from './recaller.js';
import { ScopeFeed } from './scope-feed.js';
import { ScopeLinks } from './scope-links.js';
import type { ScopeStore } from './scope-store.js';
import { ScopeWriter } from './scope-writer.js';
import { T } from './views/tables.js';

export interface ScopeOwnerOptions {
  readonly models: Models;
  readonly manager: BusClient;
  readonly chain: Chain;
  readonly secret: Uint8Array;
  readonly logger: Logger;
  readonly erasures?: ErasureList;
}

/** The scopes of one partition, for one term. */
export class ScopeOwner implements Listener<ScopeModel> {
  readonly writer: ScopeWriter;
  readonly recaller: Recaller;
  readonly feed: ScopeFeed;
  readonly episodes: Episodes;
  readonly links: ScopeLinks;
  private readonly queue: EmbeddingQueue | undefined;
  private readonly errands: Errands<ScopeModel>;

  constructor(
    private readonly store: ScopeStore,
    private readonly options: ScopeOwnerOptions,
  ) {
    const { models, secret, logger } = options;
    this.writer = new ScopeWriter(store, secret, options.erasures);
    this.queue = models.embedder && new EmbeddingQueue(store, models.embedder, logger);
    this.recaller = new Recaller(store, models, this.queue);
    this.feed = new ScopeFeed(store);
    this.episodes = new Episodes(store, this.writer, options);
    this.links = new ScopeLinks(store, options);
    this.errands = new Errands<ScopeModel>({
      ...{ partition: store.partition, clock: store.log.env.clock, logger, concurrency: 2 },
      owed: (address, { needsUpkeep, doomedKeys }) => [
        ...(needsUpkeep ? [{ id: 'upkeep', run: () => this.writer.keepUp(address, false) }] : []),
        ...(doomedKeys.length > 0 ? [{ id: 'keys', run: () => store.destroyKeys(address) }] : []),
      ],
    });
  }

  loaded(address: Address, state: ScopeState): void {
    if (scopeDecider.busy(state)) this.errands.review(address);
    this.episodes.changed(address, state);
    this.links.changed(address, state);
  }

  committed(address: Address, events: readonly ScopeEvent[], state: ScopeState): void {
    this.loaded(address, state);
    if (events.some(({ event }) => event?.$case === 'recordAdded')) this.queue?.add(address);
    this.feed.committed(address, events);
    countEvents(events);
  }

  versions(address: Address, { id, agent }: wire.GetMemoryRequest): Promise<Memory[]> {
    checkName('the id', id);
    return this.store.read(address, async (reader, { policy }) => {
      const versions = (await byIds(reader, [id]))
        .filter((version) => isSeenBy(policy, agent, version))
        .sort((a, b) => b.number - a.number);
      if (versions.length === 0) throw recordNotFound(id);
      return versions.map(await describer(reader, scopeNameOf(address.id), versions));
    });
  }

  window(address: Address, request: wire.GetWindowRequest): Promise<wire.GetWindowResponse> {
    const { series, thread, subject } = request;
    for (const [what, name] of Object.entries({ series, subject })) checkName(`the ${what}`, name, false);
    return this.store.read(address, async (reader, { policy }) => {
      const sight = sightOf(policy, { ...request, classes: [MemoryClass.WORKING] });
      const reach = 2 * policy.windowSize;
      const stream = series ? await SeriesReader.of(reader, series, sight) : undefined;
      const working = filterOf(sight, { candidates: true, thread }, reader.nowMs);
      const { latest, count } = stream
        ? { latest: await stream.latest(reach), count: stream.count }
        : await latestOf(reader, working, reach);
      const held = windowOf(latest, policy.windowSize);
      const records = held.map(await describer(reader, scopeNameOf(address.id), held));
      return { records, archived: count - held.length, position: this.store.partition.position };
    });
  }

  describe(address: Address): Promise<wire.Scope> {
    const { embedder } = this.options.models;
    return this.store.read(address, async (reader, { live, policy, policyVersion }) => {
      const unembedded = embedder ? await countUnembedded(reader, embedder.model) : 0;
      if (unembedded > 0) this.queue?.add(address);
      const { state = 'off', detail = '' } = embedder?.status() ?? {};
      const model = { model: embedder?.model ?? '', modelState: state, modelDetail: detail };
      return { name: scopeNameOf(address.id), records: live, policy, policyVersion, unembedded, ...model };
    });
  }
}

async function latestOf(
  reader: ScopeReader,
  filter: (bind: Bind) => string,
  reach: number,
): Promise<{ latest: Found[]; count: number }> {
  const latest = await reader.records(
    (bind) => `${filter(bind)} AND NOT r.archived ORDER BY r.time_ms DESC, r.number DESC LIMIT ${reach}`,
  );
  const [row] = await reader.query<{ count: number }>(
    (bind) => `SELECT count(*)::int FROM ${T.records} r WHERE r.scope = $1 AND ${filter(bind)}`,
  );
  return { latest, count: row?.count ?? 0 };
}
