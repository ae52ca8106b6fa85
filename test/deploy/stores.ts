import { chmodSync, chownSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { parse } from 'yaml';
import { startNats, type TestNats } from '#test/support/nats.js';
import { freePort } from '#test/support/ports.js';
import { findPostgresBin, postgresUser } from '#test/support/postgres-programs.js';
import { createPostgresServer } from '#test/support/postgres-server.js';
import { CHART, type Resource } from './tools.js';

type Files = Record<string, string>;

function written(folder: string, prefix: string, files: Files): (name: string) => string {
  const pathOf = (name: string): string => join(folder, `${prefix}-${name}`);
  for (const [name, content] of Object.entries(files)) writeFileSync(pathOf(name), content, { mode: 0o600 });
  return pathOf;
}

/** As many servers as nats-values.yaml asks for, with its room for the queue. They want a token and a certificate. */
export async function startSecuredNats(folder: string, tls: Files, token: string): Promise<TestNats[]> {
  const { cluster, jetstream } = parse(readFileSync(join(CHART, '../nats-values.yaml'), 'utf8')).config;
  const path = written(folder, 'nats', tls);
  const ports: number[] = [];
  while (ports.length < cluster.replicas) ports.push(await freePort());
  const routes = ports.map((port) => `"nats://127.0.0.1:${port}"`).join();
  const settings = (port: number): string => `
    server_name: n${port}
    jetstream { max_memory_store: ${jetstream.memoryStore.maxSize}, sync_interval: ${jetstream.merge.sync_interval} }
    cluster { name: nats, listen: "127.0.0.1:${port}", routes: [${routes}], no_advertise: true }
    authorization { token: "${token}" }
    tls { cert_file: "${path('tls.crt')}", key_file: "${path('tls.key')}", ca_file: "${path('ca.crt')}", verify: true }`;
  return Promise.all(ports.map((port) => startNats(settings(port))));
}

/** What CloudNativePG makes of a Cluster: TLS, its parameters, and a database whose owner is no superuser. */
export async function startSecuredPostgres(folder: string, tls: Files, { spec }: Resource) {
  const path = written(folder, 'postgres', tls);
  chmodSync(folder, 0o755);
  for (const name of Object.keys(tls)) if (postgresUser) chownSync(path(name), postgresUser.uid, postgresUser.gid);
  const parameters = {
    ...spec.postgresql.parameters,
    ssl: 'on',
    ssl_cert_file: path('tls.crt'),
    ssl_key_file: path('tls.key'),
  };
  const bin = findPostgresBin();
  if (!bin) throw new Error('these checks need a Postgres server with pgvector');
  const server = await createPostgresServer(bin, {
    settings: Object.entries(parameters).map((pair) => pair.join('=')),
  });
  await server.start();

  const { database, owner, postInitApplicationSQL } = spec.bootstrap.initdb;
  const { port } = new URL(server.url);
  const asSuperuser = async (name: string, statements: string[]) => {
    const client = new pg.Client(`postgres://postgres@127.0.0.1:${port}/${name}`);
    await client.connect();
    for (const statement of statements) await client.query(statement);
    await client.end();
  };
  await asSuperuser('postgres', [`CREATE ROLE ${owner} LOGIN`, `CREATE DATABASE ${database} OWNER ${owner}`]);
  await asSuperuser(database, postInitApplicationSQL);
  return { server, uri: `postgresql://${owner}:password@localhost:${port}/${database}` };
}
