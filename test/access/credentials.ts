import { generateKeyPair, UnsecuredJWT } from 'jose';
import { expect, it } from 'vitest';
import { premiseJson } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import type { Stage } from './stage.js';

export const WAITS = { plan: { goal: 'Wait', steps: [{ id: 'pay', tool: 'pay', approval: true, input: {} }] } };

export function credentials(stage: Stage): void {
  const as = (token: string) => (stage.secrets.push(token), stage.cluster.client.withKey(token));

  it('makes, lists and revokes keys from the command line', async () => {
    const run = (args: string[], key = stage.adminKey) =>
      premiseJson(args, { env: { PREMISE_SERVER: stage.cluster.server, PREMISE_API_KEY: key } });
    const { json: made } = await run(['keys', 'create', 'shop', '--role', 'submitter,approver', '--tenant', 'cli']);
    const caller = { tenant: 'cli', name: 'shop', roles: ['submitter', 'approver'] };
    expect((await run(['whoami'], `${made.secret}\r\n`)).json).toEqual(caller);
    await run(['keys', 'revoke', made.id, '--tenant', 'cli']);
    const { json: listed } = await run(['keys', 'list', '--tenant', 'cli']);
    expect(listed).toEqual([{ ...made, secret: undefined, revokedAt: expect.any(String) }]);
    expect(await run(['whoami'], made.secret)).toMatchObject({
      status: 1,
      json: { error: { code: 'unauthenticated' } },
    });
  });

  it('lets no admin become an operator, or unseat one', async () => {
    const [{ client }, operator] = [await stage.key('ranks', 'admin'), await stage.key('ranks', 'operator')];
    await expect(client.keys.create('up', { roles: ['operator'] })).rejects.toMatchObject({ code: 'forbidden' });
    await expect(client.keys.revoke(operator.id)).rejects.toMatchObject({ code: 'forbidden' });
    await expect(client.keys.create('none', { roles: [] })).rejects.toThrow('needs one or more of the roles');
    await expect(stage.operator.keys.list({ tenant: 'a.b' })).rejects.toThrow("a tenant's name");
    expect((await client.keys.create('app', { roles: ['reader'] })).tenant).toBe('ranks');
  });

  it('ends a watch when its key expires', async () => {
    const { client } = await stage.key('brief', 'submitter');
    const { id } = await client.submit(WAITS);
    const expiresAt = new Date(Date.now() + 5_000);
    const { secret } = await stage.operator.keys.create('brief', { tenant: 'brief', roles: ['reader'], expiresAt });
    await expect(as(secret).wait(id, { onProgress: () => undefined })).rejects.toThrow('the API key has expired');
  });

  it('records who approved by the credential, whatever the request says', async () => {
    const [app, desk] = [await stage.key('desk', 'submitter'), await stage.key('desk', 'approver', 'finance')];
    await Promise.all([app.client.submit(WAITS), app.client.submit(WAITS)]);
    const open = () => desk.client.asks.list().then((asks) => asks.length === 2 && asks);
    const [first, second] = (await eventually('two approvals', open)) as { id: string }[];
    expect((await desk.client.asks.approve(first!.id)).by).toBe('finance');
    expect((await desk.client.asks.approve(second!.id, { by: 'director' })).by).toBe('director (via finance)');
  });

  it('takes an OIDC token’s tenant and roles', async () => {
    const caller = { tenant: 'acme', name: 'user-1', roles: ['reader'] };
    expect(await as(await stage.provider.sign({ email: 'unproven@example.com' })).caller()).toEqual(caller);
    const fresh = stage.cluster.client.withKey(() =>
      stage.provider.sign({ email: 'a@example.com', email_verified: true }),
    );
    expect((await fresh.caller()).name).toBe('a@example.com');
    const operator = async (org: string) =>
      as(await stage.provider.sign({ org, access: { roles: ['premise:operator'] } })).caller();
    expect((await operator('default')).roles).toEqual(['operator']);
    await expect(operator('acme')).rejects.toThrow('only a token of the tenant default');
    await expect(fresh.submit(WAITS)).rejects.toMatchObject({ code: 'forbidden' });
  });

  it('refuses a token that is not the provider’s, not for it, or not current', async () => {
    const { sign, usual } = stage.provider;
    const tokens = {
      expired: await sign({ exp: Math.floor(Date.now() / 1000) - 60 }),
      endless: await sign({ exp: undefined }),
      audience: await sign({ aud: 'another' }),
      issuer: await sign({ iss: 'https://idp.example' }),
      otherKey: await sign({}, (await generateKeyPair('RS256')).privateKey),
      shared: await sign({}, new Uint8Array(32), 'HS256'),
      unsigned: new UnsecuredJWT(usual()).encode(),
      garbled: 'a.b.c',
    };
    for (const [name, token] of Object.entries(tokens))
      await expect(as(token).caller(), name).rejects.toMatchObject({ code: 'unauthenticated' });
    await expect(as(await sign({ org: 'a b' })).caller()).rejects.toThrow('"org" does not name a tenant');
    await expect(as(await sign({ access: { roles: ['admin'] } })).caller()).rejects.toThrow('has no role');
  });
}
