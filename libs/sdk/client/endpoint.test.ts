import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { expect, it, onTestFinished, vi } from 'vitest';
import { makeCertificate } from '#test/support/certificates.js';
import { Client } from './client.js';

/** Calls a server with no methods, whose certificate names 127.0.0.1. */
async function callOverTls(host: string): Promise<unknown> {
  const folder = mkdtempSync(join(tmpdir(), 'premise-tls-'));
  const { pem, key } = makeCertificate(folder, 'server');
  const pair = { cert_chain: Buffer.from(pem), private_key: readFileSync(key) };
  rmSync(folder, { recursive: true });
  const server = new Server();
  const port = await promisify(server.bindAsync.bind(server))(`${host}:0`, ServerCredentials.createSsl(null, [pair]));
  onTestFinished(() => server.forceShutdown());
  const client = new Client({ server: `${host}:${port}`, tls: { ca: pem } });
  return client.caller().finally(() => client.close());
}

it('reaches an IP address over TLS without a warning from Node', async () => {
  const warnings = vi.spyOn(process, 'emitWarning');
  await expect(callOverTls('127.0.0.1')).rejects.toThrow('did not answer as a Premise gateway');
  expect(warnings.mock.calls).toEqual([]);
});

it.runIf(process.platform === 'linux')('refuses a certificate for another address', async () => {
  await expect(callOverTls('127.0.0.2')).rejects.toThrow(/is refused: .*127\.0\.0\.2/);
});
