import type { Clock } from '#lib/platform/clock.js';
import { contractLabel, managerMetrics } from '../metrics.js';
import { PriorityLine } from '../priority-line.js';
import { EACH_TENANT } from '#lib/platform/settings-file.js';
import { scopeOf, type FlowLimit } from './flow-limits.js';
import { Quota, type Share } from './quota.js';

/** One attempt's standing with the limits that cover it. */
export interface Ticket {
  readonly line: Line;
  readonly priority: number;
  readonly release: () => void;
  /** One that is `out` counts for nothing, and waits for nothing. */
  state: 'out' | 'waiting' | 'offered' | 'running';
}

/** One tenant's attempts for one name, of any version. */
interface Line {
  readonly tenant: string;
  readonly name: string;
  readonly scopes: readonly Scope[];
  readonly waiting: PriorityLine<Ticket>;
  /** When it was last served, or began to wait. The lowest goes next. */
  turn: number;
}

/** A quota, and the lines that wait under it. */
interface Scope {
  readonly quota: Quota;
  readonly lines: Set<Line>;
  alarm?: { readonly atMs: number; cancel(): void };
}

/**
 * Holds attempts back until every limit on them has room. All the partitions of a process share one, so a limit of 1
 * means 1; replicas need no word between them, since each takes the part of a limit that it owns of the partitions.
 */
export class Throttle {
  private readonly limits: ReadonlyMap<string, FlowLimit>;
  private readonly share: Share;
  private readonly scopes = new Map<string, Scope>();
  private readonly lines = new Map<string, Line>();
  /** Lines that may have got room since they were last looked at. */
  private readonly stirred = new Set<Line>();
  private turns = 0;

  constructor(
    limits: readonly FlowLimit[],
    partitions: number,
    private readonly clock: Clock,
  ) {
    this.limits = new Map(limits.map((limit) => [scopeOf(limit), limit]));
    this.share = { owned: 0, partitions };
  }

  /** Whether there is any limit. */
  get active(): boolean {
    return this.limits.size > 0;
  }

  /** Adds one partition's part of every limit, for the length of its term. */
  join(stopped: AbortSignal): void {
    this.share.owned++;
    stopped.addEventListener('abort', () => {
      if (--this.share.owned === 0) for (const scope of this.scopes.values()) disarm(scope);
      this.stir(this.lines.values());
    });
    this.stir(this.lines.values());
  }

  /** Undefined for work that no limit covers. */
  ticket(tenant: string, name: string, priority: number, release: () => void): Ticket | undefined {
    const line = this.lineOf(tenant, name);
    return line.scopes.length > 0 ? { line, priority, release, state: 'out' } : undefined;
  }

  /** Has the ticket released in its turn. */
  wait(ticket: Ticket): void {
    if (ticket.state !== 'out') return;
    this.move(ticket, 'waiting');
    this.stir([ticket.line]);
  }

  /** A worker holds the attempt. If an earlier owner released it, it counts even though there may be no room. */
  start(ticket: Ticket): void {
    if (ticket.state === 'running') return;
    if (ticket.state === 'offered') for (const { quota } of ticket.line.scopes) quota.countStart();
    this.move(ticket, 'running');
    for (const { lines } of ticket.line.scopes) this.stir(lines);
  }

  leave(ticket: Ticket): void {
    const counted = ticket.state === 'offered' || ticket.state === 'running';
    this.move(ticket, 'out');
    if (counted) for (const { lines } of ticket.line.scopes) this.stir(lines);
  }

  private move(ticket: Ticket, to: Ticket['state']): void {
    const { line, state: from } = ticket;
    ticket.state = to;
    for (const { quota } of line.scopes) {
      if (from === 'offered' || from === 'running') quota[from]--;
      if (to === 'offered' || to === 'running') quota[to]++;
    }
    if (from === 'waiting') {
      line.waiting.delete(ticket);
      managerMetrics.throttledOrders.dec({ name: contractLabel.of(line.name) });
      if (line.waiting.empty) for (const { lines } of line.scopes) lines.delete(line);
    } else if (to === 'waiting') {
      if (line.waiting.empty) line.turn = ++this.turns;
      line.waiting.add(ticket);
      managerMetrics.throttledOrders.inc({ name: contractLabel.of(line.name) });
      for (const { lines } of line.scopes) lines.add(line);
    }
  }

  /** The look comes later, so that the step that follows a result competes for the room which that result made. */
  private stir(lines: Iterable<Line>): void {
    for (const line of lines) {
      if (line.waiting.empty) continue;
      if (this.stirred.size === 0) this.clock.soon(() => this.releaseAll());
      this.stirred.add(line);
    }
  }

  private releaseAll(): void {
    let lines = [...this.stirred];
    this.stirred.clear();
    for (;;) {
      lines = lines.filter((line) => !line.waiting.empty && this.hasRoom(line));
      const ticket = nextOf(lines)?.waiting.first();
      if (!ticket) return;
      ticket.line.turn = ++this.turns;
      this.move(ticket, 'offered');
      ticket.release();
    }
  }

  /** If a rate is what stands in the way, the line is looked at again once that has room. */
  private hasRoom({ scopes }: Line): boolean {
    return scopes.every((scope) => {
      const waitMs = Math.ceil(scope.quota.waitMs());
      const atMs = this.clock.now() + waitMs;
      if (waitMs === 0 || atMs >= (scope.alarm?.atMs ?? Infinity)) return waitMs === 0;
      disarm(scope);
      const ring = (): void => {
        disarm(scope);
        this.stir(scope.lines);
      };
      scope.alarm = { atMs, cancel: this.clock.after(waitMs, ring) };
      return false;
    });
  }

  private lineOf(tenant: string, name: string): Line {
    const key = scopeOf({ tenant, name });
    let line = this.lines.get(key);
    if (!line) {
      const scopes = [{ name }, { tenant }, { tenant, name }].flatMap((covered) => this.scopeFor(covered) ?? []);
      this.lines.set(key, (line = { tenant, name, scopes, waiting: new PriorityLine(), turn: 0 }));
    }
    return line;
  }

  private scopeFor(covered: Pick<FlowLimit, 'tenant' | 'name'>): Scope | undefined {
    const key = scopeOf(covered);
    const forEach = covered.tenant ? this.limits.get(scopeOf({ ...covered, tenant: EACH_TENANT })) : undefined;
    const limit = this.limits.get(key) ?? forEach;
    if (limit && !this.scopes.has(key)) {
      this.scopes.set(key, { quota: new Quota(limit, this.share, this.clock), lines: new Set() });
    }
    return this.scopes.get(key);
  }
}

/** Priority orders one tenant's work and gains it nothing over another's. Beyond that, lines take turns. */
function nextOf(lines: readonly Line[]): Line | undefined {
  const highest = new Map<string, number>();
  for (const { tenant, waiting } of lines) {
    highest.set(tenant, Math.max(waiting.highest, highest.get(tenant) ?? -Infinity));
  }
  let next: Line | undefined;
  for (const line of lines) {
    if (line.turn < (next?.turn ?? Infinity) && line.waiting.highest === highest.get(line.tenant)) next = line;
  }
  return next;
}

function disarm(scope: Scope): void {
  scope.alarm?.cancel();
  scope.alarm = undefined;
}
