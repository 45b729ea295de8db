//! After "confirmed": pay, cancel, refund and expiry, alone and racing.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use seckill_sandbox::{Postgres, Scratch};
use serde_json::json;

use crate::support::{Shop, buyers, until};

#[tokio::test]
async fn each_step_is_safe_to_repeat_and_publishes_its_event_once() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "reconciler"]).await;
    let (api, voucher) = (shop.api(), shop.create_voucher(2).await);
    let ann = shop.buy(&voucher, "ann").await.expect(202).field("id");
    api.pay(&ann, "one").await.expect_problem(409, "not_confirmed_yet");
    api.step(&ann, "cancel").by("ann").await.expect_problem(409, "not_confirmed_yet");
    shop.start("consumer").await;
    let bob = shop.confirmed_order(&voucher, "bob").await;
    shop.settle().await;

    api.step(&ann, "refund").by_admin().await.expect_problem(409, "order_not_paid");
    let paid = api.pay(&ann, "one").await.expect(200);
    assert_eq!(api.pay(&ann, "one").await.expect(200).body, paid.body);
    api.pay(&ann, "two").await.expect_problem(409, "order_paid");
    api.step(&ann, "cancel").by("ann").await.expect_problem(409, "order_paid");
    for _ in 0..2 {
        let refund =
            api.step(&ann, "refund").by_cashier().json(&json!({ "payment_reference": "one" }));
        assert_eq!(refund.await.expect(200).body["version"], 4);
        assert_eq!(api.step(&bob, "cancel").by("bob").await.expect(200).body["version"], 3);
    }
    api.pay(&ann, "one").await.expect_problem(409, "order_refunded");
    api.pay(&bob, "three").await.expect_problem(409, "order_cancelled");

    shop.buy(&voucher, "bob").await.expect_problem(409, "already_ordered");
    assert_eq!(shop.rush(&voucher, &buyers(0..10)).await.count("accepted"), 2);
    shop.settle().await;
    let events = shop.topic("orders.v1").read().await;
    let of = |order: &str| -> Vec<_> {
        events.iter().filter(|event| event.key == order).map(|event| event.kind()).collect()
    };
    assert_eq!(of(&ann), ["order.reserved", "order.confirmed", "order.paid", "order.refunded"]);
    assert_eq!(of(&bob), ["order.reserved", "order.confirmed", "order.cancelled"]);
    shop.audit().await;
}

#[tokio::test]
async fn winners_who_will_wait_can_pay_and_cancel_while_nothing_reaches_kafka() {
    let shop = Shop::migrated().await;
    let (api, voucher) = (shop.start("api").await.api(), shop.create_voucher(2).await);
    let ann = shop.buy(&voucher, "ann").await.expect(202).field("id");
    let bob = shop.buy(&voucher, "bob").await.expect(202).field("id");

    api.step(&bob, "cancel").by("eve").header("prefer", "wait=5").await.expect(404);
    assert_eq!(shop.count("orders").await, 0, "a stranger has confirmed an order");
    let paid = api.pay(&ann, "one").header("prefer", "wait=5").await.expect(200);
    assert_eq!(
        (paid.field("status"), paid.header("preference-applied")),
        ("paid".into(), "wait=5")
    );
    api.step(&bob, "cancel").by("bob").header("prefer", "wait=5").await.expect(200);
    shop.buy(&voucher, "cat").await.expect(202);

    shop.start_all(["relay", "consumer", "reconciler"]).await;
    shop.settle().await;
    let events = shop.topic("orders.v1").read().await;
    for (order, last) in [(ann, "order.paid"), (bob, "order.cancelled")] {
        let kinds: Vec<_> =
            events.iter().filter(|it| it.key == order).map(|it| it.kind()).collect();
        assert_eq!(kinds, ["order.reserved", "order.confirmed", last]);
    }
    shop.expect_no_dead_letters().await;
    shop.audit().await;
}

#[tokio::test]
async fn slow_after_an_outage_of_the_apis_expiry_waits_as_long_as_it_lasted_up_to_a_minute() {
    let shop = Shop::migrated().await;
    let [api, ..] = shop.start_all(["api", "relay", "consumer", "reconciler"]).await;
    let voucher = shop.create_voucher(2).await;
    let ann = shop.confirmed_order(&voucher, "ann").await;
    let bob = shop.confirmed_order(&voucher, "bob").await;

    api.kill();
    shop.execute("UPDATE orders SET pay_by = now() + interval '2 s'").await;
    until("their time is long up", async || {
        shop.count("orders WHERE pay_by < now() - interval '8 s'").await == 2
    })
    .await;
    shop.start("api").await.api().pay(&ann, "made-in-time").await.expect(200);
    shop.order_becomes(&bob, "expired").await;
    assert_eq!(
        shop.count("orders WHERE status = 'expired' AND updated_at > pay_by + interval '18 s'")
            .await,
        1
    );

    // The same after an outage of a day.
    shop.execute("UPDATE heartbeat SET beat_at = beat_at - interval '1 day'").await;
    let waits =
        "heartbeat WHERE expiry_resumes - beat_at BETWEEN interval '30 s' AND interval '60 s'";
    until("expiry waits for a minute", async || shop.count(waits).await == 1).await;
}

