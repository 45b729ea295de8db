//! Each way in which a unit comes back gives it to the line.

use serde_json::json;

use super::steps::{FUTURE, enter_for, leave};
use crate::support::{Shop, until};

async fn stock_news(shop: &Shop) -> Vec<String> {
    shop.settle().await;
    let events = shop.topic("vouchers.v1").read().await;
    let kinds = events.iter().map(|event| event.kind().replace("voucher.", ""));
    kinds.filter(|kind| kind == "sold_out" || kind == "back_in_stock").collect()
}

#[tokio::test]
async fn one_unit_passes_down_the_line_however_it_comes_back() {
    let shop = Shop::open().await;
    let api = shop.api();
    let voucher = shop.create_waitlist(json!({ "total": 1, "pay_within_seconds": 900 })).await;
    let order = shop.confirmed_order(&voucher, "ann").await;
    let line = ["bob", "cat", "dan", "eve", "fay", "gus", "hal"];
    shop.queue(&voucher, &line).await;
    let cancel = async |order: &str| api.step(order, "cancel").by_admin().await.expect(200);

    cancel(&order).await;
    let order = shop.served_order(&voucher, "bob").await;

    shop.execute(&format!("UPDATE orders SET pay_by = now() WHERE id = '{order}'")).await;
    let order = shop.served_order(&voucher, "cat").await;

    api.pay(&order, "charge").await.expect(200);
    api.step(&order, "refund").by_admin().await.expect(200);
    let order = shop.served_order(&voucher, "dan").await;

    api.edit(&voucher, json!({ "paused": true })).await.expect(200);
    cancel(&order).await;
    shop.buy(&voucher, "script").await.expect_problem(409, "paused");
    assert_eq!(shop.count("quota WHERE line_due_at IS NOT NULL").await, 0, "a pause stops serving");
    api.edit(&voucher, json!({ "paused": false })).await.expect(200);
    let order = shop.served_order(&voucher, "eve").await;

    api.edit(&voucher, json!({ "ends_at": "2001-01-01T00:00:00Z" })).await.expect(200);
    cancel(&order).await;
    assert_eq!(shop.entry(&voucher, "fay").await["status"], "closed");
    api.edit(&voucher, json!({ "ends_at": FUTURE })).await.expect(200);
    let order = shop.served_order(&voucher, "fay").await;

    api.edit(&voucher, json!({ "line": "off", "paused": true })).await.expect(200);
    cancel(&order).await;
    assert_eq!(shop.entry(&voucher, "gus").await["status"], "closed");
    api.edit(&voucher, json!({ "line": "waitlist", "paused": false })).await.expect(200);
    shop.served_order(&voucher, "gus").await;

    assert_eq!(shop.entry(&voucher, "hal").await["status"], "waiting");
    api.edit(&voucher, json!({ "total": 2 })).await.expect(200);
    shop.served_order(&voucher, "hal").await;

    assert_eq!(shop.served_buyers(&voucher).await, line);
    assert_eq!(stock_news(&shop).await, ["sold_out"], "the line took every unit");
    api.edit(&voucher, json!({ "total": 3 })).await.expect(200);
    assert_eq!(stock_news(&shop).await, ["sold_out", "back_in_stock"]);
    shop.audit().await;
}

#[tokio::test]
async fn a_unit_goes_to_the_first_entry_that_fits_and_none_is_held_back() {
    let shop = Shop::open().await;
    let (api, voucher) =
        (shop.api(), shop.create_waitlist(json!({ "total": 0, "max_quantity": 3 })).await);
    for (user, quantity) in [("ann", 3), ("bob", 2), ("cat", 1), ("dan", 2), ("eve", 1)] {
        enter_for(&api, &voucher, user, quantity).await.expect(201);
    }
    api.edit(&voucher, json!({ "total": 1 })).await.expect(200);
    shop.served_order(&voucher, "cat").await;
    api.edit(&voucher, json!({ "total": 5 })).await.expect(200);
    shop.served_order(&voucher, "eve").await;
    assert_eq!(shop.served_buyers(&voucher).await, ["cat", "ann", "eve"]);

    let reopened = api.edit(&voucher, json!({ "total": 6 })).await.expect(200);
    assert_eq!(reopened.body["state"], "open", "nobody who waits fits one unit");
    shop.buy(&voucher, "fay").await.expect(202);
    assert_eq!(shop.entry(&voucher, "dan").await["ahead"], 1);
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn an_entry_whose_buyer_is_blocked_at_its_turn_is_closed_for_good() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_waitlist(json!({ "total": 0 })).await);
    shop.queue(&voucher, &["bot", "ann", "forgiven"]).await;
    for user in ["bot", "forgiven"] {
        api.put(&format!("/v1/blocked-users/{user}")).by_admin().await.expect(200);
    }
    api.edit(&voucher, json!({ "total": 1 })).await.expect(200);
    shop.served_order(&voucher, "ann").await;
    for user in ["bot", "forgiven"] {
        api.delete(&format!("/v1/blocked-users/{user}")).by_admin().await.expect(204);
    }
    api.edit(&voucher, json!({ "total": 3 })).await.expect(200);
    shop.served_order(&voucher, "forgiven").await;

    let closed = shop.entry(&voucher, "bot").await;
    assert_eq!(closed["status"], "closed");
    assert_eq!(shop.topic("entries.v1").wait_for(1, "entry.left").await[0].json(), closed);
    assert_eq!(stock_news(&shop).await, ["back_in_stock"]);
    shop.audit().await;
}

#[tokio::test]
async fn the_units_are_for_sale_again_once_the_entry_that_they_waited_for_has_left() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    let (api, voucher) = (shop.api(), shop.create_waitlist(json!({ "total": 0 })).await);
    shop.queue(&voucher, &["ann"]).await;
    let claimed = api.edit(&voucher, json!({ "total": 2 })).await.expect(200).body;
    assert_eq!((&claimed["available"], &claimed["state"]), (&json!(2), &json!("sold_out")));
    let listed = api.get("/v1/vouchers?state=sold_out").await.expect(200);
    assert_eq!(listed.body["items"][0]["id"], voucher);
    shop.buy(&voucher, "script").await.expect_problem(409, "sold_out");
    shop.flush_redis().await;
    shop.buy(&voucher, "script").await.expect_problem(409, "sold_out");
    shop.queue(&voucher, &["newcomer"]).await;

    for user in ["ann", "newcomer"] {
        assert!(stock_news(&shop).await.is_empty());
        leave(&api, &voucher, user).await.expect(200);
    }
    assert_eq!(stock_news(&shop).await, ["back_in_stock"]);
    shop.buy(&voucher, "script").await.expect(202);
}

#[tokio::test]
async fn a_line_with_nothing_to_do_is_not_looked_at() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let voucher = shop.create_waitlist(json!({ "total": 0 })).await;
    shop.queue(&voucher, &["ann"]).await;
    let due = async || shop.count("quota WHERE line_due_at IS NOT NULL").await;
    assert_eq!(due().await, 0);

    shop.api().edit(&voucher, json!({ "total": 1 })).await.expect(200);
    let unseeded = shop.create_draw(json!({ "total": 1, "seed_source": "a beacon" })).await;
    shop.start_draw(&unseeded).await;
    shop.execute("UPDATE quota SET ends_at = clock_timestamp()").await;
    assert_eq!(due().await, 2);
    shop.start("reconciler").await;
    until("the ended sales are let go", async || due().await == 0).await;
    assert_eq!(shop.count("reservations").await, 0);
}
