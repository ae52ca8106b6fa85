import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT, type JWTPayload } from 'jose';

/** An OpenID Connect provider's discovery and keys, on loopback. */
export async function startIdentityProvider() {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const jwk = { ...(await exportJWK(publicKey)), kid: 'one' };
  const server = createServer(({ url }, response) => {
    response.end(JSON.stringify(url === '/keys' ? { keys: [jwk] } : { issuer, jwks_uri: `${issuer}/keys` }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const usual = (): JWTPayload => ({
    ...{ iss: issuer, aud: 'premise', sub: 'user-1', exp: Math.floor(Date.now() / 1000) + 600 },
    ...{ org: 'acme', access: { roles: ['premise:reader', 'admin'] } },
  });
  return {
    issuer,
    usual,
    sign: (claims: JWTPayload = {}, key: any = privateKey, alg = 'RS256') =>
      new SignJWT({ ...usual(), ...claims }).setProtectedHeader({ alg, kid: 'one' }).sign(key),
    stop: () => void server.close().closeAllConnections(),
  };
}
