const SOURCE = Symbol('signal');

interface Signalled {
  readonly signal: AbortSignal;
}

const GETTER: PropertyDescriptor = {
  enumerable: true,
  configurable: true,
  get(this: { [SOURCE]: () => AbortSignal }): AbortSignal {
    return this[SOURCE]();
  },
};

/**
 * Gives an object a `signal` that is read from `source` only when it is used. All share one getter: V8 would put each
 * literal's own in the old generation, where it would keep the whole attempt alive until a full collection.
 */
export function withSignalOf<T extends object>(source: Signalled, target: T): T & Signalled {
  Object.defineProperty(target, SOURCE, { configurable: true, value: (): AbortSignal => source.signal });
  return Object.defineProperty(target, 'signal', GETTER) as T & Signalled;
}
