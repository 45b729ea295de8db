//! A row that someone has locked by hand delays its own voucher and no other.

use std::time::Duration;

use futures_util::{StreamExt, future::join_all, stream};
use serde_json::json;
use tokio_postgres::Client;

use crate::support::{Shop, buyers, until};

/// Its id sorts between the others', so some are locked before it and some after.
const STUCK: &str = "sale-4-stuck";
const UNITS: usize = 10;

/// Creates [`STUCK`], and returns eight other vouchers of [`UNITS`] each.
async fn create_vouchers(shop: &Shop) -> Vec<String> {
    let create = async |id: String, total: usize| {
        shop.create_voucher_with(json!({ "id": id, "total": total, "pay_within_seconds": 3600 }))
            .await
    };
    create(STUCK.into(), 100_000).await;
    join_all((0..8).map(|number| create(format!("sale-{number}"), UNITS))).await
}

/// Locks the row of [`STUCK`] in `table` until the connection is dropped.
async fn lock(shop: &Shop, table: &str) -> Client {
    let operator = shop.connect().await;
    let sql = format!("BEGIN; SELECT FROM {table} WHERE voucher_id = '{STUCK}' FOR UPDATE");
    operator.batch_execute(&sql).await.unwrap();
    operator
}

/// Sells every unit, and returns how many 503s the buyers had to retry.
async fn sell_out(shop: &Shop, vouchers: &[String]) -> usize {
    let crowd = buyers(0..UNITS);
    let sales = join_all(vouchers.iter().map(|voucher| shop.rush_at(2, voucher, &crowd))).await;
    assert!(sales.iter().all(|answers| answers.winners().len() == UNITS));
    sales.iter().map(|answers| answers.retried()).sum()
}

/// How many orders in `status` belong to [`STUCK`], and how many to the others.
async fn orders(shop: &Shop, status: &str) -> (usize, usize) {
    let count = async |relation: &str| {
        let rows = format!("orders WHERE status = '{status}' AND voucher_id {relation} '{STUCK}'");
        shop.count(&rows).await as usize
    };
    (count("=").await, count("<>").await)
}

#[tokio::test(flavor = "multi_thread")]
async fn other_vouchers_sell_while_the_buyers_of_a_locked_quota_keep_trying() {
    let shop = Shop::migrated().await;
    // With one lane, every voucher shares its transactions with the locked one.
    shop.start_with("serve", &[("SECKILL_WRITER_LANES", "1")]).await;
    let others = create_vouchers(&shop).await;
    let operator = lock(&shop, "quota").await;

    let arrivals = stream::iter(0..).then(async |number| {
        tokio::time::sleep(Duration::from_millis(25)).await;
        format!("unlucky-{number}")
    });
    let keep_trying = arrivals.for_each_concurrent(200, async |user| {
        shop.buy(STUCK, &user).await.expect_problem(503, "busy");
    });
    let sell = async {
        shop.buy(STUCK, "ann").await.expect_problem(503, "busy");
        sell_out(&shop, &others).await
    };
    tokio::select! {
        () = keep_trying => unreachable!("the buyers never stop coming"),
        retried = sell => assert_eq!(retried, 0, "buyers of other vouchers were answered 503"),
    }

    drop(operator);
    shop.buy(STUCK, "ann").patiently().await.expect(202);
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn other_vouchers_are_confirmed_while_one_stock_is_locked() {
    let shop = Shop::open().await;
    let others = create_vouchers(&shop).await;
    let operator = lock(&shop, "voucher_stock").await;

    // These are enough to stand first in every partition.
    let waiting = shop.rush(STUCK, &buyers(0..40)).await.winners();
    shop.topic("orders.v1").wait_for(40, "order.reserved").await;
    sell_out(&shop, &others).await;
    until("only the others are confirmed", async || {
        orders(&shop, "confirmed").await == (0, others.len() * UNITS)
    })
    .await;

    drop(operator);
    shop.settle().await;
    assert_eq!(shop.confirmed_orders(STUCK).await, waiting);
    assert_eq!(shop.topic("orders.v1.dlq").read().await, []);
    shop.audit().await;
}

async fn other_orders_expire_beside_a_lock_on(table: &str) {
    // More than the reconciler expires at once, and they are the longest overdue.
    const OVERDUE: usize = 1_100;
    let shop = Shop::open().await;
    let others = create_vouchers(&shop).await;
    shop.rush(STUCK, &buyers(0..OVERDUE)).await;
    sell_out(&shop, &others).await;
    shop.settle().await;

    let operator = lock(&shop, table).await;
    shop.execute(&format!(
        "UPDATE orders SET pay_by = now() - interval '1 minute' * (voucher_id = '{STUCK}')::int"
    ))
    .await;
    let sold = others.len() * UNITS;
    until("only the others have expired", async || orders(&shop, "expired").await == (0, sold))
        .await;

    drop(operator);
    until("all have expired", async || orders(&shop, "expired").await == (OVERDUE, sold)).await;
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn other_orders_expire_while_one_stock_is_locked() {
    other_orders_expire_beside_a_lock_on("voucher_stock").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn other_orders_expire_while_one_quota_is_locked() {
    other_orders_expire_beside_a_lock_on("quota").await;
}
