// examples/two-languages, with something killed at a chosen request. The shop does the counting.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, type TestContext } from 'vitest';
import { Client } from '#lib/sdk/index.js';
import { createShop } from '../examples/two-languages/shop.js';
import { EXAMPLES, PremiseProcess } from './support/cli.js';
import { Cluster } from './support/cluster.js';
import { eventually } from './support/eventually.js';
import { freePort } from './support/ports.js';
import { startPython } from './support/python.js';

const example = (name: string) => join(EXAMPLES, 'two-languages', name);
const UNDISTURBED = [
  ...['GET /sales/tea', 'POST /forecasts/tea', 'GET /sales/coffee', 'POST /forecasts/coffee'],
  ...['GET /stock/tea', 'POST /orders/tea', 'GET /stock/coffee', 'POST /orders/coffee'],
];
type Victim = 'python' | 'typescript' | 'gateway';

let cluster: Cluster;
let tenants = 0;
beforeAll(async () => {
  cluster = await Cluster.create({ PREMISE_ATTEMPT_LEASE_MS: '20000' });
  await cluster.start('gateway', 'manager');
});
afterAll(() => cluster.stop());

/** Runs the plan. The first time that the shop has acted on a request in `kills`, it answers only after that kill. */
async function play({ onTestFinished }: TestContext, kills: Record<string, Victim>) {
  const tenant = `shop-${++tenants}`;
  const keyFor = async (role: 'worker' | 'submitter') =>
    (await cluster.client.keys.create(role, { tenant, roles: [role] })).secret;
  const port = String(await freePort());
  const gateway = await cluster.addWith('gateway', { PREMISE_GRPC_PORT: port });
  const requests: string[] = [];
  const shop = createShop(async (request: string) => {
    const victim = !requests.includes(request) && kills[request];
    requests.push(request.replace(/(?<=\/records).*/, ''));
    if (victim) await restart[victim]();
  });
  await Promise.all([once(shop.listen(0, '127.0.0.1'), 'listening'), gateway.ready()]);

  const env = {
    PREMISE_SERVER: `127.0.0.1:${port}`,
    PREMISE_API_KEY: await keyFor('worker'),
    SHOP_URL: `http://127.0.0.1:${shop.address().port}`,
  };
  const startForecaster = () => {
    const started = startPython(['-m', 'premise', 'worker', example('forecaster.py')], env);
    started.stderr.pipe(process.stderr);
    return started;
  };
  const startBuyer = () => new PremiseProcess(['worker', example('buyer.js')], { env });
  let [python, typescript] = [startForecaster(), startBuyer()];
  const restart = {
    async python() {
      python.kill('SIGKILL');
      await once(python, 'exit');
      python = startForecaster();
    },
    async typescript() {
      await typescript.stop('SIGKILL');
      typescript = startBuyer();
    },
    async gateway() {
      await gateway.process.stop('SIGKILL');
      gateway.start();
    },
  };
  const client = new Client({ server: env.PREMISE_SERVER, apiKey: await keyFor('submitter'), patienceMs: 120_000 });
  onTestFinished(async () => {
    client.close();
    shop.close();
    python.kill('SIGKILL');
    await Promise.all([typescript.stop(), gateway.process.stop()]);
  });

  await eventually('both workers', async () => (await client.agents()).length === 5);
  const run = await client.run({
    plan: readFileSync(example('plan.yaml'), 'utf8'),
    input: { products: ['tea', 'coffee'] },
  });
  expect(run).toMatchObject({ status: 'succeeded', effects: Array(4).fill({ status: 'happened' }) });
  // The shop sells 140 of tea and 350 of coffee a week, and has 40 and 100.
  const [tea, coffee] = run.steps.demand!.output as { expected: number; high: number }[];
  expect(Math.abs(tea!.expected - 140)).toBeLessThan(10);
  expect(Math.abs(coffee!.expected - 350)).toBeLessThan(10);
  expect(run.result).toEqual({ tea: tea!.high - 40, coffee: coffee!.high - 100 });
  return requests;
}

it.concurrent('repeats only the reading that a killed worker had under way', async (context) => {
  const kills = { 'GET /sales/coffee': 'python', 'GET /stock/coffee': 'typescript' } as const;
  expect(await play(context, kills)).toEqual(UNDISTURBED.flatMap((each) => (each in kills ? [each, each] : [each])));
});

it.concurrent('looks up, and does not repeat, an effect whose worker was killed', async (context) => {
  const kills = { 'POST /forecasts/coffee': 'python', 'POST /orders/coffee': 'typescript' } as const;
  const lookedUp = UNDISTURBED.flatMap((each) => (each in kills ? [each, 'GET /records'] : [each]));
  expect(await play(context, kills)).toEqual(lookedUp);
});

it.concurrent('repeats nothing when the gateway is killed during an effect of each', async (context) => {
  const requests = await play(context, { 'POST /forecasts/tea': 'gateway', 'POST /orders/tea': 'gateway' });
  // On a slow machine the restart may outlast the lease, and the effect is then looked up.
  expect(requests.filter((each) => each !== 'GET /records')).toEqual(UNDISTURBED);
});
