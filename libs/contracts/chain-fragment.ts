import { citationKey } from './citations.js';
import type { TracedPart } from './generated/premise/v1/chain_calls.js';
import type { ChainEdge, ChainNode } from './generated/premise/v1/chain_service.js';
import { CitationKind, type Citation } from './generated/premise/v1/common.js';
import { toText, truncate } from './text.js';

const TEXT_CHARS = 400;

export type NodeDraft = Pick<ChainNode, 'kind' | 'owner' | 'name'> &
  Partial<Pick<ChainNode, 'version' | 'status' | 'fallen'>> & { text?: string };

export function nodeKey(kind: string, owner: string, name: string, version: number = 0): string {
  return JSON.stringify([kind, owner, name, version]);
}

/** Each version of a memory is a node of its own. A belief or a step is one node, whatever its version. */
export function citedNodeKey({ kind, owner, id, version }: Citation): string {
  if (kind === CitationKind.WORK_RESULT) return id ? nodeKey('step', owner, id) : nodeKey('run', owner, owner);
  return nodeKey(CitationKind[kind].toLowerCase(), owner, id, kind === CitationKind.MEMORY ? version : 0);
}

/** An `impact` is about every version. */
export function unversioned(citation: Citation): Citation {
  return { ...citation, version: 0 };
}

/** One owner's part of a `why` or an `impact`, while it is drawn. */
export class FragmentDraft {
  truncated = false;
  readonly nodes = new Map<string, ChainNode>();
  readonly edges = new Map<string, ChainEdge>();
  readonly onward = new Map<string, Citation>();

  /** Gives the node's key. */
  add({ text, ...node }: NodeDraft, key: string = nodeKey(node.kind, node.owner, node.name)): string {
    const shown = text ? toText(truncate(text, TEXT_CHARS)) : undefined;
    this.nodes.set(key, { id: key, version: 0, status: '', fallen: false, ...node, text: shown });
    return key;
  }

  link(from: string, to: string): void {
    if (from !== to) this.edges.set(from + to, { from, to });
  }

  /** Links to a node that its own owner will describe. */
  cite(from: string, citation: Citation): void {
    const { kind, owner, id: name } = citation;
    this.link(from, citedNodeKey(citation));
    if (kind === CitationKind.SOURCE) this.add({ kind: 'source', owner, name });
    else this.goOn(citation);
  }

  goOn(citation: Citation): void {
    this.onward.set(citationKey(citation), { ...citation });
  }

  finish(): TracedPart {
    const { nodes, edges, truncated, onward } = this;
    return {
      graph: { nodes: [...nodes.values()], edges: [...edges.values()], truncated },
      onward: [...onward.values()],
    };
  }
}
