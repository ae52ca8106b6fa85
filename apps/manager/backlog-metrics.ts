// Gauges that are worked out when they are scraped, which costs the work itself nothing.
import { Gauge } from 'prom-client';
import type { Database } from '#lib/log/postgres/database.js';
import { BoundedLabelPair } from '#lib/platform/bounded-label.js';
import { systemClock, within } from '#lib/platform/clock.js';
import { RUNS } from './run-views.js';

/** The `tenant` of a contract that the installation's workers serve for all. */
const SHARED = '*';
/** A scrape must not wait on a database that hangs, since the other metrics then matter most. */
const DATABASE_PATIENCE_MS = 2_000;

/** An open order, as the gauges see it. */
export interface Backlogged {
  /** Undefined if its contract is shared. */
  readonly tenant: string | undefined;
  readonly name: string;
  readonly phase: 'waiting' | 'throttled' | 'held';
  readonly ageMs: number;
}

const backlogs = new Set<() => Iterable<Backlogged>>();
const databases = new Set<Database>();
const tenantContracts = new BoundedLabelPair(100, 100);
const sharedContracts = new BoundedLabelPair(1, 500);

/** Counts a partition's orders for the length of its term. */
export function reportBacklog(orders: () => Iterable<Backlogged>, stopped: AbortSignal): void {
  if (stopped.aborted) return;
  backlogs.add(orders);
  stopped.addEventListener('abort', () => backlogs.delete(orders));
}

/** Counts the open runs of a database, until the result is called. */
export function reportOpenRuns(database: Database): () => void {
  databases.add(database);
  return () => databases.delete(database);
}

function tally(): Iterable<{ tenant: string; name: string; phase: string; count: number; oldestMs: number }> {
  const groups = new Map<string, { tenant: string; name: string; phase: string; count: number; oldestMs: number }>();
  for (const orders of backlogs) {
    for (const { phase, ageMs, ...order } of orders()) {
      const [tenant, name] = (order.tenant ? tenantContracts : sharedContracts).of(order.tenant ?? SHARED, order.name);
      const key = `${phase} ${name} ${tenant}`;
      const group = groups.get(key) ?? { tenant, name, phase, count: 0, oldestMs: 0 };
      group.count++;
      group.oldestMs = Math.max(group.oldestMs, ageMs);
      groups.set(key, group);
    }
  }
  return groups.values();
}

new Gauge({
  name: 'premise_contract_orders',
  help: 'Work orders that wait for a worker, are held back by a limit, or are held by a worker.',
  labelNames: ['tenant', 'name', 'phase'] as const,
  collect(): void {
    this.reset();
    for (const { tenant, name, phase, count } of tally()) this.set({ tenant, name, phase }, count);
  },
});

new Gauge({
  name: 'premise_contract_oldest_order_seconds',
  help: 'How long the oldest of those orders has been open, on this replica.',
  labelNames: ['tenant', 'name', 'phase'] as const,
  collect(): void {
    this.reset();
    for (const { tenant, name, phase, oldestMs } of tally()) this.set({ tenant, name, phase }, oldestMs / 1_000);
  },
});

new Gauge({
  name: 'premise_open_runs',
  help: 'Runs that have not ended, by what they wait for. Every replica gives the count of all.',
  labelNames: ['waits_for'] as const,
  async collect(): Promise<void> {
    const [database] = databases;
    const sql = `SELECT waits_for, count(*)::int AS count FROM ${RUNS} WHERE ended_at_ms = 0 GROUP BY 1`;
    const asked = database?.use((manager) => manager.query<{ waits_for: string; count: number }[]>(sql));
    const rows = await (asked &&
      within(systemClock, DATABASE_PATIENCE_MS, asked, () => undefined).catch(() => undefined));
    this.reset();
    if (!rows) return;
    for (const always of ['nothing', 'outcome_unknown']) this.set({ waits_for: always }, 0);
    for (const { waits_for: reason, count } of rows) this.set({ waits_for: reason || 'nothing' }, count);
  },
});
