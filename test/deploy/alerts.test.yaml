# For `promtool test rules`. A value is a minute.
rule_files: [../../deploy/helm/premise/rules/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: work that waits fires, and work that is long under way or held by a limit does not
    interval: 1m
    input_series:
      - {
          series: 'premise_contract_oldest_order_seconds{tenant="acme",name="refund",phase="waiting"}',
          values: 0+60x20,
        }
      - { series: 'premise_contract_oldest_order_seconds{tenant="acme",name="crawl",phase="held"}', values: 0+60x20 }
      - { series: 'premise_contract_oldest_order_seconds{tenant="*",name="post",phase="throttled"}', values: 0+60x20 }
    alert_rule_test:
      - { alertname: PremiseRunsStuck, eval_time: 15m }
      - alertname: PremiseRunsStuck
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, tenant: acme, name: refund }
            exp_annotations:
              summary: Work for refund has waited over ten minutes for a worker.
              runbook: docs/runbook.md#premiserunsstuck

  - name: an unknown outcome is counted once for all replicas, until it is settled
    interval: 1m
    input_series:
      - { series: 'premise_open_runs{instance="a",waits_for="outcome_unknown"}', values: 0 2x9 0x5 }
      - { series: 'premise_open_runs{instance="b",waits_for="outcome_unknown"}', values: 0 2x9 0x5 }
      - { series: 'premise_open_runs{instance="a",waits_for="awaiting_approval"}', values: 9x15 }
    alert_rule_test:
      - { alertname: PremiseOutcomeUnknown, eval_time: 4m }
      - alertname: PremiseOutcomeUnknown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: 'Runs that wait for a person to say whether an effect happened: 2.'
              runbook: docs/runbook.md#premiseoutcomeunknown
      - { alertname: PremiseOutcomeUnknown, eval_time: 13m }

  - name: one failed compensation or stalled view fires for an hour
    interval: 1m
    input_series:
      - { series: 'premise_compensations_total{outcome="failed"}', values: 0x4 1x70 }
      - { series: 'premise_compensations_total{outcome="done"}', values: 0+1x75 }
      - { series: 'premise_log_stalled_views_total{service="memory"}', values: 0x4 1x70 }
      - { series: 'premise_log_stalled_views_total{service="manager"}', values: 0x75 }
    alert_rule_test:
      - { alertname: PremiseCompensationFailed, eval_time: 4m }
      - alertname: PremiseCompensationFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An effect could not be undone in the last hour, and still stands.
              runbook: docs/runbook.md#premisecompensationfailed
      - { alertname: PremiseCompensationFailed, eval_time: 70m }
      - alertname: PremiseViewsStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, service: memory }
            exp_annotations:
              summary: The memory service met an event that it could not put in its tables.
              runbook: docs/runbook.md#premiseviewsstalled
      - { alertname: PremiseViewsStalled, eval_time: 70m }

  - name: a partition that stays behind fires, and a short lag does not
    interval: 1m
    input_series:
      - { series: 'premise_log_projection_lag_seconds{service="manager",partition="3"}', values: 0+60x10 }
      - { series: 'premise_log_projection_lag_seconds{service="manager",partition="4"}', values: 0x10 }
      - { series: 'premise_log_projection_lag_seconds{service="belief",partition="0"}', values: 0 0 0 0 70 90 0x4 }
    alert_rule_test:
      - { alertname: PremiseProjectionLag, eval_time: 3m }
      - alertname: PremiseProjectionLag
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, service: manager }
            exp_annotations:
              summary: The manager's database is 5m 0s behind its log.
              runbook: docs/runbook.md#premiseprojectionlag

  - name: a handover does not fire; a share that nobody takes does, and so do replicas that are all gone
    interval: 1m
    input_series:
      - { series: 'premise_log_partitions{namespace="a",service="manager",instance="1"}', values: 16x20 stale }
      - { series: 'premise_log_partitions{namespace="a",service="manager",instance="2"}', values: 16x9 stale }
      - {
          series: 'premise_log_owned_partitions{namespace="a",service="manager",instance="1"}',
          values: 8 8 4 8x17 stale,
        }
      - { series: 'premise_log_owned_partitions{namespace="a",service="manager",instance="2"}', values: 8x9 stale }
      - { series: 'premise_log_partitions{namespace="b",service="manager",instance="3"}', values: 4x9 32x30 }
      - { series: 'premise_log_owned_partitions{namespace="b",service="manager",instance="3"}', values: 4x9 32x30 }
    alert_rule_test:
      - { alertname: PremisePartitionsUnowned, eval_time: 2m }
      - { alertname: PremisePartitionsUnowned, eval_time: 9m }
      - alertname: PremisePartitionsUnowned
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: a, service: manager }
            exp_annotations:
              summary: No replica serves 8 of the manager's partitions.
              runbook: docs/runbook.md#premisepartitionsunowned
      - alertname: PremisePartitionsUnowned
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: a, service: manager }
            exp_annotations:
              summary: No replica serves 16 of the manager's partitions.
              runbook: docs/runbook.md#premisepartitionsunowned

  - name: one gateway of two may be down, and not both
    interval: 1m
    input_series:
      - { series: 'up{job="premise-gateway",instance="1"}', values: 1 0x8 stale }
      - { series: 'up{job="premise-gateway",instance="2"}', values: 1x9 stale }
    alert_rule_test:
      - { alertname: PremiseGatewayDown, eval_time: 9m }
      - alertname: PremiseGatewayDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No gateway answers, so clients and users' workers cannot reach Premise.
              runbook: docs/runbook.md#premisegatewaydown

  - name: refusals and failures to archive fire if they last, and not for a burst
    interval: 1m
    input_series:
      - { series: 'premise_log_overload_refusals_total{service="manager"}', values: 0+9x40 }
      - { series: 'premise_log_overload_refusals_total{service="memory"}', values: 0x8 500x31 }
      - { series: 'premise_log_archive_failures_total{service="belief"}', values: 0+2x40 }
      - { series: 'premise_log_archive_failures_total{service="memory"}', values: 0x25 1x14 }
    alert_rule_test:
      - alertname: PremiseOverloaded
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical, service: manager }
            exp_annotations:
              summary: The manager service has been refusing new work for want of room.
              runbook: docs/runbook.md#premiseoverloaded
      - alertname: PremiseArchiveFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, service: belief }
            exp_annotations:
              summary: The belief service cannot archive its log, so NATS is filling up.
              runbook: docs/runbook.md#premisearchivefailing
