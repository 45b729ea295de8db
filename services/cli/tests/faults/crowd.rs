//! The buyers: they buy, repeat, read, pay and cancel over several vouchers, and note every answer.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, future::join_all, stream};
use jiff::Timestamp;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpStream, time::sleep};

use crate::cluster::Cluster;
use crate::history::{Click, History, Told, Way, Word};
use crate::probe::VOUCHER as PROBE;
use crate::support::{Answer, Api, Call, token, until};

const SHOPPERS: u64 = 32;
const STALLS: usize = 8;
const PACE: Duration = Duration::from_millis(150);
/// Longer than a unit may be stranded, so that one would show.
const ASKED_AFTER_SELL_OUT: Duration = Duration::from_secs(13);

struct Win {
    voucher: String,
    user: String,
    order: String,
}

/// One of the vouchers that are on sale at a time.
#[derive(Default)]
struct Stall {
    voucher: Option<String>,
    sold_out_at: Option<Instant>,
    reopening: bool,
}

pub struct Crowd<'a> {
    pub cluster: &'a Cluster,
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
        crowd.probe(0, Instant::now(), true).await;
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

    pub async fn click(&self, api: &Api, voucher: &str, user: &str) -> Told {
        let sent = Timestamp::now();
        let told = Told::by(api.buy(voucher, user).try_send().await);
        self.note(voucher, user, sent, told.clone());
        told
    }

    /// The order's status, unless a fault is in the way. The order must have been told before.
    pub async fn read(&self, api: &Api, order: &str) -> Option<String> {
        let answer = self.ask(api.get(&format!("/v1/orders/{order}")).by_admin()).await?;
        self.hear(Word::of(Way::Read, &answer.body));
        Some(answer.field("status"))
    }

    /// The id of the user's order, if their list shows one. Each user buys only one voucher.
    pub async fn list(&self, api: &Api, user: &str) -> Option<String> {
        let answer = self.ask(api.get("/v1/orders").by(user)).await?;
        let orders = answer.body["items"].as_array().unwrap();
        orders.iter().for_each(|order| self.hear(Word::of(Way::List, order)));
        orders.first().and_then(|order| order["id"].as_str()).map(Into::into)
    }

    /// Sends a payment, cancel or refund, and says whether it went through.
    async fn step(&self, win: &Win, call: Call) -> bool {
        let Some(answer) = self.ask(call).await else { return false };
        match answer.kind().strip_prefix("order_") {
            _ if answer.status == 200 => self.hear(Word::of(Way::Step, &answer.body)),
            Some(status @ ("paid" | "cancelled" | "expired" | "refunded")) => {
                let order = json!({ "id": win.order, "voucher_id": win.voucher,
                                    "user_id": win.user, "status": status });
                self.hear(Word::of(Way::Refusal, &order));
            }
            _ => {}
        }
        answer.status == 200
    }

    /// The answer, if it is a success or a refusal. Only 503 and silence are a fault's doing.
    async fn ask(&self, call: Call) -> Option<Answer> {
        let answer = call.try_send().await.ok().filter(|answer| answer.status != 503)?;
        if matches!(answer.status, 200 | 409) {
            return Some(answer);
        }
        let wrong = format!("at {}: {}", Timestamp::now(), answer.text);
        self.history.borrow_mut().wrong_answers.push(wrong);
        None
    }

    fn hear(&self, word: Word) {
        self.history.borrow_mut().words.push(word);
    }

    /// Sends a purchase, hangs up after `patience`, and then asks again or not.
    pub async fn hang_up(&self, side: usize, patience: Duration, asks_again: bool) {
        let (api, user, sent) = (self.cluster.working_api(side), self.new_name(), Timestamp::now());
        let voucher = self.stalls[side].borrow().voucher.clone().unwrap_or(PROBE.into());
        let request = format!(
            "POST /v1/vouchers/{voucher}/orders HTTP/1.1\r\nAuthorization: Bearer {}\r\n\r\n",
            token(&user, "")
        );
        // Another fault may take the api at any moment.
        if let Ok(mut stream) = TcpStream::connect(api.address).await
            && stream.write_all(request.as_bytes()).await.is_ok()
        {
            sleep(patience).await;
        }
        self.note(&voucher, &user, sent, Told::HungUp);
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
        let mut won: Vec<Win> = Vec::new();
        while !self.dispersed.get() {
            sleep(PACE).await;
            let (api, stall) =
                (self.cluster.api(side), &self.stalls[random.random_range(0..STALLS)]);
            let Some(voucher) = self.voucher_at(stall, &api, &mut random).await else { continue };
            let user = self.new_name();
            let told = self.click(&api, &voucher, &user).await;
            // One who is left in doubt repeats, or looks at their orders, or gives up.
            let order = match (&told, random.random_range(0..5)) {
                (Told::Nothing, 0..2) => {
                    self.click(&api, &voucher, &user).await.order().map(Into::into)
                }
                (Told::Nothing, 2..4) => self.list(&api, &user).await,
                _ => told.order().map(Into::into),
            };
            if let Some(order) = order {
                won.push(Win { voucher, user, order });
            } else if told == Told::SoldOut && stall.borrow().voucher == Some(voucher) {
                stall.borrow_mut().sold_out_at.get_or_insert_with(Instant::now);
            }
            if won.len() > 8 {
                let win = won.swap_remove(random.random_range(0..won.len()));
                self.come_back(&api, &win, &mut random).await;
            }
        }
    }

    /// What a winner does a little later. A second step follows a first whatever that was answered, so
    /// that refusals tell of steps whose outcome was unknown.
    async fn come_back(&self, api: &Api, win: &Win, random: &mut StdRng) {
        let pay = || self.step(win, api.pay(&win.order, "charge"));
        let cancel = || self.step(win, api.step(&win.order, "cancel").by(&win.user));
        match random.random_range(0..20) {
            0..3 => drop(pay().await),
            3 => drop((pay().await, cancel().await)),
            4 => drop(cancel().await),
            5 => drop((cancel().await, pay().await)),
            6 if pay().await => {
                self.step(win, api.step(&win.order, "refund").by_cashier()).await;
            }
            7..11 => drop(self.click(api, &win.voucher, &win.user).await),
            11..13 => drop(self.read(api, &win.order).await),
            13 => drop(self.list(api, &win.user).await),
            _ => {}
        }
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
            let terms = json!({ "id": id, "name": id, "total": random.random_range(50..400),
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
