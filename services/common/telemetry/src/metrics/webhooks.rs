//! The notifier's tries, and the endpoints' states, which the reconciler reads so that they show while no
//! notifier runs.

use std::time::Duration;

use opentelemetry::{
    KeyValue,
    metrics::{Counter, Histogram, Meter},
};
use seckill_domain::webhook::{Webhook, WebhookId};

use super::{Metrics, SECONDS};
use crate::gauge::Gauge;

pub(super) struct WebhookMetrics {
    attempts: Counter<u64>,
    unsealed: Counter<u64>,
    duration: Histogram<f64>,
    state: Gauge,
    lag: Gauge,
    undelivered: Gauge,
    retention: Gauge,
}

impl WebhookMetrics {
    pub(super) fn new(meter: &Meter) -> Self {
        let gauge = |name, unit, about| Gauge::new(meter, name, unit, about);
        let attempts = meter.u64_counter("seckill.webhook.attempts");
        let unsealed = meter.u64_counter("seckill.webhook.unsealed");
        let duration = meter.f64_histogram("seckill.webhook.attempt.duration").with_unit("s");
        let duration = duration.with_description("Time that an endpoint took to answer or to fail");
        Self {
            attempts: attempts.with_description("Tries to deliver an event, by outcome").build(),
            unsealed: unsealed.with_description("Messages skipped for want of a true seal").build(),
            duration: duration.with_boundaries(SECONDS.into()).build(),
            state: gauge("seckill.webhook.state", "", "1 for the state that an endpoint is in"),
            lag: gauge(
                "seckill.webhook.lag",
                "s",
                "Age of the oldest event that awaits its first try",
            ),
            undelivered: gauge(
                "seckill.webhook.undelivered",
                "",
                "Events of an endpoint: backlog, retrying, given_up or missed",
            ),
            retention: gauge("seckill.kafka.retention", "s", "How long Kafka keeps an event"),
        }
    }
}

fn labels(endpoint: WebhookId, more: Option<(&'static str, &'static str)>) -> Vec<KeyValue> {
    let more = more.map(|(name, value)| KeyValue::new(name, value));
    [KeyValue::new("webhook", endpoint.to_string())].into_iter().chain(more).collect()
}

impl Metrics {
    /// Starts an endpoint's series at 0, so that a rate shows its first tries too.
    pub fn expect_webhook(&self, endpoint: WebhookId) {
        for outcome in ["delivered", "failed"] {
            self.webhooks.attempts.add(0, &labels(endpoint, Some(("outcome", outcome))));
        }
        self.webhook_unsealed(endpoint, 0);
    }

    pub fn webhook_unsealed(&self, endpoint: WebhookId, messages: u64) {
        self.webhooks.unsealed.add(messages, &labels(endpoint, None));
    }

    pub fn webhook_attempt(&self, endpoint: WebhookId, is_delivered: bool, took: Duration) {
        let outcome = if is_delivered { "delivered" } else { "failed" };
        self.webhooks.attempts.add(1, &labels(endpoint, Some(("outcome", outcome))));
        self.webhooks.duration.record(took.as_secs_f64(), &[]);
    }

    pub fn webhook_states(&self, endpoints: &[Webhook]) {
        let states =
            endpoints.iter().map(|it| (1., labels(it.id, Some(("state", it.state.into())))));
        self.webhooks.state.set_series(states.collect());
        let lags = endpoints.iter().map(|it| (it.lag_seconds as f64, labels(it.id, None)));
        self.webhooks.lag.set_series(lags.collect());
        let undelivered = endpoints.iter().flat_map(|it| {
            [
                ("backlog", it.backlog),
                ("retrying", it.retrying),
                ("given_up", it.given_up),
                ("missed", it.missed),
            ]
            .map(|(kind, count)| (count as f64, labels(it.id, Some(("kind", kind)))))
        });
        self.webhooks.undelivered.set_series(undelivered.collect());
    }

    pub fn kafka_retention(&self, seconds: Option<i64>) {
        let series = seconds.map(|seconds| (seconds as f64, Vec::new()));
        self.webhooks.retention.set_series(series.into_iter().collect());
    }
}
