//! Checks once, in the background, how the three servers are set up.
//!
//! The sale must start while Redis or Kafka is down, so each check waits until its server answers. What it
//! finds is a warning in the log and in `/readyz`, and stops nothing.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use seckill_domain::Namespace;
use seckill_events::Kafka;
use seckill_ledger::Ledger;
use seckill_stock::Stock;
use seckill_telemetry::{Health, chain};

const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub fn postgres(ledger: Ledger, health: &Health) {
    let health = health.clone();
    tokio::spawn(async move { report(&health, || ledger.findings()).await });
}

pub fn redis(settings: &seckill_stock::Settings, namespace: &Namespace, health: &Health) {
    let (settings, namespace, health) = (settings.clone(), namespace.clone(), health.clone());
    tokio::spawn(async move {
        // On a connection of its own, so that a slow check makes no buyer bypass Redis.
        if let Ok(stock) = Stock::connect(&settings, &namespace).await {
            report(&health, || stock.findings()).await;
        }
    });
}

pub fn kafka(kafka: Kafka, health: &Health) {
    let health = health.clone();
    tokio::spawn(async move { report(&health, || kafka.findings()).await });
}

async fn report<E: std::error::Error, F: Future<Output = Result<Vec<String>, E>>>(
    health: &Health,
    check: impl FnMut() -> F,
) {
    let pauses = ExponentialBuilder::new().with_max_delay(LONGEST_PAUSE).without_max_times();
    // The role's own tasks meet the same outage, and report it.
    let waiting = |error: &E, _| tracing::debug!(error = chain(error), "a start check waits");
    for finding in check.retry(pauses).notify(waiting).await.into_iter().flatten() {
        health.warn(finding);
    }
}
