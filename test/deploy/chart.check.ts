import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { premiseJson } from '#test/support/cli.js';
import { startApiServer } from './api-server.js';
import { CHART, EVERY_OPTION, find, render, ROOT, run, type Resource } from './tools.js';

const folder = mkdtempSync(join(tmpdir(), 'premise-chart-'));
const variants = [
  { name: 'its defaults', values: [] },
  { name: 'every option', values: ['--values', EVERY_OPTION] },
  { name: 'a restore', values: ['--values', EVERY_OPTION, '--set=restore.file=monday.premise'] },
];
const podsIn = (resources: Resource[]) => resources.filter(({ spec }) => spec?.template);
const envOf = ({ spec }: Resource): Resource[] => spec.template.spec.containers[0].env;

afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe('on a real API server', () => {
  let api: Awaited<ReturnType<typeof startApiServer>>;
  const accept = (text: string) =>
    api.kubectl(['apply', '--dry-run=server', '--validate=strict', '--warnings-as-errors', '--filename=-'], text);

  beforeAll(async () => void (api = await startApiServer(folder)));
  afterAll(() => api.stop());

  it.for(variants)('is accepted with $name, under the restricted Pod Security Standard', async ({ values }) => {
    const { text, resources } = await render(...values);
    expect((await accept(text)).stdout.trim().split('\n')).toHaveLength(resources.length);
  });

  it('is accepted under the longest names', async () => {
    const pool = `--set=workerPools.${'p'.repeat(24)}.connect=nats`;
    const { stdout } = await api.helm('template', 'r'.repeat(53), CHART, '--values', EVERY_OPTION, pool);
    expect((await accept(stdout)).stdout).toContain('p'.repeat(24));
  });

  it("would be refused with a pod that runs as root, or a field that an operator's resource lacks", async () => {
    const { text } = await render('--values', EVERY_OPTION);
    await expect(accept(text.replace('runAsNonRoot: true', 'runAsNonRoot: false'))).rejects.toThrow(/PodSecurity/);
    await expect(accept(text.replace('maxReplicaCount', 'maxReplicas'))).rejects.toThrow(/unknown field/);
  });

  it('makes its keys once, and keeps them through all that Helm does', async () => {
    const keys = async () => {
      const { stdout } = await api.kubectl(['get', 'secrets', '-l', 'app.kubernetes.io/name=premise', '-o', 'json']);
      const secrets: Resource[] = JSON.parse(stdout).items;
      return Object.fromEntries(secrets.map(({ metadata, data }) => [metadata.name, atob(data.key)]));
    };
    // With no nodes, the migration job would never end.
    const deploy = (...args: string[]) => api.helm('upgrade', '--install', 'premise', CHART, '--no-hooks', ...args);
    await deploy();
    const first = await keys();
    expect(first).toEqual({
      'premise-master-key': expect.stringMatching(/^[\w+/]{43}=$/),
      'premise-admin-key': expect.stringMatching(/^\w{48}$/),
    });
    const steps = [
      () => deploy('--set=logLevel=debug'),
      () => deploy('--values', EVERY_OPTION),
      () => api.helm('rollback', 'premise', '1', '--no-hooks'),
      () => api.helm('uninstall', 'premise'),
      () => deploy(),
      async () => expect(api.kubectl(['apply', '--filename=-'], (await render()).text)).rejects.toThrow(/immutable/),
    ];
    for (const step of steps) {
      await step();
      expect(await keys()).toEqual(first);
    }

    await api.kubectl(['delete', 'secret', 'premise-master-key']);
    await deploy('--server-side=false');
    expect(Object.keys(await keys())).toEqual(['premise-admin-key']);
  });
});

