import { randomBytes, randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import type { Call } from '#lib/contracts/generated/premise/v1/bus.js';
import { utf8 } from '#lib/contracts/text.js';
import { BusClient } from '../bus/bus-client.js';
import type { Address, Listener } from '../decider.js';
import type { Nats } from '../jetstream/connection.js';
import { LogService, type LogServiceOptions } from '../log-service.js';
import { partitionOf } from '../names.js';
import type { Partition } from '../partition.js';
import { balances, ledgerViews } from './ledger-views.js';
import { ledger, type Ledger, type LedgerCommand } from './ledger.js';
import { connectTo, freshName } from './real-stores.js';
import { recordingLogger } from './recording-logger.js';

export const PARTITIONS = 2;
const PATIENCE_MS = 30_000;

type Options = Partial<LogServiceOptions<Ledger>>;
type Owner = Listener<Ledger> & { partition: Partition<Ledger> };
export type Answer = Ledger['answer'] & { position: string };

/** One replica, with a connection of its own. */
export interface Node {
  readonly nats: Nats;
  readonly service: LogService<Ledger>;
  /** The terms that it is serving. */
  readonly terms: Set<Partition<Ledger>>;
}

/** An account of the default tenant. */
export function account(id: string): Address {
  return { tenant: 'acme', id };
}

/** An account that lies in this partition. */
export function accountIn(partition: number, prefix: string = 'account'): Address {
  for (let n = 0; ; n++) {
    if (partitionOf(account(`${prefix}-${n}`), PARTITIONS) === partition) return account(`${prefix}-${n}`);
  }
}

/** The ledger as a new service on real stores, with a client. All that it opens ends with the test. */
export class LedgerCluster {
  readonly name = freshName();
  readonly masterKey = randomBytes(32);
  readonly logged: string[] = [];
  /** The accounts that owners have loaded from the stores. */
  readonly loaded: string[] = [];
  private bus: Promise<BusClient> | undefined;

  constructor(
    private readonly natsServer: { url: string; replicas?: number },
    private readonly postgres: { url: string },
    private readonly defaults: Options = {},
  ) {}

  /** A replica that takes no partition. */
  async open(options: Options = {}): Promise<Node> {
    const logger = recordingLogger(this.logged);
    const nats = await connectTo(this.natsServer, { logger });
    const service = await LogService.open(nats, {
      service: this.name,
      partitions: PARTITIONS,
      masterKey: this.masterKey,
      replica: randomUUID(),
      postgresUrl: this.postgres.url,
      decider: ledger,
      views: ledgerViews(this.name),
      logger,
      ...this.defaults,
      ...options,
      tuning: { projectionLingerMs: 10, tickMs: 100, ...this.defaults.tuning, ...options.tuning },
    });
    onTestFinished(() => service.stop());
    return { nats, service, terms: new Set() };
  }

  async start(options: Options = {}): Promise<Node> {
    const node = await this.open(options);
    node.service.start<Owner>({
      own: (partition) => {
        node.terms.add(partition);
        partition.stopped.addEventListener('abort', () => node.terms.delete(partition));
        return { partition, loaded: ({ id }) => void this.loaded.push(id), committed: () => undefined };
      },
      handle: async (call, owner) => Buffer.from(JSON.stringify(await answer(call, owner!.partition))),
    });
    return node;
  }

  /** Sends a command until it is answered. Its key makes that safe. */
  send(address: Address, command: LedgerCommand, key: string = randomUUID()): Promise<Answer> {
    return this.call('execute', address, { command, key });
  }

  deposit(address: Address, amount: number, ...notes: string[]): Promise<Answer> {
    return this.send(address, { type: 'deposit', amount, notes });
  }

  /** The latest notes, as the owner reads them. */
  notes(address: Address): Promise<string[]> {
    return this.call('notes', address, {});
  }

  private async call<T>(method: string, address: Address, request: object): Promise<T> {
    this.bus ??= connectTo(this.natsServer).then((nats) => {
      const client = new BusClient(nats, this.name);
      onTestFinished(() => client.close());
      return client;
    });
    const body = Buffer.from(JSON.stringify(request));
    return JSON.parse(utf8(await (await this.bus).call(method, address, body, { patienceMs: PATIENCE_MS })));
  }
}

/** The balances by account, once the views include these answers. */
export async function viewedBalances({ service }: Node, ...answers: Answer[]): Promise<Record<string, number>> {
  const positions = answers.map(({ position }) => position);
  await service.awaitProjected(positions, PATIENCE_MS);
  const rows = await service.query((database) => database.use((manager) => manager.find(balances)));
  return Object.fromEntries(rows.map(({ id, balance }) => [id, balance]));
}

/** Resolves once the service's tables have been built anew. */
export async function rebuild({ service }: Node): Promise<void> {
  await service.beginRebuild();
  await service.awaitRebuilt(PATIENCE_MS);
}

async function answer({ method, tenant, aggregateId, body }: Call, partition: Partition<Ledger>): Promise<unknown> {
  const address = { tenant, id: aggregateId };
  if (method === 'notes') return partition.read(address, ({ notes }, seen) => notes.map((id) => utf8(seen.read(id))));
  const { command, key } = JSON.parse(utf8(body));
  return { ...(await partition.execute(address, command, { id: key, request: body })), position: partition.position };
}
