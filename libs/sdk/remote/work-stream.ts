import { encode } from '#lib/contracts/codec.js';
import {
  WorkerServiceDefinition,
  WorkRequest,
  type WorkerAnswer,
  type WorkerCall,
  type WorkResponse,
} from '#lib/contracts/generated/premise/v1/worker_service.js';
import { checkSize, limits } from '#lib/contracts/limits.js';
import { ChurnMap } from '#lib/platform/churn.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Channel, Duplex } from '../client/channel.js';

type Answer = Exclude<WorkerAnswer['answer'], { $case: 'failure' }>;

/** One stream to a gateway, with its calls that have no answer yet. */
export class WorkStream {
  /** Resolves with the reason. */
  readonly ended: Promise<PremiseError>;
  private readonly unanswered = new ChurnMap<number, (answer: WorkerAnswer['answer']) => void>();
  private outgoing: Uint8Array[] = [];
  private outgoingBytes = 0;
  private calls = 0;
  private lost: WorkerAnswer['answer'];

  private constructor(private readonly duplex: Duplex) {
    this.ended = duplex.ended.then((reason) => {
      this.lost = { $case: 'failure', value: { code: 'unavailable', message: reason.message } };
      for (const answer of this.unanswered.values()) answer(this.lost);
      this.unanswered.clear();
      return reason;
    });
  }

  /** `hear` gets all but the answers. */
  static async open(channel: Channel, hear: (response: WorkResponse, from: WorkStream) => void): Promise<WorkStream> {
    const { fullName, methods } = WorkerServiceDefinition;
    const stream: WorkStream = new WorkStream(
      await channel.duplex(fullName, methods.work, (response) => {
        for (const { id, answer } of response.answers) {
          stream.unanswered.get(id)?.(answer);
          stream.unanswered.delete(id);
        }
        hear(response, stream);
      }),
    );
    return stream;
  }

  /** All that is sent in one turn of the event loop goes together: protobuf messages merge when they are joined. */
  send(fields: Partial<WorkRequest>): void {
    const bytes = encode(WorkRequest, { ...NOTHING, ...fields });
    checkSize("the worker's request", bytes.length, limits.requestBytes);
    if (this.outgoingBytes + bytes.length > limits.requestBytes) this.flush();
    if (this.outgoing.length === 0) setImmediate(() => this.flush());
    this.outgoing.push(bytes);
    this.outgoingBytes += bytes.length;
  }

  call(call: Omit<WorkerCall, 'id'>): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const settle = (answer: WorkerAnswer['answer']): void =>
        answer?.$case === 'failure'
          ? reject(PremiseError.fromWire(answer.value.code, answer.value.message))
          : resolve(answer);
      // The last answer may lead to a call before the worker has heard of the end.
      if (this.lost) return settle(this.lost);
      const id = ++this.calls;
      this.send({ calls: [{ ...call, id }] });
      this.unanswered.set(id, settle);
    });
  }

  private flush(): void {
    if (this.outgoing.length > 0) this.duplex.write(Buffer.concat(this.outgoing));
    this.outgoing = [];
    this.outgoingBytes = 0;
  }
}

const NOTHING = WorkRequest.create();
