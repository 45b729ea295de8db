//! The vouchers that are on sale. Each sells out or is cancelled, and is replaced.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, future::join_all, stream};
use jiff::Timestamp;
use rand::{RngExt, rngs::StdRng};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::shopper::PACE;
use super::tills::STORES;
use super::{Crowd, PROBE};
use crate::history::Told;
use crate::support::{Api, until};

pub(super) const STALLS: usize = 8;
/// Longer than a unit may be stranded, so that one would show.
const ASKED_AFTER_SELL_OUT: Duration = Duration::from_secs(13);
const BETWEEN_CANCELLATIONS: Duration = Duration::from_secs(12);
const ASKED_AFTER_CANCELLATION: Duration = Duration::from_secs(2);

/// What a shopper needs to know of a voucher.
#[derive(Clone, PartialEq)]
pub(super) struct Offer {
    pub voucher: String,
    pub max_quantity: i64,
    pub is_free: bool,
}

/// One of the vouchers that are on sale at a time.
#[derive(Default)]
pub(super) struct Stall {
    pub offer: Option<Offer>,
    pub sold_out_at: Option<Instant>,
    cancelled_at: Option<Instant>,
    reopening: bool,
}

/// One voucher in six has no price, quantities or rebuys, and one in six is free. A third of those with terms
/// are good in only some stores. Half of all are in one group, and half have `one_per`.
fn new_voucher(id: String, random: &mut StdRng) -> (Offer, Value) {
    let mut terms = json!({ "id": id, "name": id, "total": random.random_range(50..400),
                            "pay_within_seconds": random.random_ratio(1, 4).then_some(12),
                            "group": random.random_ratio(1, 2).then_some("stalls"),
                            "one_per": Vec::from_iter(random.random_ratio(1, 2).then_some("email")) });
    let amount = match random.random_range(0..6) {
        0 => return (Offer { voucher: id, max_quantity: 1, is_free: false }, terms),
        1 => 0,
        _ => random.random_range(1..10_000),
    };
    let max_quantity = random.random_range(2..=4);
    terms["total"] = random.random_range(80..600).into();
    terms["price"] = json!({ "amount": amount, "currency": "CNY" });
    terms["max_quantity"] = max_quantity.into();
    terms["max_rebuys"] = random.random_range(0..=2).into();
    terms["stores"] = json!(random.random_ratio(1, 3).then(|| &STORES[..STORES.len() - 1]));
    (Offer { voucher: id, max_quantity, is_free: amount == 0 }, terms)
}

impl Crowd<'_> {
    /// What the stall sells. The first shopper to find it finished opens a new voucher there.
    pub(super) async fn offer_at(
        &self,
        stall: &RefCell<Stall>,
        api: &Api,
        random: &mut StdRng,
    ) -> Option<Offer> {
        let finished = |it: &Stall| {
            it.offer.is_none()
                || it.sold_out_at.is_some_and(|at| at.elapsed() > ASKED_AFTER_SELL_OUT)
                || it.cancelled_at.is_some_and(|at| at.elapsed() > ASKED_AFTER_CANCELLATION)
        };
        if finished(&stall.borrow()) && !std::mem::replace(&mut stall.borrow_mut().reopening, true)
        {
            let (offer, terms) = new_voucher(self.new_name(), random);
            match self.ask("create", api.post("/v1/vouchers").by_admin().json(&terms)).await {
                Some(answer) if answer.status == 201 => {
                    *stall.borrow_mut() = Stall { offer: Some(offer), ..Stall::default() }
                }
                _ => stall.borrow_mut().reopening = false,
            }
        }
        stall.borrow().offer.clone()
    }

    /// Staff call off the voucher of one stall after another, and repeat that until they get an answer.
    pub(super) async fn cancel_until_dispersed(&self) {
        let (mut stalls, mut last) = (self.stalls.iter().cycle(), Instant::now());
        while !self.dispersed.get() {
            sleep(PACE).await;
            if last.elapsed() < BETWEEN_CANCELLATIONS {
                continue;
            }
            let stall = stalls.next().unwrap();
            let Some(offer) = stall.borrow().offer.clone() else { continue };
            let (sent, path) = (Timestamp::now(), format!("/v1/vouchers/{}/cancel", offer.voucher));
            let mut sides = [0, 1].into_iter().cycle();
            until("the voucher is cancelled", async || {
                let call = self.cluster.working_api(sides.next().unwrap()).post(&path).by_admin();
                self.ask("cancel_voucher", call.json(&json!({ "reason": "No supply" })))
                    .await
                    .is_some()
            })
            .await;
            last = Instant::now();
            if stall.borrow().offer.as_ref() == Some(&offer) {
                stall.borrow_mut().cancelled_at = Some(last);
            }
            let asked = sent..Timestamp::now();
            self.history.borrow_mut().cancellations.entry(offer.voucher).or_insert(asked);
        }
    }

    /// Stops the expiries, then buys each open voucher until it is refused, so that any unit left is stranded.
    pub async fn buy_what_is_left(&self) {
        let (shop, api) = (&self.cluster.shop, self.cluster.api(0));
        let rows = shop.query("SELECT voucher_id FROM quota WHERE cancelled_at IS NULL").await;
        let vouchers: Vec<&str> = rows.iter().map(|row| row.get(0)).collect();
        for voucher in &vouchers {
            api.edit(voucher, json!({ "pay_within_seconds": null })).patiently().await.expect(200);
        }
        self.finish_draws(&api).await;
        let probes = shop.count(&format!("reservations WHERE voucher_id = '{PROBE}'")).await;
        api.edit(PROBE, json!({ "total": probes })).patiently().await.expect(200);
        shop.settle().await;
        let unpaid = "orders WHERE status = 'confirmed' AND pay_by IS NOT NULL";
        until("the unpaid orders have expired", async || shop.count(unpaid).await == 0).await;
        // As long as promise 4 allows for the last of them.
        sleep(Duration::from_secs(10)).await;

        let buy_out = async |voucher: &&str| {
            let refused =
                async || self.click(&api, voucher, &self.new_name()).await == Told::SoldOut;
            until("the voucher is sold out", async || {
                join_all([(); 16].map(|()| refused())).await.contains(&true)
            })
            .await;
        };
        stream::iter(&vouchers).for_each_concurrent(8, buy_out).await;
        shop.settle().await;
    }
}
