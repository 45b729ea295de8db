//! "What do you hold about me?"

use serde_json::json;

use super::{journal, scan, three_teas, till_in};
use crate::{
    selling::steps::{expect_clean_audit, refund, replace_code, win},
    staff::{by_desk, each},
    support::Shop,
};

#[tokio::test]
async fn a_users_record_has_all_that_is_stored_and_an_erasure_empties_it() {
    let shop = Shop::open().await;
    let ((order, code), api) = (three_teas(&shop).await, shop.api());
    let record = async || by_desk(api.get("/v1/users/ann")).await.expect(200).body;
    scan(&api, &till_in("bund"), &code, "1", 1).await.expect(201);
    replace_code(&api, &order).by("ann").await.expect(200);
    api.pay(&order, "again").await.expect_problem(409, "order_paid");
    let terms = json!({ "payment_reference": "charge", "quantity": 1, "reference": "r", "reason": "ann is allergic" });
    refund(&api, &order, terms).await.expect(200);
    win(&shop, "tea", "bob", json!({})).await;
    let drill = shop.create_voucher_with(json!({ "total": 1, "test": true })).await;
    let rehearsed = win(&shop, &drill, "ann", json!({})).await;
    let draw = shop.create_draw(json!({ "total": 1 })).await;
    shop.queue(&draw, &["ann", "bob"]).await;
    api.put("/v1/blocked-users/ann")
        .by_admin()
        .json(&json!({ "reason": "A bot?" }))
        .await
        .expect(200);

    let held = record().await;
    assert_eq!(each(held["orders"].as_array().unwrap(), "id"), json!([order, rehearsed]));
    assert_eq!(held["entries"], json!([shop.entry(&draw, "ann").await]));
    let entries = journal(&shop, "").await;
    assert_eq!((entries.len(), &held["journal"]), (4, &json!(entries)));
    assert_eq!([&held["block"]["reason"], &held["complete"]], [&json!("A bot?"), &json!(true)]);

    api.delete("/v1/blocked-users/ann").by_admin().await.expect(204);
    api.post("/v1/users/ann/erase").by_admin().patiently().await.expect(200);
    let empty = json!({ "user_id": "ann", "orders": [], "entries": [], "journal": [], "block": null, "complete": true });
    assert_eq!(record().await, empty);
    assert_eq!(shop.count(r"order_history h WHERE h::text ~ '\mann\M'").await, 0);
    assert_eq!(journal(&shop, "").await, entries);
    expect_clean_audit(&shop).await;
}
