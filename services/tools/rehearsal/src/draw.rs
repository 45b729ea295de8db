//! A rehearsal with a draw: waits for it, recomputes it, and follows the units down the line.

use std::{
    fmt,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use seckill_domain::{
    line::draw::{Record, Secret},
    published::Entry,
};
use seckill_terminal::output::count;
use serde::Serialize;

use crate::shop::Shop;

const PATIENCE_AFTER_START: Duration = Duration::from_secs(120);

#[derive(Serialize)]
pub(super) struct Drawing {
    tickets: i64,
    /// The ranks follow from the public record, and the units went down the line.
    #[serde(rename = "fair")]
    pub is_fair: bool,
    /// Each buyer who was served, with their order.
    #[serde(skip)]
    pub winners: Vec<(u32, String)>,
}

impl Drawing {
    pub async fn watch(shop: &Shop) -> anyhow::Result<Self> {
        let deadline = Instant::now()
            + Duration::from_secs(shop.crowd.draw.unwrap_or(0).into())
            + PATIENCE_AFTER_START;
        loop {
            let voucher = shop.read("").await?;
            if voucher["state"] == "open" || voucher["available"] == 0 {
                break;
            }
            if Instant::now() > deadline {
                bail!("the draw was not made and served; is the reconciler running?");
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        let record: Record = serde_json::from_value(shop.read("/draw").await?)?;
        let line: Vec<Entry> = shop.client.list(&shop.path("/entries")).await?;
        let winners = line.iter().filter_map(|entry| {
            Some((shop.buyer_named(entry.user_id.as_str())?, entry.order_id?.to_string()))
        });
        let is_fair = is_fair(&record, &line, shop.crowd.units)
            .context("the draw's record lacks its secret")?;
        Ok(Self { tickets: record.tickets, is_fair, winners: winners.collect() })
    }
}

fn is_fair(record: &Record, line: &[Entry], units: u32) -> Option<bool> {
    let secret: Secret = record.secret.as_ref()?.parse().ok()?;
    let order = secret.rank(record.seed.as_ref()?, record.tickets as i32);
    let mut free = units as i32;
    let served_if_it_fits = |entry: &Entry| {
        let fits = entry.quantity <= free;
        free -= if fits { entry.quantity } else { 0 };
        fits == entry.order_id.is_some()
    };
    let is_kept = |entry: &Entry| entry.commitment == Some(secret.commitment(None));
    let tickets = line.iter().map_while(|entry| entry.ticket);
    Some(
        tickets.eq(order.into_iter().map(i64::from))
            && line.iter().all(is_kept)
            && line.iter().all(served_if_it_fits),
    )
}

impl fmt::Display for Drawing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.is_fair { "in" } else { "NOT in" };
        write!(
            f,
            "{} tickets were drawn, and served {verdict} the order that the public record gives",
            count(self.tickets)
        )
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wrong_order_or_a_wrong_winner_is_not_fair() {
        let secret = Secret::generate();
        let (commitment, ranked) = (secret.commitment(None), secret.rank("", 3));
        let record = json!({ "commitment": commitment, "tickets": 3, "secret": secret.reveal(), "seed": "" });
        let judge = |ranks: [usize; 3], winners: [bool; 3]| {
            let entry = |(rank, has_won): (usize, bool)| {
                json!({ "voucher_id": "v", "user_id": "u", "quantity": 1, "status": "waiting", "ticket": ranked[rank],
                        "order_id": has_won.then(seckill_domain::OrderId::generate), "commitment": commitment,
                        "created_at": "2026-01-01T00:00:00Z", "version": 1 })
            };
            let line: Vec<Entry> =
                serde_json::from_value(ranks.into_iter().zip(winners).map(entry).collect())
                    .unwrap();
            is_fair(&serde_json::from_value(record.clone()).unwrap(), &line, 2).unwrap()
        };
        assert!(judge([0, 1, 2], [true, true, false]));
        assert!(!judge([0, 2, 1], [true, true, false]));
        assert!(!judge([0, 1, 2], [true, false, true]));
    }
}
