import { setMaxListeners } from 'node:events';
import type { Usage } from '#lib/contracts/generated/premise/v1/common.js';
import { Report, TerminalReason, type Assignment, type Offer } from '#lib/contracts/generated/premise/v1/worker.js';
import { jsonBytes } from '#lib/contracts/json.js';
import { toText } from '#lib/contracts/text.js';
import { ChurnMap } from '#lib/platform/churn.js';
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
/** How long a slot may go from one order of a run to the next, before it takes its turn at the queue again. */
export const SLICE_MS = 250;
const STOPPING: Ending = { kind: 'suspended', why: 'its worker is stopping', resumeAtMs: 0 };

export interface WorkerOptions {
  readonly catalog: WorkerCatalog;
  readonly link: WorkerLink;
  readonly clock: Clock;
  readonly logger: Logger;
  /** Unique to this start of this worker. */
  readonly id: string;
  /** Default: none. */
  readonly credentials?: Credentials;
  /** Wraps each attempt, as for metrics. */
  readonly around?: (served: Served, work: () => Promise<Outcome>) => Promise<Outcome>;
}

/** What became of an offer. `refused` means that the manager did not take the attempt's result. */
export type Outcome = 'completed' | 'passed' | 'failed' | 'suspended' | 'refused' | 'unclaimed';

/** One offer's use of a slot. */
interface Slot {
  readonly served: Served;
  readonly takenAtMs: number;
  /** What the last report's answer handed over. */
  next?: { readonly attempt: Attempt; readonly assignment: Assignment };
}

/** Claims offers, runs them, and keeps each report until the manager has committed it. */
export class Worker {
  private readonly attempts = new ChurnMap<string, Attempt>();
  private readonly draining = new AbortController();
  private readonly abandoned = new AbortController();
  private readonly finished = new Signal();
  private claims = 0;
  private pastGrace = false;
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

  /** Resolves with what became of the offer, once its slot is free. It never rejects. */
  async take(served: Served, delivered: DeliveredOffer): Promise<Outcome> {
    if (this.attempts.has(keyOf(delivered.offer))) {
      delivered.ack();
      return 'unclaimed';
    }
    const slot: Slot = { served, takenAtMs: this.options.clock.now() };
    const first = this.begin(delivered.offer, this.newHolder());
    const outcome = await this.see(slot, first, () => this.claim(first, delivered));
    while (slot.next) {
      const { attempt, assignment } = slot.next;
      slot.next = undefined;
      await this.see(slot, attempt, () => assignment);
    }
    return outcome;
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
    this.pastGrace = true;
    for (const attempt of this.attempts.values()) attempt.end(STOPPING);
    await within(clock, FAREWELL_MS, this.idle(), () => undefined);
    this.abandoned.abort();
  }

  private async idle(): Promise<void> {
    while (this.attempts.size + this.stragglers > 0) await this.finished.next();
  }

  private newHolder(): string {
    return `${this.options.id}.${++this.claims}`;
  }

  private begin(offer: Offer, holder: string, confirmedAtMs?: number): Attempt {
    const attempt = new Attempt(this.link, this.options.clock, offer, holder, this.abandoned.signal, confirmedAtMs);
    this.attempts.set(keyOf(offer), attempt);
    if (this.pastGrace) attempt.end(STOPPING);
    return attempt;
  }

  /** Sees one attempt to its end. */
  private see(
    slot: Slot,
    attempt: Attempt,
    assigned: () => Promise<Assignment | undefined> | Assignment,
  ): Promise<Outcome> {
    const { around, logger } = this.options;
    const { offer } = attempt;
    const work = async (): Promise<Outcome> => {
      try {
        const assignment = await assigned();
        if (!assignment) return 'unclaimed';
        return await traced(
          () => attemptSpanOf(slot.served.definition, offer, assignment.order),
          (span) => this.work(slot, attempt, assignment, span),
        );
      } catch (error) {
        logger.warn({ ...named(offer), cause: messageOf(error) }, 'gave up an attempt');
        return 'refused';
      } finally {
        attempt.release();
        if (this.attempts.get(keyOf(offer)) === attempt) this.attempts.delete(keyOf(offer));
        this.finished.fire();
      }
    };
    return around ? around(slot.served, work) : work();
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

  private async work(slot: Slot, attempt: Attempt, assignment: Assignment, span: Span | undefined): Promise<Outcome> {
    const { catalog, clock } = this.options;
    const execution = new Execution(attempt, assignment, catalog, this.credentials);
    const timeoutMs = assignment.order?.timeoutMs ?? 0;
    attempt.keepAlive(assignment.heartbeatIntervalMs);
    const cancelTimeout = clock.after(timeoutMs, () =>
      attempt.end({ kind: 'failed', reason: TerminalReason.TIMED_OUT, why: `it took over ${timeoutMs} ms` }),
    );
    if (!attempt.over) void execution.run(slot.served).then((ending) => attempt.end(ending));
    const ending = await attempt.ended;
    cancelTimeout();
    if (span) noteEnding(span, ending);
    this.follow(execution.calls.activities.effectsUnderWay());

    const usage = execution.calls.allowance.takeUsage();
    try {
      return await this.conclude(slot, attempt, lastRequest(ending, usage, execution), ending);
    } catch (error) {
      if ((ending.kind !== 'completed' && ending.kind !== 'passed') || hasCode(error, 'unavailable')) throw error;
      // Silence would pass for a lost worker, and the work would be done again and again with the cause untold.
      const failed = failure(error);
      return this.conclude(slot, attempt, lastRequest(failed, usage, execution), failed);
    }
  }

  private async conclude(slot: Slot, attempt: Attempt, last: Request, ending: Ending): Promise<Outcome> {
    const sentAtMs = this.options.clock.now();
    const goesOn = ending.kind === 'completed' && Math.abs(sentAtMs - slot.takenAtMs) < SLICE_MS;
    const nextHolder = goesOn && !this.draining.signal.aborted ? this.newHolder() : '';
    const reply = await attempt.send(last, undefined, nextHolder);
    const next = reply?.$case === 'acknowledged' ? reply.value.next : undefined;
    if (next?.assignment) {
      const { tenant, runId } = attempt.offer;
      const offer = { tenant, runId, order: next.order, attempt: next.attempt };
      slot.next = { attempt: this.begin(offer, nextHolder, sentAtMs), assignment: next.assignment };
    }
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
  if (ending.kind === 'suspended')
    return { $case: 'suspend', value: { resumeAtMs: ending.resumeAtMs, awaits: ending.awaits ?? false, usage } };
  const report = Report.create();
  report.usage = usage;
  report.versions = versions;
  if (ending.kind === 'completed') {
    report.terminalReason = TerminalReason.COMPLETED;
    report.artifact = ending.artifact;
    report.evidence = ending.evidence;
    report.proposal = ending.proposal;
    report.citations = calls.cited.all;
  } else if (ending.kind === 'passed') {
    report.terminalReason = ending.to ? TerminalReason.HANDED_OFF : TerminalReason.ESCALATED;
    report.handoffTo = ending.to;
    report.artifact = ending.input;
    report.note = toText(ending.note);
    report.citations = calls.cited.all;
  } else {
    report.terminalReason = ending.kind === 'failed' ? ending.reason : TerminalReason.FAILED;
    report.artifact = jsonBytes(ending.why);
  }
  return { $case: 'report', value: report };
}

function keyOf({ order, attempt, runId, tenant }: Offer): string {
  return `${order} ${attempt} ${runId} ${tenant}`;
}

function named({ runId, order, attempt }: Offer): Record<string, unknown> {
  return { runId, order, attempt };
}
