//! Entering a waiting list, reading one's entry, and leaving.

use serde_json::json;

use super::steps::{FUTURE, enter, enter_for, leave, read};
use crate::support::{Shop, token, until};

#[tokio::test]
async fn a_loser_learns_of_the_line_enters_it_and_hears_when_it_is_their_turn() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_waitlist(json!({ "total": 1 })).await);
    let first = enter(&api, &voucher, "ann").await.expect(201).body;
    assert_eq!(first["status"], "served", "a unit was there for her");
    let order = shop.served_order(&voucher, "ann").await;
    let again = enter(&api, &voucher, "ann").await.expect_problem(409, "already_ordered");
    assert_eq!((again.field("order_id"), again.field("line")), (order.clone(), "waitlist".into()));

    shop.redis_catches_up(&voucher).await;
    assert_eq!(
        shop.buy(&voucher, "bob").await.expect_problem(409, "sold_out").body["line"],
        "waitlist"
    );
    read(&api, &voucher, "bob").await.expect_problem(404, "entry_not_found");
    let entered = enter(&api, &voucher, "bob").await.expect(201);
    let expected = json!({
        "voucher_id": voucher, "user_id": "bob", "quantity": 1, "status": "waiting", "ticket": null, "rank": null,
        "ahead": 0, "order_id": null, "commitment": null, "created_at": entered.body["created_at"], "version": 1,
    });
    assert_eq!(entered.body, expected);
    assert_eq!(api.get(entered.header("location")).by("bob").await.expect(200).body, expected);
    assert_eq!(enter(&api, &voucher, "bob").await.expect(200).body, expected);
    assert_eq!(enter(&api, &voucher, "cat").await.expect(201).body["ahead"], 1);

    let waiting = read(&api, &voucher, "bob").header("prefer", "wait=30").into_future();
    let (turn, _) =
        tokio::join!(waiting, async { api.step(&order, "cancel").by("ann").await.expect(200) });
    assert_eq!((&turn.body["status"], &turn.body["version"]), (&json!("served"), &json!(2)));
    assert_eq!(shop.entry(&voucher, "cat").await["ahead"], 0);
    let too_late = leave(&api, &voucher, "bob").await.expect_problem(409, "already_ordered");
    assert_eq!(too_late.body["order_id"], turn.body["order_id"]);
    assert_eq!(too_late.body["line"], "waitlist");
    shop.audit().await;
}

#[tokio::test]
async fn whoever_leaves_and_enters_again_takes_the_last_place() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_waitlist(json!({ "total": 0 })).await);
    leave(&api, &voucher, "ann").await.expect_problem(404, "entry_not_found");
    shop.queue(&voucher, &["ann", "bob", "cat"]).await;
    let left = leave(&api, &voucher, "ann").await.expect(200).body;
    assert_eq!((&left["status"], &left["version"]), (&json!("left"), &json!(2)));
    assert_eq!(leave(&api, &voucher, "ann").await.expect(200).body, left);
    let back = enter(&api, &voucher, "ann").await.expect(201).body;
    assert_eq!((&back["ahead"], &back["version"]), (&json!(2), &json!(3)));

    api.edit(&voucher, json!({ "total": 3 })).await.expect(200);
    shop.served_order(&voucher, "ann").await;
    assert_eq!(shop.served_buyers(&voucher).await, ["bob", "cat", "ann"]);
    shop.settle().await;
    let events = shop.topic("entries.v1").read().await;
    let of_ann = events.iter().filter(|event| event.key == format!("{voucher}:ann"));
    let told: Vec<_> = of_ann.map(|event| (event.kind(), event.json())).collect();
    assert_eq!(told[1..], [("entry.left", left), ("entry.joined", back)]);
}

