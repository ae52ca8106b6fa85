import 'reflect-metadata';
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Global, Injectable, Module, Scope } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { z } from 'zod';
import { PremiseModule, PremisePlanner, PremiseSpecialist, PremiseTool, PremiseWorker } from '#lib/nest/index.js';
import { Client, type AgentContext } from '#lib/sdk/index.js';
import { PremiseProcess } from './support/cli.js';
import { eventually } from './support/eventually.js';

const data = mkdtempSync(join(tmpdir(), 'premise-nest-'));
const dev = new PremiseProcess(['dev', '--json', '--port', '0', '--http-port', '0', '--data', data]);
let server: string;
beforeAll(async () => {
  await eventually('dev', () => dev.stdout.endsWith('\n'));
  server = JSON.parse(dev.stdout).grpc;
});
afterAll(async () => {
  await dev.stop('SIGTERM');
  rmSync(data, { recursive: true, force: true });
});

const start = (module: new () => object) =>
  NestFactory.createApplicationContext(module, { logger: false, abortOnError: false });

it('serves the example, which calls its own tool through the injected client', async () => {
  const program = `import { NestFactory } from '@nestjs/core';
    import { Refunds, ShopModule } from './examples/typescript/shop.module.ts';
    const app = await NestFactory.createApplicationContext(ShopModule, { logger: ['error'] });
    console.log((await app.get(Refunds).request('A-17')).result);
    await app.close();`;
  const args = ['--import', 'tsx', '--input-type=module', '--eval', program];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    env: { ...process.env, PREMISE_SERVER: server },
  });
  expect(stdout).toBe('refunded 10 for A-17\n');
});

it('serves once its providers are ready, and drains before they are destroyed', async () => {
  const happened: string[] = [];
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));

  @Injectable()
  class Database {
    readonly server = server;
    async onApplicationBootstrap() {
      happened.push(`ready, with ${await names()} served`);
    }
    onModuleDestroy() {
      happened.push('destroyed');
    }
  }
  @Global()
  @Module({ providers: [Database], exports: [Database] })
  class DatabaseModule {}

  class Payments {
    @PremiseTool({ name: 'nest.pay', input: z.object({ amount: z.number() }), effect: true })
    async pay({ amount }: { amount: number }) {
      happened.push('paying');
      await released;
      return happened.push(`paid ${amount}`);
    }
  }
  @Injectable()
  class Clerk extends Payments {
    private readonly amount = 5;

    @PremiseSpecialist({ name: 'nest.clerk', tools: ['nest.pay'] })
    work(_input: unknown, context: AgentContext) {
      return context.call('nest.pay', { amount: this.amount });
    }

    @PremisePlanner({ name: 'nest.boss' })
    plan() {
      return { goal: 'Pay', steps: [{ id: 'pay', specialist: 'nest.clerk', tools: ['nest.pay'] }] };
    }
  }
  @Module({
    imports: [
      DatabaseModule,
      PremiseModule.forRootAsync({ inject: [Database], useFactory: ({ server }: Database) => ({ server }) }),
    ],
    providers: [Clerk, { provide: 'alias', useExisting: Clerk }],
  })
  class AppModule {
    onModuleDestroy() {
      happened.push('root destroyed');
    }
  }

  const outside = new Client({ server });
  const names = async () => (await outside.agents()).filter(({ name }) => name.startsWith('nest.')).length;
  const app = await start(AppModule);
  expect([await names(), app.get(PremiseWorker).connected]).toEqual([3, true]);
  const { id } = await app.get(Client).submit({ agent: 'nest.boss' });
  await eventually('the effect', () => happened.includes('paying'));
  const closed = app.close();
  await outside.get(id);
  release();
  await closed;
  expect(happened).toEqual(['ready, with 0 served', 'paying', 'paid 5', 'root destroyed', 'destroyed']);
  expect((await outside.wait(id)).status).toBe('succeeded');
  outside.close();
});

it('refuses a provider that is made for each request, and a method that does not fit its schema', async () => {
  @Injectable({ scope: Scope.REQUEST })
  class Scoped {
    // @ts-expect-error The schema gives a string.
    @PremiseTool({ name: 'nest.scoped', input: z.string() })
    run(input: number) {
      return input;
    }
  }
  @Module({ imports: [PremiseModule.forRoot({ server })], providers: [Scoped] })
  class AppModule {}
  await expect(start(AppModule)).rejects.toThrow('cannot serve Scoped.run: its provider must be a singleton');
});
