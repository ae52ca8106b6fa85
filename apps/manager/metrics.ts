import { Counter, Gauge, Histogram } from 'prom-client';
import { AskStatus, ReasonKind, RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { RunEvent, UsageRecorded } from '#lib/contracts/generated/premise/v1/run_events.js';
import { BoundedLabel, BoundedLabelPair } from '#lib/platform/bounded-label.js';
import type { RunState } from '#lib/runs/state.js';

// Tenants' workers choose these names.
export const contractLabel = new BoundedLabel(500);
export const versionLabel = new BoundedLabelPair(500, 5);
const modelLabels = new BoundedLabelPair(100, 20);

/** What the manager tells Prometheus. */
export const managerMetrics = {
  runsStarted: new Counter({ name: 'premise_runs_started_total', help: 'Runs accepted.' }),
  runsEnded: new Counter({ name: 'premise_runs_ended_total', help: 'Runs ended.', labelNames: ['status'] as const }),
  runSeconds: new Histogram({
    name: 'premise_run_seconds',
    help: "Time from a run's start to its end.",
    buckets: [0.05, 0.25, 1, 5, 30, 300, 3_600, 86_400],
  }),
  resultsAccepted: new Counter({
    name: 'premise_results_accepted_total',
    help: 'Work orders that met their contract.',
  }),
  plansSuperseded: new Counter({ name: 'premise_plans_superseded_total', help: 'Plan versions that came down.' }),
  asks: new Counter({
    name: 'premise_asks_total',
    help: 'Approvals and questions that were opened, and how they closed.',
    labelNames: ['status'] as const,
  }),
  notices: new Counter({
    name: 'premise_ask_notices_total',
    help: 'Tries of the webhook for asks.',
    labelNames: ['outcome'] as const,
  }),
  compensations: new Counter({
    name: 'premise_compensations_total',
    help: 'Effects that were to be undone.',
    labelNames: ['outcome'] as const,
  }),
  effects: new Counter({
    name: 'premise_effects_total',
    help: 'Effects that passed the gate, and how they were settled.',
    labelNames: ['change'] as const,
  }),
  tokens: new Counter({
    name: 'premise_tokens_total',
    help: 'Tokens that workers reported.',
    labelNames: ['tenant', 'model'] as const,
  }),
  costUsd: new Counter({
    name: 'premise_cost_usd_total',
    help: 'Dollars that workers reported.',
    labelNames: ['tenant', 'model'] as const,
  }),
  attemptsFailed: new Counter({
    name: 'premise_attempts_failed_total',
    help: 'Attempts that ended with no result, on any worker.',
    labelNames: ['reason'] as const,
  }),
  orderWaitSeconds: new Histogram({
    name: 'premise_order_wait_seconds',
    help: 'Time from a work order to its claim.',
    buckets: [0.005, 0.025, 0.1, 0.5, 2, 10, 60, 600],
  }),
  attemptsLost: new Counter({ name: 'premise_attempts_lost_total', help: 'Attempts whose worker fell silent.' }),
  offersResent: new Counter({ name: 'premise_offers_resent_total', help: 'Offers put on the queue again.' }),
  openOrders: new Gauge({
    name: 'premise_open_orders',
    help: 'Work orders that wait for a worker, or are held by one.',
    labelNames: ['partition', 'phase'] as const,
  }),
  throttledOrders: new Gauge({
    name: 'premise_throttled_orders',
    help: 'Work orders that a concurrency or rate limit holds back.',
    labelNames: ['name'] as const,
  }),
  unservedOrders: new Gauge({
    name: 'premise_unserved_orders',
    help: 'Work orders for a contract that no live worker serves.',
    labelNames: ['partition', 'name', 'version'] as const,
  }),
};

// A rate cannot see the first increase of a series that did not begin at 0.
for (const status of ['succeeded', 'failed', 'abandoned', 'cancelled']) managerMetrics.runsEnded.inc({ status }, 0);
for (const outcome of ['done', 'failed']) managerMetrics.compensations.inc({ outcome }, 0);

/** Counts what one commit did. */
export function countEvents(tenant: string, events: readonly RunEvent[], state: RunState): void {
  for (const { event } of events) {
    if (event?.$case === 'workAccepted') managerMetrics.resultsAccepted.inc();
    else if (event?.$case === 'runStarted') managerMetrics.runsStarted.inc();
    else if (event?.$case === 'planSuperseded') managerMetrics.plansSuperseded.inc();
    else if (event?.$case === 'askOpened') managerMetrics.asks.inc({ status: 'open' });
    else if (event?.$case === 'askClosed')
      managerMetrics.asks.inc({ status: AskStatus[event.value.status].toLowerCase() });
    else if (event?.$case === 'compensationEnded')
      managerMetrics.compensations.inc({ outcome: event.value.cause ? 'failed' : 'done' });
    else if (event?.$case === 'effectGranted') managerMetrics.effects.inc({ change: 'granted' });
    else if (event?.$case === 'effectSettled')
      managerMetrics.effects.inc({ change: event.value.happened ? 'happened' : 'not_happened' });
    else if (event?.$case === 'attemptEnded' && event.value.cause)
      managerMetrics.attemptsFailed.inc({ reason: ReasonKind[event.value.cause.kind].toLowerCase() });
    else if (event?.$case === 'usageRecorded') countUsage(tenant, event.value, events);
    else if (event?.$case === 'runEnded') {
      managerMetrics.runsEnded.inc({ status: RunStatus[event.value.status].toLowerCase() });
      managerMetrics.runSeconds.observe((state.endedAtMs - state.startedAtMs) / 1_000);
    }
  }
}

/** A presumed charge is left out, since a later report may replace it and a counter cannot go down. */
function countUsage(owner: string, { usage, presumed }: UsageRecorded, commit: readonly RunEvent[]): void {
  if (!usage || presumed || usage.tokens + usage.microUsd === 0) return;
  const [tenant, model] = modelLabels.of(
    owner,
    commit.find(({ versions }) => versions?.model)?.versions?.model ?? 'none',
  );
  managerMetrics.tokens.inc({ tenant, model }, usage.tokens);
  managerMetrics.costUsd.inc({ tenant, model }, usage.microUsd / 1e6);
}
