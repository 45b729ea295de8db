//! Random operations go to the real service and to a model of a few lines, and the two must agree.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::support::{Shop, until};

const USERS: usize = 5;

#[derive(Clone, Copy, Debug)]
enum Operation {
    Buy(usize),
    Pay(usize, &'static str),
    Cancel(usize),
    Refund(usize),
    FallDue(usize),
    SetTotal(usize),
    Pause(bool),
    FlushRedis,
}
use Operation::*;

fn operation() -> impl Strategy<Value = Operation> {
    let reference = prop_oneof![Just("one"), Just("two")];
    prop_oneof![
        10 => (0..USERS).prop_map(Buy),
        6 => (0..USERS, reference).prop_map(|(user, reference)| Pay(user, reference)),
        3 => (0..USERS).prop_map(Cancel),
        3 => (0..USERS).prop_map(Refund),
        1 => (0..USERS).prop_map(FallDue),
        3 => (0..USERS).prop_map(SetTotal),
        2 => prop::bool::weighted(0.3).prop_map(Pause),
        2 => Just(FlushRedis),
    ]
}

#[derive(Default)]
struct Model {
    total: usize,
    paused: bool,
    /// Each user's status and payment reference. Both are empty without an order.
    orders: [(&'static str, &'static str); USERS],
}

impl Model {
    fn live(&self) -> usize {
        self.orders.iter().filter(|(status, _)| matches!(*status, "confirmed" | "paid")).count()
    }

    /// The answer's kind.
    fn apply(&mut self, operation: Operation) -> String {
        let status = |user: usize| self.orders[user].0;
        match operation {
            Buy(user) if !status(user).is_empty() => return "already_ordered".into(),
            Buy(_) if self.paused => return "paused".into(),
            Buy(_) if self.live() == self.total => return "sold_out".into(),
            Buy(user) => self.orders[user].0 = "confirmed",
            SetTotal(total) if total < self.live() => return "total_below_sold".into(),
            SetTotal(total) => self.total = total,
            Pause(paused) => self.paused = paused,
            FallDue(user) if status(user) == "confirmed" => self.orders[user].0 = "expired",
            FallDue(_) | FlushRedis => {}
            Pay(user, _) | Cancel(user) | Refund(user) => match (operation, self.orders[user]) {
                (_, ("", _)) => return "order_not_found".into(),
                (Pay(_, reference), ("confirmed", _)) => self.orders[user] = ("paid", reference),
                (Pay(_, reference), ("paid", first)) if reference == first => {}
                (Cancel(_), ("confirmed" | "cancelled", _)) => self.orders[user].0 = "cancelled",
                (Refund(_), ("paid" | "refunded", _)) => self.orders[user].0 = "refunded",
                (Refund(_), ("confirmed", _)) => return "order_not_paid".into(),
                (_, (status, _)) => return format!("order_{status}"),
            },
        }
        "accepted".into()
    }
}

async fn agree(shop: &Shop, operations: Vec<Operation>) {
    let (api, voucher) = (shop.api(), shop.create_voucher(2).await);
    let mut model = Model { total: 2, ..Model::default() };
    let mut ids = [(); USERS].map(|()| uuid::Uuid::now_v7().to_string());
    for operation in operations {
        let expected = model.apply(operation);
        let call = match operation {
            Buy(user) => api.buy(&voucher, &user.to_string()).header("prefer", "wait=30"),
            Pay(user, reference) => api.pay(&ids[user], reference),
            Cancel(user) => api.step(&ids[user], "cancel").by(&user.to_string()),
            Refund(user) => api.step(&ids[user], "refund").by_cashier(),
            SetTotal(total) => api.edit(&voucher, json!({ "total": total })),
            Pause(paused) => api.edit(&voucher, json!({ "paused": paused })),
            FallDue(user) => {
                shop.execute(&format!(
                    "UPDATE orders SET pay_by = now() WHERE id = '{}'",
                    ids[user]
                ))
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
        // The promises let "sold out" be stale until the next sync, and the model is never stale.
        if matches!(operation, Buy(_)) {
            shop.redis_catches_up(&voucher).await;
        }
        let answer = call.patiently().await;
        assert_eq!(answer.kind(), expected, "{operation:?}");
        match (operation, answer.kind()) {
            (Buy(user), "accepted") => ids[user] = answer.field("id"),
            (Buy(user), "already_ordered") => assert_eq!(answer.field("order_id"), ids[user]),
            _ => {}
        }
    }
    for (id, (status, _)) in ids.iter().zip(model.orders).filter(|(_, order)| !order.0.is_empty()) {
        assert_eq!(shop.order(id).await["status"], status);
    }
    let free = shop.number(&format!("SELECT free FROM quota WHERE voucher_id = '{voucher}'")).await;
    assert_eq!(free as usize, model.total - model.live());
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
    let run = |operations| {
        runtime.block_on(agree(&shop, operations));
        Ok(())
    };
    TestRunner::new(config).run(&prop::collection::vec(operation(), 20..40), run).unwrap();
    runtime.block_on(shop.audit());
}
