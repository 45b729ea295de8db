//! Expires unpaid orders whose time is up, and puts their units back on sale.

use std::time::Duration;

use futures_util::future::join_all;
use seckill_ledger::Ledger;
use seckill_stock::{Stock, Update};
use seckill_telemetry::{Job, metrics};

use crate::Error;

/// Bounds how long a batch keeps the consumer and the cancels from a voucher's stock.
const BATCH_ORDERS: usize = 1_000;
const PAUSE: Duration = Duration::from_millis(500);

pub(crate) async fn step(ledger: &Ledger, stock: &Stock) -> Result<Duration, Error> {
    let mut job = None;
    let expired = ledger
        .expire_orders(BATCH_ORDERS, || job.insert(Job::start("expire orders")).context())
        .await?;
    for order in &expired.orders {
        metrics().order_changed(&order.voucher_id, order.status);
    }
    // Best effort: the rebuilder sends the same snapshots, and reports a Redis that is down.
    let nothing = Update::default();
    join_all(expired.released.iter().map(|(voucher, quota)| stock.sync(voucher, quota, &nothing)))
        .await;
    Ok(if expired.due == BATCH_ORDERS { Duration::ZERO } else { PAUSE })
}
