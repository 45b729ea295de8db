//! What a process looks at again and again beside its roles' own work: how the servers are set up, which
//! sales are coming, and whether its roles are ready.
//!
//! While a server does not answer, its last findings stay. The roles' own tasks meet the same outage, and
//! report it.

use std::{error::Error, time::Duration};

use seckill_domain::{Namespace, deadlines};
use seckill_events::Kafka;
use seckill_ledger::Ledger;
use seckill_stock::Stock;
use seckill_telemetry::{Health, Need, chain, metrics};

const CHECK_PAUSE: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_secs(2);
const EXPECTED_SALES: i64 = 40;

/// The process is not ready while the server is one that it would refuse to start on, as after a
/// fail-over to a standby with `fsync` off.
pub fn postgres(ledger: Ledger, command: &'static str, health: &Health) {
    let (monitor, health) = (health.monitor(command, "settings", Need::NoFailure), health.clone());
    tokio::spawn(async move {
        loop {
            let checked = ledger.findings().await.map(|findings| {
                monitor.record(None, &findings.refusal.map_or(Ok(()), Err));
                health.set_warnings("Postgres", findings.warnings);
            });
            rest(checked, CHECK_PAUSE).await;
        }
    });
}

pub fn redis(settings: &seckill_stock::Settings, namespace: &Namespace, health: &Health) {
    let (settings, namespace, health) = (settings.clone(), namespace.clone(), health.clone());
    tokio::spawn(async move {
        // On a connection of its own, so that a slow check makes no buyer bypass Redis.
        let Ok(stock) = Stock::connect(&settings, &namespace).await else { return };
        loop {
            let checked = stock.findings().await.map(|found| health.set_warnings("Redis", found));
            rest(checked, CHECK_PAUSE).await;
        }
    });
}

pub fn kafka(kafka: Kafka, health: &Health) {
    let health = health.clone();
    tokio::spawn(async move {
        loop {
            let checked = kafka.findings().await.map(|found| health.set_warnings("Kafka", found));
            rest(checked, CHECK_PAUSE).await;
        }
    });
}

/// Starts the metrics of the next sales at 0, so that Prometheus has a sample from before the crowd.
pub fn next_sales(ledger: Ledger) {
    tokio::spawn(async move {
        loop {
            let expected = ledger.next_sales(EXPECTED_SALES).await.map(|vouchers| {
                vouchers.iter().rev().for_each(|voucher| metrics().expect_sale(voucher));
            });
            rest(expected, CHECK_PAUSE).await;
        }
    });
}

/// Tells `seckill check` which of `roles` are ready.
pub fn roles(ledger: Ledger, roles: Vec<&'static str>, health: &Health) {
    if roles.is_empty() {
        return;
    }
    let health = health.clone();
    tokio::spawn(async move {
        loop {
            let ready: Vec<_> = roles.iter().copied().filter(|it| health.is_working(it)).collect();
            rest(ledger.see_roles(&ready).await, deadlines::ROLL_CALL).await;
        }
    });
}

async fn rest(outcome: Result<(), impl Error>, pause: Duration) {
    let failure = outcome.err().map(|error| chain(&error));
    if let Some(error) = &failure {
        tracing::debug!(error, "a check waits for its server");
    }
    tokio::time::sleep(if failure.is_some() { RETRY_PAUSE } else { pause }).await;
}
