//! The buyers: they buy, repeat, pay and cancel over several vouchers, and note every answer.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, future::join_all, stream};
use jiff::Timestamp;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpStream, time::sleep};

use crate::cluster::Cluster;
use crate::history::{Click, History, Told};
use crate::support::{Api, eventually, token, until};

const SHOPPERS: u64 = 48;
const STALLS: usize = 8;
const PACE: Duration = Duration::from_millis(60);
/// Longer than a unit may be stranded, so that one would show.
const ASKED_AFTER_SELL_OUT: Duration = Duration::from_secs(13);
/// It never sells out during the faults, so a refusal on it is always the fault's doing.
const PROBE: &str = "probe";
/// Enough to reach every partition nearly always.
const PROBE_BUYERS: usize = 12;

/// One of the vouchers that are on sale at a time.
#[derive(Default)]
struct Stall {
    voucher: Option<String>,
    sold_out_at: Option<Instant>,
    reopening: bool,
}

/// How long it took until purchases were accepted, and until they were confirmed too.
#[derive(Clone, Copy)]
pub struct Recovery {
    pub accepted: Duration,
    pub confirmed: Duration,
}

pub struct Crowd<'a> {
    cluster: &'a Cluster,
    pub history: RefCell<History>,
    stalls: [RefCell<Stall>; STALLS],
    names: Cell<u64>,
    dispersed: Cell<bool>,
}

impl<'a> Crowd<'a> {
    pub async fn gather(cluster: &'a Cluster) -> Self {
        cluster.shop.create_voucher_with(json!({ "id": PROBE, "total": 1_000_000 })).await;
        let (history, stalls, names, dispersed) = Default::default();
        let crowd = Self { cluster, history, stalls, names, dispersed };
        crowd.probe(0, Instant::now()).await;
        crowd
    }

    /// No name is the start of another.
    pub fn new_name(&self) -> String {
        format!("n{:08}", self.names.replace(self.names.get() + 1))
    }

    fn note(&self, voucher: &str, user: &str, sent: Timestamp, told: Told) {
        let click = Click {
            voucher: voucher.into(),
            user: user.into(),
            sent,
            answered: Timestamp::now(),
            told,
        };
        self.history.borrow_mut().clicks.push(click);
    }

    async fn click(&self, api: &Api, voucher: &str, user: &str) -> Told {
        let sent = Timestamp::now();
        let told = Told::by(api.buy(voucher, user).try_send().await);
        self.note(voucher, user, sent, told.clone());
        told
    }

    /// Buys the probe voucher, and repeats until told the order.
    pub async fn insist(&self, side: usize, user: &str) -> String {
        eventually("a purchase is accepted", async || {
            self.click(&self.cluster.api(side), PROBE, user).await.order().map(Into::into)
        })
        .await
    }

    /// Times some new purchases on one api, from `since`.
    pub async fn probe(&self, side: usize, since: Instant) -> Recovery {
        let buyers = [(); PROBE_BUYERS].map(|()| self.new_name());
        let orders = join_all(buyers.iter().map(|user| self.insist(side, user))).await;
        let accepted = since.elapsed();
        for order in orders {
            until("a purchase is confirmed", async || {
                let read = self.cluster.api(side).get(&format!("/v1/orders/{order}")).by_admin();
                read.try_send().await.is_ok_and(|answer| answer.body["status"] == "confirmed")
            })
            .await;
        }
        Recovery { accepted, confirmed: since.elapsed() }
    }

    /// Sends a purchase, hangs up after `patience`, and then asks again or not.
    pub async fn hang_up(&self, side: usize, patience: Duration, asks_again: bool) {
        let (api, user, sent) = (self.cluster.api(side), self.new_name(), Timestamp::now());
        let voucher = self.stalls[side].borrow().voucher.clone().unwrap_or(PROBE.into());
        let request = format!(
            "POST /v1/vouchers/{voucher}/orders HTTP/1.1\r\nAuthorization: Bearer {}\r\n\r\n",
            token(&user, "")
        );
        let mut stream = TcpStream::connect(api.address).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        sleep(patience).await;
        drop(stream);
        self.note(&voucher, &user, sent, Told::Nothing);
        if asks_again {
            self.click(&api, &voucher, &user).await;
        }
    }

