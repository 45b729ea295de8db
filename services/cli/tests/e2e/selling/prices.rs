//! An order keeps the price at which it was won, and a free one needs no payment.

use serde_json::json;

use super::steps::{
    cancel, code_of, expect_clean_audit, read_code, redeem, refund, units, win, yuan,
};
use crate::support::Shop;

#[tokio::test]
async fn an_edit_between_the_win_and_its_confirmation_does_not_change_the_price() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let terms =
        json!({ "total": 9, "max_quantity": 3, "price": yuan(1990), "pay_within_seconds": 900 });
    let voucher = shop.create_voucher_with(terms).await;
    let won = shop.buy(&voucher, "ann").json(&units(3)).await.expect(202);
    assert_eq!([&won.body["price"], &won.body["total_price"]], [&yuan(1990), &yuan(5970)]);

    api.edit(&voucher, json!({ "price": yuan(0) })).await.expect(200);
    let free = shop.buy(&voucher, "bob").await.expect(202).field("id");
    read_code(&api, &free).by("bob").await.expect_problem(409, "not_confirmed_yet");
    api.edit(&voucher, json!({ "price": null })).await.expect(200);
    let unpriced = shop.buy(&voucher, "cat").await.expect(202).field("id");
    shop.start_all(["relay", "consumer"]).await;

    for (order, total_price) in
        [(won.field("id"), yuan(5970)), (free, yuan(0)), (unpriced, json!(null))]
    {
        let order = shop.order_becomes(&order, "confirmed").await;
        assert_eq!(order["total_price"], total_price);
        assert_eq!(order["pay_by"].is_null(), total_price == yuan(0), "{order}");
    }
    let export = api.get("/v1/orders").by("ann").header("accept", "text/csv").await.expect(200);
    assert!(export.text.replace('"', "").contains(",3,19.90,59.70,CNY,0,purchase"));
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_free_order_stays_confirmed_and_is_redeemed_without_a_payment() {
    let shop = Shop::open().await;
    let terms = json!({ "total": 4, "max_quantity": 2, "price": yuan(0), "pay_within_seconds": 1 });
    let (api, voucher) = (shop.api(), shop.create_voucher_with(terms).await);
    let order = win(&shop, &voucher, "ann", units(2)).await;

    let charged = api.pay(&order, "charge").await.expect_problem(409, "order_paid");
    assert_eq!(charged.body.get("payment_reference"), None);
    refund(&api, &order, json!({})).await.expect_problem(409, "order_not_paid");
    let used = redeem(&api, &code_of(&shop, &order).await, "receipt", Some(1)).await.expect(201);
    assert_eq!(used.body["order"]["status"], "confirmed");
    api.step(&order, "cancel").by("ann").await.expect_problem(409, "order_redeemed");

    let given_back = win(&shop, &voucher, "bob", units(2)).await;
    let code = code_of(&shop, &given_back).await;
    cancel(&shop, &given_back).await;
    redeem(&api, &code, "receipt", None).await.expect_problem(409, "order_cancelled");
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_free_orders_code_waits_for_the_confirmation_even_with_no_consumer() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let voucher = shop.create_voucher_with(json!({ "total": 1, "price": yuan(0) })).await;
    let order = shop.buy(&voucher, "ann").await.expect(202).field("id");

    let answer = read_code(&api, &order).by("ann").header("prefer", "wait=5").await.expect(200);

    assert_eq!(answer.header("preference-applied"), "wait=5");
    redeem(&api, &answer.field("code"), "receipt", None).await.expect(201);
}
