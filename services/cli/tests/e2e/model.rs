//! Random operations go to the real service and to a small model, and the two must agree.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use proptest::{option, sample::select};
use serde_json::json;

use crate::selling::steps::{code_of, read_code, redeem, refund, replace_code, undo, yuan};
use crate::staff::stats;
use crate::support::{Answer, Shop, until};

const USERS: usize = 3;
const TOTAL: i64 = 5;
const MAX_QUANTITY: i64 = 3;
const MAX_REBUYS: usize = 2;
const PRICE: i64 = 250;

#[derive(Clone, Copy, Debug)]
enum Operation {
    Buy { user: usize, quantity: i64, names_latest: bool },
    Pay(usize, &'static str),
    Cancel(usize),
    Refund { user: usize, reference: Option<&'static str>, restock: bool },
    Redeem { user: usize, receipt: &'static str, quantity: Option<i64> },
    Undo { user: usize, receipt: &'static str },
    RefundPart { user: usize, reference: &'static str, quantity: i64, restock: bool },
    ReplaceCode(usize),
    FallDue(usize),
    SetTotal(i64),
    Pause(bool),
    FlushRedis,
}
use Operation::*;

fn operation() -> impl Strategy<Value = Operation> {
    let reference = || select(&["one", "one", "two"][..]);
    let quantity = select(&[1, 1, 2, 2, 3, 3, MAX_QUANTITY + 1][..]);
    prop_oneof![
        10 => (0..USERS, quantity, prop::bool::weighted(0.8))
            .prop_map(|(user, quantity, names_latest)| Buy { user, quantity, names_latest }),
        8 => (0..USERS, reference()).prop_map(|(user, reference)| Pay(user, reference)),
        3 => (0..USERS).prop_map(Cancel),
        3 => (0..USERS, option::of(reference()), prop::bool::weighted(0.7))
            .prop_map(|(user, reference, restock)| Refund { user, reference, restock }),
        8 => (0..USERS, select(&["a", "b", "c"][..]), option::weighted(0.7, 1..3_i64))
            .prop_map(|(user, receipt, quantity)| Redeem { user, receipt, quantity }),
        5 => (0..USERS, select(&["a", "b", "c"][..])).prop_map(|(user, receipt)| Undo { user, receipt }),
        4 => (0..USERS, select(&["x", "y"][..]), 1..3_i64, prop::bool::weighted(0.7))
            .prop_map(|(user, reference, quantity, restock)| RefundPart { user, reference, quantity, restock }),
        1 => (0..USERS).prop_map(ReplaceCode),
        1 => (0..USERS).prop_map(FallDue),
        2 => (2..12_i64).prop_map(SetTotal),
        1 => prop::bool::weighted(0.3).prop_map(Pause),
        2 => Just(FlushRedis),
    ]
}

/// A user's latest order. Its status is empty if they have none.
#[derive(Default)]
struct Order {
    status: &'static str,
    quantity: i64,
    payment: &'static str,
    rebuys: usize,
    has_refused_payment: bool,
    refunded: i64,
    /// By its last refund.
    restocked: i64,
    parts: BTreeMap<&'static str, (i64, bool)>,
    receipts: BTreeMap<&'static str, i64>,
    undone: BTreeSet<&'static str>,
}

impl Order {
    fn is_live(&self) -> bool {
        matches!(self.status, "confirmed" | "paid")
    }

    fn redeemed(&self) -> i64 {
        self.receipts.iter().filter(|it| !self.undone.contains(it.0)).map(|it| it.1).sum()
    }

    fn unused(&self) -> i64 {
        self.quantity - self.redeemed() - self.refunded
    }

    fn undo(&mut self, receipt: &'static str) -> &'static str {
        if !self.receipts.contains_key(receipt) {
            return "redemption_not_found";
        }
        if self.status != "paid" && !self.undone.contains(receipt) {
            return self.refusal();
        }
        self.undone.insert(receipt);
        "accepted"
    }

    fn refusal(&self) -> &'static str {
        match self.status {
            "" => "order_not_found",
            "confirmed" => "order_not_paid",
            "paid" => "order_paid",
            "cancelled" => "order_cancelled",
            "expired" => "order_expired",
            _ => "order_refunded",
        }
    }

    fn redeem(&mut self, receipt: &'static str, quantity: Option<i64>) -> &'static str {
        let left = self.unused();
        match self.receipts.get(receipt) {
            Some(_) if self.undone.contains(receipt) => return "redemption_undone",
            Some(first) if quantity.is_none_or(|again| again == *first) => {}
            Some(_) => return "already_redeemed",
            None if self.status != "paid" => return self.refusal(),
            None if left == 0 => return "already_redeemed",
            None if quantity > Some(left) => return "not_enough_left",
            None => drop(self.receipts.insert(receipt, quantity.unwrap_or(left))),
        }
        "accepted"
    }
}

#[derive(Default)]
struct Model {
    total: i64,
    written_off: i64,
    /// Units that were paid for, and those of them that were refunded.
    paid: i64,
    refunded: i64,
    paused: bool,
    orders: [Order; USERS],
}

impl Model {
    fn free(&self) -> i64 {
        let live = self.orders.iter().filter(|order| order.is_live());
        self.total
            - self.written_off
            - live.map(|order| order.quantity - order.refunded).sum::<i64>()
    }

    fn buy(&mut self, user: usize, quantity: i64, names_latest: bool) -> &'static str {
        let (free, order) = (self.free(), &mut self.orders[user]);
        let is_rebuy = !order.status.is_empty();
        if is_rebuy && (order.is_live() || !names_latest || order.rebuys == MAX_REBUYS) {
            "already_ordered"
        } else if quantity > MAX_QUANTITY {
            "invalid_request"
        } else if self.paused {
            "paused"
        } else if quantity > free {
            if free == 0 { "sold_out" } else { "not_enough_left" }
        } else {
            let rebuys = order.rebuys + usize::from(is_rebuy);
            *order = Order { status: "confirmed", quantity, rebuys, ..Order::default() };
            "accepted"
        }
    }

    /// Refunds that many unused units, or else all of them.
    fn refund(&mut self, user: usize, quantity: Option<i64>, restock: bool) {
        let order = &mut self.orders[user];
        let units = quantity.unwrap_or(order.unused());
        (order.refunded, self.refunded) = (order.refunded + units, self.refunded + units);
        order.restocked = if restock { units } else { 0 };
        self.written_off += units - order.restocked;
        if quantity.is_none() || order.refunded == order.quantity {
            order.status = "refunded";
            self.written_off += order.redeemed();
        }
    }

    fn refund_part(
        &mut self,
        user: usize,
        reference: &'static str,
        terms: (i64, bool),
    ) -> &'static str {
        let order = &mut self.orders[user];
        match order.parts.get(reference) {
            Some(first) if *first == terms => {}
            Some(_) => return "invalid_request",
            None if order.status != "paid" => return order.refusal(),
            None if order.has_refused_payment => return "payment_mismatch",
            None if terms.0 > order.unused() => return "not_enough_left",
            None => {
                order.parts.insert(reference, terms);
                self.refund(user, Some(terms.0), terms.1);
            }
        }
        "accepted"
    }

    /// The answer's kind.
    fn apply(&mut self, operation: Operation) -> &'static str {
        match operation {
            Buy { user, quantity, names_latest } => return self.buy(user, quantity, names_latest),
            Redeem { user, receipt, quantity } => {
                return self.orders[user].redeem(receipt, quantity);
            }
            Undo { user, receipt } => return self.orders[user].undo(receipt),
            RefundPart { user, reference, quantity, restock } => {
                return self.refund_part(user, reference, (quantity, restock));
            }
            ReplaceCode(user) if self.orders[user].status != "paid" => {
                return self.orders[user].refusal();
            }
            SetTotal(total) if total < self.total - self.free() => return "total_below_sold",
            SetTotal(total) => self.total = total,
            Pause(paused) => self.paused = paused,
            FallDue(user) if self.orders[user].status == "confirmed" => {
                self.orders[user].status = "expired"
            }
            FallDue(_) | FlushRedis | ReplaceCode(_) => {}
            Pay(user, _) | Cancel(user) | Refund { user, .. } => {
                let order = &mut self.orders[user];
                match (operation, order.status) {
                    (Pay(_, payment), "confirmed") => {
                        (order.status, order.payment) = ("paid", payment);
                        self.paid += order.quantity;
                    }
                    (Pay(_, payment), "paid") if payment == order.payment => {}
                    (Pay(..), "paid") => {
                        order.has_refused_payment = true;
                        return order.refusal();
                    }
                    (Refund { reference: None, .. }, "paid") if order.has_refused_payment => {
                        return "payment_mismatch";
                    }
                    (Cancel(_), "paid") if order.redeemed() > 0 => return "order_redeemed",
                    (Cancel(_), "confirmed" | "cancelled") => order.status = "cancelled",
                    (Refund { reference: Some(given), .. }, "paid" | "refunded")
                        if given != order.payment =>
                    {
                        return "payment_mismatch";
                    }
                    (Refund { restock, .. }, "paid") => self.refund(user, None, restock),
                    (Refund { restock, .. }, "refunded") if restock || order.restocked == 0 => {}
                    _ => return order.refusal(),
                }
            }
        }
        "accepted"
    }
}

/// Returns the kinds of answer that were heard.
async fn agree(shop: &Shop, operations: Vec<Operation>) -> Vec<&'static str> {
    let terms = json!({ "total": TOTAL, "max_quantity": MAX_QUANTITY, "max_rebuys": MAX_REBUYS,
                        "price": yuan(PRICE), "pay_within_seconds": null });
    let (api, voucher) = (shop.api(), shop.create_voucher_with(terms).await);
    let mut model = Model { total: TOTAL, ..Model::default() };
    let mut ids = [(); USERS].map(|()| uuid::Uuid::now_v7().to_string());
    let (mut codes, mut heard) = (BTreeMap::<String, String>::new(), Vec::new());
    let mut receipts = BTreeMap::<(String, &str), Answer>::new();
    for operation in operations {
        let expected = model.apply(operation);
        let call = match operation {
            Buy { user, quantity, names_latest } => {
                // The promises let "sold out" be stale until the next sync, and the model is never stale.
                shop.redis_catches_up(&voucher).await;
                let replaces = names_latest.then_some(&ids[user]);
                let wish = json!({ "quantity": quantity, "replaces": replaces });
                api.buy(&voucher, &user.to_string()).json(&wish).header("prefer", "wait=30")
            }
            Pay(user, reference) => api.pay(&ids[user], reference),
            Cancel(user) => api.step(&ids[user], "cancel").by(&user.to_string()),
            Refund { user, reference, restock } => {
                let terms = json!({ "payment_reference": reference, "restock": restock });
                refund(&api, &ids[user], terms)
            }
            Redeem { user, receipt, quantity } => match codes.get(&ids[user]) {
                Some(code) => redeem(&api, code, receipt, quantity),
                None => read_code(&api, &ids[user]).by(&user.to_string()),
            },
            Undo { user, receipt } => match receipts.get(&(ids[user].clone(), receipt)) {
                Some(done) => undo(&api, done).by_admin(),
                None => api.post(&format!("/v1/redemptions/{}_3/undo", ids[user])).by_admin(),
            },
            RefundPart { user, reference, quantity, restock } => {
                let terms =
                    json!({ "reference": reference, "quantity": quantity, "restock": restock });
                refund(&api, &ids[user], terms)
            }
            ReplaceCode(user) => replace_code(&api, &ids[user]).by(&user.to_string()),
            SetTotal(total) => api.edit(&voucher, json!({ "total": total })),
            Pause(paused) => api.edit(&voucher, json!({ "paused": paused })),
            FallDue(user) => {
                let order = &ids[user];
                shop.execute(&format!("UPDATE orders SET pay_by = now() WHERE id = '{order}'"))
                    .await;
                let due = "orders WHERE status = 'confirmed' AND pay_by IS NOT NULL";
                until("it has expired", async || shop.count(due).await == 0).await;
                continue;
            }
            FlushRedis => {
                shop.flush_redis().await;
                continue;
            }
        };
        let answer = call.patiently().await;
        assert_eq!(answer.kind(), expected, "{operation:?}");
        heard.push(expected);
        match (operation, expected) {
            (Buy { user, .. }, "accepted") => ids[user] = answer.field("id"),
            (Buy { user, .. }, "already_ordered") => {
                assert_eq!(answer.field("order_id"), ids[user]);
                assert_eq!(answer.field("order_status"), model.orders[user].status);
            }
            (Redeem { user, receipt, .. }, "accepted") => {
                drop(receipts.insert((ids[user].clone(), receipt), answer))
            }
            (ReplaceCode(user), "accepted") => {
                drop(codes.insert(ids[user].clone(), answer.field("code")))
            }
            (Pay(user, _), "accepted") => {
                codes.insert(ids[user].clone(), code_of(shop, &ids[user]).await);
            }
            _ => {}
        }
    }
    for (id, order) in ids.iter().zip(&model.orders).filter(|(_, it)| !it.status.is_empty()) {
        let stored = shop.order(id).await;
        assert_eq!(stored["status"], order.status);
        let units = ["quantity", "redeemed", "refunded"].map(|name| &stored[name]);
        assert_eq!(units, [order.quantity, order.redeemed(), order.refunded]);
    }
    let figures = stats(shop, &voucher).await;
    let books =
        ["revenue", "refunded_value"].map(|name| figures[name]["CNY"].as_i64().unwrap_or(0));
    assert_eq!(books, [model.paid - model.refunded, model.refunded].map(|units| units * PRICE));
    for (column, units) in [("free", model.free()), ("written_off", model.written_off)] {
        let stored = format!("SELECT {column} FROM quota WHERE voucher_id = '{voucher}'");
        assert_eq!(shop.number(&stored).await, units, "{column}");
    }
    heard
}

#[test]
fn the_service_agrees_with_its_model() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let shop = runtime.block_on(Shop::open());
    let config = Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(11),
        max_shrink_iters: 30,
        failure_persistence: None,
        ..Config::default()
    };
    let heard = std::cell::RefCell::new(Vec::new());
    let run = |operations| {
        let kinds = runtime.block_on(agree(&shop, operations));
        heard.borrow_mut().extend(kinds);
        Ok(())
    };
    TestRunner::new(config).run(&prop::collection::vec(operation(), 50..90), run).unwrap();
    runtime.block_on(shop.audit());

    for rare in [
        "not_enough_left",
        "payment_mismatch",
        "order_redeemed",
        "already_redeemed",
        "redemption_undone",
    ] {
        assert!(heard.borrow().contains(&rare), "no run got as far as {rare}");
    }
    assert!(runtime.block_on(shop.count("former_orders")) > 0, "no run got as far as a rebuy");
    let parts = runtime.block_on(shop.count("order_history WHERE type = 'partly_refunded'"));
    assert!(parts > 0, "no run got as far as a partial refund");
}
