//! A shop closes its books.

use serde_json::{Value, json};

use super::{by_desk, each, pay, reserved_order, shop_with_api, stats, walk};
use crate::support::Shop;

/// These columns of each row of an export.
async fn export(shop: &Shop, filter: &str, columns: &[&str]) -> Value {
    let call = shop.api().get(&format!("/v1/orders?{filter}")).header("accept", "text/csv");
    let file = by_desk(call).await.expect(200).text;
    let mut reader = csv::Reader::from_reader(file.as_bytes());
    let headings = reader.headers().unwrap().clone();
    let place = |name: &&str| headings.iter().position(|heading| heading == *name).unwrap();
    let places: Vec<_> = columns.iter().map(place).collect();
    let rows = reader.records().map(Result::unwrap);
    rows.map(|row| places.iter().map(|&place| json!(row[place])).collect::<Value>()).collect()
}

#[tokio::test]
async fn long_numbers_stay_text_in_an_export() {
    let (user, reference) = ("1541815603606036480", "4200001234202611110123456789");
    let shop = shop_with_api().await;
    shop.create_voucher_with(json!({ "id": "0815", "total": 5 })).await;
    pay(&shop, &shop.buy("0815", user).await.expect(202).field("id"), reference).await;
    assert_eq!(
        export(&shop, "status=paid", &["voucher_id", "user_id", "payment_reference", "quantity"])
            .await,
        json!([["'0815", format!("'{user}"), format!("'{reference}"), "1"]])
    );
}

#[tokio::test]
async fn a_days_orders_are_reconciled_with_the_payment_provider() {
    let shop = shop_with_api().await;
    let price = json!({ "amount": 1990, "currency": "CNY" });
    let tea = json!({ "id": "tea", "total": 20, "max_quantity": 3, "price": price });
    shop.create_voucher_with(tea).await;
    let sell = async |user: &str, quantity: u8, reference: &str| {
        let order = shop.buy("tea", user).json(&json!({ "quantity": quantity })).await.expect(202);
        if !reference.is_empty() {
            pay(&shop, &order.field("id"), reference).await;
        }
        order
    };
    sell("early", 1, "charge-0").await;
    let first = sell("ann", 3, "charge-1").await;
    sell("=HYPERLINK(\"x\")", 1, "@SUM(A1)").await;
    let returned = sell("bob", 2, "+charge-3").await;
    shop.api().step(&returned.field("id"), "refund").by_cashier().await.expect(200);
    shop.api()
        .edit("tea", json!({ "price": { "amount": 300, "currency": "JPY" } }))
        .await
        .expect(200);
    sell("cat", 2, "charge-4").await;
    sell("'dan", 1, "").await;
    let next = sell("late", 1, "charge-6").await;

    // The day starts with its first order, and the next day with the order after its last.
    let (from, before) = (first.field("created_at"), next.field("created_at"));
    let day = format!("created_from={from}&created_before={before}");
    let columns = ["user_id", "status", "payment_reference", "price", "total_price", "currency"];
    assert_eq!(
        export(&shop, &day, &columns).await,
        json!([
            ["ann", "paid", "charge-1", "19.90", "59.70", "CNY"],
            ["'=HYPERLINK(\"x\")", "paid", "'@SUM(A1)", "19.90", "19.90", "CNY"],
            ["bob", "refunded", "'+charge-3", "19.90", "39.80", "CNY"],
            ["cat", "paid", "charge-4", "300", "600", "JPY"],
            ["''dan", "reserved", "", "300", "300", "JPY"],
        ])
    );
    let paid =
        export(&shop, &format!("{day}&status=paid&sort=-created_at"), &["total_price"]).await;
    assert_eq!(paid, json!([["600"], ["19.90"], ["59.70"]]));

    let mut users = vec!["ann", "=HYPERLINK(\"x\")", "bob", "cat", "'dan"];
    for sort in ["created_at", "-created_at"] {
        for voucher in ["", "voucher_id=tea&"] {
            let pages =
                walk(&shop, by_desk, &format!("/v1/orders?{day}&sort={sort}&{voucher}")).await;
            assert_eq!(each(&pages, "user_id"), json!(users), "{sort} {voucher}");
        }
        users.reverse();
    }
    assert_eq!(stats(&shop, "tea").await["revenue"], json!({ "CNY": 9950, "JPY": 900 }));
}

