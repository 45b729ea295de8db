//! Reads entries from Postgres, and waits for them to be served. All readers share one query at a time.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use seckill_domain::{UserId, VoucherId, line::EntryStatus, published::Entry};
use seckill_ledger::Ledger;
use seckill_telemetry::{Health, Need};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{
    lookup::{self, Lookup},
    problem::Code,
};

/// A line is long and slow, so those who wait look less often than those who wait for an order.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_factor(1.5)
    .with_max_delay(Duration::from_secs(1))
    .without_max_times();

pub(crate) struct EntryWatch {
    entries: Lookup<(VoucherId, UserId), Entry>,
    shutdown: CancellationToken,
}

impl EntryWatch {
    pub(crate) fn start(
        ledger: &Ledger,
        health: &Health,
        workers: &mut JoinSet<()>,
        shutdown: CancellationToken,
    ) -> Self {
        let (entries, mut asks) = lookup::channel();
        let ledger = ledger.with_own_pool(1);
        let monitor = health.monitor("api", "read_entries", Need::Optional);
        workers.spawn(async move {
            while let Some(keys) = asks.next().await {
                let found = monitor
                    .step(None, ledger.entries(&keys))
                    .await
                    .map_err(|error| Code::from(&error));
                let keyed =
                    |entry: Entry| ((entry.voucher_id.clone(), entry.user_id.clone()), entry);
                asks.answer(found.map(|entries| entries.into_iter().map(keyed).collect()));
            }
        });
        Self { entries, shutdown }
    }

    pub(crate) async fn get(
        &self,
        voucher: &VoucherId,
        user: &UserId,
    ) -> Result<Option<Entry>, Code> {
        self.entries.get((voucher.clone(), user.clone())).await
    }

    /// The entry once it no longer waits, or as it was last seen when the time is up or the api stops.
    pub(crate) async fn await_turn(&self, mut entry: Entry, wait: Duration) -> Entry {
        let watch = async {
            for pause in PAUSES.build() {
                if wait.is_zero() || entry.status != EntryStatus::Waiting {
                    return;
                }
                tokio::time::sleep(pause).await;
                if let Ok(Some(seen)) = self.get(&entry.voucher_id, &entry.user_id).await {
                    entry = seen;
                }
            }
        };
        self.shutdown.run_until_cancelled(tokio::time::timeout(wait, watch)).await;
        entry
    }
}
