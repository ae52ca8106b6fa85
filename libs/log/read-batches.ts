import { PremiseError } from '#lib/platform/errors.js';
import type { Model } from './decider.js';
import type { Environment } from './environment.js';
import { openBatch } from './format.js';
import type { StoredBatch } from './ports.js';

/** The next messages after `from`, up to `to`: at least one, and about as many as one projection takes. */
export async function readBatches(
  env: Environment<Model>,
  partition: number,
  from: number,
  to: number,
): Promise<StoredBatch[]> {
  const batches: StoredBatch[] = [];
  let bytes = 0;
  for (const message of await env.stream(partition).read(from, to)) {
    const expected = from + batches.length + 1;
    if (message.sequence !== expected) {
      throw new PremiseError('log_unreadable', `partition ${partition} of the log lacks message ${expected}`);
    }
    const batch = await openBatch(message, env.objects);
    batches.push(batch);
    // A small message may name large commits, so the bound on a read does not bound these.
    for (const stored of batch.commits) bytes += stored.bytes.length;
    if (bytes > env.tuning.projectionBytes) break;
  }
  if (batches.length === 0) throw new Error(`the log gave nothing after message ${from}`);
  return batches;
}
