import { Contract, ContractKind, type Offer } from '#lib/contracts/generated/premise/v1/worker.js';
import type { WorkerCall, WorkerHello } from '#lib/contracts/generated/premise/v1/worker_service.js';
import { Channel } from '#lib/sdk/client/channel.js';
import type { ConnectionOptions } from '#lib/sdk/index.js';
import { WorkStream } from '#lib/sdk/remote/work-stream.js';

/** The worker's stream, message by message, for what an SDK would never send. */
export class RawWorker {
  readonly offers: Offer[] = [];
  stream!: WorkStream;

  private constructor(private readonly channel: Channel) {}

  /** It offers tools of these names, and pulls nothing yet. It rejects if it is not welcomed. */
  static async open(connection: ConnectionOptions, names: string[], hello: Partial<WorkerHello> = {}) {
    const worker = new RawWorker(new Channel(connection));
    let welcomed: () => void;
    const welcome = new Promise<void>((resolve) => (welcomed = resolve));
    worker.stream = await WorkStream.open(worker.channel, (response) => {
      if (response.welcome) welcomed();
      worker.offers.push(...response.offers.map(({ offer }) => offer!));
    });
    const contracts = names.map((name) => Contract.create({ name, version: '1', kind: ContractKind.TOOL }));
    worker.stream.send({ hello: { workerId: 'raw', contracts, resumed: false, ...hello } });
    const refusal = await Promise.race([welcome, worker.stream.ended]);
    if (!refusal) return worker;
    worker.close();
    throw refusal;
  }

  pull(name: string, slots: number): void {
    this.stream.send({ pulls: [{ name, version: '1', slots }] });
  }

  call(offer: Offer, call: WorkerCall['call']): Promise<any> {
    return this.stream.call({ offer, call }).then((answer) => answer?.value);
  }

  async claim(offer: Offer, holder = 'raw.1'): Promise<any> {
    const value = {
      order: offer.order,
      attempt: offer.attempt,
      holder,
      nextHolder: '',
      request: { $case: 'claim', value: {} },
    } as const;
    return (await this.call(offer, { $case: 'work', value })).reply;
  }

  close(): void {
    this.channel.close();
  }
}
