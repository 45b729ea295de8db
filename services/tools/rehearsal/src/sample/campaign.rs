//! What has happened in the sample campaign before anyone looks: a sale in each state, and orders in each.

use std::{ops::Range, time::Duration};

use anyhow::Context;
use futures_util::future::try_join_all;
use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde_json::{Value, json};

use super::{LIVING, STORES, Sample, send};

/// The first draw is made while the sample is set up.
const TIME_TO_ENTER: SignedDuration = SignedDuration::from_secs(4);
/// The first customers come in waves that ebb, which gives the curve of a real sale.
const WAVES: [i64; 10] = [6, 22, 26, 18, 12, 8, 5, 3, 2, 1];
const WAVE: Duration = Duration::from_millis(400);

fn in_hours(hours: i64) -> Timestamp {
    let hour = Timestamp::now().as_second() / 3_600 + hours;
    Timestamp::from_second(hour * 3_600).unwrap_or(Timestamp::MAX)
}

fn vouchers() -> [Value; 9] {
    let price = |amount: i64| json!({ "amount": amount, "currency": "CNY" });
    [
        json!({ "id": "cruise", "name": "Evening river cruise", "total": 40, "price": price(12_800) }),
        json!({ "id": "bubble-tea", "name": "Bubble tea for one yuan", "total": 30, "price": price(100), "pay_within_seconds": 1 }),
        json!({ "id": "brunch", "name": "Weekend brunch", "total": 120, "price": price(5_900), "starts_at": in_hours(40),
                "ends_at": in_hours(88), "members": { "scope": "club:gold", "until": in_hours(42) }, "stores": [STORES[0]] }),
        json!({ "id": "sneakers", "name": "Limited sneakers", "total": 10, "price": price(89_900), "line": "draw",
                "starts_at": in_hours(24), "seed_source": "The closing index on the day of the start, with two decimals" }),
        json!({ "id": "spa", "name": "A day at the spa", "total": 25, "price": price(19_900) }),
        json!({ "id": "hotpot", "name": "Hotpot for two", "total": 12, "price": price(9_900), "line": "waitlist" }),
        json!({ "id": "concert", "name": "New Year's concert", "total": 8, "price": price(28_000), "line": "draw",
                "starts_at": Timestamp::now() + TIME_TO_ENTER }),
        json!({ "id": "cookie", "name": "A free cookie", "total": 60, "price": price(0), "redeem_until": in_hours(24 * 14) }),
        json!({ "id": LIVING, "name": "Half-price coffee", "total": 5_000, "price": price(990), "max_quantity": 3,
                "max_rebuys": 1, "ends_at": in_hours(72), "redeem_until": in_hours(24 * 30) }),
    ]
}

pub(super) async fn play(sample: &Sample) -> anyhow::Result<()> {
    for voucher in vouchers() {
        manage(sample, Method::POST, "vouchers", voucher).await?;
    }
    enter(sample, "concert", 101..131).await?;
    enter(sample, "sneakers", 110..134).await?;
    tokio::try_join!(waves(sample), other_sales(sample))?;
    stories(sample).await?;
    for store in STORES {
        let till =
            manage(sample, Method::POST, "tills", json!({ "name": "Front desk", "store": store }))
                .await?;
        manage(sample, Method::POST, "tills/pair", json!({ "pairing_code": till["pairing_code"] }))
            .await?;
    }
    manage(sample, Method::PUT, "blocked-users/bot-7", json!({ "reason": "Buys with a script" }))
        .await
        .map(drop)
}

async fn manage(sample: &Sample, method: Method, path: &str, body: Value) -> anyhow::Result<Value> {
    send(&sample.manager, method, path, body).await.with_context(|| format!("at /v1/{path}"))
}

async fn enter(sample: &Sample, voucher: &str, customers: Range<i64>) -> anyhow::Result<()> {
    let path = format!("vouchers/{voucher}/entries");
    try_join_all(customers.map(|customer| sample.as_customer(customer, Method::POST, &path, None)))
        .await
        .map(drop)
}

async fn buy(sample: &Sample, voucher: &str, customers: Range<i64>) -> anyhow::Result<Vec<String>> {
    try_join_all(customers.map(|customer| sample.buy(voucher, customer, 1))).await
}

async fn buy_and_pay(sample: &Sample, voucher: &str, customers: Range<i64>) -> anyhow::Result<()> {
    let orders = buy(sample, voucher, customers).await?;
    try_join_all(orders.iter().map(|order| sample.pay(order))).await.map(drop)
}

async fn waves(sample: &Sample) -> anyhow::Result<()> {
    let mut starts = Vec::new();
    for (wave, customers) in (0..).zip(WAVES) {
        starts.extend(
            (0..customers as u32).map(|place| WAVE * wave + WAVE * place / customers as u32),
        );
    }
    let visits = (110..).zip(starts).map(async |(customer, start)| {
        tokio::time::sleep(start).await;
        sample.visit(LIVING, customer).await
    });
    try_join_all(visits).await.map(drop)
}

async fn other_sales(sample: &Sample) -> anyhow::Result<()> {
    let unpaid = buy(sample, "bubble-tea", 101..105).await?;
    manage(sample, Method::PATCH, "vouchers/bubble-tea", json!({ "pay_within_seconds": 900 }))
        .await?;
    buy_and_pay(sample, "bubble-tea", 105..128).await?;
    manage(sample, Method::PATCH, "vouchers/bubble-tea", json!({ "ends_at": Timestamp::now() }))
        .await?;

    buy_and_pay(sample, "hotpot", 101..111).await?;
    buy(sample, "hotpot", 111..113).await?;
    enter(sample, "hotpot", 113..119).await?;
    buy_and_pay(sample, "spa", 103..110).await?;
    manage(sample, Method::PATCH, "vouchers/spa", json!({ "paused": true })).await?;
    buy_and_pay(sample, "cruise", 104..107).await?;
    manage(
        sample,
        Method::POST,
        "vouchers/cruise/cancel",
        json!({ "reason": "A storm is forecast" }),
    )
    .await?;
    let cookies = buy(sample, "cookie", 101..139).await?;
    try_join_all(
        (101..115).zip(&cookies).map(|(customer, order)| sample.redeem(order, customer, 1)),
    )
    .await?;

    while sample.manager.get(&format!("/v1/{}", unpaid[0])).await?.body["status"] == "confirmed" {
        tokio::time::sleep(WAVE).await;
    }
    Ok(())
}

/// The orders that support hears about.
async fn stories(sample: &Sample) -> anyhow::Result<()> {
    let returned = sample.buy(LIVING, 101, 3).await?;
    sample.pay(&returned).await?;
    let slip = sample.redeem(&returned, 101, 2).await?;
    let undo = format!("redemptions/{}/undo", slip["id"].as_str().unwrap_or_default());
    manage(sample, Method::POST, &undo, json!({ "reason": "The cashier chose two by mistake" }))
        .await?;
    let part = json!({ "quantity": 1, "reference": "return-1", "reason": "Bought one too many" });
    manage(sample, Method::POST, &format!("{returned}/refund"), part).await?;

    let refunded = sample.buy(LIVING, 102, 2).await?;
    sample.pay(&refunded).await?;
    manage(
        sample,
        Method::POST,
        &format!("{refunded}/refund"),
        json!({ "reason": "Is moving away" }),
    )
    .await?;

    let cancelled = sample.buy(LIVING, 103, 1).await?;
    sample.as_customer(103, Method::POST, &format!("{cancelled}/cancel"), None).await?;
    anyhow::ensure!(sample.pay(&cancelled).await.is_err(), "a cancelled order has taken a payment");
    Ok(())
}
