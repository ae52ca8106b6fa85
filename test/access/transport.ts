import { copyFileSync } from 'node:fs';
import { request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { join } from 'node:path';
import pg from 'pg';
import { expect, it } from 'vitest';
import { Client, type ClientOptions } from '#lib/sdk/index.js';
import { makeCertificate } from '../support/certificates.js';
import { EXAMPLES, premise, premiseJson, PremiseProcess } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import type { Stage } from './stage.js';

/** 0 if the connection fails. */
function statusOf(url: string, options: object): Promise<number> {
  return new Promise((resolve) => {
    const send = url.startsWith('https') ? secureRequest : plainRequest;
    send(url, { agent: false, ...options }, (response) => resolve(response.resume().statusCode!))
      .on('error', () => resolve(0))
      .end();
  });
}

export function transport(stage: Stage): void {
  const callWith = (options: ClientOptions) => {
    const client = new Client({ server: stage.secure.server, apiKey: stage.adminKey, ...options });
    return client.caller().finally(() => client.close());
  };

  it('runs the refund example unchanged, with TLS and a key for each part', async ({ onTestFinished }) => {
    const as = async (role: 'worker' | 'submitter' | 'approver') => ({
      env: {
        PREMISE_SERVER: stage.secure.server,
        PREMISE_TLS_CA: stage.certificate.cert,
        PREMISE_API_KEY: (await stage.key('shop', role)).secret,
      },
    });
    const worker = new PremiseProcess(['worker', join(EXAMPLES, 'refund/payments.js')], await as('worker'));
    onTestFinished(async () => void (await worker.stop()));
    await eventually('the worker', () => worker.stderr.includes('"serving"'));
    const input = ['--input', '{"order": "A17", "amount": 80}'];
    const running = premiseJson(['run', join(EXAMPLES, 'refund/plan.yaml'), ...input], await as('submitter'));
    const { client } = await stage.key('shop', 'reader');
    const { id } = await eventually('the approval', async () => (await client.asks.list())[0]);
    const edited = ['--input', '{"order": "A17", "amount": 60}'];
    expect((await premise(['approvals', 'approve', id, ...edited], await as('approver'))).status).toBe(0);
    expect(await running).toMatchObject({ status: 0, json: { result: { order: 'A17', refunded: 60 } } });
  });

  it('says how a client and the gateway differ over TLS', async () => {
    await Promise.all([
      expect(callWith({})).rejects.toThrow('set PREMISE_TLS=on'),
      expect(callWith({ tls: true })).rejects.toThrow(/the certificate of .* is refused: self.signed/),
      expect(callWith({ tls: { ca: stage.stores.pem } })).rejects.toThrow('is refused'),
      expect(callWith({ server: stage.cluster.server, tls: true })).rejects.toThrow('set PREMISE_TLS=off'),
    ]);
  });

  it('reaches Postgres over TLS', async ({ skip }) => {
    skip(!stage.cluster.postgres.isServer, 'PGlite has no TLS');
    const client = new pg.Client(stage.cluster.postgres.url);
    await client.connect();
    const sql = `SELECT DISTINCT ssl FROM pg_stat_ssl WHERE pid <> pg_backend_pid()`;
    expect((await client.query(sql).finally(() => client.end())).rows).toEqual([{ ssl: true }]);
  });

  it('takes any Host where keys are needed, and no page of another site', async () => {
    const status = (headers: object) =>
      statusOf(`${stage.plain.url}/v1/RunService/ListRuns`, {
        headers: { authorization: `Bearer ${stage.adminKey}`, host: 'premise.example', ...headers },
      });
    expect(await status({ origin: 'https://premise.example' })).toBe(200);
    expect(await status({ origin: 'https://other.example' })).toBe(403);
    expect(await status({ origin: 'null' })).toBe(403);
  });

  it.for([
    [{ PREMISE_HOST: '0.0.0.0', PREMISE_AUTH: 'off' }, 'listens on loopback only'],
    [{ PREMISE_ADMIN_KEY: 'short' }, 'PREMISE_ADMIN_KEY must be 32'],
    [{ PREMISE_OIDC_ISSUER: 'http://idp.example', PREMISE_OIDC_AUDIENCE: 'a' }, 'must be an https URL'],
    [{ PREMISE_TLS_CERT: 'package.json', PREMISE_TLS_KEY: 'package.json' }, 'a certificate and its key, in PEM'],
  ] as const)('does not start with %o', async ([settings, message]) => {
    const env = { PREMISE_NATS_URL: stage.cluster.nats.url, PREMISE_HTTP_PORT: '0', ...settings };
    const { status, stderr } = await premise(['serve', 'gateway'], { env });
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
}

/** It changes the certificate that the other tests trust. */
export function renewal(stage: Stage): void {
  it('serves a renewed certificate on both ports, without a restart', async () => {
    const url = `${stage.secure.member.url.replace('http:', 'https:')}/v1/RunService/ListRuns`;
    const headers = { authorization: `Bearer ${stage.adminKey}` };
    const renewed = makeCertificate(stage.folder, 'renewed');
    expect(await statusOf(url, { ca: stage.certificate.pem, headers })).toBe(200);
    expect(await statusOf(url, { ca: renewed.pem, headers })).toBe(0);
    copyFileSync(renewed.cert, stage.certificate.cert);
    copyFileSync(renewed.key, stage.certificate.key);
    await eventually('HTTPS', async () => (await statusOf(url, { ca: renewed.pem, headers })) === 200);
    await eventually('gRPC', () => {
      const client = new Client({ server: stage.secure.server, apiKey: stage.adminKey, tls: { ca: renewed.pem } });
      return client
        .caller()
        .catch(() => undefined)
        .finally(() => client.close());
    });
  });
}
