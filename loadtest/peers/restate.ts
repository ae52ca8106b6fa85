// A single node. By default its log is fsynced before a call or a step's result is used.
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '@restatedev/restate-sdk-clients';
import type { Host, Peer } from './host.js';
import type { counter } from './restate-services.js';
import { script } from './script.js';

/** As many as Premise has. With its default of 24, Restate is slower on two cores. */
const PARTITIONS = 4;
const INGRESS = 'http://127.0.0.1:8080';
const ADMIN = 'http://127.0.0.1:9070';

async function deploy(host: Host, name: string, port: number): Promise<void> {
  // By default the SDK logs each invocation.
  await host.start(name, script('restate-endpoint', name, port), /^ready$/, { RESTATE_LOGGING: 'WARN' });
  const response = await fetch(`${ADMIN}/deployments`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ uri: `http://127.0.0.1:${port}` }),
  });
  if (!response.ok) throw new Error(`Restate refused the service ${name}: ${await response.text()}`);
}

async function untilAnswered(url: string): Promise<void> {
  while (!(await fetch(url).catch(() => undefined))?.ok) await sleep(100);
}

export const start: Peer = async (host) => {
  const program = `@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`;
  const command = [
    createRequire(import.meta.url).resolve(program),
    ...['--base-dir', host.folder, '--listen-mode', 'tcp', '--bind-ip', '127.0.0.1', '--advertised-host', '127.0.0.1'],
    ...['--log-filter', 'warn', '--default-num-partitions', String(PARTITIONS)],
  ];
  await host.start('server', command, /./, { RESTATE_DISABLE_TELEMETRY: 'true' });
  await untilAnswered(`${ADMIN}/health`);
  await deploy(host, 'counter', 9080);
  if (host.delegates) await deploy(host, 'tools', 9081);
  await untilAnswered(`${INGRESS}/restate/health`);
  const client = connect({ url: INGRESS }).serviceClient<typeof counter>({ name: 'counter' });
  const { delegates, steps } = host;
  return async (n) => (delegates ? client.byCalls({ n, steps }) : client.inProcess({ n, steps }));
};
