//! A refund puts back on sale only what was not used, and only if the shop wants that.

use futures_util::future::join_all;
use serde_json::json;

use super::steps::{ask, expect_clean_audit, expect_stock, paid, redeem, refund, units, win};
use crate::support::Shop;

#[tokio::test]
async fn redeemed_units_are_written_off_and_without_restock_all_are() {
    let shop = Shop::open().await;
    let terms = json!({ "total": 5, "max_quantity": 3 });
    let (api, voucher) = (shop.api(), shop.create_voucher_with(terms).await);
    let (partly_used, code) = paid(&shop, &voucher, "ann", 3).await;
    let (spoilt, _) = paid(&shop, &voucher, "bob", 2).await;
    redeem(&api, &code, "receipt", Some(1)).await.expect(201);
    api.step(&partly_used, "cancel").by("ann").await.expect_problem(409, "order_redeemed");

    refund(&api, &spoilt, json!({ "restock": false })).await.expect(200);
    refund(&api, &spoilt, json!({ "restock": true })).await.expect(200);
    expect_stock(&shop, &voucher, 0, 2).await;
    refund(&api, &partly_used, json!({})).await.expect(200);
    expect_stock(&shop, &voucher, 2, 3).await;
    redeem(&api, &code, "another", None).await.expect_problem(409, "order_refunded");

    api.edit(&voucher, json!({ "total": 2 })).await.expect_problem(409, "total_below_sold");
    ask(&shop, &voucher, "cat", units(3)).await.expect_problem(409, "not_enough_left");
    win(&shop, &voucher, "cat", units(2)).await;
    api.edit(&voucher, json!({ "total": 6 })).await.expect(200);
    expect_stock(&shop, &voucher, 1, 3).await;
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_unit_whose_refund_races_with_the_till_is_used_or_sold_again_and_never_both() {
    const ORDERS: i64 = 20;
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(ORDERS as u64).await);
    let race = async |number: i64| {
        let (order, code) = paid(&shop, &voucher, &number.to_string(), 1).await;
        let (till, refunded) = tokio::join!(
            redeem(&api, &code, "receipt", None).patiently(),
            refund(&api, &order, json!({})).patiently()
        );
        let used = i64::from(till.kind() == "accepted");
        assert!(used == 1 || till.kind() == "order_refunded", "{}", till.text);
        assert_eq!(refunded.expect(200).body["redeemed"], used);
        used
    };

    let used: i64 = join_all((0..ORDERS).map(race)).await.into_iter().sum();

    expect_stock(&shop, &voucher, ORDERS - used, used).await;
    expect_clean_audit(&shop).await;
}
