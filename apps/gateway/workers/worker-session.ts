import { on } from 'node:events';
import type { ServerDuplexStream } from '@grpc/grpc-js';
import {
  WorkResponse,
  type WorkerAnswer,
  type WorkerCall,
  type WorkerHello,
  type WorkRequest,
} from '#lib/contracts/generated/premise/v1/worker_service.js';
import { limits } from '#lib/contracts/limits.js';
import type { ContractRegistry } from '#lib/log/contract-registry.js';
import type { WorkQueue } from '#lib/log/work-queue.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Caller } from '../access/caller.js';
import { AttemptCalls } from './attempt-calls.js';
import { registerWorker } from './hello.js';
import type { LaneCount } from './lane-count.js';
import { PulledLanes } from './pulled-lanes.js';

const CONFIRM_EVERY_MS = 2_000;
const HELLO_WITHIN_MS = 30_000;

export type WorkStream = ServerDuplexStream<WorkRequest, WorkResponse>;

export interface SessionParts {
  readonly queue: WorkQueue;
  readonly registry: ContractRegistry;
  readonly laneCount: LaneCount;
  readonly logger: Logger;
}

interface Welcomed {
  readonly lanes: PulledLanes;
  readonly calls: AttemptCalls;
}

/** One worker's stream. It holds nothing that another gateway would need to take the worker over. */
export class WorkerSession {
  readonly ended: Promise<void>;
  private settle: (reason?: unknown) => void = () => undefined;
  private over = false;
  private outgoing: WorkResponse | undefined;
  private unanswered = 0;
  private wake: (() => void) | undefined;
  private readonly cleanUps: (() => void)[] = [];

  constructor(
    private readonly stream: WorkStream,
    private readonly caller: Caller,
    private readonly parts: SessionParts,
  ) {
    this.ended = new Promise((resolve, reject) => {
      this.settle = (reason) => (reason === undefined ? resolve() : reject(PremiseError.from(reason)));
    });
    const confirming = setInterval(() => {
      caller.confirm().catch((error: unknown) => this.end(error));
    }, CONFIRM_EVERY_MS);
    this.atEnd(() => clearInterval(confirming));
    stream.on('cancelled', () => this.end()).on('drain', () => this.wake?.());
    this.read().then(
      () => this.end(),
      (error: unknown) => this.end(stream.cancelled ? undefined : error),
    );
  }

  end(reason?: unknown): void {
    if (this.over) return;
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
    this.flush();
    this.over = true;
    this.wake?.();
    if (reason === undefined) this.stream.end();
    this.settle(reason);
  }

  private async read(): Promise<void> {
    const impatience = setTimeout(() => this.end(misuse('no hello came')), HELLO_WITHIN_MS);
    this.atEnd(() => clearTimeout(impatience));
    let welcomed: Welcomed | undefined;
    // The stream's own iterator would destroy it at an error, before the status has followed the last answers.
    const messages = on(this.stream, 'data', { close: ['end', 'close'], highWaterMark: 2, lowWaterMark: 1 });
    for await (const [request] of messages as AsyncIterable<[WorkRequest]>) {
      clearTimeout(impatience);
      if (request.hello && welcomed) throw misuse('a stream takes one hello');
      if (request.hello) welcomed = await this.welcome(request.hello);
      if (!welcomed) throw misuse('the first message must have a hello');
      if (this.over) return;
      for (const pull of request.pulls) welcomed.lanes.pull(pull);
      for (const call of request.calls) {
        while (this.isBusy) await this.change();
        void this.answer(call, welcomed);
      }
      for (const offer of request.returned) welcomed.lanes.giveBack(offer);
      if (request.draining) welcomed.lanes.stop();
    }
    while (this.unanswered > 0 && !this.over) await this.change();
  }

  /** A worker that asks faster than it is answered, or does not read, is not read either. */
  private get isBusy(): boolean {
    return !this.over && (this.unanswered >= limits.workerCalls || this.stream.writableNeedDrain);
  }

  private change(): Promise<void> {
    return new Promise((resolve) => (this.wake = resolve));
  }

  private async welcome(hello: WorkerHello): Promise<Welcomed> {
    const { tenant } = this.caller;
    const { queue, registry, laneCount } = this.parts;
    const { contracts } = hello;
    await registerWorker(registry, tenant, hello, () => this.atEnd(laneCount.admit(tenant, contracts)));
    const calls = new AttemptCalls(this.caller, hello.workerId, contracts);
    const lanes = new PulledLanes(tenant, (offer) => this.next().offers.push(offer));
    this.atEnd(() => lanes.close());
    this.atEnd(() => calls.close());
    await lanes.open(queue, contracts);
    this.atEnd(calls.hearHints(queue, (holder) => this.next().hints.push(holder)));
    this.next().welcome = { tenant };
    return { lanes, calls };
  }

  private async answer(call: WorkerCall, { lanes, calls }: Welcomed): Promise<void> {
    this.unanswered++;
    const answer = await calls.make(call).catch((thrown: unknown): WorkerAnswer['answer'] => {
      const { code, message } = PremiseError.from(thrown);
      if (!(thrown instanceof PremiseError) && !this.over) {
        this.parts.logger.error(
          { stack: thrown instanceof Error ? thrown.stack : undefined },
          "a worker's call failed",
        );
      }
      return { $case: 'failure', value: { code, message: message.toWellFormed() } };
    });
    if (call.offer && !(answer?.$case === 'failure' && answer.value.code === 'unavailable')) lanes.settle(call.offer);
    this.next().answers.push({ id: call.id, answer });
    this.unanswered--;
    this.wake?.();
  }

  /** All that comes up in one turn of the event loop goes in one message. */
  private next(): WorkResponse {
    if (!this.outgoing) setImmediate(() => this.flush());
    return (this.outgoing ??= WorkResponse.create());
  }

  private flush(): void {
    if (this.outgoing && !this.over && !this.stream.cancelled) this.stream.write(this.outgoing);
    this.outgoing = undefined;
  }

  private atEnd(cleanUp: () => void): void {
    if (this.over) cleanUp();
    else this.cleanUps.push(cleanUp);
  }
}

function misuse(message: string): PremiseError {
  return new PremiseError('input_invalid', message);
}
