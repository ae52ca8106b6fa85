import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { testKit, type TestKitOptions } from '#app/test-kit/index.js';
import { isDefinition } from '#lib/sdk/definitions.js';
import { EXAMPLES } from '../support/cli.js';

/** A kit for the running test. It serves agent files, and all that modules export, by their paths. */
export async function kitOf(paths: string[] = [], options?: TestKitOptions) {
  const served = await Promise.all(
    paths.map(async (path) =>
      path.endsWith('.yaml')
        ? [path]
        : Object.values(await import(path))
            .flat()
            .filter(isDefinition),
    ),
  );
  const kit = await testKit(served.flat(), options);
  onTestFinished(() => kit.close());
  return kit;
}

export const STAND_INS = join(EXAMPLES, 'manual/stand-ins.js');

/** A site on loopback for the running test, which takes the place of shop.example. */
export async function startSite(answer: (request: string) => unknown) {
  const requests: string[] = [];
  const server = createServer(({ method, url }, response) => {
    requests.push(`${method} ${url}`);
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer(`${method} ${url}`)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    requests,
    url: `http://${host}`,
    env: { PREMISE_ALLOW_HOSTS: host, PREMISE_CREDENTIAL_SHOP: 'Bearer test-key', PREMISE_HTTP_HOSTS_SHOP: host },
    aimed: (plan: string) => plan.replaceAll('https://shop.example', `http://${host}`),
  };
}
