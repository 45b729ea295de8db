//! The cashier's calls: payments and refunds.

use serde_json::{Value, json};

use super::{Crowd, Win};
use crate::history::{Change, Way, Word};
use crate::support::{Answer, Api, Call};

impl Crowd<'_> {
    /// The order's id is the payment's reference. If the caller `waits`, the api confirms the order itself.
    pub(super) async fn pay(&self, api: &Api, win: &Win, waits: bool) -> bool {
        self.charge(api, win, &win.order, None, waits).await
    }

    /// A charge of the wrong amount is recorded twice, and then one that names the right amount.
    pub(super) async fn pay_wrongly_at_first(&self, api: &Api, win: &Win, waits: bool) {
        let Some(said) = self.read(api, &win.order).await else { return };
        let (reference, wrong) = (self.new_name(), said.total_price.unwrap_or(0) + 1);
        for _ in 0..2 {
            self.charge(api, win, &reference, Some(wrong), waits).await;
        }
        self.charge(api, win, &win.order, said.total_price, waits).await;
    }

    async fn charge(
        &self,
        api: &Api,
        win: &Win,
        reference: &str,
        amount: Option<i64>,
        waits: bool,
    ) -> bool {
        let total_price = amount.map(|amount| json!({ "amount": amount, "currency": "CNY" }));
        let terms = json!({ "payment_reference": reference, "total_price": total_price });
        let call = api.step(&win.order, "pay").by_cashier().json(&terms);
        let call = if waits { call.header("Prefer", "wait=5") } else { call };
        let change = Change::Pay { reference: reference.into(), amount };
        let Some(answer) = self.move_money("pay", win, change, call).await else { return false };
        if waits && answer.kind() == "not_confirmed_yet" {
            self.note_wrong(&answer);
        }
        answer.status == 200
    }

    /// Ends the order. A later refund of this kind keeps to the first one's `restock`.
    pub(super) async fn refund(&self, api: &Api, win: &Win, restock: bool) {
        let restock =
            *self.history.borrow_mut().restocks.entry(win.order.clone()).or_insert(restock);
        let terms = json!({ "payment_reference": win.order, "restock": restock });
        self.send_refund(api, win, &win.order, &terms).await;
    }

    /// Refunds some units, and repeats that on the other api at the same time.
    pub(super) async fn refund_units(&self, win: &Win, quantity: i64, restock: bool) {
        let reference = self.new_name();
        self.history.borrow_mut().restocks.insert(reference.clone(), restock);
        let terms = json!({ "payment_reference": win.order, "restock": restock,
                            "quantity": quantity, "reference": reference });
        let send = async |side| {
            self.send_refund(&self.cluster.working_api(side), win, &reference, &terms).await;
        };
        tokio::join!(send(0), send(1));
    }

    /// Returns a second charge, which must leave the order as it is.
    pub(super) async fn refund_another_payment(&self, api: &Api, win: &Win) {
        self.send_refund(api, win, "another", &json!({ "payment_reference": "another" })).await;
    }

    async fn send_refund(&self, api: &Api, win: &Win, reference: &str, terms: &Value) {
        let change =
            Change::Refund { reference: reference.into(), quantity: terms["quantity"].as_i64() };
        let call = api.step(&win.order, "refund").by_cashier().json(terms);
        self.move_money("refund", win, change, call).await;
    }

    async fn move_money(
        &self,
        route: &'static str,
        win: &Win,
        change: Change,
        call: Call,
    ) -> Option<Answer> {
        let answer = self.request(route, win, change, call).await?;
        if answer.status == 200 {
            self.hear(Word::of(Way::Step, &answer.body));
        }
        Some(answer)
    }
}
