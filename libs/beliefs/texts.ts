// Users' free text, which is sealed: one content for each event, however many texts it has.
import { encode } from '#lib/contracts/codec.js';
import type { ContentId, ContentReader, Decision } from '#lib/contracts/decision.js';
import { StoredTexts } from '#lib/contracts/generated/premise/v1/belief_events.js';
import type { Text } from '#lib/contracts/generated/premise/v1/common.js';
import { checkSize, limits } from '#lib/contracts/limits.js';
import { fromText, toText } from '#lib/contracts/text.js';
import { checkCount, invalid } from './checks.js';

/** The text of a message that comes from outside. */
export function givenText(what: string, text: Text | undefined): string {
  let given: unknown;
  try {
    given = fromText(text);
  } catch {
    given = undefined;
  }
  if (typeof given !== 'string') throw invalid(`the exact JSON of ${what} is not a JSON string`);
  checkCount(`characters in ${what}`, given.length, limits.beliefTextChars);
  return given;
}

export class TextBatch {
  private readonly texts: Text[] = [];

  /** Gives its place. */
  add(text: string): number {
    return this.texts.push(toText(text));
  }

  store(decision: Decision): ContentId {
    if (this.texts.length === 0) return 0;
    const bytes = encode(StoredTexts, { texts: this.texts });
    checkSize("the workspace's text", decision.contentBytes + bytes.length, limits.workspaceBytes);
    // A workspace keeps its texts for good, and a slice would keep its whole slab with it.
    return decision.store(new Uint8Array(bytes));
  }
}

const decoded = new WeakMap<Uint8Array, Text[]>();

export function storedText(reader: ContentReader, content: ContentId, place: number): Text | undefined {
  if (!place) return undefined;
  const bytes = reader.read(content);
  const texts = decoded.get(bytes) ?? StoredTexts.decode(bytes).texts;
  decoded.set(bytes, texts);
  return texts[place - 1];
}