it.for(variants)('passes helm lint and the security review with $name', async ({ values }) => {
  await run('helm', ['lint', '--strict', CHART, ...values]);
  const { text } = await render(...values);
  const review = async (manifests: string) => {
    writeFileSync(join(folder, 'chart.yaml'), manifests);
    const args = ['run', 'security-review', '--file', join(folder, 'chart.yaml'), '--data', join(folder, 'data')];
    return (await premiseJson(args)).json.result;
  };
  expect(await review(text)).toMatchObject({ findings: [], notes: [] });
  const escalating = text.replace('allowPrivilegeEscalation: false', 'allowPrivilegeEscalation: true');
  expect((await review(escalating)).findings).toHaveLength(1);
});

it('sets only variables that Premise reads', async () => {
  const sources = ['apps', 'libs'].flatMap((top) =>
    readdirSync(join(ROOT, top), { recursive: true, encoding: 'utf8' })
      .filter((path) => /(?<!\.test)\.ts$/.test(path))
      .map((path) => readFileSync(join(ROOT, top, path), 'utf8')),
  );
  const read = new Set(sources.flatMap((source) => source.match(/PREMISE_\w+/g) ?? []));
  const { resources } = await render('--values', EVERY_OPTION, '--set=memory.embedding.url=https://models.example.com');
  // A pattern, and no whole name, reads PREMISE_HTTP_HEADER_SHOP.
  read.add('PREMISE_HTTP_HEADER_');
  const names = podsIn(resources).flatMap((pod) => envOf(pod).map(({ name }) => name.replace(/SHOP$/, '')));
  expect(names.filter((name) => name.startsWith('PREMISE_') && !read.has(name))).toEqual([]);
  expect(names).toContain('PREMISE_CREDENTIAL_');
});

it("gives a user's pool its own secrets, and a way to the gateway and its hosts alone", async () => {
  const { resources } = await render('--values', EVERY_OPTION, '--set=tracing.endpoint=');
  const pool = find(resources, 'Deployment', 'premise-worker-refunds');
  expect(envOf(pool).flatMap(({ valueFrom }) => valueFrom?.secretKeyRef?.name ?? [])).toEqual([
    'refunds-worker',
    'shop',
  ]);
  expect(pool.spec.template.spec.volumes.flatMap(({ secret }: Resource) => secret ?? [])).toEqual([
    { secretName: 'gateway-tls', items: [{ key: 'ca.crt', path: 'ca.crt' }] },
  ]);
  expect(find(resources, 'NetworkPolicy', 'premise-worker-refunds').spec.egress).toMatchObject([
    { to: [{ namespaceSelector: {} }, { ipBlock: {} }], ports: [{ port: 53 }, { port: 53 }] },
    { to: [{ podSelector: { matchLabels: { 'app.kubernetes.io/component': 'gateway' } } }], ports: [{ port: 7440 }] },
    { to: [{ ipBlock: { except: expect.arrayContaining(['10.0.0.0/8']) } }], ports: [{ port: 8443 }] },
  ]);
  const { podSelector, ingress } = find(resources, 'NetworkPolicy', 'premise-nats').spec;
  const admitted = ['backup', 'belief', 'gateway', 'manager', 'memory', 'migrate', 'worker-built-in'];
  expect(ingress[1].from[0].podSelector.matchExpressions[0].values).toEqual(admitted);
  const natsValues = parse(readFileSync(join(CHART, '../nats-values.yaml'), 'utf8'));
  expect(podSelector.matchLabels).toMatchObject(natsValues.global.labels);
});

it('admits to its own Postgres only the pods that have its address', async () => {
  const { resources } = await render();
  const { podSelector, ingress } = find(resources, 'NetworkPolicy', 'premise-postgres').spec;
  expect(podSelector.matchLabels).toEqual({
    'cnpg.io/cluster': find(resources, 'Cluster', 'premise-postgres').metadata.name,
  });
  expect(ingress[1].from[0].podSelector.matchExpressions[0].values).toEqual(['belief', 'manager', 'memory', 'migrate']);
});