#[tokio::test]
async fn entering_is_refused_for_the_reasons_of_a_purchase_except_a_pause_and_the_stock() {
    let shop = Shop::open().await;
    let api = shop.api();
    let plain = shop.create_voucher(0).await;
    assert!(enter(&api, &plain, "ann").await.expect_problem(409, "no_line").body["line"].is_null());
    assert!(shop.buy(&plain, "ann").await.expect_problem(409, "sold_out").body["line"].is_null());
    enter(&api, "unknown", "ann").await.expect_problem(404, "voucher_not_found");
    read(&api, "unknown", "ann").await.expect_problem(404, "voucher_not_found");
    let later = shop.create_waitlist(json!({ "total": 1, "starts_at": FUTURE })).await;
    enter(&api, &later, "ann").await.expect_problem(409, "not_started");
    let over = shop.create_waitlist(json!({ "total": 1, "ends_at": "2001-01-01T00:00:00Z" })).await;
    enter(&api, &over, "ann").await.expect_problem(409, "ended");

    let terms =
        json!({ "total": 5, "paused": true, "max_quantity": 2, "members": { "scope": "gold" } });
    let club = shop.create_waitlist(terms).await;
    let member =
        |user: &str| api.post(&format!("/v1/vouchers/{club}/entries")).bearer(&token(user, "gold"));
    enter(&api, &club, "ann").await.expect_problem(403, "members_only");
    for (body, field) in [
        (json!({ "quantity": 3 }), "quantity"),
        (json!({ "quantity": 0 }), "quantity"),
        (json!({ "amount": 2 }), "amount"),
    ] {
        let refused = member("ann").json(&body).await.expect_problem(422, "invalid_request");
        assert_eq!(refused.field("field"), field);
    }
    api.put("/v1/blocked-users/bot").by_admin().await.expect(200);
    member("bot").await.expect_problem(403, "user_blocked");
    assert_eq!(
        member("ann").json(&json!({ "quantity": 2 })).await.expect(201).body["status"],
        "waiting"
    );

    // What was checked on entering is not checked again, and the price is that of the moment of serving.
    let price = json!({ "amount": 500, "currency": "EUR" });
    let terms = json!({ "paused": false, "max_quantity": 1, "members": { "scope": "other" }, "price": price });
    api.edit(&club, terms).await.expect(200);
    let order = shop.order(&shop.served_order(&club, "ann").await).await;
    assert_eq!((&order["quantity"], &order["price"]), (&json!(2), &price));
}

#[tokio::test]
async fn a_buyer_whose_order_died_enters_as_they_would_buy_again() {
    let shop = Shop::open().await;
    let (api, voucher) =
        (shop.api(), shop.create_waitlist(json!({ "total": 1, "max_rebuys": 1 })).await);
    let first = shop.confirmed_order(&voucher, "ann").await;
    shop.queue(&voucher, &["bob"]).await;
    api.step(&first, "cancel").by("ann").await.expect(200);
    let of_bob = shop.served_order(&voucher, "bob").await;

    let plain = enter(&api, &voucher, "ann").await.expect_problem(409, "already_ordered");
    assert_eq!(plain.body["order_status"], "cancelled");
    enter(&api, &voucher, "ann").json(&json!({ "replaces": first })).await.expect(201);
    api.step(&of_bob, "cancel").by("bob").await.expect(200);
    let second = shop.served_order(&voucher, "ann").await;
    let again = enter(&api, &voucher, "bob").json(&json!({ "replaces": of_bob })).await.expect(201);
    assert_eq!((&again.body["status"], &again.body["order_id"]), (&json!("waiting"), &json!(null)));

    api.edit(&voucher, json!({ "max_rebuys": 0 })).await.expect(200);
    api.step(&second, "cancel").by("ann").await.expect(200);
    shop.entry_becomes(&voucher, "bob", "closed").await;
    until("the unit is on sale", async || shop.buy(&voucher, "cat").await.status == 202).await;
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_waiting_buyer_who_gets_an_order_in_another_way_is_served() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    let (api, voucher) =
        (shop.api(), shop.create_waitlist(json!({ "total": 1, "max_quantity": 3 })).await);
    enter_for(&api, &voucher, "ann", 3).await.expect(201);
    let bought = shop.buy(&voucher, "ann").await.expect(202).body;
    assert_eq!(shop.entry(&voucher, "ann").await["order_id"], bought["id"]);

    shop.queue(&voucher, &["bob", "cat"]).await;
    api.edit(&voucher, json!({ "total": 2 })).await.expect(200);
    shop.buy(&voucher, "cat").await.expect_problem(409, "sold_out");
    let grant = json!({ "user_id": "cat", "reason": "An apology" });
    let granted = api
        .post(&format!("/v1/vouchers/{voucher}/grants"))
        .by_admin()
        .json(&grant)
        .await
        .expect(202);
    let entry = shop.entry(&voucher, "cat").await;
    assert_eq!((&entry["status"], &entry["order_id"]), (&json!("served"), &granted.body["id"]));
    assert_eq!(shop.entry(&voucher, "bob").await["status"], "waiting");
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_rebuyer_whose_turn_has_not_come_is_not_closed() {
    let shop = Shop::open().await;
    let (api, voucher) =
        (shop.api(), shop.create_waitlist(json!({ "total": 1, "max_rebuys": 1 })).await);
    let dead = shop.confirmed_order(&voucher, "ann").await;
    api.edit(&voucher, json!({ "paused": true })).await.expect(200);
    api.step(&dead, "cancel").by("ann").await.expect(200);
    shop.queue(&voucher, &["bob"]).await;
    enter(&api, &voucher, "ann").json(&json!({ "replaces": dead })).await.expect(201);
    api.edit(&voucher, json!({ "paused": false, "max_rebuys": 0 })).await.expect(200);
    shop.served_order(&voucher, "bob").await;
    assert_eq!(shop.entry(&voucher, "ann").await["status"], "waiting");
}
