//! Reads the figures that no single process has: stock, backlog, lag and broken promises.
//!
//! They are measured here and not in the relay or the consumer, so that they go on rising when those
//! are down.

use std::time::Duration;

use seckill_domain::VoucherId;
use seckill_events::Inspector;
use seckill_ledger::{BacklogCount, Ledger, StockLevel};
use seckill_telemetry::{VoucherUnits, metrics};

use crate::Error;

const PAUSE: Duration = Duration::from_secs(2);
const REPORTED_VOUCHERS: i64 = 200;
const CHECKED_AT_ONCE: u64 = 1_000;
const COUNTED_BACKLOG: i64 = 100_000;

pub(crate) struct Surveyor {
    ledger: Ledger,
    mismatched: Vec<VoucherId>,
    backlog: BacklogCount,
}

impl Surveyor {
    pub(crate) fn new(ledger: Ledger) -> Self {
        Self { ledger, mismatched: Vec::new(), backlog: BacklogCount::up_to(COUNTED_BACKLOG) }
    }

    pub(crate) async fn step(&mut self) -> Result<Duration, Error> {
        if self.ledger.mark_checked(CHECKED_AT_ONCE).await? == CHECKED_AT_ONCE {
            // After an upgrade or an import, many vouchers are unchecked. They are worked off
            // first, because the queries below would read each of them.
            return Ok(Duration::ZERO);
        }
        let levels = self.ledger.stock_levels(REPORTED_VOUCHERS).await?.into_iter();
        metrics().stock(levels.map(
            |StockLevel { voucher, total, free, unconfirmed, written_off, waiting }| VoucherUnits {
                voucher,
                total,
                available: free,
                unconfirmed,
                written_off,
                waiting,
            },
        ));

        let mismatched = self.ledger.mismatched_vouchers().await?;
        metrics().broken_promises(mismatched.len());
        for voucher in
            mismatched.iter().filter(|voucher| self.mismatched.binary_search(voucher).is_err())
        {
            tracing::error!(%voucher, "the stored counters contradict each other; run `seckill audit`");
        }
        self.mismatched = mismatched;

        metrics().halted(self.ledger.halt_in_force().await?.is_some());

        let delays = self.ledger.line_delays().await?;
        metrics().line_delays(delays.serving_seconds, delays.drawing_seconds);

        let backlog = self.ledger.backlog(&mut self.backlog).await?;
        metrics().outbox(backlog.waiting, backlog.oldest_seconds, backlog.parked);
        Ok(PAUSE)
    }
}

pub(crate) async fn lag(inspector: &Inspector) -> Result<Duration, Error> {
    metrics().consumer_lag(inspector.progress().await?.lag());
    Ok(PAUSE)
}
