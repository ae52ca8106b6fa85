import { systemClock } from '#lib/platform/clock.js';
import { BATCH_BYTES } from '../format.js';

/** A generous bound on what an item adds to a message besides its body. */
const ITEM_OVERHEAD_BYTES = 2_048;

/** Gathers what is sent to each subject within one turn of the event loop, and sends it as one message. */
export class Batcher<Item extends { body: Uint8Array }> {
  private waiting = new Map<string, { items: Item[]; bytes: number }>();

  constructor(private readonly send: (subject: string, items: Item[]) => void) {}

  add(subject: string, item: Item, extraBytes: number = 0): void {
    if (this.waiting.size === 0) systemClock.soon(() => this.flush());
    const bytes = item.body.length + extraBytes + ITEM_OVERHEAD_BYTES;
    const batch = this.waiting.get(subject);
    if (batch && batch.bytes + bytes <= BATCH_BYTES) {
      batch.items.push(item);
      batch.bytes += bytes;
      return;
    }
    if (batch) this.send(subject, batch.items);
    this.waiting.set(subject, { items: [item], bytes });
  }

  flush(): void {
    const batches = this.waiting;
    this.waiting = new Map();
    for (const [subject, { items }] of batches) this.send(subject, items);
  }
}
