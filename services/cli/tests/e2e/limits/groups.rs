//! One live order among the vouchers of a group.

use serde_json::json;

use super::{expect_limit, grant};
use crate::line::steps::{enter, give_seed, users_of};
use crate::selling::steps::{
    ask, cancel, expect_clean_audit, expect_invalid, expire, refund, replacing, win,
};
use crate::support::{Shop, buyers, until};

#[tokio::test]
async fn a_live_order_shuts_every_way_to_another_until_it_dies() {
    let shop = Shop::open().await;
    let api = shop.api();
    for id in ["s", "m", "l"] {
        let terms =
            json!({ "id": id, "total": 1, "group": "shoe", "max_rebuys": 2, "line": "waitlist" });
        shop.create_voucher_with(terms).await;
    }
    assert_eq!(shop.voucher("s").await["group"], "shoe");
    let first = win(&shop, "s", "ann", json!({})).await;
    expect_limit(ask(&shop, "m", "ann", json!({})).await, Some(&first));
    assert_eq!(shop.redis_command::<i64>(&["ZCARD", &shop.redis_key("m", "holds")]).await, 0);
    expect_limit(enter(&api, "m", "ann").await, Some(&first));
    expect_limit(grant(&api, "m", "ann", None).await, Some(&first));
    shop.buy("s", "ann").await.expect_problem(409, "already_ordered");
    let other = shop.create_voucher_with(json!({ "total": 1, "group": "hat" })).await;
    win(&shop, &other, "ann", json!({})).await;

    cancel(&shop, &first).await;
    let second = win(&shop, "m", "ann", json!({})).await;
    expect_limit(ask(&shop, "s", "ann", replacing(&first)).await, Some(&second));
    expire(&shop, &second).await;
    let third = win(&shop, "s", "ann", replacing(&first)).await;
    api.pay(&third, "charge").await.expect(200);
    expect_limit(ask(&shop, "l", "ann", json!({})).await, Some(&third));
    refund(&api, &third, json!({})).await.expect(200);
    let granted = grant(&api, "l", "ann", None).await.expect(202).field("id");
    expect_limit(ask(&shop, "m", "ann", replacing(&second)).await, Some(&granted));

    // Bob waits for the last unit, and takes another size before it comes back.
    shop.queue("l", &["bob", "cat"]).await;
    win(&shop, "m", "bob", json!({})).await;
    shop.order_becomes(&granted, "confirmed").await;
    cancel(&shop, &granted).await;
    shop.served_order("l", "cat").await;
    assert_eq!(shop.entry("l", "bob").await["status"], "closed");
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn the_limits_are_checked_and_fixed_by_the_first_order_or_entry() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let (sold, queued) =
        (shop.create_voucher(1).await, shop.create_waitlist(json!({ "total": 0 })).await);
    assert_eq!(shop.voucher(&sold).await["one_per"], json!([]));
    for (field, value) in [
        ("group", json!("two words")),
        ("group", json!("")),
        ("one_per", json!("email")),
        ("one_per", json!(["a", "b", "c", "d"])),
        ("one_per", json!(["email", " email"])),
        ("one_per", json!(["email,phone_number"])),
    ] {
        expect_invalid(api.edit(&sold, json!({ field: value })).await, field);
    }
    let set = api.edit(&sold, json!({ "group": 7, "one_per": [" email"] })).await.expect(200).body;
    assert_eq!([&set["group"], &set["one_per"]], [&json!("7"), &json!(["email"])]);
    let cleared = api.edit(&sold, json!({ "group": null, "one_per": null })).await.expect(200).body;
    assert!(cleared.get("group").is_none() && cleared["one_per"] == json!([]));

    shop.buy(&sold, "ann").await.expect(202);
    shop.queue(&queued, &["ann"]).await;
    for voucher in [sold, queued] {
        for edit in [json!({ "group": "shoe" }), json!({ "one_per": ["email"] })] {
            api.edit(&voucher, edit).await.expect_problem(409, "voucher_has_orders");
        }
        api.edit(&voucher, json!({ "group": null, "one_per": [] })).await.expect(200);
    }
}

#[tokio::test]
async fn draws_that_start_together_are_served_in_the_order_of_their_ids() {
    let shop = Shop::open().await;
    let (api, ids) = (shop.api(), ["a", "b", "c"]);
    for id in ["c", "b", "a"] {
        let source = (id == "a").then_some("a lottery");
        shop.create_draw(json!({ "id": id, "total": 4, "group": "shoe", "seed_source": source }))
            .await;
        shop.enter_all(id, &buyers(0..10)).await;
    }
    api.edit("a", json!({ "paused": true })).await.expect(200);
    shop.start_draws(&ids).await;
    shop.drawn("b").await;
    shop.drawn("c").await;
    give_seed(&api, "a", "7").await.expect(200);
    // A line that fell due later has been served, so these two would have been too.
    let later = shop.create_waitlist(json!({ "total": 0 })).await;
    shop.queue(&later, &["ann"]).await;
    api.edit(&later, json!({ "total": 1 })).await.expect(200);
    shop.served_order(&later, "ann").await;
    assert_eq!(shop.count("reservations").await, 1);
    assert_eq!(shop.ledger().line_delays().await.unwrap().serving_seconds, 0.0);
    ask(&shop, "c", "script", json!({})).await.expect_problem(409, "sold_out");

    api.edit("a", json!({ "paused": false })).await.expect(200);
    shop.lines_rest().await;
    let mut taken = Vec::new();
    for id in ids {
        let ranked = users_of(&shop.line(id, 100).await).into_iter();
        let winners: Vec<_> = ranked.filter(|user| !taken.contains(user)).take(4).collect();
        assert_eq!(shop.served_buyers(id).await, winners);
        taken.extend(winners);
    }
    assert_eq!(taken.len(), 10);
    win(&shop, "c", "late", json!({})).await;
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_locked_group_holds_up_no_other_voucher() {
    let shop = Shop::migrated().await;
    let role = shop.start_with("api", &[("SECKILL_WRITER_LANES", "1")]).await;
    let grouped = shop.create_voucher_with(json!({ "total": 1, "group": "shoe" })).await;
    let plain = shop.create_voucher(1).await;
    let blocker = shop.connect().await;
    blocker.batch_execute("BEGIN; SELECT FROM groups FOR UPDATE").await.unwrap();
    let meanwhile = async {
        let waiting =
            async || role.metrics().await.sum("seckill_queue_depth", &[("stage", "writer")]);
        until("the buyer is set aside", async || waiting().await > 0.0).await;
        shop.buy(&plain, "bob").await.expect(202);
        blocker.batch_execute("ROLLBACK").await.unwrap();
    };
    tokio::join!(shop.buy(&grouped, "ann").patiently(), meanwhile).0.expect(202);
}