#[tokio::test]
async fn the_time_to_pay_runs_from_confirmation_and_no_edit_moves_it() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    let voucher = shop.create_voucher_with(json!({ "total": 1, "pay_within_seconds": 1 })).await;
    let id = shop.confirmed_order(&voucher, "ann").await;
    shop.api().edit(&voucher, json!({ "pay_within_seconds": 9_000 })).await.expect(200);

    shop.start("reconciler").await;
    let order = shop.order_becomes(&id, "expired").await;
    let time = |name: &str| order[name].as_str().unwrap().parse::<Timestamp>().unwrap();
    assert_eq!(time("pay_by").duration_since(time("confirmed_at")).as_millis(), 1_000);
    assert!(time("updated_at") >= time("pay_by"));
    shop.api().pay(&id, "late").await.expect_problem(409, "order_expired");
    until("the unit sells again", async || shop.buy(&voucher, "bob").await.status == 202).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_of_pay_cancel_and_expiry_racing_on_a_thousand_orders_one_wins_each_time() {
    let scratch = Scratch::new().unwrap();
    // By default Postgres looks for a deadlock only after 1 s, when a lock timeout may have ended it.
    let postgres = Postgres::start(scratch.path(), &[("deadlock_timeout", "10ms")]).await.unwrap();
    let shop = Shop::on(postgres.settings()).await;
    shop.start("serve").await;
    let other = shop.start("api").await.api();
    shop.start("reconciler").await;
    let voucher = shop.create_voucher(1_000).await;
    let orders = shop.rush(&voucher, &buyers(0..1_000)).await.winners();
    shop.settle().await;

    let api = shop.api();
    let mut winners = BTreeMap::new();
    let orders: Vec<_> = orders.iter().collect();
    for (round, orders) in orders.chunks(100).enumerate() {
        // Each hundred falls due just as its race begins. Expiry gets a longer start each round.
        let ids: Vec<_> = orders.iter().map(|(_, id)| id.as_str()).collect();
        let due =
            format!("UPDATE orders SET pay_by = now() WHERE id = ANY ('{{{}}}')", ids.join(","));
        shop.execute(&due).await;
        tokio::time::sleep(std::time::Duration::from_millis(round as u64 * 20)).await;
        let race = async |(turn, (user, id)): (usize, &(&String, &String))| {
            let lag = |millis| tokio::time::sleep(std::time::Duration::from_millis(millis));
            let (pay, cancel) = tokio::join!(
                async {
                    lag(turn as u64 % 4 * 25).await;
                    api.pay(id, "charge").patiently().await
                },
                other.step(id, "cancel").by(user).patiently()
            );
            let winner = match (pay.kind(), cancel.kind()) {
                ("accepted", "order_paid") => "paid",
                ("order_cancelled", "accepted") => "cancelled",
                ("order_expired", "order_expired") => "expired",
                both => panic!("the answers {both:?} contradict each other"),
            };
            ((*id).clone(), winner.to_owned())
        };
        let races = stream::iter(orders.iter().enumerate()).map(race).buffer_unordered(16);
        winners.extend(races.collect::<Vec<_>>().await);
    }

    let stored = shop.query("SELECT id::text, status FROM orders WHERE version = 3").await;
    assert_eq!(
        stored.iter().map(|row| (row.get(0), row.get(1))).collect::<BTreeMap<_, _>>(),
        winners
    );
    let won = |status: &str| winners.values().filter(|winner| *winner == status).count() as i64;
    assert!(["paid", "cancelled", "expired"].iter().all(|status| won(status) > 0), "no real race");
    assert_eq!(shop.number("SELECT stock FROM voucher_stock").await, 1_000 - won("paid"));
    shop.audit().await;

    // The log tells of a deadlock at once, while `pg_stat_database` can be seconds late.
    let log = || std::fs::read_to_string(postgres.log_file()).unwrap();
    let deadlocks = || log().matches("deadlock detected").count();
    assert_eq!(deadlocks(), 0, "{}", log());
    cause_a_deadlock(&shop).await;
    assert_eq!(deadlocks(), 1, "the log would not have shown a deadlock");
}

async fn cause_a_deadlock(shop: &Shop) {
    let (one, other) = tokio::join!(shop.connect(), shop.connect());
    let lock = |key: u8| format!("SELECT pg_advisory_xact_lock({key})");
    one.batch_execute(&format!("BEGIN; {}", lock(1))).await.unwrap();
    other.batch_execute(&format!("BEGIN; {}", lock(2))).await.unwrap();
    let (first, second) = (lock(1), lock(2));
    let both = tokio::join!(one.batch_execute(&second), other.batch_execute(&first));
    assert_ne!(both.0.is_ok(), both.1.is_ok());
}

/// `EXPIRING_ORDERS` raises the number.
#[tokio::test(flavor = "multi_thread")]
async fn slow_orders_that_fall_due_together_all_expire_and_their_units_sell_again() {
    let count: usize = std::env::var("EXPIRING_ORDERS").map_or(2_500, |text| text.parse().unwrap());
    let shop = Shop::open().await;
    shop.start("reconciler").await;
    let voucher = shop.create_voucher(count as u64).await;
    assert_eq!(shop.rush(&voucher, &buyers(0..count)).await.count("accepted"), count);
    shop.settle().await;

    shop.execute("UPDATE orders SET pay_by = now()").await;
    let began = std::time::Instant::now();
    until("all have expired", async || shop.count("orders WHERE status = 'confirmed'").await == 0)
        .await;
    println!("{count} orders expired in {:?}", began.elapsed());
    assert_eq!(shop.count("orders WHERE status = 'expired'").await, count as i64);

    shop.redis_catches_up(&voucher).await;
    let again = shop.rush(&voucher, &buyers(count..2 * count + 50)).await;
    assert_eq!((again.count("accepted"), again.count("sold_out")), (count, 50));
    shop.settle().await;
    shop.audit().await;
}
