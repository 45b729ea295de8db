//! Staff prepare, list and tidy the vouchers.

use serde_json::json;

use super::{by_desk, each, history, reserved_order, shop_with_api, walk};
use crate::support::{Call, Shop, token, until};

fn by_anyone(call: Call) -> Call {
    call
}

/// `made` has each voucher's state and id, the oldest first.
async fn expect_lists(shop: &Shop, made: &[(&str, &str)]) {
    for state in ["", "scheduled", "paused", "sold_out", "open", "ended", "cancelled"] {
        let filter = if state.is_empty() { String::new() } else { format!("state={state}&") };
        let listed = async |sort: &str| {
            let items = walk(shop, by_anyone, &format!("/v1/vouchers?{filter}{sort}")).await;
            assert!(items.iter().all(|item| state.is_empty() || item["state"] == state));
            each(&items, "id")
        };
        let matching = made.iter().filter(|voucher| state.is_empty() || voucher.0 == state);
        let mut ids: Vec<_> = matching.map(|voucher| voucher.1).collect();
        assert_eq!(listed("sort=created_at&").await, json!(ids));
        ids.reverse();
        assert_eq!(listed("sort=-created_at&").await, json!(ids));
        ids.sort_unstable();
        assert_eq!(listed("").await, json!(ids));
    }
}

#[tokio::test]
async fn vouchers_are_listed_by_state_and_by_age() {
    let shop = shop_with_api().await;
    let (future, past) = ("2100-01-01T00:00:00Z", "2020-01-01T00:00:00Z");
    // Each voucher also meets the conditions of the states that rank below its own.
    let mut made = vec![("open", "z".to_owned(), json!({ "total": 1 }))];
    let ended = json!({ "total": 0, "paused": true, "ends_at": past });
    made.extend((0..4).map(|number| ("ended", format!("m{number}"), ended.clone())));
    for letter in ["y", "b", "x"] {
        made.extend(
            [
                ("scheduled", json!({ "total": 0, "paused": true, "starts_at": future })),
                ("paused", json!({ "total": 0, "paused": true })),
                ("sold_out", json!({ "total": 0, "starts_at": past })),
                ("open", json!({ "total": 1, "ends_at": future })),
            ]
            .map(|(state, terms)| (state, format!("{letter}-{state}"), terms)),
        );
    }
    for (_, id, terms) in &mut made {
        terms["id"] = json!(id);
        shop.create_voucher_with(terms.clone()).await;
    }

    let made: Vec<_> = made.iter().map(|(state, id, _)| (*state, id.as_str())).collect();
    expect_lists(&shop, &made).await;

    // Sleeping vouchers are found by the state that the reconciler has stored.
    let reconciler = shop.start("reconciler").await;
    let stale = "quota WHERE unchecked OR rest_until <= now()";
    shop.execute("UPDATE quota SET awake_until = now()").await;
    until("all rest", async || shop.count(stale).await == 0).await;
    reconciler.stop().await;
    shop.api().edit("z", json!({ "total": 0 })).await.expect(200);
    let cancel = shop.api().post("/v1/vouchers/x-paused/cancel").by_admin();
    cancel.json(&json!({ "reason": "a mistake" })).await.expect(200);
    // Time passes for one of them, which wakes nothing.
    shop.execute(
        "SET session_replication_role = replica;
         UPDATE quota SET ends_at = now(), rest_until = now() WHERE voucher_id = 'b-open';
         RESET session_replication_role",
    )
    .await;
    let now = |(state, id)| match id {
        "z" => ("sold_out", id),
        "x-paused" => ("cancelled", id),
        "b-open" => ("ended", id),
        _ => (state, id),
    };
    let made: Vec<_> = made.into_iter().map(now).collect();
    expect_lists(&shop, &made).await;
    shop.start("reconciler").await;
    let ended = "quota WHERE voucher_id = 'b-open' AND rest_phase = 'ended' AND NOT unchecked";
    until("the ended one rests again", async || shop.count(ended).await == 1).await;

    shop.api().put("/v1/halt").by_admin().json(&json!({ "reason": "a drill" })).await.expect(200);
    let halted =
        |(state, id)| (if matches!(state, "open" | "sold_out") { "paused" } else { state }, id);
    expect_lists(&shop, &Vec::from_iter(made.into_iter().map(halted))).await;

    let mixed = shop.api().get("/v1/vouchers?sort=-created_at&cursor=z").await;
    assert_eq!(mixed.expect_problem(400, "invalid_request").field("field"), "cursor");
}

#[tokio::test]
async fn a_voucher_is_loaded_paused_and_unlisted_and_is_then_opened() {
    let shop = shop_with_api().await;
    shop.create_voucher_with(json!({ "id": "tea", "total": 5, "paused": true, "listed": false }))
        .await;
    assert_eq!(shop.voucher("tea").await["state"], "paused");
    shop.buy("tea", "ann").await.expect_problem(409, "paused");

    let listed = async |caller| each(&walk(&shop, caller, "/v1/vouchers?").await, "id");
    let as_a_buyer = |call: Call| {
        call.bearer(&token("shop", "seckill:admin seckill:delegate")).header("seckill-user", "ann")
    };
    let others: [fn(Call) -> Call; 4] =
        [by_anyone, by_desk, |call| call.bearer("nonsense"), as_a_buyer];
    for caller in others {
        // The admin reads first, so that a page that is cached for them would show.
        assert_eq!(listed(Call::by_admin).await, json!(["tea"]));
        assert_eq!(listed(caller).await, json!([]));
    }
    assert!(walk(&shop, by_anyone, "/v1/vouchers?state=paused&").await.is_empty());

    shop.api().edit("tea", json!({ "paused": false })).await.expect(200);
    shop.buy("tea", "ann").await.expect(202);
    shop.api().edit("tea", json!({ "listed": true })).await.expect(200);
    assert_eq!(listed(by_anyone).await, json!(["tea"]));
}

