//! The steps that the stories of selling share.

use serde_json::{Value, json};

use crate::support::{Answer, Api, Call, Shop, token, until};

pub fn yuan(amount: i64) -> Value {
    json!({ "amount": amount, "currency": "CNY" })
}

pub fn units(quantity: i64) -> Value {
    json!({ "quantity": quantity })
}

pub fn replacing(order: &str) -> Value {
    json!({ "replaces": order })
}

/// Tries to buy, once Redis is too fresh to give a stale refusal.
pub async fn ask(shop: &Shop, voucher: &str, user: &str, wish: Value) -> Answer {
    shop.redis_catches_up(voucher).await;
    shop.buy(voucher, user).json(&wish).patiently().await
}

/// Buys, waits until the order is confirmed, and returns its id.
pub async fn win(shop: &Shop, voucher: &str, user: &str, wish: Value) -> String {
    let order = ask(shop, voucher, user, wish).await.expect(202).field("id");
    shop.order_becomes(&order, "confirmed").await;
    order
}

pub async fn cancel(shop: &Shop, order: &str) {
    shop.api().step(order, "cancel").by_admin().patiently().await.expect(200);
}

pub async fn expire(shop: &Shop, order: &str) {
    shop.execute(&format!("UPDATE orders SET pay_by = now() WHERE id = '{order}'")).await;
    shop.order_becomes(order, "expired").await;
}

pub fn refund(api: &Api, order: &str, terms: Value) -> Call {
    api.step(order, "refund").by_cashier().json(&terms)
}

/// The terms of a partial refund.
pub fn part(reference: &str, quantity: i64) -> Value {
    json!({ "reference": reference, "quantity": quantity })
}

/// Undoes the redemption that `done` told of. The caller adds the token.
pub fn undo(api: &Api, done: &Answer) -> Call {
    api.post(&format!("/v1/redemptions/{}/undo", done.field("id")))
}

pub fn call_off(api: &Api, voucher: &str) -> Call {
    let cancel = api.post(&format!("/v1/vouchers/{voucher}/cancel"));
    cancel.by_admin().json(&json!({ "reason": "No supplier" }))
}

pub fn replace_code(api: &Api, order: &str) -> Call {
    api.post(&format!("/v1/orders/{order}/code/replace"))
}

pub fn read_code(api: &Api, order: &str) -> Call {
    api.get(&format!("/v1/orders/{order}/code"))
}

pub async fn code_of(shop: &Shop, order: &str) -> String {
    read_code(&shop.api(), order).by_admin().patiently().await.expect(200).field("code")
}

/// Buys and pays with the reference `charge`. Returns the order's id and its code.
pub async fn paid(shop: &Shop, voucher: &str, user: &str, quantity: i64) -> (String, String) {
    let order = win(shop, voucher, user, units(quantity)).await;
    shop.api().pay(&order, "charge").patiently().await.expect(200);
    let code = code_of(shop, &order).await;
    (order, code)
}

pub fn at_till(api: &Api, till: &str, body: Value) -> Call {
    api.post("/v1/redemptions").bearer(&token(till, "seckill:redeem")).json(&body)
}

/// Without a quantity, it asks for all the units that remain.
pub fn redeem(api: &Api, code: &str, reference: &str, quantity: Option<i64>) -> Call {
    at_till(api, "the-till", json!({ "code": code, "reference": reference, "quantity": quantity }))
}

pub async fn expect_stock(shop: &Shop, voucher: &str, available: i64, written_off: i64) {
    until(&format!("{available} are available and {written_off} written off"), async || {
        let shown = shop.voucher(voucher).await;
        shown["available"] == available && shown["written_off"] == written_off
    })
    .await;
}

#[track_caller]
pub fn expect_invalid(answer: Answer, field: &str) {
    let answer = answer.expect_problem(422, "invalid_request");
    assert_eq!(answer.field("field"), field, "{}", answer.text);
}

#[track_caller]
pub fn expect_order_in_the_way(answer: Answer, order: &str, status: &str) {
    let answer = answer.expect_problem(409, "already_ordered");
    assert_eq!([answer.field("order_id"), answer.field("order_status")], [order, status]);
}

pub async fn expect_clean_audit(shop: &Shop) {
    shop.settle().await;
    shop.audit().await;
}
