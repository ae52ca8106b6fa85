import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Client } from '#lib/sdk/index.js';
import { makeCertificate } from './support/certificates.js';
import { EXAMPLES } from './support/cli.js';
import { Cluster } from './support/cluster.js';
import { eventually } from './support/eventually.js';
import { startPython } from './support/python.js';

const KEY = 'the-operator-key-of-the-tls-test-0123456789';
let cluster: Cluster;
let trusted: string;
beforeAll(async () => {
  cluster = await Cluster.create();
  await cluster.start('manager');
  const { cert, key, pem } = makeCertificate(cluster.folder, 'gateway');
  const settings = { PREMISE_AUTH: 'on', PREMISE_ADMIN_KEY: KEY, PREMISE_TLS_CERT: cert, PREMISE_TLS_KEY: key };
  await cluster.addWith('gateway', settings);
  const client = new Client({ server: cluster.server, apiKey: KEY, tls: { ca: pem } });
  await eventually('the gateway', () => client.agents().catch(() => undefined));
  client.close();
  trusted = cert;
});
afterAll(() => cluster.stop());

async function firstAgent(ca: string) {
  const env = { PREMISE_SERVER: cluster.server, PREMISE_API_KEY: KEY, PREMISE_TLS_CA: ca };
  const { stdout, stderr } = startPython([join(EXAMPLES, 'python/first_agent.py')], env);
  return (await Promise.all([text(stdout), text(stderr)])).join('');
}

it('serves and calls over TLS', async () => {
  expect(await firstAgent(trusted)).toContain('refunded 80.00 for order A-17');
});

it('does not speak to a gateway whose certificate it does not trust', async () => {
  expect(await firstAgent(makeCertificate(cluster.folder, 'other').cert)).toContain(
    'see PREMISE_TLS and PREMISE_TLS_CA',
  );
});
