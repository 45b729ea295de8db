//! Codes, and the tills that compete for them.

use futures_util::future::join_all;
use jiff::Timestamp;
use rand::{RngExt, rngs::StdRng};
use serde_json::json;
use tokio::time::sleep;

use super::shopper::PACE;
use super::{Crowd, PROBE, Win};
use crate::history::{TillTold, Visit, Way, Word};
use crate::support::{Api, eventually, token, until};

const TILLS: usize = 3;
const TRIES: usize = 5;

/// An order with its code.
pub struct Ticket {
    win: Win,
    code: String,
}

/// What one till asks for, however often it has to ask.
struct Receipt {
    reference: String,
    quantity: Option<i64>,
    is_dry_run: bool,
}

impl Crowd<'_> {
    pub(super) async fn fetch_code(&self, api: &Api, win: &Win) -> Option<Ticket> {
        let call = api.get(&format!("/v1/orders/{}/code", win.order)).by(&win.user);
        let answer = self.ask("code", call).await?;
        self.hear_refusal(win, &answer);
        let code = (answer.status == 200).then(|| answer.field("code"))?;
        self.history.borrow_mut().codes.push((win.order.clone(), code.clone()));
        Some(Ticket { win: win.clone(), code })
    }

    /// Buys and pays for a new order whatever faults are in the way, and fetches its code.
    pub async fn new_ticket(&self, side: usize) -> Ticket {
        let (api, user) = (|| self.cluster.working_api(side), self.new_name());
        let buy = async || self.click(&api(), PROBE, &user).await.order().map(str::to_owned);
        let order = eventually("a purchase is accepted", buy).await;
        let win = Win { voucher: PROBE.into(), user, order };
        until("the order is paid", async || self.pay(&api(), &win, true).await).await;
        eventually("the order has a code", async || self.fetch_code(&api(), &win).await).await
    }

    /// Presents the code at several tills at once, on both apis, while `meanwhile` runs. A till repeats a
    /// request that got no clear answer. One of them asks again at the end, as if its answer had been lost.
    pub(super) async fn compete(
        &self,
        ticket: &Ticket,
        random: &mut StdRng,
        meanwhile: impl Future<Output = ()>,
    ) {
        let receipts = [(); TILLS].map(|()| Receipt {
            reference: self.new_name(),
            quantity: [Some(1), Some(1), Some(2), None][random.random_range(0..4)],
            is_dry_run: random.random_ratio(1, 10),
        });
        let till = async |(side, receipt): (usize, &Receipt)| {
            for next in side..side + TRIES {
                let told = self.visit(&self.cluster.working_api(next % 2), ticket, receipt).await;
                if !matches!(told, TillTold::Busy | TillTold::Nothing) {
                    return;
                }
                sleep(PACE).await;
            }
        };
        tokio::join!(join_all(receipts.iter().enumerate().map(&till)), meanwhile);
        till((1, &receipts[0])).await;
    }

    /// Redeems all the order's units.
    pub async fn redeem(&self, api: &Api, ticket: &Ticket, reference: &str) {
        let receipt = Receipt { reference: reference.into(), quantity: None, is_dry_run: false };
        self.visit(api, ticket, &receipt).await;
    }

    async fn visit(&self, api: &Api, ticket: &Ticket, receipt: &Receipt) -> TillTold {
        let Receipt { reference, quantity, is_dry_run } = receipt;
        let body = json!({ "code": ticket.code, "reference": reference, "quantity": quantity,
                           "dry_run": is_dry_run });
        let call = api.post("/v1/redemptions").bearer(&token("till", "seckill:redeem")).json(&body);
        let (sent, answer) = (Timestamp::now(), self.run_errand("redeem", call).await);
        let told = answer.as_ref().map_or(TillTold::Nothing, TillTold::by);
        match answer {
            Some(it) if it.status < 300 => self.hear(Word::of(Way::Till, &it.body["order"])),
            Some(refusal) => self.hear_refusal(&ticket.win, &refusal),
            None => {}
        }
        self.history.borrow_mut().visits.push(Visit {
            order: ticket.win.order.clone(),
            reference: reference.clone(),
            is_dry_run: *is_dry_run,
            sent,
            answered: Timestamp::now(),
            told: told.clone(),
        });
        told
    }
}
