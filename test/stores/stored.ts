// The form in which a store is kept: NATS's messages as they are, and a dump of the database.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { StreamConfig } from 'nats';
import type { Nats } from '#lib/log/jetstream/connection.js';
import type { Client } from '#lib/sdk/index.js';
import { findPostgresBin } from '../support/postgres-programs.js';
import type { OpenRuns } from './story.js';

export const STORES = fileURLToPath(new URL('../fixtures/stores', import.meta.url));

/** What a fixture's test needs to know. Its secrets are of this store alone. */
export interface About {
  timeMs: number;
  masterKey: string;
  apiKey: string;
  erased: string;
  open: OpenRuns;
  /** What clients read. */
  seen: object;
}

interface Stream {
  config: Partial<StreamConfig>;
  messages: [subject: string, base64: string][];
}

export function readJson<T>(path: string): T {
  return JSON.parse(String(gunzipSync(readFileSync(path)))) as T;
}

export function writeJson(path: string, value: unknown): void {
  writeFileSync(path, gzipSync(JSON.stringify(value), { level: 9 }));
}

/** Every stream that is meant to last. */
export async function dumpNats(nats: Nats): Promise<Stream[]> {
  const streams: Stream[] = [];
  for await (const { config, state } of nats.jsm.streams.list()) {
    if (config.max_age > 0) continue;
    const { name, subjects, discard, max_msgs_per_subject } = config;
    const stream: Stream = {
      config: { name, subjects, discard, max_msgs_per_subject, first_seq: state.first_seq },
      messages: [],
    };
    for (let seq = state.first_seq; state.messages > 0 && seq <= state.last_seq; seq++) {
      const found = await nats.fetchWithSubject(name, { seq });
      if (found) stream.messages.push([found.subject, Buffer.from(found.value).toString('base64')]);
    }
    streams.push(stream);
  }
  return streams;
}

export async function loadNats(nats: Nats, streams: Stream[]): Promise<void> {
  for (const { config, messages } of streams) {
    await nats.jsm.streams.add(config);
    await Promise.all(messages.map(([subject, data]) => nats.js.publish(subject, Buffer.from(data, 'base64'))));
  }
}

/** As plain SQL, without what only psql or the dumping server's version understands. */
export function dumpDatabase(url: string): string {
  const bin = findPostgresBin();
  if (!bin) throw new Error('a Postgres server with pg_dump is needed; .ci/run installs one');
  const args = ['--rows-per-insert=200', '--no-owner', '--no-privileges', '--no-comments', url];
  const dump = execFileSync(join(bin, 'pg_dump'), args, { encoding: 'utf8', maxBuffer: Infinity });
  return dump.replace(/^(\\|--|SET |SELECT pg_catalog\.set_config).*\n/gm, '');
}

/** All that clients can read of what the story left. Sentences are left out, since a later release may put them better. */
export async function readEverything(client: Client): Promise<object> {
  const each = <T, R>(items: T[], read: (item: T) => Promise<R>): Promise<R[]> => Promise.all(items.map(read));
  const { runs } = await client.list({ pageSize: 1_000 });
  const [scopes, workspaces] = [await client.memory.scopes(), await client.beliefs.workspaces()];
  const seen = {
    ...{ runs, scopes, workspaces },
    details: await each(runs, async ({ id }) => [await client.get(id), await client.details.orders(id)]),
    records: await each(scopes, async ({ name }) => {
      const { results } = await client.memory.scope(name).recall('', { limit: 100 });
      return each(results.map(({ id }) => id).sort(), (id) => client.memory.scope(name).history(id));
    }),
    ended: await each(['bank', 'digest', 'vault', 'ann', 'brief', 'tea', 'turn'], (id) =>
      client.memory.scope('notes').history(id),
    ),
    beliefs: await each(workspaces, async (name) => {
      const workspace = client.beliefs.workspace(name);
      return each(await workspace.list(), ({ id }) => workspace.get(id));
    }),
    triggers: await each(await client.triggers.list(), ({ name }) => client.triggers.get(name)),
    asks: await client.asks.list(),
    stuck: (await client.operations.stuck()).work,
  };
  return JSON.parse(JSON.stringify(seen, (key, value) => (key === 'reason' || key === 'message' ? undefined : value)));
}
