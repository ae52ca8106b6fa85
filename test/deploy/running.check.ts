// Starts what the chart renders, with TLS everywhere, puts it under load, and asks a real Prometheus what it saw.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startScriptedServer } from '#lib/agents/scripted/index.js';
import { Client } from '#lib/sdk/index.js';
import { premiseJson } from '#test/support/cli.js';
import { startCollector } from '#test/support/collector.js';
import { startEmbeddingServer } from '#test/support/embedding-server.js';
import { eventually } from '#test/support/eventually.js';
import { Workload } from '../../loadtest/workload.js';
import { Pods } from './pods.js';
import { startPrometheus } from './prometheus.js';
import { startSecuredNats, startSecuredPostgres } from './stores.js';
import { certificate, CHART, find, render, ROOT, type Resource } from './tools.js';

const SLOTS = 2;
const folder = mkdtempSync(join(tmpdir(), 'premise-running-'));
const cleanUps: (() => unknown)[] = [() => rmSync(folder, { recursive: true, force: true })];

let resources: Resource[];
let pods: Pods;
let client: Client;
let collector: Awaited<ReturnType<typeof startCollector>>;
let postgres: Awaited<ReturnType<typeof startSecuredPostgres>>;
let prometheus: Awaited<ReturnType<typeof startPrometheus>>;

async function valuesFor(natsServers: string[]) {
  const [model, embeddings] = [await startScriptedServer(() => 'Hello'), await startEmbeddingServer()];
  collector = await startCollector();
  cleanUps.push(() => Promise.all([model.close(), embeddings.close(), collector.close()]));
  const env = Object.entries({ ...model.env, PREMISE_MODEL_PRICE: '3,15' }).map(([name, value]) => ({ name, value }));
  const claim = { persistentVolumeClaim: { claimName: 'any' } };
  return {
    nats: { servers: natsServers, tls: { enabled: true, caSecret: { name: 'local' }, clientSecretName: 'local' } },
    gateway: { tls: { secretName: 'gateway-tls' }, quotas: { '*': { calls: '10000/s' } } },
    storage: { archiveVolume: claim, erasuresVolume: claim, backup: { volume: claim } },
    manager: { limits: [{ name: 'next', concurrency: 8 }] },
    memory: { embedding: { url: embeddings.url, model: 'words-64' } },
    workerPools: {
      'built-in': { load: [join(ROOT, 'dist/loadtest/tools.js')], env },
      shop: {
        args: ['worker', join(ROOT, 'test/deploy/user-tools.js')],
        apiKeySecret: { name: 'shop-worker' },
        credentials: { shop: { secret: { name: 'shop', key: 'token' } } },
        slots: SLOTS,
        autoscaling: { enabled: true, contracts: ['shop.linger'] },
      },
    },
    monitoring: {
      prometheusUrl: 'http://prometheus',
      serviceMonitor: { enabled: true },
      prometheusRule: { enabled: true },
    },
    tracing: { endpoint: collector.url, sampleRatio: 0.5 },
  };
}

beforeAll(async () => {
  const local = await certificate(folder, 'DNS:localhost');
  const nats = await startSecuredNats(folder, local, 'secret-token');
  cleanUps.push(() => Promise.all(nats.map((server) => server.stop())));
  const values = await valuesFor(nats.map(({ url }) => `localhost:${new URL(url).port}`));
  writeFileSync(join(folder, 'values.json'), JSON.stringify(values));
  ({ resources } = await render('--values', join(folder, 'values.json')));
  postgres = await startSecuredPostgres(folder, local, find(resources, 'Cluster', 'premise-postgres'));
  pods = new Pods(resources, folder);
  cleanUps.push(
    () => postgres.server.stop(),
    () => Promise.all(pods.all.map(({ process }) => process.stop())),
  );
  pods.stored
    .set('local', local)
    .set('gateway-tls', await certificate(folder, `IP:${pods.gatewayHost}`))
    .set('nats-auth', { token: 'secret-token' })
    .set('premise-postgres-app', { uri: postgres.uri })
    .set('premise-postgres-ca', local)
    .set('shop', { token: 'twelve chars' });
});

afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

it('migrates new stores, does so again, and refuses another master key', async () => {
  for (let times = 0; times < 2; times++) {
    const { process } = pods.start('Job', 'migrate');
    expect(await process.ended, process.stderr).toBe(0);
    expect(process.stdout.match(/is ready, with 16 partitions/g)).toHaveLength(3);
  }
  const masterKey = pods.stored.get('premise-master-key')!;
  const { process } = (pods.stored.set('premise-master-key', { key: 'A'.repeat(43) }), pods.start('Job', 'migrate'));
  pods.stored.set('premise-master-key', masterKey);
  expect(await process.ended).toBeGreaterThan(0);
  expect(process.stderr).toContain('the master key is not the one');
  pods.all.length = 0;
});

it("starts every pod, takes the admin key that it made, and runs a user's tool with its credential", async () => {
  const components = ['gateway', 'manager', 'manager', 'memory', 'belief', 'worker-built-in'];
  await Promise.all(components.map((component) => pods.start('Deployment', component).ready()));
  const [server, apiKey] = [`${pods.gatewayHost}:7440`, pods.read('premise-admin-key', 'key')];
  const env = { PREMISE_SERVER: server, PREMISE_API_KEY: apiKey, PREMISE_TLS_CA: join(folder, 'ca.crt') };
  const { json: key } = await premiseJson(['keys', 'create', 'shop', '--role', 'worker'], { env });
  pods.stored.set('shop-worker', { key: key.secret });
  await pods.start('Deployment', 'worker-shop').ready();

  client = new Client({ server, apiKey, tls: { ca: pods.read('local', 'ca.crt') } });
  cleanUps.push(() => client.close());
  expect((await client.run({ agent: 'shop.refund' })).result).toEqual({ credentialChars: 12 });
  const deployments = resources.filter(({ kind }) => kind === 'Deployment').map(({ metadata }) => metadata.name);
  expect(new Set(pods.all.map(({ component }) => `premise-${component}`))).toEqual(new Set(deployments));
});

/** A little of all that the dashboards show. */
async function exercise(round: number) {
  await new Workload(client, 5).drive(8, 1, AbortSignal.timeout(120_000));
  expect((await client.run({ agent: 'assistant', input: { task: 'Greet me' } })).status).toBe('succeeded');
  await client.run({ agent: 'shop.refund' });
  await client.run({ agent: 'shop.decline' });
  await expect(client.get('nothing')).rejects.toThrow();
  const asking = await client.submit({ plan: { goal: 'Ask', steps: [{ id: 'a', tool: 'pay' }] } });
  await client.cancel(asking.id);
  const notes = client.memory.scope('notes');
  const { id } = await notes.remember(`Note ${round}`);
  await notes.recall('note');
  await notes.forget(id);
  const workspace = client.beliefs.workspace(`outage-${round}`);
  await workspace.add([{ id: 'cache' }]);
  await workspace.report({ hypothesis: 'cache', score: 0 });
}

