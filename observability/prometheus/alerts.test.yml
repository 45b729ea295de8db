# For `promtool test rules`. Each alert is quiet at first, fires during its fault, and clears after it.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'seckill_broken_promises', values: 0x4 1x9 0x20}
    alert_rule_test:
      - {alertname: SeckillBrokenPromise, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillBrokenPromise
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: Stored stock counters contradict each other.
              runbook: docs/operations.md#seckillbrokenpromise
      - {alertname: SeckillBrokenPromise, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'up{job="seckill-relay", instance="a"}', values: 1x4 0x9 1x20}
      - {series: 'up{job="seckill-relay", instance="b"}', values: 0x35}
      # Every pod goes, and others come later.
      - {series: 'up{job="seckill-consumer", instance="c"}', values: 1x4 stale}
      - {series: 'up{job="seckill-consumer", instance="d"}', values: _x15 1x20}
      # The reconciler runs inside `seckill serve`.
      - {series: 'up{job="seckill-api", instance="e"}', values: 1x35}
      - {series: 'seckill_task_up{job="seckill-api", role="reconciler"}', values: 1x35}
    alert_rule_test:
      - {alertname: SeckillRoleDown, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillRoleDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page, job: seckill-relay}
            exp_annotations:
              summary: No process of seckill-relay answers.
              runbook: docs/operations.md#seckillroledown
          - exp_labels: {severity: page, job: seckill-consumer}
            exp_annotations:
              summary: No process of seckill-consumer answers.
              runbook: docs/operations.md#seckillroledown
      - {alertname: SeckillRoleDown, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_server_warnings{server="Redis"}', values: 0x4 1x9 0x20}
    alert_rule_test:
      - {alertname: SeckillServerSettings, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillServerSettings
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, server: Redis}
            exp_annotations:
              summary: The settings of Redis put the sale at risk.
              runbook: docs/operations.md#seckillserversettings
      - {alertname: SeckillServerSettings, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_task_up{role="relay", task="publish"}', values: 1x4 0x9 1x20}
      - {series: 'seckill_task_up{role="api", task="write"}', values: 0x35}
      - {series: 'seckill_task_up{role="api", task="confirm_primary"}', values: 0x35}
      - {series: 'seckill_task_up{role="api", task="find_codes"}', values: 0x35}
      - {series: 'seckill_task_up{role="api", task="jwks"}', values: 1x4 0x9 1x20}
      - {series: 'seckill_task_up{role="api", task="payments", instance="a"}', values: 0x35}
      - {series: 'seckill_task_up{role="api", task="tills", instance="b"}', values: 0x35}
      - {series: 'http_server_request_duration_seconds_count{instance="a", http_response_status_code="503"}', values: 1x4 2+1x9 11x20}
    alert_rule_test:
      - {alertname: SeckillTaskFailing, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillTaskFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page, role: relay, task: publish}
            exp_annotations:
              summary: The task publish of the relay keeps failing.
              runbook: docs/operations.md#seckilltaskfailing
          - exp_labels: {severity: page, role: api, task: jwks}
            exp_annotations:
              summary: The task jwks of the api keeps failing.
              runbook: docs/operations.md#seckilltaskfailing
          - exp_labels: {severity: page, role: api, task: payments}
            exp_annotations:
              summary: The task payments of the api keeps failing.
              runbook: docs/operations.md#seckilltaskfailing
      - {alertname: SeckillTaskFailing, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'http_server_request_duration_seconds_count{job="seckill-api", http_response_status_code="202"}', values: 0+1000x35}
      - {series: 'http_server_request_duration_seconds_count{job="seckill-api", http_response_status_code="503"}', values: 0+1x4 100+100x9 1001+1x20}
    alert_rule_test:
      - {alertname: SeckillRequestsFailing, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillRequestsFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: More than 1% of requests get a 5xx.
              runbook: docs/operations.md#seckillrequestsfailing
      - {alertname: SeckillRequestsFailing, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_outbox_oldest_age_seconds', values: 1x4 60+60x9 1x20}
    alert_rule_test:
      - {alertname: SeckillOutboxStuck, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillOutboxStuck
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: Events have waited for more than 30 s to be published.
              runbook: docs/operations.md#seckilloutboxstuck
      - {alertname: SeckillOutboxStuck, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_consumer_lag', values: 5x35}
      - {series: 'messaging_client_consumed_messages_total', values: 0+100x4 400x9 500+100x20}
    alert_rule_test:
      - {alertname: SeckillConsumerBehind, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillConsumerBehind
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: The consumers are far behind, or have stopped with messages waiting.
              runbook: docs/operations.md#seckillconsumerbehind
      - {alertname: SeckillConsumerBehind, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_dead_letters_total{reason="unbacked"}', values: 0x4 3x30}
    alert_rule_test:
      - {alertname: SeckillDeadLetters, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillDeadLetters
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, reason: unbacked}
            exp_annotations:
              summary: Messages were dead-lettered as unbacked.
              runbook: docs/operations.md#seckilldeadletters
      - {alertname: SeckillDeadLetters, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_outbox_parked', values: 0x4 1x9 0x20}
    alert_rule_test:
      - {alertname: SeckillEventsParked, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillEventsParked
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: Kafka has refused events for good.
              runbook: docs/operations.md#seckilleventsparked
      - {alertname: SeckillEventsParked, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_reservations_resent_total', values: 0x4 7x30}
    alert_rule_test:
      - {alertname: SeckillReservationsResent, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillReservationsResent
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: Reservations were lost by Kafka or refused, and were sent again.
              runbook: docs/operations.md#seckillreservationsresent
      - {alertname: SeckillReservationsResent, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_redis_bypassed_total', values: 0x4 50+50x9 500x20}
    alert_rule_test:
      - {alertname: SeckillRedisBypassed, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillRedisBypassed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: Redis is failing, so every buyer goes to Postgres.
              runbook: docs/operations.md#seckillredisbypassed
      - {alertname: SeckillRedisBypassed, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_redis_out_of_step', values: 0x4 1x9 0x20}
    alert_rule_test:
      - {alertname: SeckillRedisOutOfStep, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillRedisOutOfStep
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: Redis knew more than Postgres, which must have gone back in time.
              runbook: docs/operations.md#seckillredisoutofstep
      - {alertname: SeckillRedisOutOfStep, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_halted', values: 0x4 1x9 0x20}
    alert_rule_test:
      - {alertname: SeckillHalted, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillHalted
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: The shop is halted, and sells nothing until an admin lifts the halt.
              runbook: docs/operations.md#seckillhalted
      - {alertname: SeckillHalted, eval_time: 30m, exp_alerts: []}
  # A few typing mistakes among many redemptions are no guessing. Neither outcome reaches the limit alone.
  - interval: 1m
    input_series:
      - {series: 'seckill_redemptions_total{voucher="tea", outcome="redeemed"}', values: 0+1000x35}
      - {series: 'seckill_redemptions_total{voucher="(other)", outcome="code_not_found"}', values: 0+5x4 35+15x9 175+5x20}
      - {series: 'seckill_redemptions_total{voucher="(other)", outcome="rate_limited"}', values: 0x4 15+15x9 150x20}
    alert_rule_test:
      - {alertname: SeckillCodeGuessing, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillCodeGuessing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: Tills have tried more than 100 wrong codes in 5 minutes.
              runbook: docs/operations.md#seckillcodeguessing
      - {alertname: SeckillCodeGuessing, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_line_delay_seconds{step="serve"}', values: 1x4 60+60x9 0x20}
    alert_rule_test:
      - {alertname: SeckillLineNotServed, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillLineNotServed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: Free units wait for a line that is not being served.
              runbook: docs/operations.md#seckilllinenotserved
      - {alertname: SeckillLineNotServed, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_line_delay_seconds{step="draw"}', values: 500+60x14 0x20}
    alert_rule_test:
      - {alertname: SeckillDrawOverdue, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillDrawOverdue
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: A draw has not been made 15 minutes after its start, so its voucher sells nothing.
              runbook: docs/operations.md#seckilldrawoverdue
      - {alertname: SeckillDrawOverdue, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_webhook_state{webhook="a", state="failing"}', values: _x5 1x9 stale}
      - {series: 'seckill_webhook_state{webhook="b", state="paused"}', values: 1x35}
    alert_rule_test:
      - {alertname: SeckillWebhookFailing, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillWebhookFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page, webhook: a}
            exp_annotations:
              summary: The webhook a does not get its events.
              runbook: docs/operations.md#seckillwebhookfailing
      - {alertname: SeckillWebhookFailing, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_webhook_lag_seconds{webhook="a"}', values: 0x4 1000x9 0x20}
      - {series: 'seckill_webhook_state{webhook="a", state="active"}', values: 1x35}
      - {series: 'seckill_webhook_lag_seconds{webhook="b"}', values: 1000x35}
    alert_rule_test:
      - {alertname: SeckillWebhookBehind, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillWebhookBehind
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, webhook: a}
            exp_annotations:
              summary: The webhook a is more than 15 minutes behind.
              runbook: docs/operations.md#seckillwebhookbehind
      - {alertname: SeckillWebhookBehind, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_webhook_lag_seconds{webhook="a"}', values: 300000x4 310000x9 0x20}
      - {series: 'seckill_kafka_retention_seconds', values: 604800x35}
    alert_rule_test:
      - {alertname: SeckillWebhookNearRetention, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillWebhookNearRetention
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page, webhook: a}
            exp_annotations:
              summary: Kafka will soon drop events that the webhook a has not got.
              runbook: docs/operations.md#seckillwebhooknearretention
      - {alertname: SeckillWebhookNearRetention, eval_time: 30m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'seckill_webhook_undelivered{webhook="a", kind="given_up"}', values: 0x4 2x9 0x20}
      - {series: 'seckill_webhook_undelivered{webhook="a", kind="retrying"}', values: 5x35}
    alert_rule_test:
      - {alertname: SeckillWebhookUndelivered, eval_time: 4m, exp_alerts: []}
      - alertname: SeckillWebhookUndelivered
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, webhook: a}
            exp_annotations:
              summary: The webhook a has events that were given up or missed.
              runbook: docs/operations.md#seckillwebhookundelivered
      - {alertname: SeckillWebhookUndelivered, eval_time: 30m, exp_alerts: []}
