import { randomBytes } from 'node:crypto';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, type Role } from '#lib/sdk/index.js';
import { makeCertificate, postgresSettings } from '../support/certificates.js';
import { Cluster, type Member } from '../support/cluster.js';
import { createNats } from '../support/nats.js';
import { freePort } from '../support/ports.js';
import { findPostgresBin } from '../support/postgres-programs.js';
import { createPostgresServer } from '../support/postgres-server.js';
import { startIdentityProvider } from './identity-provider.js';

const QUOTAS = `quotas:
  '*': { streams: 50 }
  few-calls: { calls: 3/h }
  few-runs: { runs: 2/h }
  few-open: { openRuns: 2, streams: 1 }
`;

/** Separate services with TLS to their stores, and two gateways that need keys: one with TLS, and one without. */
export class Stage {
  readonly folder = mkdtempSync(join(tmpdir(), 'premise-access-'));
  readonly adminKey = randomBytes(24).toString('base64');
  readonly stores = makeCertificate(this.folder, 'stores');
  readonly certificate = makeCertificate(this.folder, 'gateway');
  /** Every credential that was used, for the check of the logs. */
  readonly secrets = [this.adminKey];
  provider!: Awaited<ReturnType<typeof startIdentityProvider>>;
  cluster!: Cluster;
  plain!: Member;
  secure!: { member: Member; server: string };
  operator!: Client;

  async start(): Promise<void> {
    chmodSync(this.folder, 0o755);
    writeFileSync(join(this.folder, 'quotas.yaml'), QUOTAS);
    const { cert, key } = this.stores;
    const bin = findPostgresBin();
    const nats = await createNats(`tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true }`);
    const postgres = bin ? await createPostgresServer(bin, { settings: postgresSettings(this.stores) }) : undefined;
    this.provider = await startIdentityProvider();
    const env = {
      ...{ PREMISE_NATS_CA: cert, PREMISE_NATS_CERT: cert, PREMISE_NATS_KEY: key, PREMISE_LOG_LEVEL: 'debug' },
      ...(postgres && { PREMISE_POSTGRES_URL: `${postgres.url}?sslmode=verify-full&sslrootcert=${cert}` }),
      ...{ PREMISE_ADMIN_KEY: this.adminKey, PREMISE_QUOTAS_FILE: join(this.folder, 'quotas.yaml') },
      ...{ PREMISE_OIDC_ISSUER: this.provider.issuer, PREMISE_OIDC_AUDIENCE: 'premise' },
      ...{ PREMISE_OIDC_TENANT_CLAIM: 'org', PREMISE_OIDC_ROLES_CLAIM: 'access.roles' },
    };
    this.cluster = await Cluster.create(env, { nats, postgres });
    const port = await freePort();
    const member = await this.cluster.addWith('gateway', {
      ...{ PREMISE_GRPC_PORT: String(port), PREMISE_OPS_PORT: String(await freePort()) },
      ...{ PREMISE_TLS_CERT: this.certificate.cert, PREMISE_TLS_KEY: this.certificate.key },
    });
    this.secure = { member, server: `localhost:${port}` };
    await this.cluster.start('gateway', 'manager', 'memory', 'belief', 'worker');
    this.plain = this.cluster.all('gateway')[1]!;
    this.operator = this.cluster.client.withKey(this.adminKey);
  }

  async key(tenant: string, role: Role, name: string = role) {
    const key = await this.operator.keys.create(name, { tenant, roles: [role] });
    this.secrets.push(key.secret);
    return { ...key, client: this.cluster.client.withKey(key.secret) };
  }

  async stop(): Promise<void> {
    await this.cluster.stop();
    this.provider.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
