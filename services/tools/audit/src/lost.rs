//! `seckill audit --lost`: lists what Kafka has told of orders and Postgres does not have.

use std::{collections::BTreeMap, io::Write};

use seckill_domain::{EventKind, VoucherId, spreadsheet::as_text};
use seckill_events::Kafka;
use seckill_ledger::{Ledger, Loss};
use tokio::sync::mpsc;

const QUEUED_EVENTS: usize = 10_000;
const HEADER: [&str; 9] = [
    "at",
    "type",
    "order_id",
    "voucher_id",
    "user_id",
    "quantity",
    "redeemed",
    "payment_reference",
    "sealed",
];

/// Writes the list as CSV, the oldest change first. Says whether any of it is certainly seckill's own.
pub async fn list(
    ledger: &Ledger,
    kafka: &Kafka,
    voucher: Option<&VoucherId>,
    out: impl Write,
) -> anyhow::Result<bool> {
    let (key, (sender, events)) = (ledger.loss_check().await?.key, mpsc::channel(QUEUED_EVENTS));
    // An event can be delivered twice, and the key makes that one row.
    let mut losses = BTreeMap::new();
    let keep = |loss: Loss| {
        let (order, is_sealed) = (&loss.told.order, loss.told.sealed_in.is_some());
        if voucher.is_none_or(|id| *id == order.voucher_id) {
            losses.insert((order.updated_at, order.id, order.version, is_sealed), loss);
        }
    };
    let (read, compared) =
        tokio::join!(kafka.read_told(key, None, sender), ledger.find_losses(events, keep));
    read?;
    compared?;
    let mut table = csv::Writer::from_writer(out);
    table.write_record(HEADER)?;
    losses.values().filter_map(row).try_for_each(|row| table.write_record(row))?;
    table.flush()?;
    Ok(losses.keys().any(|(.., is_sealed)| *is_sealed))
}

fn row(Loss { told, stored_user }: &Loss) -> Option<[String; 9]> {
    let order = &told.order;
    let is_erasure = order.user_id.is_erased() && stored_user.as_ref() != Some(&order.user_id);
    let kind = match told.kind {
        EventKind::OrderReserved => "win",
        EventKind::OrderPaid => "payment",
        EventKind::OrderRefunded => "refund",
        EventKind::OrderRedeemed => "redemption",
        EventKind::OrderCancelled => "cancellation",
        EventKind::OrderExpired => "expiry",
        EventKind::OrderUpdated if is_erasure => "erasure",
        EventKind::OrderUpdated => "extension",
        // The consumer confirms again whatever is still reserved.
        _ => return None,
    };
    // For an erasure, staff need the id that has come back.
    let user = stored_user.as_ref().unwrap_or(&order.user_id);
    Some([
        order.updated_at.to_string(),
        kind.into(),
        order.id.to_string(),
        as_text(order.voucher_id.as_str()),
        as_text(user.as_str()),
        order.quantity.unwrap_or(1).to_string(),
        order.redeemed.unwrap_or(0).to_string(),
        as_text(order.payment_reference.as_deref().unwrap_or_default()),
        told.sealed_in.is_some().to_string(),
    ])
}
