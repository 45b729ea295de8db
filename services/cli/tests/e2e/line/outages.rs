//! The line needs only Postgres.

use seckill_sandbox::{Kafka, Redis, Scratch};
use serde_json::json;

use super::steps::users_of;
use crate::support::{Shop, buyers, until};

#[tokio::test]
async fn slow_a_draw_is_entered_made_and_served_while_redis_and_kafka_are_down() {
    let dirs = [(); 2].map(|()| Scratch::new().unwrap());
    let (redis, kafka) =
        tokio::join!(Redis::start(dirs[0].path(), &[]), Kafka::start(dirs[1].path(), &[]));
    let (redis, kafka) = (redis.unwrap(), kafka.unwrap());
    let shop = Shop::on([redis.settings(), kafka.settings()].concat()).await;
    shop.start("serve").await;
    let (api, voucher) = (shop.api(), shop.create_draw(json!({ "total": 3 })).await);
    tokio::join!(redis.stop(), kafka.stop());

    shop.enter_all(&voucher, &buyers(0..20)).await;
    shop.start_draw(&voucher).await;
    shop.drawn(&voucher).await;
    let line = users_of(&shop.line(&voucher, 100).await);
    let first = shop.entry_becomes(&voucher, &line[0], "served").await;
    let cancel = api.step(first["order_id"].as_str().unwrap(), "cancel").by(&line[0]);
    cancel.header("prefer", "wait=5").patiently().await.expect(200);
    shop.buy(&voucher, "script").patiently().await.expect_problem(409, "sold_out");
    shop.entry_becomes(&voucher, &line[3], "served").await;
    assert_eq!(shop.served_buyers(&voucher).await, line[..4]);

    redis.restart().await.unwrap();
    kafka.restart().await.unwrap();
    until("the winners have orders", async || shop.count("orders").await == 4).await;
    shop.topic("entries.v1").wait_for(20, "entry.joined").await;
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_locked_line_holds_up_no_other_and_is_reported() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    let mut vouchers = Vec::new();
    for _ in 0..2 {
        let voucher = shop.create_waitlist(json!({ "total": 0 })).await;
        shop.queue(&voucher, &["ann"]).await;
        shop.api().edit(&voucher, json!({ "total": 1 })).await.expect(200);
        vouchers.push(voucher);
    }
    let locker = shop.connect().await;
    let lock = format!("BEGIN; SELECT FROM quota WHERE voucher_id = '{}' FOR UPDATE", vouchers[0]);
    locker.batch_execute(&lock).await.unwrap();

    let reconciler = shop.start("reconciler").await;
    shop.served_order(&vouchers[1], "ann").await;
    let delay = async || {
        reconciler.metrics().await.values("seckill_line_delay_seconds", &[("step", "serve")])
    };
    until("the delay is reported", async || delay().await.iter().any(|seconds| *seconds > 1.0))
        .await;
    assert_eq!(
        reconciler.metrics().await.sum("seckill_line_waiting", &[("voucher", &vouchers[0])]),
        1.0
    );

    locker.batch_execute("ROLLBACK").await.unwrap();
    shop.served_order(&vouchers[0], "ann").await;
    until("the delay is over", async || delay().await == [0.0]).await;
    assert_eq!(
        reconciler.metrics().await.sum("seckill_entries_total", &[("outcome", "served")]),
        2.0
    );
}
