//! Reading an order's code, and replacing it.

use jiff::Timestamp;

use super::{Crowd, PROBE, Win};
use crate::history::{Change, Said, Way};
use crate::support::{Answer, Api, eventually, until};

/// An order with its code.
pub struct Ticket {
    pub(super) win: Win,
    pub(super) code: String,
    pub(super) heard: Timestamp,
}

impl Crowd<'_> {
    pub(super) async fn fetch_code(&self, api: &Api, win: &Win) -> Option<Ticket> {
        let call = api.get(&format!("/v1/orders/{}/code", win.order)).by(&win.user);
        let answer = self.ask("code", call).await?;
        self.hear_refusal(win, &answer);
        self.hear_code(win, &answer)
    }

    /// Whoever is shown another's code is in the order's history.
    pub(super) async fn show_code_to_support(&self, api: &Api, win: &Win) {
        let call = api.get(&format!("/v1/orders/{}/code", win.order)).by_admin();
        let Some(answer) = self.ask("code", call).await else { return };
        self.hear_refusal(win, &answer);
        if self.hear_code(win, &answer).is_some() {
            self.hear_of(Way::Step, win, Said::status("code_read"));
        }
    }

    pub(super) async fn replace_code(&self, api: &Api, win: &Win) -> Option<Ticket> {
        let call = api.step(&win.order, "code/replace").by(&win.user);
        self.hear_code(win, &self.request("replace", win, Change::ReplaceCode, call).await?)
    }

    fn hear_code(&self, win: &Win, answer: &Answer) -> Option<Ticket> {
        let code = (answer.status == 200).then(|| answer.field("code"))?;
        self.history.borrow_mut().codes.push((win.order.clone(), code.clone()));
        Some(Ticket { win: win.clone(), code, heard: Timestamp::now() })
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
}
