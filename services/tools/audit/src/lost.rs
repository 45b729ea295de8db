//! `seckill audit --lost`: lists what Kafka has told of orders and vouchers, and Postgres does not have.

use std::{
    collections::{BTreeMap, HashMap},
    io::Write,
};

use seckill_domain::{
    EventKind, UserId, VoucherId,
    loss::{Told, ToldOrder},
    spreadsheet::{as_text, cell},
};
use seckill_events::Kafka;
use seckill_ledger::{Ledger, Loss};
use tokio::sync::mpsc;

const QUEUED_EVENTS: usize = 10_000;
const HEADER: &str = "at,type,voucher_id,order_id,user_id,quantity,total_price,currency,pay_by,payment_reference,\
                      redeemed,written_off,sealed,refunded";

/// Writes the latest loss as CSV, the oldest change first. Says whether any of it is certainly seckill's own.
pub async fn list(
    ledger: &Ledger,
    kafka: &Kafka,
    voucher: Option<&VoucherId>,
    out: impl Write,
) -> anyhow::Result<bool> {
    let (check, (sender, events)) = (ledger.loss_check().await?, mpsc::channel(QUEUED_EVENTS));
    // An event can be delivered twice, and the key makes that one row.
    let mut losses = BTreeMap::new();
    let keep = |loss: Loss| {
        let told = &loss.told;
        if voucher.is_none_or(|id| *id == told.voucher)
            && Some(told.at) > check.earlier_losses_until
        {
            let subject = (told.voucher.clone(), told.order.as_ref().map(|order| order.id));
            losses.insert((told.at, subject, told.version, told.sealed_in.is_some()), loss);
        }
    };
    let (read, compared) = tokio::join!(
        kafka.read_told(check.key.clone(), None, sender),
        ledger.find_losses(events, keep)
    );
    read?;
    compared?;

    let (mut table, mut buyers) = (csv::Writer::from_writer(out), HashMap::new());
    table.write_record(HEADER.split(','))?;
    for Loss { told, stored_user } in losses.values() {
        // After an erasure, staff need the id that the order had before.
        let buyer = told.order.as_ref().map(|order| {
            *buyers.entry(order.id).or_insert(stored_user.as_ref().unwrap_or(&order.user_id))
        });
        if let Some(row) = row(told, buyer) {
            table.write_record(row)?;
        }
    }
    table.flush()?;
    Ok(losses.keys().any(|(.., is_sealed)| *is_sealed))
}

fn row(told: &Told, buyer: Option<&UserId>) -> Option<[String; 14]> {
    let order = told.order.as_ref();
    let awaits_payment = |it: &ToldOrder| it.pay_by.is_some() && it.payment_reference.is_none();
    let kind = match told.kind {
        EventKind::OrderReserved => "win",
        EventKind::OrderPaid => "payment",
        EventKind::OrderRefunded => "refund",
        EventKind::OrderPartlyRefunded => "partial_refund",
        EventKind::OrderRedemptionUndone => "undo",
        EventKind::OrderRedeemed => "redemption",
        EventKind::OrderCancelled => "cancellation",
        EventKind::OrderExpired => "expiry",
        EventKind::OrderUpdated if order.map(|order| &order.user_id) != buyer => "erasure",
        EventKind::OrderUpdated if order.is_some_and(awaits_payment) => "extension",
        EventKind::OrderUpdated => "new_code",
        EventKind::VoucherCancelled => "cancelled_voucher",
        EventKind::VoucherCreated => "new_voucher",
        EventKind::VoucherUpdated => "edit",
        EventKind::VoucherDeleted => "deletion",
        // The consumer confirms again whatever is still reserved.
        _ => return None,
    };
    let price = order.and_then(|order| order.total_price);
    Some([
        told.at.to_string(),
        kind.into(),
        as_text(told.voucher.as_str()),
        cell(order.map(|order| order.id)),
        cell(buyer.map(|buyer| as_text(buyer.as_str()))),
        cell(order.map(|order| order.quantity.unwrap_or(1))),
        cell(price.map(|price| price.in_major_units())),
        cell(price.map(|price| price.currency)),
        cell(order.and_then(|order| order.pay_by)),
        cell(order.and_then(|order| order.payment_reference.as_deref()).map(as_text)),
        cell(order.and_then(|order| order.redeemed)),
        cell(order.and_then(|order| order.written_off)),
        told.sealed_in.is_some().to_string(),
        cell(order.and_then(|order| order.refunded)),
    ])
}
