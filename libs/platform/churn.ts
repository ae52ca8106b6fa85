// Collections for entries that come and go thousands of times a second.
//
// When V8 resizes a Map, the old table keeps its entries and a link to the new one. Once a table has reached the old
// generation, that chain keeps all that the Map ever holds alive until a full collection. A new Map ends the chain.

const LEAST_DELETIONS = 64;

/** A Map for the long-lived holder of short-lived entries. A loop skips those that are added while it runs. */
export class ChurnMap<Key, Value> {
  private map = new Map<Key, Value>();
  private deletions = 0;

  get size(): number {
    return this.map.size;
  }

  has(key: Key): boolean {
    return this.map.has(key);
  }

  get(key: Key): Value | undefined {
    return this.map.get(key);
  }

  set(key: Key, value: Value): void {
    this.map.set(key, value);
  }

  delete(key: Key): void {
    if (!this.map.delete(key) || ++this.deletions < LEAST_DELETIONS + 2 * this.map.size) return;
    this.map = new Map(this.map);
    this.deletions = 0;
  }

  clear(): void {
    this.map = new Map();
  }

  *[Symbol.iterator](): Generator<[Key, Value]> {
    for (const key of [...this.map.keys()]) if (this.map.has(key)) yield [key, this.map.get(key) as Value];
  }

  *values(): Generator<Value> {
    for (const [, value] of this) yield value;
  }
}

/** The same as a Set. */
export class ChurnSet<Item> {
  private readonly items = new ChurnMap<Item, Item>();

  get size(): number {
    return this.items.size;
  }

  has(item: Item): boolean {
    return this.items.has(item);
  }

  add(item: Item): void {
    this.items.set(item, item);
  }

  delete(item: Item): void {
    this.items.delete(item);
  }

  clear(): void {
    this.items.clear();
  }

  [Symbol.iterator](): Generator<Item> {
    return this.items.values();
  }
}
