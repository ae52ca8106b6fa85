import { expect, it } from 'vitest';
import { limits } from '#lib/contracts/limits.js';
import { LaneCount } from './lane-count.js';

it('refuses new versions past the limit, until old ones have gone unused', () => {
  let nowMs = 0;
  const count = new LaneCount(() => nowMs);
  const all = Array.from({ length: limits.tenantLanes }, (_, n) => ({ name: 'job', version: String(n) }));
  const another = [{ name: 'job', version: 'new' }];
  const leave = count.admit('a', all);
  count.admit('a', all.slice(0, 1));
  count.admit('b', another);
  nowMs += 3_600_000;
  expect(() => count.admit('a', another)).toThrow('at most 2000 names and versions');
  leave();
  expect(() => count.admit('a', another)).toThrow('at most');
  nowMs += 600_001;
  expect(() => count.admit('a', another)).not.toThrow();
});
