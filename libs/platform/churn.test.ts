import { expect, it } from 'vitest';
import { ChurnMap, ChurnSet } from './churn.js';

it('holds what a Map holds, in its order, through many renewals', () => {
  const [churn, plain] = [new ChurnMap<number, number>(), new Map<number, number>()];
  for (let turn = 0; turn < 5_000; turn++) {
    for (const map of [churn, plain]) {
      map.set((turn * 7) % 101, turn);
      map.delete((turn * 13) % 97);
    }
    if (turn % 50 === 0) expect([churn.size, ...churn]).toEqual([plain.size, ...plain]);
  }
});

it('leaves out of a loop what the loop deletes, even across a renewal', () => {
  const set = new ChurnSet<number>();
  for (let item = 0; item < 1_000; item++) set.add(item);
  const seen: number[] = [];
  for (const item of set) {
    seen.push(item);
    set.delete(item);
    set.delete(item + 1);
  }
  expect([set.size, seen]).toEqual([0, Array.from({ length: 500 }, (_, index) => 2 * index)]);
});
