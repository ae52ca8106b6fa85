import { expect, it } from 'vitest';
import { Contract, ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import { registerWorker } from './hello.js';

it('lets other tenants be served between the schemas that it compiles', async () => {
  const registry: any = { forget: () => undefined, catalog: async () => new Map(), offer: async () => undefined };
  const contracts = ['a', 'b', 'c', 'd'].map((name) =>
    Contract.create({ name, version: '1', kind: ContractKind.TOOL, inputSchema: Buffer.from(`{"title": "${name}"}`) }),
  );
  let turns = 0;
  const count = () => void (next = setImmediate(() => (turns++, count())));
  let next: NodeJS.Immediate | undefined;
  count();
  await registerWorker(registry, 'acme', { workerId: 'w', contracts, resumed: false }, () => undefined);
  clearImmediate(next);
  expect(turns).toBeGreaterThanOrEqual(contracts.length - 1);
});
