import { expect, it } from 'vitest';
import { BoundedLabel, BoundedLabelPair, OTHER } from './bounded-label.js';

it('keeps the first values, and gives one name to all that follow and to any that is long', () => {
  const label = new BoundedLabel(2);
  const values = ['x'.repeat(201), 'a', 'b', 'c', 'a', 'd', 'b'];
  expect(values.map((value) => label.of(value))).toEqual([OTHER, 'a', 'b', OTHER, 'a', OTHER, 'b']);
});

it("lets no tenant use up another's names", () => {
  const labels = new BoundedLabelPair(2, 3);
  const flood = Array.from({ length: 1_000 }, (_, n) => labels.of('noisy', `tool${n}`).join());
  expect(new Set(flood).size).toBe(4);
  expect(labels.of('quiet', 'refund')).toEqual(['quiet', 'refund']);
  expect(labels.of('third', 'refund')).toEqual([OTHER, OTHER]);
});