it.for([
  ['manager.replica=3', /replica/],
  ['partitions=0', /partitions/],
  ['workerPools.Mine.connect=nats', /Mine/],
  ['workerPools.mine.args={worker}', /workerPools.mine.apiKeySecret.name must name a Secret/],
  ['workerPools.mine.apiKeySecret.name=key', /workerPools.mine has nothing to run/],
  ['workerPools.built-in.image.repository=mine', /image.tag is missing/],
  ['workerPools.built-in.allowHosts={https://shop.example}', /allowHosts/],
  ['workerPools.built-in.credentials.shop.header=X-Key', /secret/],
  ['workerPools.built-in.autoscaling.enabled=true', /needs monitoring.prometheusUrl/],
  ['manager.webhook.url=https://hooks.example.com', /manager.webhook.secret.name/],
  ['storage.archiveVolume.emptyDir.sizeLimit=1Gi', /the volume for the archive must outlast its pods/],
  ['restore.file=monday.premise', /needs storage.backup.volume/],
  ['restore.file=monday.premise,storage.backup.volume.nfs.path=/', /needs storage.erasuresVolume/],
] as const)('refuses %s', async ([value, message]) => {
  await expect(render(`--set=${value}`)).rejects.toMatchObject({ stderr: expect.stringMatching(message) });
});

it("refuses new work at 80% of the room that NATS's values give", async () => {
  const { cluster, jetstream } = parse(readFileSync(join(CHART, '../nats-values.yaml'), 'utf8')).config;
  const roomMb = Number(jetstream.fileStore.maxSize.replace(/Gi$/, '')) * 1_024 * cluster.replicas;
  const { resources } = await render();
  for (const service of ['manager', 'memory', 'belief']) {
    const limit = { name: 'PREMISE_STORE_LIMIT_MB', value: String(Math.round(0.8 * roomMb)) };
    expect(envOf(find(resources, 'Deployment', `premise-${service}`))).toContainEqual(limit);
  }
});

it("lets a pool's false, 0 and own variables win over the defaults", async () => {
  const given = ['replicas=0', 'builtInAgents=false', 'env[0].name=PREMISE_LOG_LEVEL', 'env[0].value=warn'];
  const { resources } = await render(...given.map((value) => `--set=workerPools.built-in.${value}`));
  const pool = find(resources, 'Deployment', 'premise-worker-built-in');
  expect(pool.spec.replicas).toBe(0);
  expect(envOf(pool).filter(({ name }) => /LOG_LEVEL|BUILT_IN/.test(name))).toEqual([
    { name: 'PREMISE_BUILT_IN_AGENTS', value: 'off' },
    { name: 'PREMISE_LOG_LEVEL', value: 'warn' },
  ]);
});

it('takes the values that `premise init` writes', async () => {
  expect((await premiseJson(['init', 'refunds'], { cwd: folder })).status).toBe(0);
  const { resources } = await render('--values', join(folder, 'refunds/values.yaml'));
  const names = envOf(find(resources, 'Deployment', 'premise-worker-refunds')).map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['PREMISE_API_KEY', 'PREMISE_CREDENTIAL_PAYMENTS']));
});

it("has the package's version", () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(parse(readFileSync(join(CHART, 'Chart.yaml'), 'utf8')).appVersion).toBe(version);
});

it('has alerts that pass their unit tests, each with a test that fires it and an entry in the runbook', async () => {
  const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
  await run('promtool', ['test', 'rules', 'test/deploy/alerts.test.yaml']);
  const rules: Resource[] = parse(read('deploy/helm/premise/rules/alerts.yaml')).groups[0].rules;
  const tests: Resource[] = parse(read('test/deploy/alerts.test.yaml')).tests;
  const fired = tests.flatMap((test) => test.alert_rule_test).filter((test) => test.exp_alerts);
  expect(new Set(fired.map(({ alertname }) => alertname))).toEqual(new Set(rules.map(({ alert }) => alert)));
  for (const { alert, annotations } of rules) {
    expect(annotations.runbook).toBe(`docs/runbook.md#${alert.toLowerCase()}`);
    expect(read('docs/runbook.md')).toContain(`\n## ${alert}\n`);
  }
});
