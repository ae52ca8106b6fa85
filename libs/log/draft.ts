import type { ContentId, ContentReader, Decision, SealingKey } from '#lib/contracts/decision.js';
import type { Content } from '#lib/contracts/generated/premise/v1/log.js';
import type { Address } from './decider.js';
import { BUNDLED_CONTENT_BYTES, contentId, INLINE_CONTENT_BYTES } from './format.js';
import { prepareUpload, type Upload } from './objects.js';
import { keyedDigest, seal } from './seal.js';

const NONE = new Uint8Array();

/** What content counts for, against its aggregate's limit. */
export function storedSize({ place }: Content): number {
  if (place?.$case === 'bundledBytes') return place.value;
  return place?.$case === 'object' ? place.value.sizeBytes : (place?.value.length ?? 0);
}

/** What a draft uses of its aggregate. */
interface Drafted extends ContentReader {
  readonly address: Address;
  readonly image: { readonly lastEvent: number; contentBytes: number };
  readonly contents: Map<ContentId, Uint8Array>;
}

/** A commit while it is being decided. */
export class Draft implements Decision {
  readonly contents: Content[] = [];
  readonly uploads: Upload[] = [];
  readonly underOwnKeys = new Map<ContentId, Uint8Array>();
  readonly firstEvent: number;
  private readonly bundled: Uint8Array[] = [];

  constructor(
    private readonly aggregate: Drafted,
    private readonly secret: () => Uint8Array,
    readonly nowMs: number,
    readonly formatLevel: number,
    readonly random: () => number,
  ) {
    this.firstEvent = aggregate.image.lastEvent + 1;
  }

  get eventCount(): number {
    return this.aggregate.image.lastEvent;
  }

  get contentBytes(): number {
    return this.aggregate.image.contentBytes;
  }

  read(id: ContentId): Uint8Array {
    return this.aggregate.read(id);
  }

  store(content: Uint8Array, key?: SealingKey): ContentId {
    const id = contentId(this.firstEvent, this.contents.length);
    const stored = { key: key?.ref, place: this.place(content, key) };
    this.contents.push(stored);
    if (key) {
      this.underOwnKeys.set(id, content);
      return id;
    }
    // A slice of a received message would keep the whole of that message in memory.
    const isSlice = content.buffer.byteLength > content.length + Buffer.poolSize;
    this.aggregate.contents.set(id, isSlice ? Buffer.from(content) : content);
    this.aggregate.image.contentBytes += storedSize(stored);
    return id;
  }

  digest(text: string): string {
    return keyedDigest(this.secret(), `digest:${text}`).toString('hex');
  }

  /** Empty if it has no small content. */
  sealBundle(): Uint8Array {
    return this.bundled.length > 0 ? seal(this.secret(), Buffer.concat(this.bundled)) : NONE;
  }

  /** Takes back content that no event came to name. */
  discard(): void {
    for (const [slot, content] of this.contents.entries()) {
      if (content.key) continue;
      this.aggregate.contents.delete(contentId(this.firstEvent, slot));
      this.aggregate.image.contentBytes -= storedSize(content);
    }
  }

  private place(content: Uint8Array, key: SealingKey | undefined): Content['place'] {
    const secret = key?.secret ?? this.secret();
    if (!key && content.length <= BUNDLED_CONTENT_BYTES) {
      this.bundled.push(content);
      return { $case: 'bundledBytes', value: content.length };
    }
    const sealed = seal(secret, content);
    if (content.length <= INLINE_CONTENT_BYTES) return { $case: 'sealed', value: sealed };
    const upload = prepareUpload(this.aggregate.address.tenant, sealed);
    this.uploads.push(upload);
    return { $case: 'object', value: upload.object };
  }
}
