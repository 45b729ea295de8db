# Each alert has a section of the same name in docs/operations.md.
groups:
  - name: seckill
    rules:
      - alert: SeckillBrokenPromise
        expr: max(seckill_broken_promises) > 0
        labels: {severity: page}
        annotations:
          summary: Stored stock counters contradict each other.
          runbook: docs/operations.md#seckillbrokenpromise
      - alert: SeckillRoleDown
        # When a role's last pod has gone, `up` has no series for it. A role inside `seckill serve`
        # never has one, and is known by its tasks.
        expr: >-
          sum by (job) (up{job=~"seckill-.+"}) == 0
          or absent(up{job="seckill-api"})
          or (absent(up{job="seckill-relay"}) unless on () seckill_task_up{role="relay"})
          or (absent(up{job="seckill-consumer"}) unless on () seckill_task_up{role="consumer"})
          or (absent(up{job="seckill-reconciler"}) unless on () seckill_task_up{role="reconciler"})
        for: 1m
        labels: {severity: page}
        annotations:
          summary: No process of {{ $labels.job }} answers.
          runbook: docs/operations.md#seckillroledown
      - alert: SeckillTaskFailing
        # Most of an api's tasks run only for a request, and stay at 0 from a failure until the next one.
        # Those that change orders count while requests fail, since they may be too few for SeckillRequestsFailing.
        expr: >-
          min by (role, task) (
            seckill_task_up{role!="api", task!="redis"}
            or seckill_task_up{role="api", task=~"start|settings|postgres|first_keys|jwks|staff_jwks"}
            or (seckill_task_up{role="api", task=~"payments|tills|staff_changes|buyer_changes"} and on (instance)
                rate(http_server_request_duration_seconds_count{http_response_status_code=~"5.."}[2m]) > 0)
          ) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: The task {{ $labels.task }} of the {{ $labels.role }} keeps failing.
          runbook: docs/operations.md#seckilltaskfailing
      - alert: SeckillServerSettings
        expr: max by (server) (seckill_server_warnings) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The settings of {{ $labels.server }} put the sale at risk.
          runbook: docs/operations.md#seckillserversettings
      - alert: SeckillRequestsFailing
        expr: >-
          sum(rate(http_server_request_duration_seconds_count{job="seckill-api", http_response_status_code=~"5.."}[2m]))
          / sum(rate(http_server_request_duration_seconds_count{job="seckill-api"}[2m])) > 0.01
        for: 1m
        labels: {severity: page}
        annotations:
          summary: More than 1% of requests get a 5xx.
          runbook: docs/operations.md#seckillrequestsfailing
      - alert: SeckillOutboxStuck
        expr: max(seckill_outbox_oldest_age_seconds) > 30
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Events have waited for more than 30 s to be published.
          runbook: docs/operations.md#seckilloutboxstuck
      - alert: SeckillConsumerBehind
        expr: >-
          max(min_over_time(seckill_consumer_lag[2m])) > 0 and
          (max(seckill_consumer_lag) > 50000 or absent(sum(rate(messaging_client_consumed_messages_total[2m])) > 0))
        for: 1m
        labels: {severity: page}
        annotations:
          summary: The consumers are far behind, or have stopped with messages waiting.
          runbook: docs/operations.md#seckillconsumerbehind
      - alert: SeckillDeadLetters
        expr: sum by (reason) (increase(seckill_dead_letters_total[10m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: Messages were dead-lettered as {{ $labels.reason }}.
          runbook: docs/operations.md#seckilldeadletters
      - alert: SeckillEventsParked
        expr: max(seckill_outbox_parked) > 0
        labels: {severity: ticket}
        annotations:
          summary: Kafka has refused events for good.
          runbook: docs/operations.md#seckilleventsparked
      - alert: SeckillReservationsResent
        expr: sum(increase(seckill_reservations_resent_total[10m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: Reservations were lost by Kafka or refused, and were sent again.
          runbook: docs/operations.md#seckillreservationsresent
      - alert: SeckillRedisBypassed
        expr: sum(rate(seckill_redis_bypassed_total[2m])) > 0 or min(seckill_task_up{role="reconciler", task="redis"}) == 0
        for: 1m
        labels: {severity: ticket}
        annotations:
          summary: Redis is failing, so every buyer goes to Postgres.
          runbook: docs/operations.md#seckillredisbypassed
      - alert: SeckillRedisOutOfStep
        expr: max(seckill_redis_out_of_step) > 0
        labels: {severity: page}
        annotations:
          summary: Redis knew more than Postgres, which must have gone back in time.
          runbook: docs/operations.md#seckillredisoutofstep
      - alert: SeckillHalted
        expr: max(seckill_halted) > 0
        labels: {severity: page}
        annotations:
          summary: The shop is halted, and sells nothing until an admin lifts the halt.
          runbook: docs/operations.md#seckillhalted
      - alert: SeckillCodeGuessing
        expr: sum(increase(seckill_redemptions_total{outcome=~"code_not_found|rate_limited"}[5m])) > 100
        labels: {severity: ticket}
        annotations:
          summary: Tills have tried more than 100 wrong codes in 5 minutes.
          runbook: docs/operations.md#seckillcodeguessing
      - alert: SeckillLineNotServed
        expr: max(seckill_line_delay_seconds{step="serve"}) > 30
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Free units wait for a line that is not being served.
          runbook: docs/operations.md#seckilllinenotserved
      - alert: SeckillDrawOverdue
        expr: max(seckill_line_delay_seconds{step="draw"}) > 900
        labels: {severity: page}
        annotations:
          summary: A draw has not been made 15 minutes after its start, so its voucher sells nothing.
          runbook: docs/operations.md#seckilldrawoverdue
      - alert: SeckillWebhookFailing
        expr: max by (webhook) (seckill_webhook_state{state!~"active|paused"}) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The webhook {{ $labels.webhook }} does not get its events.
          runbook: docs/operations.md#seckillwebhookfailing
      - alert: SeckillWebhookBehind
        expr: max by (webhook) (seckill_webhook_lag_seconds) > 900 and on (webhook) seckill_webhook_state{state="active"}
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The webhook {{ $labels.webhook }} is more than 15 minutes behind.
          runbook: docs/operations.md#seckillwebhookbehind
      - alert: SeckillWebhookNearRetention
        expr: max by (webhook) (seckill_webhook_lag_seconds) > scalar(min(last_over_time(seckill_kafka_retention_seconds[1h]))) / 2
        labels: {severity: page}
        annotations:
          summary: Kafka will soon drop events that the webhook {{ $labels.webhook }} has not got.
          runbook: docs/operations.md#seckillwebhooknearretention
      - alert: SeckillWebhookUndelivered
        expr: max by (webhook) (seckill_webhook_undelivered{kind=~"given_up|missed"}) > 0
        labels: {severity: ticket}
        annotations:
          summary: The webhook {{ $labels.webhook }} has events that were given up or missed.
          runbook: docs/operations.md#seckillwebhookundelivered
