//! Measures the endpoints here and not in the notifier, so that their lag goes on rising when that is down.

use std::time::{Duration, Instant};

use seckill_events::Kafka;
use seckill_ledger::Ledger;
use seckill_telemetry::metrics;

use crate::Error;

const PAUSE: Duration = Duration::from_secs(5);
const RETENTION_PAUSE: Duration = Duration::from_secs(20);

pub(crate) struct Watcher {
    ledger: Ledger,
    kafka: Kafka,
    retention_read_at: Option<Instant>,
}

impl Watcher {
    pub(crate) fn new(ledger: Ledger, kafka: Kafka) -> Self {
        Self { ledger, kafka, retention_read_at: None }
    }

    pub(crate) async fn step(&mut self) -> Result<Duration, Error> {
        let endpoints = self.ledger.webhooks().await?;
        metrics().webhook_states(&endpoints);
        let is_due = self.retention_read_at.is_none_or(|at| at.elapsed() > RETENTION_PAUSE);
        if is_due && !endpoints.is_empty() {
            metrics().kafka_retention(self.kafka.retention_seconds().await?);
            self.retention_read_at = Some(Instant::now());
        }
        Ok(PAUSE)
    }
}
