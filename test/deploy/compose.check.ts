import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { premiseJson } from '#test/support/cli.js';
import { startNats } from '#test/support/nats.js';
import { startPostgres } from '#test/support/postgres.js';
import { untilReady } from './pods.js';
import { ROOT, run, type Resource } from './tools.js';

const services: Resource = JSON.parse((await run('docker-compose', ['config', '--format', 'json'])).stdout).services;
const scraped = parse(readFileSync(join(ROOT, 'deploy/compose/prometheus.yml'), 'utf8')).scrape_configs[0]
  .dns_sd_configs[0];

it('mounts files that exist, publishes on loopback only, and has a valid setup for Prometheus', async () => {
  const all = Object.values<Resource>(services);
  const binds = all.flatMap(({ volumes = [] }) => volumes).filter(({ type }) => type === 'bind');
  expect(binds.filter(({ source }) => !existsSync(source))).toEqual([]);
  expect(new Set(all.flatMap(({ ports = [] }) => ports).map(({ host_ip }) => host_ip))).toEqual(new Set(['127.0.0.1']));
  await run('promtool', ['check', 'config', 'deploy/compose/prometheus.yml']);
});

it('makes its keys once, and starts the services with their own commands and variables', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'premise-compose-'));
  const [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
  onTestFinished(async () => {
    await Promise.all([nats.stop(), postgres.stop()]);
    rmSync(folder, { recursive: true, force: true });
  });
  mkdirSync(join(folder, 'bin'));
  symlinkSync(join(ROOT, 'dist/apps/cli/main.js'), join(folder, 'bin/premise'));
  const subnet = `127.${randomInt(1, 255)}.${randomInt(1, 255)}`;
  const hostOf = (name: string) => `${subnet}.${Object.keys(services).indexOf(name) + 1}`;
  const start = (name: string) => {
    const { entrypoint, command, environment, volumes = [] } = services[name];
    const onHost = (word: string) => volumes.find(({ target }: Resource) => target === word)?.source ?? word;
    const [file, ...args] = [...(entrypoint ?? ['premise']), ...command].map(onHost);
    const local: Resource = {
      PREMISE_HOST: hostOf(name),
      PREMISE_NATS_URL: nats.url,
      PREMISE_POSTGRES_URL: postgres.url,
      KEYS_DIR: folder,
      PREMISE_ERASURES_DIR: join(folder, 'erasures'),
    };
    const given = Object.entries(environment).flatMap(([key, value]) => (value ? [[key, local[key] ?? value]] : []));
    const child = spawn(file, args, {
      env: { PATH: `${folder}/bin:${process.env.PATH}`, ...Object.fromEntries(given) },
    });
    const state = { running: true, stderr: '' };
    child.stderr.on('data', (text) => (state.stderr += text));
    const ended = new Promise((resolve) => child.once('close', resolve)).finally(() => (state.running = false));
    onTestFinished(() => void child.kill('SIGKILL'));
    return { state, ended };
  };

  const keys = () => ['master', 'admin'].map((name) => readFileSync(join(folder, name), 'utf8').trim());
  expect(await start('keys').ended).toBe(0);
  const first = keys();
  expect(await start('keys').ended).toBe(0);
  expect(keys()).toEqual(first);

  const names = Object.keys(services).filter((name) => services[name].command?.[0] === 'serve');
  expect(new Set(scraped.names)).toEqual(new Set(names));
  await Promise.all(
    names.map((name) => untilReady(start(name).state, `http://${hostOf(name)}:${scraped.port}/readyz`)),
  );
  const env = { PREMISE_SERVER: `${hostOf('gateway')}:7440`, PREMISE_TLS: 'off' };
  const travel = async (more: object) => (await premiseJson(['run', 'travel'], { env: { ...env, ...more } })).json;
  expect(await travel({ PREMISE_API_KEY: first[1] })).toMatchObject({ status: 'succeeded' });
  expect(await travel({})).toMatchObject({ error: { code: 'unauthenticated' } });
  expect(readdirSync(join(folder, 'erasures'))).not.toEqual([]);
  for (const name of ['gateway', 'manager', 'memory'])
    expect(services[name].environment.PREMISE_ERASURES_DIR, name).toBe('/home/node/erasures');
});
