//! The tills, which compete for codes and undo some of their redemptions.

use futures_util::future::join_all;
use jiff::Timestamp;
use rand::{RngExt, rngs::StdRng};
use serde_json::json;
use tokio::time::sleep;

use super::shopper::PACE;
use super::{Crowd, Ticket};
use crate::history::{Change, TillTold, Visit, Way, Word};
use crate::support::{Api, token};

/// A voucher that names its stores leaves the last one out.
pub(super) const STORES: [&str; 3] = ["bund", "airport", "harbour"];
const RIVALS: usize = 3;
const TRIES: usize = 5;

#[derive(Clone)]
pub(super) struct Till {
    user: String,
    store: Option<String>,
    /// `None` if it has tokens from the login service.
    key: Option<String>,
}

impl Till {
    fn with_login(store: Option<&str>) -> Self {
        let user = format!("till-{}", store.unwrap_or("anywhere"));
        Self { user, store: store.map(Into::into), key: None }
    }

    fn bearer(&self) -> String {
        let store = self.store.as_ref().map(|store| format!(" seckill:store:{store}"));
        let scope = format!("seckill:redeem{}", store.unwrap_or_default());
        self.key.clone().unwrap_or_else(|| token(&self.user, &scope))
    }
}

/// What one till asks for, however often it has to ask.
#[derive(Clone)]
struct Receipt {
    till: Till,
    reference: String,
    quantity: Option<i64>,
    is_dry_run: bool,
}

/// Who undoes a redemption.
#[derive(Clone, Copy)]
enum Undoer {
    Till,
    Support,
}

impl Crowd<'_> {
    /// Each store gets a till with a login and a paired one. One more till has no store.
    pub(super) async fn open_stores(&self) {
        self.tills.borrow_mut().push(Till::with_login(None));
        for store in STORES {
            self.tills.borrow_mut().push(Till::with_login(Some(store)));
            self.pair_till(&self.cluster.api(0), store).await;
        }
    }

    /// A key that was told has to work from then on. A device that gets no answer gives up.
    pub(super) async fn pair_till(&self, api: &Api, store: &str) -> Option<()> {
        let create =
            api.post("/v1/tills").by_admin().json(&json!({ "name": store, "store": store }));
        let code = self.ask("create_till", create).await?.field("pairing_code");
        let pair = api.post("/v1/tills/pair").json(&json!({ "pairing_code": code }));
        let paired = self.ask("pair_till", pair).await?;
        let (user, key) = (paired.field("user_id"), Some(paired.field("key")));
        self.tills.borrow_mut().push(Till { user, store: Some(store.into()), key });
        Some(())
    }

    /// Presents the code at several tills at once, on both apis, while `meanwhile` runs. One of them asks
    /// again at the end, as if its answer had been lost. If `meanwhile` has replaced the code, another then
    /// tries the old code and the new one.
    pub(super) async fn compete(
        &self,
        ticket: &Ticket,
        random: &mut StdRng,
        meanwhile: impl Future<Output = Option<Ticket>>,
    ) {
        // A reference is its till's own, so different tills may have the same one.
        let shared = random.random_ratio(1, 4).then(|| self.new_name());
        let first = random.random_range(0..self.tills.borrow().len());
        let rivals: [_; RIVALS] = std::array::from_fn(|side| {
            let tills = self.tills.borrow();
            let receipt = Receipt {
                till: tills[(first + side) % tills.len()].clone(),
                reference: shared.clone().unwrap_or_else(|| self.new_name()),
                quantity: [Some(1), Some(1), Some(2), None][random.random_range(0..4)],
                is_dry_run: random.random_ratio(1, 10),
            };
            let undoer = match random.random_range(0..10) {
                0..2 => Some(Undoer::Till),
                2 => Some(Undoer::Support),
                _ => None,
            };
            (side, receipt, undoer)
        });
        let serving =
            rivals.iter().map(|(side, it, undoer)| self.serve(*side, ticket, it, *undoer));
        let (_, replaced) = tokio::join!(join_all(serving), meanwhile);
        self.present(1, ticket, &rivals[0].1).await;
        if let Some(new) = &replaced {
            for ticket in [ticket, new] {
                self.present(0, ticket, &self.next_receipt(&rivals[1].1)).await;
            }
        }
    }

    /// After an undo, the undone request comes once more, and then a new one for a single unit.
    async fn serve(&self, side: usize, ticket: &Ticket, receipt: &Receipt, undoer: Option<Undoer>) {
        let told = self.present(side, ticket, receipt).await;
        let (TillTold::Redeemed { id, redemption, .. }, Some(undoer)) = (told, undoer) else {
            return;
        };
        for next in side..side + TRIES {
            let call =
                self.cluster.working_api(next % 2).post(&format!("/v1/redemptions/{id}/undo"));
            let call = match undoer {
                Undoer::Till => call.bearer(&receipt.till.bearer()),
                Undoer::Support => call.by_admin(),
            };
            let undo = Change::Undo { version: redemption.version };
            if let Some(answer) = self.request("undo", &ticket.win, undo, call).await {
                if answer.status == 200 {
                    self.hear(Word::of(Way::Till, &answer.body["order"]));
                }
                break;
            }
            sleep(PACE).await;
        }
        self.present(side + 1, ticket, receipt).await;
        self.present(side, ticket, &self.next_receipt(receipt)).await;
    }

    fn next_receipt(&self, last: &Receipt) -> Receipt {
        let (till, reference) = (last.till.clone(), self.new_name());
        Receipt { till, reference, quantity: Some(1), is_dry_run: false }
    }

    /// A till repeats a request that got no clear answer.
    async fn present(&self, side: usize, ticket: &Ticket, receipt: &Receipt) -> TillTold {
        for next in side..side + TRIES {
            let told = self.visit(&self.cluster.working_api(next % 2), ticket, receipt).await;
            if !matches!(told, TillTold::Busy | TillTold::Nothing) {
                return told;
            }
            sleep(PACE).await;
        }
        TillTold::Nothing
    }

    /// Redeems all the order's units.
    pub async fn redeem(&self, api: &Api, ticket: &Ticket, reference: &str) {
        let (till, reference) = (Till::with_login(None), reference.into());
        let receipt = Receipt { till, reference, quantity: None, is_dry_run: false };
        self.visit(api, ticket, &receipt).await;
    }

    async fn visit(&self, api: &Api, ticket: &Ticket, receipt: &Receipt) -> TillTold {
        let Receipt { till, reference, quantity, is_dry_run } = receipt;
        let body = json!({ "code": ticket.code, "reference": reference, "quantity": quantity,
                           "dry_run": is_dry_run });
        let call = api.post("/v1/redemptions").bearer(&till.bearer()).json(&body);
        let (sent, answer) = (Timestamp::now(), self.run_errand("redeem", call).await);
        let told = answer.as_ref().map_or(TillTold::Nothing, TillTold::by);
        match answer {
            Some(it) if it.status < 300 => self.hear(Word::of(Way::Till, &it.body["order"])),
            Some(refusal) => self.hear_refusal(&ticket.win, &refusal),
            None => {}
        }
        self.history.borrow_mut().visits.push(Visit {
            order: ticket.win.order.clone(),
            till: till.user.clone(),
            store: till.store.clone(),
            reference: reference.clone(),
            is_dry_run: *is_dry_run,
            code_heard: ticket.heard,
            sent,
            answered: Timestamp::now(),
            told: told.clone(),
        });
        told
    }
}
