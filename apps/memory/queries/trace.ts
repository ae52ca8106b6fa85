// A scope's part of `why` and `impact`.
import { citedNodeKey, FragmentDraft, nodeKey, type NodeDraft } from '#lib/contracts/chain-fragment.js';
import type { TracedPart, TraceRequest } from '#lib/contracts/generated/premise/v1/chain_calls.js';
import { CitationKind, type Citation } from '#lib/contracts/generated/premise/v1/common.js';
import { MemoryStatus } from '#lib/contracts/generated/premise/v1/memory.js';
import { limits } from '#lib/contracts/limits.js';
import { fromText } from '#lib/contracts/text.js';
import { citedVersion, standingOf } from '#lib/memory/standing.js';
import { T } from '../views/tables.js';
import type { Found, ScopeReader } from './scope-reader.js';
import { byIds } from './shelving.js';

/** The versions of each of these records, oldest first, as they were known at a time. */
export async function versionsById(
  reader: ScopeReader,
  named: readonly { id: string }[],
  knownAtMs: number = Infinity,
): Promise<Map<string, Found[]>> {
  const versions = new Map<string, Found[]>();
  const found = await byIds(reader, [...new Set(named.map(({ id }) => id))]);
  for (const record of found.filter((it) => it.learnedAtMs <= knownAtMs).sort((a, b) => a.number - b.number)) {
    const endedLater = record.endedAtMs > knownAtMs && record.status !== MemoryStatus.FORGOTTEN;
    const then = endedLater ? { ...record, status: MemoryStatus.CURRENT } : record;
    versions.set(record.id, [...(versions.get(record.id) ?? []), then]);
  }
  return versions;
}

function nodeOf(owner: string, record: Found, versions: readonly Found[], nowMs: number): NodeDraft {
  const { id: name, version, stored } = record;
  const { stands, status } = standingOf(versions, version, nowMs);
  return { kind: 'memory', owner, name, version, status, fallen: !stands, text: fromText(stored?.body?.text) };
}

export async function whyInScope(reader: ScopeReader, owner: string, request: TraceRequest): Promise<TracedPart> {
  const draft = new FragmentDraft();
  const atMs = request.knownAtMs || Infinity;
  const versions = await versionsById(reader, request.citations, atMs);
  const drawn = request.citations.flatMap((citation) => {
    const record = citedVersion(versions.get(citation.id) ?? [], citation.version);
    return record ? [{ key: citedNodeKey(citation), record }] : [];
  });
  const cited = new Map(
    (await reader.byNumbers(drawn.flatMap(({ record }) => record.cites))).map((it) => [it.number, it]),
  );
  for (const { key, record } of drawn) {
    draft.add(nodeOf(owner, record, versions.get(record.id) ?? [], Math.min(atMs, reader.nowMs)), key);
    for (const { id, version } of record.cites.flatMap((number) => cited.get(number) ?? []))
      draft.cite(key, { kind: CitationKind.MEMORY, owner, id, version });
    const { uri, line, quote } = record.stored?.body?.source ?? {};
    if (uri)
      draft.link(
        key,
        draft.add({ kind: 'source', owner: '', name: line ? `${uri}:${line}` : uri, text: fromText(quote) }),
      );
  }
  return draft.finish();
}

/** These records, and the live ones that are derived from them. */
export async function impactInScope(
  reader: ScopeReader,
  owner: string,
  citations: readonly Citation[],
): Promise<TracedPart> {
  const draft = new FragmentDraft();
  const keys = new Map<number, string>();
  let level = [...(await versionsById(reader, citations)).values()].flatMap((all) => citedVersion(all, 0) ?? []);
  while (level.length > 0) {
    for (const record of level) {
      const key = draft.add(nodeOf(owner, record, [record], reader.nowMs), nodeKey('memory', owner, record.id));
      draft.goOn({ kind: CitationKind.MEMORY, owner, id: record.id, version: 0 });
      keys.set(record.number, key);
    }
    draft.truncated = keys.size >= limits.chainNodes;
    const numbers = level.map(({ number }) => number);
    const citers = await reader.records(
      (
        bind,
      ) => `r.number IN (SELECT citer FROM ${T.citations} WHERE scope = $1 AND cited = ANY(${bind(numbers)}::bigint[]))
        AND r.status IN (${MemoryStatus.CURRENT}, ${MemoryStatus.CANDIDATE}, ${MemoryStatus.COMPACTED})
        ORDER BY r.number LIMIT ${Math.max(0, limits.chainNodes - keys.size)}`,
    );
    for (const { id, cites } of citers)
      for (const cited of cites.flatMap((number) => keys.get(number) ?? []))
        draft.link(nodeKey('memory', owner, id), cited);
    level = citers.filter(({ number }) => !keys.has(number));
  }
  return draft.finish();
}
