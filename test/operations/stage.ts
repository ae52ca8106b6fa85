import { delimiter, join } from 'node:path';
import type { Client, PlanFile, StepFile } from '#lib/sdk/index.js';
import { TOOLS_MODULE } from '../support/cli.js';
import { startPostgres, type TestPostgres } from '../support/postgres.js';
import { Shop } from '../support/shop.js';
import { Site } from '../support/site.js';

/** A Postgres server and a shop, for any number of installations. */
export class Stage {
  postgres!: TestPostgres;
  shop!: Shop;
  private readonly sites: Site[] = [];

  private get env(): Record<string, string> {
    const modules = [TOOLS_MODULE, join(TOOLS_MODULE, '../operations-tools.js')];
    return { PREMISE_LOAD: modules.join(delimiter), PREMISE_ATTEMPT_LEASE_MS: '2000', PREMISE_ACK_WAIT_MS: '1000' };
  }

  async start(): Promise<void> {
    [this.postgres, this.shop] = await Promise.all([startPostgres(), Shop.start()]);
  }

  async site(env: Record<string, string> = {}, natsSettings?: string): Promise<Site> {
    return this.keep(await Site.on(this.postgres, { ...this.env, ...env }, natsSettings));
  }

  async embedded(): Promise<Site> {
    return this.keep(await Site.embedded(this.env));
  }

  /** A step that pays the shop. */
  pay(id: string, path: string, rest: Partial<StepFile> = {}): StepFile {
    return { id, tool: 'send', input: { url: this.shop.url(path) }, ...rest };
  }

  async stop(): Promise<void> {
    await Promise.all(this.sites.map((site) => site.remove()));
    await this.postgres.stop();
    this.shop.stop();
  }

  private keep(site: Site): Site {
    this.sites.push(site);
    return site;
  }
}

export function planOf(...steps: StepFile[]): { plan: PlanFile } {
  return { plan: { goal: 'Shop', steps } };
}

/** Some of everything: runs with small and large content, a derived memory, a belief that cites one, and a trigger. */
export async function fill(client: Client): Promise<void> {
  const runs = Array.from({ length: 12 }, (_, number) =>
    client.run({ agent: 'echo', input: { text: 'x'.repeat(number === 0 ? 700_000 : number) }, subject: 'carl' }),
  );
  const notes = client.memory.scope('notes');
  await notes.remember({ id: 'bank', text: 'The account of Acme is 4471' });
  await notes.remember({ id: 'digest', text: 'Acme is paid by transfer', cites: ['bank'] });
  const books = client.beliefs.workspace('books');
  await books.add([{ id: 'account' }]);
  await books.report([
    { hypothesis: 'account', score: 1, reporter: 'clerk', cites: [{ kind: 'memory', owner: 'notes', id: 'bank' }] },
  ]);
  await client.triggers.put({ name: 'yearly', schedule: { cron: '0 0 29 2 *' }, agent: 'echo' });
  await Promise.all(runs);
}

/** All that `fill` made, as clients read it. */
export async function readAll(client: Client) {
  const { runs } = await client.list({ agent: 'echo', pageSize: 100 });
  const notes = client.memory.scope('notes');
  return {
    listed: runs,
    runs: await Promise.all(runs.map(({ id }) => client.get(id))),
    memories: [await notes.history('bank'), await notes.history('digest')],
    recalled: (await notes.recall('account of Acme')).results.map(({ id }) => id),
    belief: await client.beliefs.workspace('books').get('account'),
    trigger: await client.triggers.get('yearly'),
    agents: await client.agents(),
  };
}
