//! Looks for lost commits whenever Postgres's history has changed, and halts the shop if it finds any.
//!
//! Only what has passed the barrier reaches Kafka, or is named as an order in Redis. So a restart or a
//! synchronous fail-over leaves nothing there that Postgres lacks. The sale waits for this check, but not
//! for a Kafka that does not answer: the check then goes on beside the sale.

use std::{collections::BTreeMap, time::Duration};

use futures_util::{TryFutureExt, future::join_all};
use jiff::Timestamp;
use seckill_domain::{History, OrderId, VoucherId, deadlines};
use seckill_events::Kafka;
use seckill_ledger::{Ledger, Loss, LossCheck};
use seckill_stock::Stock;
use tokio::sync::mpsc;

use crate::Error;

const PAUSE: Duration = Duration::from_millis(250);
/// The copies of other vouchers are compared when a buyer wakes them.
const RECENT_VOUCHERS: i64 = 200;
const QUEUED_EVENTS: usize = 2_000;

/// Orders that Redis names, each with its voucher.
pub(crate) type Wins<'a> = BTreeMap<OrderId, &'a VoucherId>;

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
        newest = newest.max(told.sealed_in.map(|_| told.at));
    };
    let read = kafka.read_told(check.key.clone(), Some(check.unchecked.clone()), sender);
    let (read, compared) =
        tokio::join!(read.err_into(), ledger.find_losses(events, note).err_into());
    // A part of the topic is enough to prove a loss.
    halt(ledger, check.history, newest, "changes that it had published").await?;
    Result::and(read, compared)
}

/// Redis may know wins that no relay had published yet.
async fn ask_redis(ledger: &Ledger, stock: &Stock, history: History) -> Result<(), Error> {
    let recent = ledger.stock_levels(RECENT_VOUCHERS).await?;
    let copies = join_all(recent.iter().map(|level| stock.copy(&level.voucher))).await;
    // If Redis is down, the mender compares its copies when it is back.
    let copies =
        recent.iter().zip(copies).filter_map(|(level, copy)| Some((&level.voucher, copy.ok()??)));
    let earlier = copies.filter(|(_, copy)| copy.history != history);
    let newest = earlier.filter_map(|(voucher, copy)| Some((copy.newest_order?, voucher)));
    halt_for_wins(ledger, history, &not_stored(ledger, newest.collect()).await?).await
}

/// Those of the wins that Postgres lacks.
pub(crate) async fn not_stored<'a>(ledger: &Ledger, mut wins: Wins<'a>) -> Result<Wins<'a>, Error> {
    for stored in ledger.orders(&Vec::from_iter(wins.keys().copied())).await? {
        wins.remove(&stored.id);
    }
    Ok(wins)
}

/// Halts the shop if there are any: they were committed in an earlier history, and `history` lacks them.
pub(crate) async fn halt_for_wins(
    ledger: &Ledger,
    history: History,
    lost: &Wins<'_>,
) -> Result<(), Error> {
    let vouchers = Vec::from_iter(lost.values().map(|id| id.as_str())).join(", ");
    let newest = lost.keys().filter_map(|id| id.time()).max();
    halt(ledger, history, newest, &format!("wins of {vouchers}")).await
}

async fn halt(
    ledger: &Ledger,
    history: History,
    lost_at: Option<Timestamp>,
    what: &str,
) -> Result<(), Error> {
    let reason = format!("Postgres has lost {what}; run `seckill audit --lost`");
    if let Some(at) = lost_at
        && ledger.halt_for_loss(history, at, &reason).await?
    {
        tracing::error!(reason, "the shop is halted");
    }
    Ok(())
}
