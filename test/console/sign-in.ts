import { randomBytes } from 'node:crypto';
import { expect, it } from 'vitest';
import { Cluster } from '../support/cluster.js';
import { button, shows, type Stage } from './stage.js';

export function signInTests(stage: Stage): void {
  it('asks for a key, and shows that tenant’s work alone', async ({ onTestFinished }) => {
    const adminKey = randomBytes(32).toString('hex');
    const cluster = await Cluster.create({ PREMISE_ADMIN_KEY: adminKey });
    onTestFinished(() => cluster.stop());
    await cluster.start('gateway', 'manager', 'worker');
    const keyOf = async (tenant: string) =>
      (await cluster.client.withKey(adminKey).keys.create('desk', { tenant, roles: ['admin'] })).secret;
    const [acme, other] = [await keyOf('acme'), await keyOf('other')];
    const client = cluster.client.withKey(acme);
    const steps = [{ id: 'pay', tool: 'pay', approval: true, input: {} }];
    const { id } = await client.submit({ plan: { goal: 'Pay the carrier', steps } });

    const page = await stage.open(`${cluster.all('gateway')[0]!.url}/runs/${id}`);
    const signIn = async (key: string) => {
      await page.getByLabel('API key or token').fill(key);
      await button(page, 'Sign in').click();
    };
    await signIn('mistyped');
    await shows(page.getByRole('alert'), 'not one that this installation has made');
    const watching = page.waitForResponse(/WatchRun/);
    await signIn(` ${acme} `);
    await shows(page.getByRole('main'), 'Pay the carrier');
    expect((await watching).status()).toBe(200);
    await page.reload();
    await shows(page.getByRole('main'), 'Pay the carrier');

    await button(page, 'Sign out of acme').click();
    const refusal = page.waitForResponse(/GetRun/);
    await signIn(other);
    expect((await refusal).status()).toBe(404);
    expect(await page.content()).not.toContain('Pay the carrier');
    await page.close();
  });
}
