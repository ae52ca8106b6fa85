import { setMaxListeners } from 'node:events';
import type { Usage } from '#lib/contracts/generated/premise/v1/common.js';
import { Report, TerminalReason, type Assignment, type Offer } from '#lib/contracts/generated/premise/v1/worker.js';
import { jsonBytes } from '#lib/contracts/json.js';
import { toText } from '#lib/contracts/text.js';
import { within, type Clock } from '#lib/platform/clock.js';
import { hasCode, messageOf, PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import { Signal } from '#lib/platform/signal.js';
import { traced, type Span } from '#lib/platform/tracing.js';
import { Attempt, type Request } from './attempt.js';
import type { Served, WorkerCatalog } from './catalog.js';
import { Credentials } from './credentials.js';
import { failure, type Ending } from './endings.js';
import { Execution } from './execution.js';
import type { DeliveredOffer, WorkerLink } from './link.js';
import { redacted } from './redaction.js';
import { attemptSpanOf, noteEnding } from './spans.js';

/** How long a worker that stops waits for the manager to take its last reports. */
const FAREWELL_MS = 3_000;

export interface WorkerOptions {
  readonly catalog: WorkerCatalog;
  readonly link: WorkerLink;
  readonly clock: Clock;
  readonly logger: Logger;
  /** Unique to this start of this worker. */
  readonly id: string;
  /** Default: none. */
  readonly credentials?: Credentials;
}

/** What became of an offer. `refused` means that the manager did not take the attempt's result. */
export type Outcome = 'completed' | 'passed' | 'failed' | 'suspended' | 'refused' | 'unclaimed';

/** Claims offers, runs them, and keeps each report until the manager has committed it. */
export class Worker {
  private readonly attempts = new Map<string, Attempt>();
  private readonly draining = new AbortController();
  private readonly abandoned = new AbortController();
  private readonly finished = new Signal();
  private claims = 0;
  /** Attempts that have ended while an effect of theirs has no recorded outcome yet. */
  private stragglers = 0;

  private readonly credentials: Credentials;
  private readonly link: WorkerLink;

  constructor(private readonly options: WorkerOptions) {
    const { link, credentials = Credentials.fromEnv({}) } = options;
    const guarded: WorkerLink['request'] = (offer, { request, ...envelope }) =>
      link.request(offer, { ...envelope, request: request && redacted(request, credentials) });
    this.credentials = credentials;
    this.link = credentials.isEmpty ? link : { request: guarded, memory: link.memory, beliefs: link.beliefs };
    setMaxListeners(0, this.draining.signal, this.abandoned.signal);
  }

  /** The offer's slot is free once this resolves. It never rejects. */
  async take(served: Served, delivered: DeliveredOffer): Promise<Outcome> {
    const { clock, id, logger } = this.options;
    const { offer } = delivered;
    const key = `${offer.order} ${offer.attempt} ${offer.runId} ${offer.tenant}`;
    if (this.attempts.has(key)) {
      delivered.ack();
      return 'unclaimed';
    }
    const attempt = new Attempt(this.link, clock, offer, `${id}.${++this.claims}`, this.abandoned.signal);
    this.attempts.set(key, attempt);
    try {
      const assignment = await this.claim(attempt, delivered);
      if (!assignment) return 'unclaimed';
      return await traced(
        () => attemptSpanOf(served.definition, offer, assignment.order),
        (span) => this.work(served, attempt, assignment, span),
      );
    } catch (error) {
      logger.warn({ ...named(offer), cause: messageOf(error) }, 'gave up an attempt');
      return 'refused';
    } finally {
      attempt.release();
      this.attempts.delete(key);
      this.finished.fire();
    }
  }

  /** Word that a holder's attempt may be over. It only brings a heartbeat forward, so a false one does no harm. */
  hint(holder: string): void {
    for (const attempt of this.attempts.values()) if (attempt.holder === holder) attempt.hint();
  }

  /** Call it once offers have stopped coming. Attempts still running after `graceMs` go back to the manager. */
  async drain(graceMs: number): Promise<void> {
    const { clock } = this.options;
    this.draining.abort();
    await within(clock, graceMs, this.idle(), () => undefined);
    for (const attempt of this.attempts.values()) {
      attempt.end({ kind: 'suspended', why: 'its worker is stopping', resumeAtMs: 0 });
    }
    await within(clock, FAREWELL_MS, this.idle(), () => undefined);
    this.abandoned.abort();
  }

  private async idle(): Promise<void> {
    while (this.attempts.size + this.stragglers > 0) await this.finished.next();
  }

  private async claim(attempt: Attempt, delivered: DeliveredOffer): Promise<Assignment | undefined> {
    try {
      const reply = await attempt.send({ $case: 'claim', value: {} }, this.draining.signal);
      delivered.ack();
      return reply?.$case === 'assignment' ? reply.value : undefined;
    } catch (error) {
      if (PremiseError.from(error).retryable) delivered.nak();
      else delivered.ack();
      throw error;
    }
  }

  private async work(
    served: Served,
    attempt: Attempt,
    assignment: Assignment,
    span: Span | undefined,
  ): Promise<Outcome> {
    const { catalog, clock } = this.options;
    const execution = new Execution(attempt, assignment, catalog, this.credentials);
    const timeoutMs = assignment.order?.timeoutMs ?? 0;
    attempt.keepAlive(assignment.heartbeatIntervalMs);
    const cancelTimeout = clock.after(timeoutMs, () =>
      attempt.end({ kind: 'failed', reason: TerminalReason.TIMED_OUT, why: `it took over ${timeoutMs} ms` }),
    );
    if (!attempt.over) void execution.run(served).then((ending) => attempt.end(ending));
    const ending = await attempt.ended;
    cancelTimeout();
    if (span) noteEnding(span, ending);
    this.follow(execution.calls.activities.effectsUnderWay());

    const usage = execution.calls.allowance.takeUsage();
    try {
      return await this.conclude(attempt, ending, usage, execution);
    } catch (error) {
      if ((ending.kind !== 'completed' && ending.kind !== 'passed') || hasCode(error, 'unavailable')) throw error;
      // Silence would pass for a lost worker, and the work would be done again and again with the cause untold.
      return this.conclude(attempt, failure(error), usage, execution);
    }
  }

  private async conclude(
    attempt: Attempt,
    ending: Ending,
    usage: Usage | undefined,
    execution: Execution,
  ): Promise<Outcome> {
    const reply = await attempt.send(lastRequest(ending, usage, execution));
    if (reply?.$case !== 'refusal' && ending.kind !== 'replaced') return ending.kind;
    this.options.logger.info(named(attempt.offer), 'the report was refused: the attempt is over');
    return 'refused';
  }

  /** Makes a drain wait for effects that outlive their attempt, or a person would have to settle them. */
  private follow(effects: Promise<unknown> | undefined): void {
    if (!effects) return;
    this.stragglers++;
    void effects.then(() => {
      this.stragglers--;
      this.finished.fire();
    });
  }
}

/** Even an attempt that was replaced reports, so that what it spent is on record. */
function lastRequest(ending: Ending, usage: Usage | undefined, { versions, calls }: Execution): Request {
  const report = (fields: Partial<Report>): Request => ({
    $case: 'report',
    value: Report.create({ ...fields, usage, versions }),
  });
  switch (ending.kind) {
    case 'suspended':
      return { $case: 'suspend', value: { resumeAtMs: ending.resumeAtMs, awaits: ending.awaits ?? false, usage } };
    case 'completed':
      return report({ ...ending, terminalReason: TerminalReason.COMPLETED, citations: calls.cited.all });
    case 'passed': {
      const terminalReason = ending.to ? TerminalReason.HANDED_OFF : TerminalReason.ESCALATED;
      const passed = { handoffTo: ending.to, artifact: ending.input, note: toText(ending.note) };
      return report({ terminalReason, ...passed, citations: calls.cited.all });
    }
    default: {
      const terminalReason = ending.kind === 'failed' ? ending.reason : TerminalReason.FAILED;
      return report({ terminalReason, artifact: jsonBytes(ending.why) });
    }
  }
}

function named({ runId, order, attempt }: Offer): Record<string, unknown> {
  return { runId, order, attempt };
}
