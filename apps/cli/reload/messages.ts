import type { MetricObjectWithValues, MetricValue } from 'prom-client';

export type WorkerMetric = MetricObjectWithValues<MetricValue<string>>;

/** What `premise dev` asks of its worker's process. It loads nothing of the user's until `load`. With `finish`, it takes no more work and ends once it has none. */
export type Command = 'load' | 'finish' | 'stop' | 'metrics';

/** What that process says. `files` are the user's, and for an import that failed, the folder that it points to. */
export type News =
  | { readonly kind: 'files'; readonly files: readonly string[] }
  | { readonly kind: 'serving' }
  | { readonly kind: 'failed'; readonly code: string; readonly message: string }
  | { readonly kind: 'metrics'; readonly metrics: readonly WorkerMetric[] };
