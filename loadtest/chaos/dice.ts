import { hash } from 'node:crypto';

/** Choices that a seed fixes. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: string) {}

  pick<T>(items: readonly T[]): T {
    return items[this.next() % items.length] as T;
  }

  shuffled<T>(items: readonly T[]): T[] {
    return items
      .map((item) => ({ item, rank: this.next() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  }

  private next(): number {
    return hash('sha256', `${this.seed} ${this.throws++}`, 'buffer').readUInt32BE();
  }
}
