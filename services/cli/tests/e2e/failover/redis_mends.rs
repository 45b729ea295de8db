//! When Postgres loses orders that Redis knows, Redis mends itself and nobody runs `resync`.

use super::stage::Stage;
use crate::support::{Role, buyers, until};

const TOTAL: usize = 30;

/// Sells the voucher's last 20 units, and returns their orders once Redis names them all.
async fn sell_out(stage: &Stage, voucher: &str) -> Vec<String> {
    let orders = stage.shop.rush(voucher, &buyers(10..TOTAL)).await.winners();
    assert_eq!(orders.len(), 20);
    stage.shop.settle().await;
    until("Redis names every order", async || {
        let redis = stage.redis_contents().await;
        orders.values().all(|order| redis.contains(order))
    })
    .await;
    orders.into_values().collect()
}

/// Asserts that the lost orders leave Redis, and that their units are sold again, some to the same buyers.
async fn expect_mended(stage: &Stage, serve: &Role, voucher: &str, lost: &[String]) {
    let shop = &stage.shop;
    assert_eq!(shop.count("reservations").await, 10, "Postgres should have lost the others");
    until("Redis names no lost order", async || {
        let redis = stage.redis_contents().await;
        !lost.iter().any(|order| redis.contains(order))
    })
    .await;

    let mut told = Vec::new();
    for buyer in buyers(0..20).into_iter().chain(buyers(100..110)) {
        let answer = shop.buy(voucher, &buyer).patiently().await;
        told.push((buyer, answer.field(if answer.status == 202 { "id" } else { "order_id" })));
    }
    shop.settle().await;
    assert_eq!(shop.confirmed_orders(voucher).await, told.into_iter().collect());
    shop.buy(voucher, &buyers(29..30)[0]).patiently().await.expect_problem(409, "sold_out");

    until("Redis is in step", async || {
        serve.metrics().await.sum("seckill_redis_out_of_step", &[]) == 0.0
    })
    .await;
    shop.audit().await;
}

async fn open_with_ten_sold() -> (Stage, Role, String) {
    let stage = Stage::new().await;
    let serve = stage.shop.start("serve").await;
    let voucher = stage.shop.create_voucher(TOTAL as u64).await;
    assert_eq!(stage.shop.rush(&voucher, &buyers(0..10)).await.winners().len(), 10);
    stage.shop.settle().await;
    (stage, serve, voucher)
}

/// Only a standby that is not synchronous can lose what Redis was told.
#[tokio::test]
async fn redis_forgets_the_orders_that_a_promotion_lost() {
    let (stage, serve, voucher) = open_with_ten_sold().await;
    stage.pair.in_step().await.unwrap();
    stage.pair.make_asynchronous().await.unwrap();
    stage.pair.cut_replication().await.unwrap();
    let lost = sell_out(&stage, &voucher).await;

    stage.fail_over().await;

    expect_mended(&stage, &serve, &voucher, &lost).await;
}

/// The server and its timeline stay the same, and the roles keep running.
#[tokio::test]
async fn redis_forgets_the_orders_that_a_dump_restored_in_place_lacks() {
    let (stage, serve, voucher) = open_with_ten_sold().await;
    let (postgres, dump) = (stage.pair.primary(), stage.shop.dir().join("dump.sql"));
    let file = format!("--file={}", dump.display());
    postgres.run_client("pg_dump", &["--clean", "--if-exists", &file]).await.unwrap();
    let lost = sell_out(&stage, &voucher).await;

    // Dropping the tables can deadlock with a role that is reading them.
    let restore = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", &file];
    until("the dump is restored", async || match postgres.run_client("psql", &restore).await {
        Err(error) if error.to_string().contains("deadlock") => false,
        result => result.map(|_| true).unwrap(),
    })
    .await;

    expect_mended(&stage, &serve, &voucher, &lost).await;
}
