//! Those who enter lines, and the scripts that try to get past them. Waiting lists and draws take turns.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;
use tokio::time::sleep;

use super::{Crowd, Win, shopper::PACE};
use crate::history::{Asks, Entry, LineCall};
use crate::support::{Api, until};

const ENTRANTS: u64 = 8;
const ENTRY_TIME: SignedDuration = SignedDuration::from_secs(3);
const LINE_LIFE: Duration = Duration::from_secs(12);
/// An entrant comes back to an entry only when they have more than this many.
const KEPT_ENTRIES: usize = 6;

/// The voucher whose line is entered now, and since when.
type Current = RefCell<Option<(String, Instant)>>;

impl Crowd<'_> {
    pub(super) async fn queue_until_dispersed(&self, seed: u64) {
        let current = Current::default();
        let random = |number: u64| StdRng::seed_from_u64(seed << 16 | 0x100 | number);
        let entrants =
            (0..ENTRANTS).map(|number| self.queue(&current, number as usize % 2, random(number)));
        tokio::join!(self.open_lines(&current, random(ENTRANTS)), join_all(entrants));
    }

    async fn open_lines(&self, current: &Current, mut random: StdRng) {
        let mut opened = 0;
        while !self.dispersed.get() {
            sleep(PACE).await;
            let (api, now) = (self.cluster.working_api(0), current.borrow().clone());
            if let Some((voucher, _)) = now.filter(|(_, since)| since.elapsed() < LINE_LIFE) {
                self.look_at_draw(&api, &voucher, random.random_ratio(1, 8)).await;
                continue;
            }
            let id = format!("{}-{}", ["waitlist", "draw", "seeded"][opened % 3], self.new_name());
            let mut terms = json!({ "id": id, "name": id, "total": random.random_range(20..60), "max_quantity": 3,
                                    "pay_within_seconds": random.random_ratio(1, 3).then_some(5), "line": "waitlist" });
            if !id.starts_with("waitlist") {
                (terms["line"], terms["starts_at"]) =
                    (json!("draw"), json!(Timestamp::now() + ENTRY_TIME));
                terms["seed_source"] = json!(id.starts_with("seeded").then_some("The campaign"));
            }
            // A fault may hold the request up until its start has passed, so a refusal is no wrong answer.
            let created = api.post("/v1/vouchers").by_admin().json(&terms).try_send().await;
            if created.is_ok_and(|answer| answer.status == 201) {
                current.replace(Some((id, Instant::now())));
                opened += 1;
            }
        }
    }

    /// Each seed is a new one, so a draw that was told and then lost would come out differently.
    async fn look_at_draw(&self, api: &Api, voucher: &str, gives_seed: bool) -> bool {
        let path = format!("/v1/vouchers/{voucher}/draw");
        let call = match gives_seed && voucher.starts_with("seeded") {
            true => api.post(&path).by_admin().json(&json!({ "seed": self.new_name() })),
            false => api.get(&path),
        };
        let record =
            self.ask("draw", call).await.filter(|answer| answer.body["secret"].is_string());
        let is_drawn = record.is_some();
        self.history
            .borrow_mut()
            .records
            .extend(record.map(|answer| (voucher.into(), answer.body)));
        is_drawn
    }

    /// Gives their seed to the draws that still lack one.
    pub(super) async fn finish_draws(&self, api: &Api) {
        for row in self.cluster.shop.query("SELECT voucher_id FROM draws").await {
            let voucher: &str = row.get(0);
            until("the draw is made", async || {
                self.look_at_draw(api, voucher, true).await
                    || self.look_at_draw(api, voucher, false).await
            })
            .await;
        }
    }

    async fn queue(&self, current: &Current, side: usize, mut random: StdRng) {
        let mut kept: Vec<(String, String)> = Vec::new();
        while !self.dispersed.get() {
            sleep(PACE).await;
            let Some((voucher, _)) = current.borrow().clone() else { continue };
            let (api, user) = (self.cluster.api(side), self.new_name());
            let asks = Asks::Enter { quantity: random.random_range(0..=3).max(1) };
            let mut heard = self.call_line(&api, &voucher, &user, asks).await;
            if heard.is_none() || random.random_ratio(1, 8) {
                heard = heard.or(self.call_line(&api, &voucher, &user, asks).await);
            }
            if random.random() {
                self.click(&api, &voucher, &self.new_name()).await;
            }
            kept.extend(heard.map(|_| (voucher, user)));
            if kept.len() > KEPT_ENTRIES {
                let (voucher, user) = kept.swap_remove(random.random_range(0..kept.len()));
                let asks = if random.random_ratio(1, 3) { Asks::Leave } else { Asks::Read };
                self.call_line(&api, &voucher, &user, asks).await;
                self.return_a_unit(&api, &voucher, &mut random).await;
            }
        }
    }

    /// Cancels the order of one of the line's first entries, if that has one.
    async fn return_a_unit(&self, api: &Api, voucher: &str, random: &mut StdRng) {
        let path =
            format!("/v1/vouchers/{voucher}/entries?limit=1&cursor={}", random.random_range(0..80));
        let sent = Timestamp::now();
        let Some(page) = self.ask("entries", api.get(&path).by_admin()).await else { return };
        let Some(entry) = page.body["items"].get(0).map(Entry::of) else { return };
        self.note_line_call(voucher, &entry.user, Asks::Read, sent, Some(entry.clone()));
        if let Some(order) = entry.order {
            let win = Win { voucher: voucher.into(), user: entry.user, order };
            self.cancel(api, &win).await;
        }
    }

    async fn call_line(&self, api: &Api, voucher: &str, user: &str, asks: Asks) -> Option<Entry> {
        let (path, sent) = (format!("/v1/vouchers/{voucher}/entries"), Timestamp::now());
        let (route, call) = match asks {
            Asks::Enter { quantity } => {
                ("enter", api.post(&path).json(&json!({ "quantity": quantity })))
            }
            Asks::Read => ("entry", api.get(&format!("{path}/me"))),
            Asks::Leave => ("leave", api.delete(&format!("{path}/me"))),
        };
        let answer = self.ask(route, call.by(user)).await.filter(|answer| answer.status < 300);
        let heard = answer.map(|answer| Entry::of(&answer.body));
        self.note_line_call(voucher, user, asks, sent, heard.clone());
        heard
    }

    fn note_line_call(
        &self,
        voucher: &str,
        user: &str,
        asks: Asks,
        sent: Timestamp,
        heard: Option<Entry>,
    ) {
        let call = LineCall { voucher: voucher.into(), user: user.into(), asks, sent, heard };
        self.history.borrow_mut().line_calls.push(call);
    }
}
