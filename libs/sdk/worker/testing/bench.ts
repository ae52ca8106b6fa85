import assert from 'node:assert/strict';
import {
  Assignment,
  RefusalKind,
  TerminalReason,
  WorkerRequest,
  WorkOrder,
  type Journal,
  type WorkerReply,
} from '#lib/contracts/generated/premise/v1/worker.js';
import { jsonBytes, parseJson } from '#lib/contracts/json.js';
import { Random } from '#lib/log/testing/random.js';
import { recordingLogger } from '#lib/log/testing/recording-logger.js';
import { Process, Scheduler } from '#lib/log/testing/scheduler.js';
import { sleep } from '#lib/platform/clock.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Definition } from '../../definitions.js';
import type { Reply, Request } from '../attempt.js';
import { WorkerCatalog } from '../catalog.js';
import { Credentials } from '../credentials.js';
import type { ServiceLink, WorkerLink } from '../link.js';
import { Worker, type Outcome } from '../worker.js';

export const HEARTBEAT_MS = 1_000;
/** The value of the worker's credential `BANK`. It has one more, `MAIL`. */
export const BANK_TOKEN = 'tok/4f9a+7c21';
export const ACKNOWLEDGED: Reply = { $case: 'acknowledged', value: {} };

type Kind = Request['$case'];
type ValueOf<K extends Kind> = Extract<Request, { $case: K }>['value'];
type Script = { [K in Kind]?: (value: ValueOf<K>) => Reply | Promise<Reply> };

/** The parts of an assignment that a test sets. */
export interface Given extends Partial<Omit<Assignment, 'order'>> {
  readonly input?: unknown;
  readonly order?: Partial<WorkOrder>;
}

export function refusal(kind: RefusalKind = RefusalKind.ATTEMPT_OVER, idempotencyKey: string = ''): Reply {
  return { $case: 'refusal', value: { kind, idempotencyKey, message: undefined } };
}

export function unavailable(): never {
  throw new PremiseError('unavailable', 'the manager did not answer');
}

/** One worker on virtual time, with a scripted manager that assents to whatever its script leaves out. */
export class Bench {
  readonly scheduler = new Scheduler(new Random(1));
  readonly process = new Process('worker', this.scheduler);
  readonly requests: Request[] = [];
  /** What the queue was told about each offer. */
  readonly verdicts: ('ack' | 'nak')[] = [];
  script: Script = {};
  memory: ServiceLink = unavailable;
  beliefs: ServiceLink = unavailable;
  readonly worker: Worker;
  private readonly catalog: WorkerCatalog;
  private assignment: Assignment | undefined;

  /** Offers are for the first definition, and allow it to call the others. */
  constructor(...definitions: Definition[]) {
    this.catalog = new WorkerCatalog(definitions, true);
    const link: WorkerLink = {
      request: (_offer, request) => this.answer(request),
      memory: (...call) => this.memory(...call),
      beliefs: (...call) => this.beliefs(...call),
    };
    const credentials = Credentials.fromEnv({
      PREMISE_CREDENTIAL_BANK: BANK_TOKEN,
      PREMISE_CREDENTIAL_MAIL: 'mail-secret',
    });
    this.worker = new Worker({
      catalog: this.catalog,
      link,
      credentials,
      clock: this.process,
      logger: recordingLogger(),
      id: 'w',
    });
  }

  /** The last report, as people would read it. */
  get report(): { reason: string; artifact: unknown; evidence?: unknown } {
    const report = this.sent('report').at(-1);
    assert(report, 'nothing was reported');
    const evidence = report.evidence.length > 0 ? parseJson(report.evidence) : undefined;
    return { reason: TerminalReason[report.terminalReason], artifact: parseJson(report.artifact), evidence };
  }

  /** What the manager would give a successor, had it recorded every call that is no effect. */
  get inheritance(): Given {
    const calls = this.sent('journal').filter(({ idempotencyKey }: Journal) => !idempotencyKey);
    return {
      journal: calls.flatMap(({ entry }) => entry ?? []),
      lastCall: Math.max(0, ...this.requests.map(({ value }) => ('call' in value ? value.call : 0))),
      toolCallsUsed: calls.filter(({ tool }) => tool).length,
    };
  }

  sent<K extends Kind>(kind: K): ValueOf<K>[] {
    return this.requests.flatMap(({ $case, value }) => ($case === kind ? [value as ValueOf<K>] : []));
  }

  sleep(delayMs: number): Promise<void> {
    return sleep(this.process, delayMs);
  }

  /** Hands the worker an offer. Nothing comes of it until time passes. */
  offer({ input = {}, order, ...rest }: Given = {}): Promise<Outcome> {
    const [served, ...others] = this.catalog.all;
    const allowedTools = others.map(({ contract }) => contract.name);
    this.assignment = {
      ...Assignment.create({ heartbeatIntervalMs: HEARTBEAT_MS }),
      ...rest,
      order: { ...WorkOrder.create({ input: jsonBytes(input), timeoutMs: 60_000, allowedTools }), ...order },
    };
    return this.worker.take(served!, {
      offer: { tenant: 'north', runId: 'run', order: 1, attempt: 1 },
      ack: () => this.verdicts.push('ack'),
      nak: () => this.verdicts.push('nak'),
    });
  }

  /** Takes one offer to its end. */
  take(given?: Given): Promise<Outcome> {
    return this.until(this.offer(given));
  }

  /** Lets time pass until `work` settles. */
  async until<T>(work: Promise<T>): Promise<T> {
    let settled = false;
    const watched = work.finally(() => (settled = true));
    await new Promise(setImmediate);
    for (let steps = 0; !settled; steps++) assert(steps < 10_000 && (await this.scheduler.step()), 'it never ends');
    return watched;
  }

  private async answer(envelope: WorkerRequest): Promise<WorkerReply> {
    const request = WorkerRequest.decode(WorkerRequest.encode(envelope).finish()).request!;
    this.requests.push(request);
    const scripted = this.script[request.$case] as ((value: unknown) => Reply | Promise<Reply>) | undefined;
    try {
      return { reply: (await scripted?.(request.value)) ?? this.assent(request) };
    } finally {
      await this.sleep(1);
    }
  }

  private assent({ $case }: Request): Reply {
    if ($case === 'claim') return { $case: 'assignment', value: this.assignment! };
    return $case === 'gate' ? { $case: 'grant', value: { idempotencyKey: 'key' } } : ACKNOWLEDGED;
  }
}
