//! A purchase gets its whole quantity or nothing.

use serde_json::json;

use super::steps::{
    ask, cancel, expect_clean_audit, expect_invalid, expect_stock, expire, units, win,
};
use crate::support::Shop;

#[tokio::test]
async fn asking_for_two_gives_two_or_says_that_the_voucher_allows_one() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(5).await;
    expect_invalid(ask(&shop, &voucher, "ann", units(2)).await, "quantity");
    shop.flush_redis().await;
    expect_invalid(shop.buy(&voucher, "ann").json(&units(2)).patiently().await, "quantity");

    shop.api().edit(&voucher, json!({ "max_quantity": 2 })).await.expect(200);
    shop.redis_catches_up(&voucher).await;
    let as_curl_sends_it = shop
        .buy(&voucher, "ann")
        .header("content-type", "application/x-www-form-urlencoded")
        .body(r#"{"quantity": 2}"#);
    assert_eq!(as_curl_sends_it.await.expect(202).body["quantity"], 2);
    expect_stock(&shop, &voucher, 3, 0).await;
}

#[tokio::test]
async fn the_last_units_go_to_those_who_fit_and_a_dead_order_returns_all_of_its_own() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher_with(json!({ "total": 5, "max_quantity": 3 })).await;
    let anns = win(&shop, &voucher, "ann", units(3)).await;

    let by_redis = ask(&shop, &voucher, "bob", units(3)).await;
    shop.flush_redis().await;
    let by_postgres = shop.buy(&voucher, "bob").json(&units(3)).patiently().await;
    for refusal in [by_redis, by_postgres] {
        assert_eq!(refusal.expect_problem(409, "not_enough_left").body["available"], 2);
    }
    let bobs = win(&shop, &voucher, "bob", units(2)).await;
    ask(&shop, &voucher, "cat", units(3)).await.expect_problem(409, "sold_out");

    cancel(&shop, &anns).await;
    expire(&shop, &bobs).await;
    expect_stock(&shop, &voucher, 5, 0).await;
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn the_consumers_guard_counts_units() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    let voucher = shop.create_voucher_with(json!({ "total": 3, "max_quantity": 3 })).await;
    shop.execute("UPDATE voucher_stock SET stock = 2").await;

    shop.buy(&voucher, "ann").json(&units(3)).await.expect(202);

    let letters = shop.topic("orders.v1.dlq").wait_for(1, "order.reserved").await;
    assert_eq!(letters[0].header("seckill_reason"), "out_of_stock");
    assert_eq!(shop.count("orders").await, 0);
}