#[tokio::test]
async fn a_day_with_no_zone_is_refused_with_the_cause() {
    let shop = shop_with_api().await;
    for (time, cause) in [("2026-11-11", "no UTC offset"), ("2026-11-11T00:00:00+08:00", "%2B")] {
        let refused = by_desk(shop.api().get(&format!("/v1/orders?created_from={time}"))).await;
        let refused = refused.expect_problem(400, "invalid_request");
        assert_eq!(refused.field("field"), "created_from");
        assert!(refused.field("detail").contains(cause), "{}", refused.text);
    }
}

#[tokio::test]
async fn the_figures_count_orders_and_units_of_every_status_and_wait_for_no_lock() {
    let shop = shop_with_api().await;
    let (api, price) = (shop.api(), json!({ "amount": 500, "currency": "EUR" }));
    let terms = json!({ "total": 6, "max_quantity": 3, "max_rebuys": 1, "price": price });
    let voucher = shop.create_voucher_with(terms).await;
    let buy =
        async |user: &str, wish: Value| shop.buy(&voucher, user).json(&wish).await.expect(202);

    let dropped = buy("ann", json!({ "quantity": 2 })).await.field("id");
    api.step(&dropped, "cancel").by("ann").header("prefer", "wait=5").await.expect(200);
    let kept = buy("ann", json!({ "quantity": 3, "replaces": dropped })).await.field("id");
    pay(&shop, &kept, "charge-1").await;
    let code =
        api.get(&format!("/v1/orders/{kept}/code")).by("ann").await.expect(200).field("code");
    let till = crate::support::token("till", "seckill:redeem");
    let redemption = json!({ "code": code, "reference": "receipt-1", "quantity": 2 });
    api.post("/v1/redemptions").bearer(&till).json(&redemption).await.expect(201);
    let returned = reserved_order(&shop, &voucher, "bob").await;
    pay(&shop, &returned, "charge-2").await;
    api.step(&returned, "refund").by_cashier().await.expect(200);
    assert_eq!(stats(&shop, &voucher).await["sold_out_at"], Value::Null);
    let last = buy("cat", json!({ "quantity": 3 })).await;

    let sale = shop.connect().await;
    let locks = "BEGIN; SELECT FROM voucher_stock FOR UPDATE; SELECT FROM quota FOR UPDATE;
                 SELECT FROM orders FOR UPDATE";
    sale.batch_execute(locks).await.unwrap();
    let mut figures = stats(&shop, &voucher).await;
    let [_, sales] =
        ["as_of", "sales"].map(|name| figures.as_object_mut().unwrap().remove(name).unwrap());
    assert_eq!(sales[3], json!({ "at": last.body["created_at"], "orders": 4 }));
    let by_status = |[reserved, paid, cancelled, refunded]: [u8; 4]| {
        json!({ "reserved": reserved, "confirmed": 0, "paid": paid, "cancelled": cancelled,
                "expired": 0, "refunded": refunded })
    };
    let expected = json!({
        "orders": by_status([1, 1, 1, 1]), "units": by_status([3, 3, 2, 1]), "redeemed": 2,
        "revenue": { "EUR": 1500 }, "sold_out_at": last.body["created_at"], "waiting": 0,
        "refunded_value": { "EUR": 500 }, "unredeemed_value": { "EUR": 500 },
    });
    assert_eq!(figures, expected);
    assert_eq!(export(&shop, "", &["redeemed"]).await, json!([["0"], ["2"], ["0"], ["0"]]));
}
