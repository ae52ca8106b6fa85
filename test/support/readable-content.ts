import pg from 'pg';
import { Commit, type KeyRef } from '#lib/contracts/generated/premise/v1/log.js';
import { Bucket } from '#lib/log/jetstream/bucket.js';
import { Nats } from '#lib/log/jetstream/connection.js';
import { KeyRing } from '#lib/log/key-ring.js';
import { unseal } from '#lib/log/seal.js';
import { systemClock } from '#lib/platform/clock.js';
import { createLogger } from '#lib/platform/logger.js';
import type { Cluster } from './cluster.js';

/** The aggregates in whose commits someone with the master key could read `text`, as far as they are projected. */
export async function aggregatesRevealing(cluster: Cluster, masterKey: Uint8Array, text: string): Promise<string[]> {
  const logger = createLogger('manager', 'silent');
  const nats = await Nats.connect({ url: cluster.nats.url, name: 'reader', replicas: 1, logger });
  const database = new pg.Client(cluster.postgres.url);
  await database.connect();
  try {
    const ring = new KeyRing(new Bucket(nats, 'premise_keys'), masterKey, systemClock);
    const { rows } = await database.query<{ body: Buffer }>(
      `SELECT body, first_event FROM premise_manager.commits
       UNION ALL SELECT body, first_event FROM premise_memory.commits ORDER BY first_event`,
    );
    const keys = new Map<string, KeyRef | undefined>();
    const revealing = new Set<string>();
    for (const { body } of rows) {
      const { tenant, aggregateId, key, contents, bundle } = Commit.decode(body);
      if (key) keys.set(aggregateId, key);
      if (body.includes(text)) revealing.add(aggregateId);
      for (const { key: own, place } of contents) {
        const { secret } = await ring.find(tenant, (own ?? keys.get(aggregateId))!);
        const sealed = place?.$case === 'sealed' ? place.value : place?.$case === 'bundledBytes' && bundle;
        if (secret && sealed && Buffer.from(unseal(secret, sealed)).includes(text)) revealing.add(aggregateId);
      }
    }
    return [...revealing].sort();
  } finally {
    await Promise.all([database.end(), nats.close()]);
  }
}
