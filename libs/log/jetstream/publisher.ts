import { createInbox, ErrorCode, headers, NatsError, type ApiError, type Msg, type NatsConnection } from 'nats';
import { utf8 } from '#lib/contracts/text.js';
import { ChurnMap } from '#lib/platform/churn.js';
import { NO_RESPONDERS } from './jetstream-errors.js';

interface Unanswered {
  readonly timer: NodeJS.Timeout;
  resolve(): void;
  reject(error: Error): void;
}

/** Publishes to streams, and fails as the client's `publish` does. That one captures a stack trace for each message. */
export class Publisher {
  private readonly unanswered = new ChurnMap<string, Unanswered>();
  private inbox: string | undefined;
  private serial = 0;

  constructor(
    private readonly core: NatsConnection,
    private readonly timeoutMs: number,
  ) {}

  /** Resolves once the message is stored, which it is only right after `lastSequence`. */
  publishAfter(subject: string, bytes: Uint8Array, lastSequence: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const reply = `${(this.inbox ??= this.listen())}.${++this.serial}`;
      const expectation = headers();
      expectation.append('Nats-Expected-Last-Sequence', String(lastSequence));
      this.core.publish(subject, bytes, { reply, headers: expectation });
      const giveUp = (): void => this.take(reply)?.reject(NatsError.errorForCode(ErrorCode.Timeout));
      this.unanswered.set(reply, { timer: setTimeout(giveUp, this.timeoutMs).unref(), resolve, reject });
    });
  }

  private listen(): string {
    const inbox = createInbox();
    this.core.subscribe(`${inbox}.*`, {
      callback: (error, message) => {
        const asked = error ? undefined : this.take(message.subject);
        const failure = asked && failureIn(message);
        if (failure) asked.reject(failure);
        else asked?.resolve();
      },
    });
    return inbox;
  }

  private take(reply: string): Unanswered | undefined {
    const asked = this.unanswered.get(reply);
    this.unanswered.delete(reply);
    clearTimeout(asked?.timer);
    return asked;
  }
}

function failureIn({ data, headers: status }: Msg): NatsError | undefined {
  if (status?.code === NO_RESPONDERS) return NatsError.errorForCode(ErrorCode.NoResponders);
  try {
    const { error, seq } = JSON.parse(utf8(data)) as { error?: ApiError; seq?: number };
    if (error) return Object.assign(new NatsError(error.description, String(error.code)), { api_error: error });
    return seq ? undefined : NatsError.errorForCode(ErrorCode.JetStreamInvalidAck);
  } catch {
    return NatsError.errorForCode(ErrorCode.JetStreamInvalidAck);
  }
}
