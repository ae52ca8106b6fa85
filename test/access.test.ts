// Keys, tokens, roles, tenants, quotas and TLS. The suites share one installation.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { credentials } from './access/credentials.js';
import { quotas } from './access/quotas.js';
import { MARK, routes } from './access/routes.js';
import { Stage } from './access/stage.js';
import { renewal, transport } from './access/transport.js';

const stage = new Stage();
beforeAll(() => stage.start());
afterAll(() => stage.stop());

describe('every route', () => routes(stage));
describe.concurrent('credentials', () => credentials(stage));
describe.concurrent('quotas', () => quotas(stage));
describe.concurrent('TLS and settings', () => transport(stage));
describe('afterwards', () => {
  renewal(stage);

  it('no log holds a credential or content, at its most talkative', () => {
    const logs = stage.cluster.members.map(({ process }) => process.stderr + process.stdout).join('\n');
    expect(logs).toContain('"level":"debug"');
    for (const secret of [...stage.secrets, `harbour is ${MARK}`, 'A17']) expect(logs).not.toContain(secret);
  });

  it('the store holds each key’s id, and not the key', async () => {
    const { id, secret } = await stage.key('stored', 'reader');
    const stored = readdirSync(stage.cluster.nats.folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && entry.name.endsWith('.blk'))
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
      .join();
    expect([stored.includes(id), stored.includes(secret.slice(-48))]).toEqual([true, false]);
  });
});
