//! What a shop may set on a voucher, and how a wrong value is refused.

use serde_json::{Map, Value, json};

use super::steps::{at_till, expect_invalid, refund, yuan};
use crate::support::Shop;

fn keys(numbers: std::ops::Range<usize>) -> Value {
    numbers.map(|number| (format!("key-{number}"), "value".into())).collect::<Map<_, _>>().into()
}

#[tokio::test]
async fn metadata_is_merged_within_its_limits_and_anyone_can_read_it() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let terms = json!({ "total": 1, "metadata": { "sku": "T-1", "size": "large" } });
    let voucher = shop.create_voucher_with(terms).await;
    let edit = async |metadata| api.edit(&voucher, json!({ "metadata": metadata })).await;

    let (longest_key, longest_value) = ("键".repeat(40), "茶".repeat(500));
    edit(json!({ "size": null, "shelf": 7, &longest_key: longest_value })).await.expect(200);
    let merged = json!({ "sku": "T-1", "shelf": "7", &longest_key: longest_value });
    assert_eq!(shop.voucher(&voucher).await["metadata"], merged);

    edit(keys(3..50)).await.expect(200);
    expect_invalid(edit(keys(50..51)).await, "metadata");
    edit(json!({ "sku": null, "in its place": "" })).await.expect(200);
    assert_eq!(edit(Value::Null).await.expect(200).body["metadata"], json!({}));
}

#[tokio::test]
async fn a_wrong_value_gets_a_422_that_names_its_field() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let voucher = shop.create_voucher(1).await;
    let cny = |amount: Value| json!({ "amount": amount, "currency": "CNY" });
    for (name, value, field) in [
        ("price", cny(json!(19.9)), "price.amount"),
        ("price", cny(json!("19.00")), "price.amount"),
        ("price", yuan(-1), "price.amount"),
        ("price", yuan(10_000_000_000_001), "price.amount"),
        ("price", json!({ "amount": 1, "currency": "RMB" }), "price.currency"),
        ("price", json!({ "amount": 1 }), "price"),
        ("price", json!(19.9), "price"),
        ("max_quantity", json!(0), "max_quantity"),
        ("max_quantity", json!(101), "max_quantity"),
        ("max_rebuys", json!(-1), "max_rebuys"),
        ("max_rebuys", json!(101), "max_rebuys"),
        ("members", json!("club:gold"), "members"),
        ("members", json!({ "scope": " " }), "members.scope"),
        ("members", json!({ "scope": "a", "until": "2101-01-01 00:00" }), "members.until"),
        ("redeem_until", json!("tomorrow"), "redeem_until"),
        ("metadata", keys(0..51), "metadata"),
        ("metadata", json!({ "k".repeat(41): "" }), "metadata"),
        ("metadata", json!({ "sku": "v".repeat(501) }), "metadata.sku"),
        ("metadata", json!({ "sku": "a\0b" }), "metadata.sku"),
        ("metadata", json!({ "sku": { "nested": "" } }), "metadata.sku"),
    ] {
        let body = json!({ "name": "Tea", "total": 1, name: value });
        for call in [api.post("/v1/vouchers").by_admin().json(&body), api.edit(&voucher, body)] {
            let answer = call.await.expect_problem(422, "invalid_request");
            assert!(answer.field("field").starts_with(field), "{field}: {}", answer.text);
        }
    }

    for quantity in [json!(0), json!(-1), json!(1.5), json!(101), json!("two")] {
        let wish = json!({ "quantity": quantity });
        expect_invalid(shop.buy(&voucher, "ann").json(&wish).await, "quantity");
        let request = json!({ "code": "any", "reference": "receipt", "quantity": quantity });
        expect_invalid(at_till(&api, "till", request).await, "quantity");
    }
    expect_invalid(shop.buy(&voucher, "ann").json(&json!({ "replaces": 7 })).await, "replaces");
    expect_invalid(at_till(&api, "till", json!({ "code": "any" })).await, "reference");
    assert_eq!(shop.count("reservations").await, 0);

    let order = shop.buy(&voucher, "ann").await.expect(202).field("id");
    expect_invalid(refund(&api, &order, json!({ "restock": "no" })).await, "restock");
    let blank = json!({ "payment_reference": "" });
    expect_invalid(refund(&api, &order, blank).await, "payment_reference");
}
