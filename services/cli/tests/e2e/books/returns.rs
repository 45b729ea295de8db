//! A scan that was a mistake, and units that come back.

use serde_json::json;

use super::{journal, outline, scan, three_teas, till_in};
use crate::{
    selling::steps::{expect_clean_audit, expect_invalid, expect_stock, part, refund, undo},
    staff::{by_desk, each, history, stats},
    support::Shop,
};

#[tokio::test]
async fn an_undo_frees_the_units_and_a_retry_of_the_undone_request_uses_none() {
    let shop = Shop::open().await;
    let ((order, code), api) = (three_teas(&shop).await, shop.api());
    let (bund, airport) = (till_in("bund"), till_in("airport"));
    let three = scan(&api, &bund, &code, "1", 3).await.expect(201);
    undo(&api, &three).bearer(&airport).await.expect_problem(404, "redemption_not_found");
    let mistake = || undo(&api, &three).bearer(&bund).json(&json!({ "reason": "Meant one" }));
    let undone = mistake().await.expect(200).body;
    assert!(undone["undone_at"].is_string() && undone["order"]["redeemed"] == 0, "{undone}");

    scan(&api, &bund, &code, "1", 3).await.expect_problem(409, "redemption_undone");
    let one = scan(&api, &bund, &code, "2", 1).await.expect(201);
    assert_eq!(mistake().await.expect(200).body, undone);
    shop.execute("UPDATE order_history SET at = at - interval '15 minutes'").await;
    undo(&api, &one).bearer(&bund).await.expect_problem(403, "forbidden");
    by_desk(undo(&api, &one)).await.expect(200);

    let entries = journal(&shop, "store=bund").await;
    assert_eq!(each(&entries, "type"), json!(["redemption", "undo", "redemption", "undo"]));
    assert_eq!([&entries[3]["by"], &entries[3]["redemption_id"]], ["desk", &one.field("id")]);
    let (story, _) = history(&shop, &format!("orders/{order}")).await;
    let first_undo = story.iter().find(|entry| entry["type"] == "redemption_undone").unwrap();
    assert_eq!(first_undo["changes"]["reason"]["to"], "Meant one");
    assert_eq!(stats(&shop, "tea").await["redeemed"], 0);

    let last = scan(&api, &bund, &code, "3", 1).await.expect(201);
    refund(&api, &order, json!({})).await.expect(200);
    by_desk(undo(&api, &last)).await.expect_problem(409, "order_refunded");
    expect_stock(&shop, "tea", 9, 1).await;
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn units_are_refunded_one_by_one_and_the_used_one_stays_in_the_revenue() {
    let shop = Shop::open().await;
    let ((order, code), api) = (three_teas(&shop).await, shop.api());
    let figures = async || {
        let figures = stats(&shop, "tea").await;
        ["revenue", "refunded_value", "unredeemed_value"].map(|name| figures[name]["CNY"].clone())
    };
    scan(&api, &till_in("bund"), &code, "1", 1).await.expect(201);
    assert_eq!(figures().await, [300, 0, 200]);
    expect_invalid(refund(&api, &order, json!({ "quantity": 1 })).await, "reference");
    let too_many = refund(&api, &order, part("r1", 3)).await;
    assert_eq!(too_many.field("detail"), "the order's units that are neither used nor refunded: 2");
    assert_eq!(too_many.expect_problem(409, "not_enough_left").body["available"], 2);

    for _ in 0..2 {
        let after = refund(&api, &order, part("r1", 1)).await.expect(200).body;
        assert_eq!([&after["status"], &after["refunded"]], [&json!("paid"), &json!(1)]);
        assert_eq!(after["refunded_at"], after["updated_at"]);
    }
    expect_invalid(refund(&api, &order, part("r1", 2)).await, "reference");
    expect_stock(&shop, "tea", 8, 0).await;
    assert_eq!(figures().await, [200, 100, 100]);
    expect_clean_audit(&shop).await;

    let spoilt = json!({ "quantity": 1, "reference": "r2", "restock": false });
    refund(&api, &order, spoilt).await.expect(200);
    expect_stock(&shop, "tea", 8, 1).await;
    scan(&api, &till_in("bund"), &code, "2", 1).await.expect_problem(409, "already_redeemed");
    assert_eq!(refund(&api, &order, json!({})).await.expect(200).field("status"), "refunded");
    expect_stock(&shop, "tea", 8, 2).await;
    assert_eq!(figures().await, [100, 200, 0]);
    let refunds =
        json!([["refund", 1, 100, "r1"], ["refund", 1, 100, "r2"], ["refund", 0, 0, "charge"]]);
    assert_eq!(outline(&shop, "type=refund").await, refunds);
    expect_clean_audit(&shop).await;
}