    pub fn disperse(&self) {
        self.dispersed.set(true);
    }

    pub async fn shop_until_dispersed(&self, seed: u64) {
        let shopper =
            |number| self.shopper(number as usize % 2, StdRng::seed_from_u64(seed << 16 | number));
        join_all((0..SHOPPERS).map(shopper)).await;
    }

    /// Each keeps to one api, so that half of them go on while the other is frozen.
    async fn shopper(&self, side: usize, mut random: StdRng) {
        let mut won: Vec<(String, String, String)> = Vec::new();
        while !self.dispersed.get() {
            sleep(PACE).await;
            let (api, stall) =
                (self.cluster.api(side), &self.stalls[random.random_range(0..STALLS)]);
            let Some(voucher) = self.voucher_at(stall, &api, &mut random).await else { continue };
            let user = self.new_name();
            let mut told = self.click(&api, &voucher, &user).await;
            if told == Told::Nothing && random.random() {
                told = self.click(&api, &voucher, &user).await;
            }
            if let Some(order) = told.order() {
                won.push((voucher, user, order.into()));
            } else if told == Told::SoldOut && stall.borrow().voucher == Some(voucher) {
                stall.borrow_mut().sold_out_at.get_or_insert_with(Instant::now);
            }
            if won.len() > 15 {
                let (voucher, user, order) = won.swap_remove(random.random_range(0..won.len()));
                match random.random_range(0..20) {
                    0..5 => drop(self.step(api.pay(&order, "charge")).await),
                    5..7 => drop(self.step(api.step(&order, "cancel").by(&user)).await),
                    7 if self.step(api.pay(&order, "charge")).await => {
                        self.step(api.step(&order, "refund").by_cashier()).await;
                    }
                    8..12 => drop(self.click(&api, &voucher, &user).await),
                    _ => {}
                }
            }
        }
    }

    async fn step(&self, call: crate::support::Call) -> bool {
        let done = call.try_send().await.ok().filter(|answer| answer.status == 200);
        let steps = &mut self.history.borrow_mut().steps;
        done.map(|answer| steps.push((answer.field("id"), answer.field("status")))).is_some()
    }

    /// What the stall sells. The first shopper to find it finished opens a new voucher there.
    async fn voucher_at(
        &self,
        stall: &RefCell<Stall>,
        api: &Api,
        random: &mut StdRng,
    ) -> Option<String> {
        let finished = |it: &Stall| {
            it.voucher.is_none()
                || it.sold_out_at.is_some_and(|at| at.elapsed() > ASKED_AFTER_SELL_OUT)
        };
        if finished(&stall.borrow()) && !std::mem::replace(&mut stall.borrow_mut().reopening, true)
        {
            let id = self.new_name();
            let terms = json!({ "id": id, "name": id, "total": random.random_range(200..1_600),
                                "pay_within_seconds": random.random_ratio(1, 5).then_some(12) });
            match api.post("/v1/vouchers").by_admin().json(&terms).try_send().await {
                Ok(answer) if answer.status == 201 => {
                    *stall.borrow_mut() = Stall { voucher: Some(id), ..Stall::default() }
                }
                _ => stall.borrow_mut().reopening = false,
            }
        }
        stall.borrow().voucher.clone()
    }

    /// Stops the expiries, then buys each voucher until it is refused, so that any unit left is stranded.
    pub async fn buy_what_is_left(&self) {
        let (shop, api) = (&self.cluster.shop, self.cluster.api(0));
        let rows = shop.query("SELECT id FROM vouchers").await;
        let vouchers: Vec<&str> = rows.iter().map(|row| row.get(0)).collect();
        for voucher in &vouchers {
            api.edit(voucher, json!({ "pay_within_seconds": null })).patiently().await.expect(200);
        }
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
