import { expect, it, vi } from 'vitest';
import { withSignalOf } from './lazy-signal.js';

const { signal } = new AbortController();

it('reads the signal only when it is used', () => {
  const get = vi.fn(() => signal);
  const context = withSignalOf(Object.defineProperty({}, 'signal', { get }) as { signal: AbortSignal }, { id: 1 });
  expect([Object.keys(context), get.mock.calls.length]).toEqual([['id', 'signal'], 0]);
  expect(context.signal).toBe(signal);
});

it('keeps it in a copy, an heir, and a proxy that wraps functions', () => {
  const context = withSignalOf({ signal }, {});
  const proxy = new Proxy(context, {
    get(target, key, receiver) {
      const value = Reflect.get(target, key, receiver);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
  for (const each of [{ ...context }, Object.create(context), proxy]) expect(each.signal).toBe(signal);
});
