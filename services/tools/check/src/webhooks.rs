//! Whether each endpoint gets its events.

use seckill_domain::webhook::{Webhook, WebhookState};
use seckill_events::Kafka;
use seckill_ledger::Ledger;

use crate::Faults;

/// As in the alert `SeckillWebhookBehind`.
const BEHIND_SECONDS: i64 = 900;

/// A shop with no endpoint needs no notifier.
pub(crate) async fn examine(ledger: &Ledger, kafka: &Kafka) -> Faults {
    let endpoints = ledger.webhooks().await?;
    if endpoints.is_empty() {
        return Ok(Vec::new());
    }
    // A Kafka that does not answer is a fault of its own.
    let retention_seconds = kafka.retention_seconds().await.ok().flatten();
    let named = endpoints.iter().flat_map(|endpoint| {
        let faults = faults(endpoint, retention_seconds).into_iter();
        faults.map(|fault| format!("the webhook {} {fault}", endpoint.id))
    });
    Ok(named.collect())
}

fn faults(endpoint: &Webhook, retention_seconds: Option<i64>) -> Vec<String> {
    let Webhook { state, lag_seconds, given_up, missed, .. } = *endpoint;
    let error = endpoint.last_error.as_deref().unwrap_or_default();
    let mut faults = Vec::from_iter(match state {
        WebhookState::Active if lag_seconds > BEHIND_SECONDS => Some(format!(
            "is {lag_seconds} s behind; make it answer sooner, or raise SECKILL_WEBHOOK_CONCURRENCY"
        )),
        WebhookState::Active | WebhookState::Paused => None,
        WebhookState::Failing => Some(format!("is failing: {error}")),
        WebhookState::Gone => Some("has answered 410; resume it or delete it".into()),
        WebhookState::Full => Some(format!("has too many failures to get new events: {error}")),
        WebhookState::Unattended => {
            Some("is served by no notifier; start one, or read its /readyz".into())
        }
    });
    if retention_seconds.is_some_and(|seconds| endpoint.nears_retention(seconds)) {
        faults.push(format!("is {lag_seconds} s behind, more than half of Kafka's retention"));
    }
    if given_up > 0 {
        faults
            .push(format!("has deliveries that are given up ({given_up}); retry or discard them"));
    }
    if missed > 0 {
        faults.push(format!(
            "has missed messages that Kafka dropped ({missed}); see `seckill audit`"
        ));
    }
    faults
}
