import { Counter, Gauge, Histogram } from 'prom-client';

const labelNames = ['service'] as const;

/** What the log tells Prometheus. */
export const logMetrics = {
  appendSeconds: new Histogram({
    name: 'premise_log_append_seconds',
    help: 'Time to store one message of the log.',
    labelNames,
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2],
  }),
  commits: new Counter({ name: 'premise_log_commits_total', help: 'Commands stored.', labelNames }),
  stepDowns: new Counter({
    name: 'premise_log_step_downs_total',
    help: 'Times that an owner gave up a partition after a conflict or an error.',
    labelNames,
  }),
  partitions: new Gauge({
    name: 'premise_log_partitions',
    help: "Partitions of the service's log.",
    labelNames,
  }),
  ownedPartitions: new Gauge({
    name: 'premise_log_owned_partitions',
    help: 'Partitions that this replica serves.',
    labelNames,
  }),
  projectionLagSeconds: new Gauge({
    name: 'premise_log_projection_lag_seconds',
    help: 'How long a message of the log has been missing from the database.',
    labelNames: ['service', 'partition'] as const,
  }),
  projectionLag: new Gauge({
    name: 'premise_log_projection_lag_messages',
    help: 'Messages of the log that are not yet in the database.',
    labelNames: ['service', 'partition'] as const,
  }),
  overloads: new Counter({
    name: 'premise_log_overload_refusals_total',
    help: 'Requests for new work that were refused for want of room.',
    labelNames,
  }),
  archivedMessages: new Counter({
    name: 'premise_log_archived_messages_total',
    help: 'Messages of the log that have moved into archive files.',
    labelNames,
  }),
  archiveFailures: new Counter({
    name: 'premise_log_archive_failures_total',
    help: 'Tries to archive a partition that failed.',
    labelNames,
  }),
  stalledViews: new Counter({
    name: 'premise_log_stalled_views_total',
    help: 'Aggregates whose views were stopped by an event that could not be projected.',
    labelNames,
  }),
};
