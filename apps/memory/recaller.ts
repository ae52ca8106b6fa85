import { scopeNameOf } from '#lib/contracts/aggregate-ids.js';
import { MemoryClass } from '#lib/contracts/generated/premise/v1/memory.js';
import {
  RecallMethod,
  RecallResponse,
  type RecallRequest,
} from '#lib/contracts/generated/premise/v1/memory_service.js';
import { limits } from '#lib/contracts/limits.js';
import { fromText } from '#lib/contracts/text.js';
import type { Models } from '#lib/embeddings/index.js';
import type { Address } from '#lib/log/decider.js';
import { sightOf } from '#lib/memory/access.js';
import { checkLength, checkName, checkTime, checkValues, invalid } from '#lib/memory/checks.js';
import { importanceOf } from '#lib/memory/importance.js';
import { blendReranked } from '#lib/memory/ranking/index.js';
import { within } from '#lib/platform/clock.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { embedQuery } from './embed-query.js';
import { countUnembedded, type EmbeddingQueue } from './embedding-queue.js';
import { describer } from './queries/describe.js';
import { filterOf } from './queries/filter.js';
import { VectorQuery } from './queries/nearest.js';
import { SeriesReader } from './queries/readings.js';
import { latest, search, type Scored } from './queries/search.js';
import { consentsOf } from './queries/shelving.js';
import type { ScopeStore } from './scope-store.js';

const DEFAULT_K = 10;
/** How long a recall waits for a model that is loading, and for the vectors of records that have just been written. */
const MODEL_PATIENCE_MS = 10_000;
const VECTORS_PATIENCE_MS = 2_000;
const RERANKED = 20;
const MOST_COUNTED = 1_000;

/** Answers recalls for one partition's scopes. */
export class Recaller {
  constructor(
    private readonly store: ScopeStore,
    private readonly models: Models,
    private readonly queue: EmbeddingQueue | undefined,
  ) {}

  async recall(address: Address, request: RecallRequest): Promise<RecallResponse> {
    const { like, method, byImportance, asOfMs } = request;
    const query = fromText(request.query).trim();
    checkRecall(request, query);
    const k = request.k || DEFAULT_K;
    const notes: string[] = [];
    if (request.classes.includes(MemoryClass.USER) && !request.subject && !request.agent)
      notes.push('user records come back only when their subject is given');
    const isEmpty = await this.store.partition.read(address, ({ revision }) => revision === 0);
    if (isEmpty && !like) return RecallResponse.create({ notes: [`the scope "${scopeNameOf(address.id)}" is empty`] });
    const vector =
      query && method !== RecallMethod.LEXICAL ? await this.embed(address, query, method, notes) : undefined;
    const model = (vector && this.models.embedder?.model) ?? '';

    const { found, describe, nowMs, consented } = await this.store.read(address, async (reader, { policy }) => {
      const sight = sightOf(policy, request);
      const filter = filterOf(sight, request, reader.nowMs);
      const text = method === RecallMethod.VECTOR ? '' : query;
      let scored: Scored[];
      if (like) scored = await (await SeriesReader.of(reader, like.series, sight)).like(like, request, filter, k);
      else if (query || byImportance) scored = await search(reader, { text, vector, filter, k, broadly: byImportance });
      else scored = await latest(reader, filter, k);
      const lacking = model ? await countUnembedded(reader, model, MOST_COUNTED) : 0;
      if (lacking > 0)
        notes.push(
          `${lacking}${lacking < MOST_COUNTED ? '' : ' or more'} of the records have no vector yet, and are found only by their words`,
        );
      const all = scored.map(({ record }) => record);
      const isPersonal = sight.subject && sight.classes.includes(MemoryClass.USER);
      return {
        found: scored,
        describe: await describer(reader, scopeNameOf(address.id), all),
        nowMs: reader.nowMs,
        consented: isPersonal ? (await consentsOf(reader, [sight.subject])).length > 0 : false,
      };
    });

    const relevant = query && !like ? await this.reranked(query, found, request, notes) : found;
    const atMs = Math.min(asOfMs || nowMs, request.toMs ?? Infinity);
    const weigh = ({ record, score }: Scored): Scored => ({
      record,
      score: importanceOf(atMs - record.timeMs, score, record.surprise, request.halfLifeMs || undefined),
    });
    const ranked = byImportance ? relevant.map(weigh).sort((a, b) => b.score - a.score) : relevant;
    const results = ranked.slice(0, k).map(({ record, score }) => ({ memory: describe(record), score }));
    return { results, notes, model, position: this.store.partition.position, consented };
  }

  /** Undefined, with a note that says why, if recall is to be lexical. */
  private async embed(
    address: Address,
    query: string,
    method: RecallMethod,
    notes: string[],
  ): Promise<VectorQuery | undefined> {
    const { embedder } = this.models;
    const late = (): never => {
      throw new Error(embedder?.status().detail || 'the model is still loading');
    };
    try {
      if (!embedder) throw new Error('the embedding model is switched off');
      const [vector] = await within(this.store.log.env.clock, MODEL_PATIENCE_MS, embedQuery(embedder, query), late);
      if (!vector?.length) throw new Error('the embedding model refused the query');
      await this.queue?.drained(address, VECTORS_PATIENCE_MS);
      return new VectorQuery(embedder.model, vector);
    } catch (error) {
      if (method === RecallMethod.VECTOR)
        throw new PremiseError('refused', `there is no recall by vector: ${messageOf(error)}`);
      notes.push(`recall was lexical: ${messageOf(error)}`);
      return undefined;
    }
  }

  private async reranked(
    query: string,
    found: Scored[],
    { rerank }: RecallRequest,
    notes: string[],
  ): Promise<Scored[]> {
    const { reranker } = this.models;
    if (rerank && !reranker) notes.push('the results were not reranked: no reranker is set');
    if (!reranker || rerank === false || found.length < 2) return found;
    const top = found.slice(0, RERANKED);
    try {
      const scoring = reranker.score(
        query,
        top.map(({ record }) => fromText(record.stored?.body?.text)),
      );
      const scores = await within(this.store.log.env.clock, MODEL_PATIENCE_MS, scoring, () => {
        throw new Error(reranker.status().detail || 'it took too long');
      });
      const blended = blendReranked(
        top.map(({ score }) => score),
        scores,
      );
      return found
        .map(({ record, score }, index) => ({ record, score: blended[index] ?? score }))
        .sort((a, b) => b.score - a.score);
    } catch (error) {
      notes.push(`the results were not reranked: ${messageOf(error)}`);
      return found;
    }
  }
}

function checkRecall({ like, k, fromMs, toMs, asOfMs, subject, method, thread }: RecallRequest, query: string): void {
  checkLength('the query', query, limits.queryChars);
  checkName('the subject', subject, false);
  for (const [what, timeMs] of Object.entries({ from: fromMs, to: toMs, asOf: asOfMs, like: like?.timeMs }))
    checkTime(what, timeMs);
  if (k > limits.pageSize) throw new PremiseError('limit_exceeded', `k is ${k}; the limit is ${limits.pageSize}`);
  if (like && query) throw invalid('give either a query or a reading');
  if (like && thread) throw invalid('readings belong to no thread');
  if (like) checkName('the series', like.series);
  checkValues(like?.values ?? {});
  if (!(method in RecallMethod)) throw invalid('the method is lexical or vector');
  if ((fromMs ?? -Infinity) > (toMs ?? Infinity)) throw invalid('the window ends before it begins');
}
