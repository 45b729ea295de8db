//! Expires unpaid orders whose time is up, and puts their units back on sale.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use seckill_ledger::Ledger;
use seckill_stock::Stock;
use seckill_telemetry::{Job, metrics};

use crate::Error;

/// Limits how long a batch locks a voucher's stock, which the consumer and cancels also need.
const BATCH_ORDERS: usize = 1_000;
const PAUSE: Duration = Duration::from_millis(500);
/// While a snapshot is open, as during `pg_dump`, the index keeps the deadlines of orders that were
/// paid long ago, and reading them is slow. So a step starts only this far before the point where
/// the last one ended. Every `FULL_LOOK_PAUSE`, one step reads all deadlines, to find an order that
/// was committed late.
const LOOK_BACK: SignedDuration = SignedDuration::from_secs(5);
const FULL_LOOK_PAUSE: Duration = Duration::from_secs(10);

pub(crate) struct Expirer {
    ledger: Ledger,
    stock: Stock,
    after: Option<Timestamp>,
    full_look_at: Instant,
}

impl Expirer {
    pub(crate) fn new(ledger: Ledger, stock: Stock) -> Self {
        Self { ledger, stock, after: None, full_look_at: Instant::now() }
    }

    pub(crate) async fn step(&mut self) -> Result<Duration, Error> {
        if self.full_look_at.elapsed() > FULL_LOOK_PAUSE {
            (self.after, self.full_look_at) = (None, Instant::now());
        }
        let mut job = None;
        let trace = || job.insert(Job::start("expire orders")).context();
        let expired = self.ledger.expire_orders(self.after, BATCH_ORDERS, trace).await?;
        self.after = expired.done_up_to.map(|time| time - LOOK_BACK).or(self.after);
        for order in &expired.orders {
            metrics().order_changed(&order.voucher_id, order.status);
        }
        self.stock.announce(&expired.released).await;
        Ok(if expired.due == BATCH_ORDERS { Duration::ZERO } else { PAUSE })
    }
}
