# For a scrape job named stepwell. Every API process reports the whole installation, hence max.
#
# A counter with labels appears at its first count, which increase() cannot see. So those rules also
# take a series that was missing from a successful scrape ten minutes ago.
groups:
  - name: stepwell
    rules:
      - alert: StepwellDown
        expr: absent(up{job="stepwell"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No API answers. It or Postgres is down, or the scrape's token is refused.

      - alert: StepwellRedisDown
        expr: max(stepwell_redis_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis cannot be reached, so instances are accepted but do not move.

      # By the average, since a Redis at its limit takes a message now and then.
      - alert: StepwellRedisIsFull
        expr: max(avg_over_time(stepwell_trouble{cause="redis_full"}[2m])) > 0.25
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis has reached its maxmemory, so instances are accepted but do not move.

      - alert: StepwellRedisRefusesWrites
        expr: max(stepwell_trouble{cause="redis_refuses"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis answers but takes no message. The servers' logs give its reason.

      - alert: StepwellIsOnHold
        expr: max(stepwell_on_hold) == 1
        labels: {severity: critical}
        annotations:
          summary: The database is a restored copy, so nothing runs until `stepwell restored` says so.

      - alert: StepwellPostgresIsReadOnly
        expr: max(stepwell_trouble{cause="postgres_read_only"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Postgres is read-only, so nothing starts or moves.

      - alert: StepwellPostgresDiskIsFull
        expr: max(stepwell_trouble{cause="postgres_disk_full"}) == 1
        labels: {severity: critical}
        annotations:
          summary: Writes fail because Postgres's disk is full.

      - alert: StepwellPostgresIsNotDurable
        expr: max(stepwell_trouble{cause="postgres_not_durable"}) == 1
        labels: {severity: warning}
        annotations:
          summary: Postgres runs with fsync off, so a crash can lose work and repeat an only_once call.

      - alert: StepwellSettingsAreLost
        expr: max(max_over_time(stepwell_trouble{cause="postgres_settings"}[10m])) == 1
        labels: {severity: warning}
        annotations:
          summary: Connections lose Stepwell's settings. Behind a pooler, make them the role's defaults.

      - alert: StepwellHasNoWorkers
        expr: max(stepwell_trouble{cause="no_worker"}) == 1 and max(stepwell_workers) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No worker is alive, while steps, timers or schedules are due.

      # Workers cannot say that they are alive to a read-only Postgres.
      - alert: StepwellPoolHasNoWorker
        expr: |
          max by (pool) (stepwell_workers) == 0 and max by (pool) (stepwell_steps_overdue_seconds) > 0
          unless on () stepwell_trouble{cause="postgres_read_only"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Steps wait in pool {{ $labels.pool }}, which no worker serves.

      - alert: StepwellStepsAreOverdue
        expr: max by (pool) (stepwell_steps_overdue_seconds) > 600
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A step of pool {{ $labels.pool }} has been due for {{ $value | humanizeDuration }}.

      - alert: StepwellSchedulesAreOverdue
        expr: max(stepwell_schedules_overdue_seconds) > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A schedule has been due for {{ $value | humanizeDuration }}, and has not started.

      - alert: StepwellPoolIsBehind
        expr: max by (pool) (stepwell_queue_oldest_age_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Steps of pool {{ $labels.pool }} wait {{ $value | humanizeDuration }} for a worker.

      - alert: StepwellOnlyOnceInterrupted
        expr: |
          max by (process) (increase(stepwell_errors_total{code="only_once.interrupted"}[10m])) > 0
          or (
            max by (process) (stepwell_errors_total{code="only_once.interrupted"})
            unless max by (process) (stepwell_errors_total{code="only_once.interrupted"} offset 10m)
            and on () stepwell_redis_up offset 10m
          )
        labels: {severity: critical}
        annotations:
          summary: An only_once call of {{ $labels.process }} may or may not have taken effect.

      - alert: StepwellUndoFailed
        expr: max by (process) (stepwell_instances_undo_failed) > 0
        labels: {severity: critical}
        annotations:
          summary: An undo of {{ $labels.process }} has failed, so work stands that was to be undone.

      - alert: StepwellFailuresAreHeld
        expr: max by (process) (stepwell_instances_held) > 0
        labels: {severity: warning}
        annotations:
          summary: Failed instances of {{ $labels.process }} are not undone until a person repairs or abandons them.

      - alert: StepwellUndoingIsStuck
        expr: max by (process) (stepwell_undoing_idle_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: An instance of {{ $labels.process }} has waited at an undo for {{ $value | humanizeDuration }}.

      - alert: StepwellInstancesFail
        expr: |
          max by (process) (increase(stepwell_instances_settled_total{status="failed"}[10m])) > 0
          or (
            max by (process) (stepwell_instances_settled_total{status="failed"})
            unless max by (process) (stepwell_instances_settled_total{status="failed"} offset 10m)
            and on () stepwell_redis_up offset 10m
          )
        labels: {severity: warning}
        annotations:
          summary: Instances of {{ $labels.process }} have failed in the last ten minutes.

      - alert: StepwellExternalTaskKeepsCrashing
        expr: max by (process) (increase(stepwell_external_offers_delayed_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Ten or more claims in a row have expired on an external task of {{ $labels.process }}, so it is offered less often.

      - alert: StepwellLeasesLost
        expr: max(increase(stepwell_leases_lost_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker died or stalled in the middle of its steps.

      - alert: StepwellMessagesKeepGettingLost
        expr: max by (pool) (rate(stepwell_messages_republished_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Messages of pool {{ $labels.pool }} keep being sent again. Redis may be evicting them.

      - alert: StepwellTimersAreLate
        expr: histogram_quantile(0.99, max by (le) (rate(stepwell_timer_lateness_seconds_bucket[5m]))) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One timer in a hundred fires {{ $value | humanizeDuration }} late or more.

      - alert: StepwellCallsAreSlow
        expr: histogram_quantile(0.95, max by (process, le) (rate(stepwell_fetch_duration_seconds_bucket[5m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One call in twenty of {{ $labels.process }} takes {{ $value | humanizeDuration }} or more.