#[tokio::test]
async fn a_voucher_made_by_mistake_is_deleted_and_its_id_is_used_again() {
    let shop = Shop::open().await;
    let (api, other) = (shop.api(), shop.start("api").await.api());
    let delete = || api.delete("/v1/vouchers/tea").by_admin();
    shop.create_voucher_with(json!({ "id": "tea", "total": 5, "paused": true })).await;
    let old = api.edit("tea", json!({ "name": "Tae" })).await.expect(200);
    assert_eq!((old.header("etag"), &old.body["version"]), ("\"2\"", &json!(2)));
    other.buy("tea", "ann").await.expect_problem(409, "paused");

    delete().await.expect(204);
    delete().await.expect_problem(404, "voucher_not_found");
    until("both apis have forgotten it", async || {
        let answers = [api.get("/v1/vouchers/tea").await, other.buy("tea", "ann").await];
        answers.iter().all(|answer| answer.kind() == "voucher_not_found")
    })
    .await;
    assert_eq!(history(&shop, "vouchers/tea").await.1[2], json!(["deleted", "the-admin"]));

    let tea = json!({ "id": "tea", "name": "Tea", "total": 1 });
    let new = api.post("/v1/vouchers").by_admin().json(&tea).await.expect(201);
    assert_eq!((new.header("etag"), &new.body["version"]), ("\"4\"", &json!(4)));
    let stale = api.edit("tea", json!({ "total": 9 })).header("if-match", old.header("etag"));
    stale.await.expect_problem(412, "edit_conflict");
    let order = other.buy("tea", "ann").await.expect(202).field("id");

    // Even an order that is dead keeps its voucher.
    api.step(&order, "cancel").by("ann").header("prefer", "wait=5").await.expect(200);
    delete().await.expect_problem(409, "voucher_has_orders");
    let entries = history(&shop, "vouchers/tea").await.0;
    assert_eq!(each(&entries, "type"), json!(["created", "updated", "deleted", "created"]));
    shop.settle().await;
    let events = shop.topic("vouchers.v1").read().await;
    let told = events.iter().take(4).map(|event| json!([event.kind(), event.json()["version"]]));
    assert_eq!(
        json!(told.collect::<Vec<_>>()),
        json!([
            ["voucher.created", 1],
            ["voucher.updated", 2],
            ["voucher.deleted", 3],
            ["voucher.created", 4]
        ])
    );
    shop.audit().await;
}

#[tokio::test]
async fn of_a_deletion_and_a_purchase_that_race_exactly_one_succeeds() {
    let shop = shop_with_api().await;
    reserved_order(&shop, &shop.create_voucher(1).await, "first").await;
    let mut sold = 1;
    for _ in 0..20 {
        let voucher = shop.create_voucher(1).await;
        let delete = shop.api().delete(&format!("/v1/vouchers/{voucher}")).by_admin();
        let (bought, deleted) =
            tokio::join!(shop.buy(&voucher, "ann").patiently(), delete.patiently());
        match (bought.kind(), deleted.kind()) {
            ("accepted", "voucher_has_orders") => sold += 1,
            outcome => assert_eq!(outcome, ("voucher_not_found", "accepted")),
        }
    }
    assert_eq!([shop.count("vouchers").await, shop.count("reservations").await], [sold; 2]);
}

#[tokio::test]
async fn a_test_voucher_and_its_orders_are_found_only_by_its_id() {
    let shop = Shop::open().await;
    let (api, real) = (shop.api(), shop.create_voucher(5).await);
    let test = shop.create_voucher_with(json!({ "total": 5, "test": true, "listed": true })).await;
    let (bought, rehearsed) =
        (shop.confirmed_order(&real, "ann").await, shop.confirmed_order(&test, "ann").await);
    for order in [&bought, &rehearsed] {
        api.pay(order, "charge").await.expect(200);
    }
    assert_eq!(api.edit(&test, json!({ "test": false })).await.expect(422).field("field"), "test");
    api.edit(&test, json!({ "listed": true })).await.expect(200);
    assert_eq!(each(&walk(&shop, by_anyone, "/v1/vouchers?").await, "id"), json!([real]));

    for search in
        ["", "user_id=ann&", "status=paid&", "payment_reference=charge&", "sort=-created_at&"]
    {
        let found = async |voucher: &str| {
            each(&walk(&shop, by_desk, &format!("/v1/orders?{search}{voucher}")).await, "id")
        };
        assert_eq!(found("").await, json!([bought]), "{search}");
        assert_eq!(found(&format!("voucher_id={test}&")).await, json!([rehearsed]), "{search}");
    }
    for event in shop.topic("orders.v1").wait_for(2, "order.paid").await {
        assert_eq!(event.json()["test"], event.key == rehearsed);
    }
}
