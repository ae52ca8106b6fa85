import { generateKeyPair, SignJWT } from 'jose';
import { expect, it, onTestFinished, vi } from 'vitest';
import { startIdentityProvider } from '#test/access/identity-provider.js';
import { OidcTokens } from './oidc-tokens.js';

it('keeps the keys that it has while the provider is away, whatever key a token names', async () => {
  const { issuer, sign, usual, stop } = await startIdentityProvider();
  const claims = { tenantClaim: 'org', tenant: 'default', rolesClaim: 'access.roles' };
  const tokens = new OidcTokens({ issuer, audience: 'premise', ...claims });
  await tokens.identify(await sign());
  stop();
  // For its first half minute, a set of keys is not fetched again.
  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => void vi.useRealTimers());

  const { privateKey } = await generateKeyPair('ES256');
  const rotated = await new SignJWT(usual()).setProtectedHeader({ alg: 'ES256', kid: 'two' }).sign(privateKey);
  await expect(tokens.identify(rotated)).rejects.toMatchObject({ code: 'unavailable' });
  expect((await tokens.identify(await sign({ sub: 'user-2' }))).name).toBe('user-2');
});
