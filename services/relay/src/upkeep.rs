//! The relay's chores: it keeps the topics in existence, the outbox small and its floor high.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use seckill_domain::deadlines;
use seckill_events::{Inspector, Kafka};
use seckill_ledger::Ledger;
use seckill_telemetry::Monitor;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

const TOPIC_CHECK: Duration = Duration::from_secs(2);
const FLOOR_PAUSE: Duration = Duration::from_millis(500);
const IDLE_FLOOR_PAUSE: Duration = Duration::from_secs(2);
const ROWS_BETWEEN_VACUUMS: usize = 100_000;
/// Rest this many times as long as a vacuum took. Beside an old open transaction it clears nothing
/// and takes longer each time.
const VACUUM_REST: u32 = 20;
const SHORTEST_REST: Duration = Duration::from_secs(5);
/// The outbox's `autovacuum_vacuum_threshold`.
const AUTOVACUUM_ROWS: usize = 1_000;

/// Recreates a topic that has gone, where the login allows. It also tells an idle relay's readiness.
pub(crate) async fn keep_topics(
    kafka: Kafka,
    inspector: Inspector,
    monitor: Monitor,
    shutdown: CancellationToken,
) {
    let step = || async {
        let missing = inspector.missing_topics().await?;
        if !missing.is_empty() {
            for topic in kafka.create_topics(&missing).await? {
                tracing::warn!(topic, "created a topic that was missing");
            }
        }
        Ok::<_, seckill_events::Error>(TOPIC_CHECK)
    };
    while monitor.turn(&shutdown, step()).await {}
}

/// An idle relay commits nothing, so it would never notice that its server is no longer the primary.
pub(crate) async fn watch_postgres(ledger: Ledger, monitor: Monitor) {
    let probe = || async { ledger.probe().await.map(|()| deadlines::HEARTBEAT) };
    while monitor.turn(&CancellationToken::new(), probe()).await {}
}

/// Lets readers skip the deleted rows, also those that an open snapshot keeps from being vacuumed.
pub(crate) async fn raise_floor(ledger: Ledger, monitor: Monitor) {
    let mut mark = None;
    loop {
        mark = monitor.step(None, ledger.raise_outbox_floor(mark)).await.ok().flatten();
        tokio::time::sleep(if mark.is_some() { FLOOR_PAUSE } else { IDLE_FLOOR_PAUSE }).await;
    }
}

#[derive(Default)]
pub(crate) struct Vacuum {
    deleted: AtomicUsize,
    due: Notify,
}

impl Vacuum {
    pub(crate) fn count(&self, deleted: usize) {
        let before = self.deleted.fetch_add(deleted, Ordering::Relaxed);
        if before % ROWS_BETWEEN_VACUUMS + deleted >= ROWS_BETWEEN_VACUUMS {
            self.due.notify_one();
        }
    }

    pub(crate) async fn run(self: std::sync::Arc<Self>, ledger: Ledger, monitor: Monitor) {
        loop {
            self.due.notified().await;
            let began = tokio::time::Instant::now();
            monitor.record(None, &ledger.vacuum_outbox().await);
            let before = self.deleted.load(Ordering::Relaxed);
            tokio::time::sleep((began.elapsed() * VACUUM_REST).max(SHORTEST_REST)).await;
            // Too few dead rows are left to bring autovacuum, so nothing else would shrink the file.
            if self.deleted.load(Ordering::Relaxed) - before <= AUTOVACUUM_ROWS {
                monitor.record(None, &ledger.shrink_outbox().await);
            }
        }
    }
}
