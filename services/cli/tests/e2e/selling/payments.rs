//! A shop can always tell which money bought an order, and which it has to return.

use serde_json::json;

use super::steps::{cancel, expect_stock, paid, refund, win};
use crate::support::Shop;

#[tokio::test]
async fn returning_a_second_charge_leaves_the_order_paid() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(1).await);
    let order = win(&shop, &voucher, "ann", json!({})).await;
    api.pay(&order, "first").await.expect(200);

    let second = api.pay(&order, "second").await.expect_problem(409, "order_paid");
    assert_eq!(second.field("payment_reference"), "first");
    let terms = json!({ "payment_reference": "second" });
    let without_content_type = api.step(&order, "refund").by_cashier().body(terms.to_string());
    let unnamed = api.step(&order, "refund").by_cashier();
    for call in [refund(&api, &order, terms), without_content_type, unnamed] {
        let refusal = call.await.expect_problem(409, "payment_mismatch");
        assert_eq!(refusal.field("payment_reference"), "first");
    }
    assert_eq!(shop.order(&order).await["status"], "paid");
    shop.buy(&voucher, "bob").await.expect_problem(409, "sold_out");

    refund(&api, &order, json!({ "payment_reference": "first" })).await.expect(200);
    expect_stock(&shop, &voucher, 1, 0).await;
}

#[tokio::test]
async fn a_refused_payment_names_the_recorded_one_so_that_no_money_is_returned_twice() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(2).await);
    let (refunded, _) = paid(&shop, &voucher, "ann", 1).await;
    api.step(&refunded, "refund").by_cashier().await.expect(200);

    let late_callback = api.pay(&refunded, "charge").await.expect_problem(409, "order_refunded");
    assert_eq!(late_callback.field("payment_reference"), "charge");

    let never_paid = win(&shop, &voucher, "bob", json!({})).await;
    cancel(&shop, &never_paid).await;
    let too_late = api.pay(&never_paid, "bobs").await.expect_problem(409, "order_cancelled");
    assert_eq!(too_late.body.get("payment_reference"), None);
}

#[tokio::test]
async fn one_payment_pays_for_a_basket_of_orders() {
    let shop = Shop::open().await;
    let (tea, cake) = (shop.create_voucher(1).await, shop.create_voucher(1).await);
    let (for_tea, _) = paid(&shop, &tea, "ann", 1).await;
    let (for_cake, _) = paid(&shop, &cake, "ann", 1).await;

    refund(&shop.api(), &for_tea, json!({ "payment_reference": "charge" })).await.expect(200);

    let other = shop.order(&for_cake).await;
    assert_eq!([&other["status"], &other["payment_reference"]], ["paid", "charge"]);
}
