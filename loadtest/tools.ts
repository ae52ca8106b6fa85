import { tool } from '#lib/sdk/index.js';

/** Does no work. It counts, so that a result proves that every step ran, in order. */
export const next = tool<{ n: number }, number>({ name: 'next', run: ({ n }) => n + 1 });

export const pay = tool({ name: 'pay', effect: true, approval: true, run: (payment) => payment });

/** The same as `next`, but each call has to pass the gate. */
export const nextEffect = tool<{ n: number }, number>({ name: 'next-effect', effect: true, run: ({ n }) => n + 1 });

export interface Timed {
  readonly n: number;
  /** By the worker's clock. */
  readonly atMs: number;
}

/** The same as `next`, and says when it ran. */
export const nextTimed = tool<{ n: number }, Timed>({
  name: 'next-timed',
  run: ({ n }) => ({ n: n + 1, atMs: Math.round(performance.now() * 1_000) / 1_000 }),
});
