//! The checks on what is between the outbox and the consumer.

use std::{collections::HashSet, time::Duration};

use seckill_domain::{OrderId, OrderStatus, VoucherId};
use seckill_events::Kafka;
use seckill_ledger::{AuditSnapshot, Ledger};
use seckill_terminal::output::count;

use super::report::Report;

/// A consumer that is at work commits its offsets well within this many looks.
const LOOKS: usize = 10;
const LOOK_PAUSE: Duration = Duration::from_millis(250);

pub async fn check(
    ledger: &Ledger,
    kafka: &Kafka,
    snapshot: &AuditSnapshot,
    voucher: Option<&VoucherId>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let mut lost = HashSet::new();
    if !snapshot.departed.is_empty() {
        match consumer_catches_up(kafka).await {
            Ok(true) => {
                let ids: Vec<OrderId> = snapshot.departed.iter().map(|order| order.id).collect();
                let orders = ledger.orders(&ids).await?.into_iter();
                lost.extend(
                    orders
                        .filter(|order| order.status == OrderStatus::Reserved)
                        .map(|order| order.id),
                );
            }
            Ok(false) => {}
            Err(error) => report
                .skipped
                .push(format!("lost reservations: {}", seckill_telemetry::chain(&error))),
        }
    }
    let lost: Vec<_> = snapshot.departed.iter().filter(|order| lost.contains(&order.id)).collect();
    for tally in &snapshot.tallies {
        let waiting = tally.unconfirmed
            - lost.iter().filter(|order| order.voucher == tally.voucher.as_str()).count() as i64;
        if waiting > 0 {
            report.in_flight.push(format!(
                "{}: reservations that await the consumer: {}",
                tally.voucher,
                count(waiting)
            ));
        }
    }
    let detail = "the consumer has passed a reservation without confirming it; a running reconciler resends it, \
                  `seckill dlq list` shows if it was refused, and pg_stat_activity if its voucher is kept locked";
    report.breach_by("lost_reservation", detail, lost);

    let parked = ledger.parked_events().await?.into_iter().map(|event| {
        (format!("Kafka refused a {} event: {}", event.event_type, event.reason), event)
    });
    let hidden = ledger.hidden_events(super::MAX_ROWS).await?.into_iter().map(|event| {
        let cure = "run UPDATE outbox_floor SET history = NULL";
        (format!("no relay sees a {} event, as {}; {cure}", event.event_type, event.reason), event)
    });
    for (detail, event) in parked.chain(hidden) {
        let owner = match event.key.parse() {
            Ok(order) => {
                ledger.orders(&[order]).await?.pop().map(|order| order.voucher_id.to_string())
            }
            Err(_) => None,
        };
        let owner = owner.unwrap_or_else(|| event.key.clone());
        if voucher.is_none_or(|voucher| voucher.as_str() == owner) {
            report.breach(
                "unpublished_event",
                owner,
                detail,
                vec![format!("outbox row {} of {}", event.id, event.key)],
            );
        }
    }
    Ok(())
}

/// Whether the consumer group gets past everything that the topic holds now.
async fn consumer_catches_up(kafka: &Kafka) -> Result<bool, seckill_events::Error> {
    let inspector = kafka.inspector()?;
    let now = inspector.progress().await?;
    // A partition without a leader may hold the very message that seems lost.
    now.require_complete()?;
    for _ in 0..LOOKS {
        let later = inspector.progress().await?;
        later.require_complete()?;
        if later.has_passed(&now) {
            return Ok(true);
        }
        tokio::time::sleep(LOOK_PAUSE).await;
    }
    Ok(false)
}