it("has data for every dashboard's every query after a load test", async () => {
  const [monitor, rules] = [
    find(resources, 'ServiceMonitor', 'premise-metrics'),
    find(resources, 'PrometheusRule', 'premise-alerts'),
  ];
  prometheus = await startPrometheus(folder, pods.all, monitor, rules);
  cleanUps.push(prometheus.stop);
  await eventually('scrapes', async () => (await prometheus.query('up == 1')).length === pods.all.length);
  for (let order = 0; order < 100; order++) await client.submit({ agent: 'shop.linger', key: `linger ${order}` });
  await client.submit({ agent: 'shop.refund', input: { loseAnswer: true } });
  for (let round = 0; round < 4; round++) await exercise(round);

  const boards = readdirSync(join(CHART, 'dashboards')).map((name) =>
    readFileSync(join(CHART, 'dashboards', name), 'utf8'),
  );
  const panels: Resource[] = boards.flatMap((board) => JSON.parse(board).panels);
  const queries: string[] = panels.flatMap(({ targets }) => targets.map(({ expr }: Resource) => expr));
  expect(queries.length).toBeGreaterThan(50);
  const scraped = `min(timestamp(up)) > ${Date.now() / 1_000}`;
  await eventually('one more scrape', async () => (await prometheus.query(scraped)).length > 0);
  const empty: string[] = [];
  for (const query of queries) {
    const filled = query.replace(/\$__(rate_interval|range)/g, '10m').replaceAll('$namespace', 'agents');
    if ((await prometheus.query(filled)).length === 0) empty.push(query);
  }
  expect(empty).toEqual([]);
  expect(collector.requests.map(({ body }) => body).join()).toContain('premise-worker-built-in');
});

it('counts the cost of the model as the runs do', async () => {
  const { runs } = await client.list({ pageSize: 1_000 });
  const asked = await Promise.all(runs.filter(({ agent }) => agent === 'assistant').map(({ id }) => client.get(id)));
  const [cost] = await prometheus.query('sum(premise_cost_usd_total{tenant="default",model="scripted"})');
  expect(asked).toHaveLength(4);
  expect(cost?.value).toBeCloseTo(
    asked.reduce((sum, { usage }) => sum + usage.usd, 0),
    9,
  );
});

it("gives KEDA all of a pool's backlog, and not only what is on the queue", async () => {
  const { query, threshold } = find(resources, 'ScaledObject', 'premise-worker-shop').spec.triggers[0].metadata;
  expect([await prometheus.query(query), threshold]).toEqual([[{ labels: {}, value: 100 }], String(SLOTS)]);
  expect(await prometheus.query('sum(premise_contract_orders{name="shop.linger",phase="held"})')).toMatchObject([
    { value: SLOTS },
  ]);
});

it('writes a backup that is whole, and the erasure list, to their volumes', async () => {
  const { process } = pods.start('CronJob', 'backup');
  expect(await process.ended, process.stderr).toBe(0);
  const [name = ''] = readdirSync(join(folder, 'backups'));
  expect((await premiseJson(['admin', 'verify', join(folder, 'backups', name)])).status).toBe(0);
  expect(readdirSync(join(folder, 'erasures'), { recursive: true }).length).toBeGreaterThanOrEqual(4);
});

it("meets an alert's condition for an unknown outcome, a service that is gone and a database that is behind", async () => {
  const raised = async () =>
    (await prometheus.query('ALERTS')).map(({ labels }) => [labels.alertname, labels.service].join(' ').trim());
  const raises = (alert: string) => eventually(alert, async () => (await raised()).includes(alert));
  await raises('PremiseOutcomeUnknown');
  expect(await raised()).toEqual(['PremiseOutcomeUnknown']);

  const belief = pods.all.find(({ component }) => component === 'belief')!;
  expect(await belief.process.stop('SIGTERM')).toBe(0);
  await raises('PremisePartitionsUnowned belief');

  // The alert itself waits for a minute of this.
  const lags = async () => (await prometheus.query('premise_log_projection_lag_seconds{service="manager"} > 3')).length;
  const blocker = new pg.Client(postgres.uri);
  await blocker.connect();
  await blocker.query('BEGIN; LOCK TABLE premise_manager.runs IN EXCLUSIVE MODE');
  await client.submit({ agent: 'shop.linger' });
  await eventually('lag', lags);
  await blocker.end();
  await eventually('no lag', async () => (await lags()) === 0);

  await postgres.server.kill();
  await eventually('a scrape without it', async () => (await prometheus.query('premise_open_runs')).length === 0);
  expect(await prometheus.query('up{job="premise-manager"} == 1')).toHaveLength(2);
});
