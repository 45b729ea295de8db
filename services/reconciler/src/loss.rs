//! Looks for lost commits whenever Postgres's history has changed, and halts the shop if it finds any.
//!
//! Only what has passed the barrier reaches Kafka, or is named as an order in Redis. So a restart or a
//! synchronous fail-over leaves nothing there that Postgres lacks. The sale waits for this check, but not
//! for a Kafka that does not answer: the check then goes on beside the sale.

use std::{collections::HashSet, time::Duration};

use futures_util::{TryFutureExt, future::join_all};
use jiff::Timestamp;
use seckill_domain::{History, OrderId, deadlines};
use seckill_events::Kafka;
use seckill_ledger::{Ledger, Loss, LossCheck};
use seckill_stock::Stock;
use tokio::sync::mpsc;

use crate::Error;

const PAUSE: Duration = Duration::from_millis(250);
/// The copies of other vouchers are compared when a buyer wakes them.
const RECENT_VOUCHERS: i64 = 200;
const QUEUED_EVENTS: usize = 2_000;

pub(crate) async fn step(ledger: &Ledger, stock: &Stock, kafka: &Kafka) -> Result<Duration, Error> {
    let check = ledger.loss_check().await?;
    if check.is_done {
        return Ok(PAUSE);
    }
    ledger.wait_for_loss_check(deadlines::LOSS_CHECK).await?;
    let (in_redis, in_kafka) =
        tokio::join!(ask_redis(ledger, stock, check.history), ask_kafka(ledger, kafka, &check));
    in_redis.and(in_kafka)?;
    ledger.finish_loss_check(check.history).await?;
    Ok(PAUSE)
}

async fn ask_kafka(ledger: &Ledger, kafka: &Kafka, check: &LossCheck) -> Result<(), Error> {
    let ((sender, events), mut newest) = (mpsc::channel(QUEUED_EVENTS), None);
    let note = |Loss { told, .. }| {
        newest = newest.max(told.sealed_in.map(|_| told.order.updated_at));
    };
    let read = kafka.read_told(check.key.clone(), Some(check.unchecked.clone()), sender);
    let (read, compared) =
        tokio::join!(read.err_into(), ledger.find_losses(events, note).err_into());
    // A part of the topic is enough to prove a loss.
    halt(ledger, check.history, newest).await?;
    Result::and(read, compared)
}

/// Redis may know wins that no relay had published yet.
async fn ask_redis(ledger: &Ledger, stock: &Stock, history: History) -> Result<(), Error> {
    let recent = ledger.stock_levels(RECENT_VOUCHERS).await?;
    let copies = join_all(recent.iter().map(|level| stock.copy(&level.voucher))).await;
    // If Redis is down, the mender compares its copies when it is back.
    let earlier = copies.into_iter().flatten().flatten().filter(|copy| copy.history != history);
    let newest: Vec<OrderId> = earlier.filter_map(|copy| copy.newest_order).collect();
    halt_unless_stored(ledger, history, &newest).await
}

/// Halts the shop if `history` lacks one of these orders, which were committed in an earlier history.
pub(crate) async fn halt_unless_stored(
    ledger: &Ledger,
    history: History,
    orders: &[OrderId],
) -> Result<(), Error> {
    let stored: HashSet<OrderId> = ledger.orders(orders).await?.iter().map(|it| it.id).collect();
    let lost = orders.iter().filter(|id| !stored.contains(id));
    halt(ledger, history, lost.filter_map(|id| id.time()).max()).await
}

async fn halt(ledger: &Ledger, history: History, lost_at: Option<Timestamp>) -> Result<(), Error> {
    if let Some(at) = lost_at
        && ledger.halt_for_loss(history, at).await?
    {
        tracing::error!(
            "Postgres has lost commits, so the shop is halted; run `seckill audit --lost`"
        );
    }
    Ok(())
}
