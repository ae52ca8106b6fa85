# Each alert has an entry under its name in docs/runbook.md, and a test in test/deploy/alerts.test.yaml.
groups:
  - name: premise
    rules:
      - alert: PremiseRunsStuck
        expr: max by (namespace, tenant, name) (premise_contract_oldest_order_seconds{phase="waiting"}) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Work for {{ $labels.name }} has waited over ten minutes for a worker.'
          runbook: docs/runbook.md#premiserunsstuck

      - alert: PremiseOutcomeUnknown
        expr: max by (namespace) (premise_open_runs{waits_for="outcome_unknown"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Runs that wait for a person to say whether an effect happened: {{ $value }}.'
          runbook: docs/runbook.md#premiseoutcomeunknown

      - alert: PremiseCompensationFailed
        expr: sum by (namespace) (increase(premise_compensations_total{outcome="failed"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: An effect could not be undone in the last hour, and still stands.
          runbook: docs/runbook.md#premisecompensationfailed

      - alert: PremiseProjectionLag
        expr: max by (namespace, service) (premise_log_projection_lag_seconds) > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The {{ $labels.service }}'s database is {{ $value | humanizeDuration }} behind its log."
          runbook: docs/runbook.md#premiseprojectionlag

      - alert: PremiseViewsStalled
        expr: sum by (namespace, service) (increase(premise_log_stalled_views_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: 'The {{ $labels.service }} service met an event that it could not put in its tables.'
          runbook: docs/runbook.md#premiseviewsstalled

      # Replicas that are all gone report nothing, so the number of partitions is remembered for a day.
      - alert: PremisePartitionsUnowned
        expr: |
          (
            max by (namespace, service) (premise_log_partitions)
            - sum by (namespace, service) (premise_log_owned_partitions)
            or max by (namespace, service) (max_over_time(premise_log_partitions[1d]))
          ) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No replica serves {{ $value }} of the {{ $labels.service }}'s partitions."
          runbook: docs/runbook.md#premisepartitionsunowned

      - alert: PremiseGatewayDown
        expr: |
          max by (namespace) (max_over_time(up{job="premise-gateway"}[1d]))
          unless max by (namespace) (up{job="premise-gateway"}) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No gateway answers, so clients and users' workers cannot reach Premise.
          runbook: docs/runbook.md#premisegatewaydown

      - alert: PremiseOverloaded
        expr: sum by (namespace, service) (increase(premise_log_overload_refusals_total[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: 'The {{ $labels.service }} service has been refusing new work for want of room.'
          runbook: docs/runbook.md#premiseoverloaded

      - alert: PremiseArchiveFailing
        expr: sum by (namespace, service) (increase(premise_log_archive_failures_total[15m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: 'The {{ $labels.service }} service cannot archive its log, so NATS is filling up.'
          runbook: docs/runbook.md#premisearchivefailing
