//! A draw from its creation to its winners.

use serde_json::{Value, json};

use super::steps::{FUTURE, enter, enter_for, give_seed, leave, users_of};
use crate::support::{Shop, buyers, until};

#[tokio::test]
async fn the_winners_are_the_first_ranks_and_the_others_stay_as_the_waiting_list() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_draw(json!({ "total": 4 })).await);
    let before = shop.draw_record(&voucher).await;
    let entries = shop.enter_all(&voucher, &buyers(0..30)).await;
    for entry in &entries {
        assert_eq!(entry["commitment"], before["commitment"]);
        assert!(entry["ticket"].is_i64() && entry["rank"].is_null() && entry["ahead"].is_null());
    }
    assert_eq!(
        shop.buy(&voucher, "script").await.expect_problem(409, "not_started").body["line"],
        "draw"
    );
    leave(&api, &voucher, "buyer-7").await.expect(200);
    assert_eq!(
        enter(&api, &voucher, "buyer-7").await.expect(201).body["ticket"],
        entries[7]["ticket"]
    );
    api.edit(&voucher, json!({ "paused": true })).await.expect(200);

    let list = format!("/v1/vouchers/{voucher}/entries");
    let cursor = api.get(&format!("{list}?limit=10")).by_admin().await.field("next_cursor");
    shop.start_draw(&voucher).await;
    let record = shop.drawn(&voucher).await;
    let rest = api.get(&format!("{list}?cursor={cursor}")).by_admin().await.body["items"].take();
    let tickets = rest.as_array().unwrap().iter().map(|entry| entry["ticket"].as_i64().unwrap());
    assert!(tickets.eq(11..=30), "a list that spans the draw keeps its order");
    assert_eq!((&record["tickets"], &record["seed"]), (&json!(30), &json!("")));
    let line = shop.line(&voucher, 7).await;
    assert!(
        line.iter().zip(0..).all(|(it, ahead)| it["rank"] == ahead + 1 && it["ahead"] == ahead)
    );
    let line = users_of(&line);
    assert_eq!(line.len(), 30);

    // A ticket that has left keeps its rank and is passed over, also if its holder comes back.
    for user in &line[1..3] {
        leave(&api, &voucher, user).await.expect(200);
    }
    let back = enter(&api, &voucher, &line[2]).await.expect(201).body;
    assert_eq!((&back["rank"], &back["ahead"]), (&json!(3), &json!(28)));
    api.edit(&voucher, json!({ "paused": false })).await.expect(200);
    let order = shop.served_order(&voucher, &line[5]).await;
    api.step(&order, "cancel").by(&line[5]).await.expect(200);
    shop.served_order(&voucher, &line[6]).await;
    assert_eq!(shop.served_buyers(&voucher).await, [0, 3, 4, 5, 6].map(|rank| line[rank].clone()));
    assert_eq!(
        users_of(&shop.line(&voucher, 2).await),
        [&line[..2], &line[3..], &line[2..3]].concat()
    );
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_draw_with_a_seed_source_waits_for_its_seed_and_keeps_its_secret_until_then() {
    let shop = Shop::migrated().await;
    let role = shop
        .start_with("serve", &[("SECKILL_LOG", "info,seckill=debug,tokio_postgres=debug")])
        .await;
    let api = shop.api();
    let voucher =
        shop.create_draw(json!({ "total": 2, "seed_source": "Round 7 of a beacon, in hex" })).await;
    let secret: String = shop.query("SELECT secret FROM draws").await[0].get(0);
    let entry = enter(&api, &voucher, "ann").await.expect(201);
    give_seed(&api, &voucher, "too-early").await.expect_problem(409, "not_started");

    shop.start_draw(&voucher).await;
    until("the sale has started", async || {
        shop.buy(&voucher, "script").await.kind() != "not_started"
    })
    .await;
    let pending = shop.buy(&voucher, "script").await.expect_problem(409, "draw_pending");
    let late = enter(&api, &voucher, "bob").await.expect(201).body;
    assert_eq!(
        (&late["status"], &late["ticket"], &late["ahead"]),
        (&json!("waiting"), &Value::Null, &Value::Null)
    );
    let overdue =
        async || role.metrics().await.values("seckill_line_delay_seconds", &[("step", "draw")]);
    until("the draw is reported as overdue", async || overdue().await.iter().any(|age| *age > 0.0))
        .await;

    shop.settle().await;
    let mut told = vec![entry.text, pending.text, shop.logs(), role.metrics().await.0];
    for path in ["", "/draw", "/history", "/stats", "/entries"] {
        told.push(
            api.get(&format!("/v1/vouchers/{voucher}{path}")).by_admin().await.expect(200).text,
        );
    }
    for topic in ["vouchers.v1", "entries.v1"] {
        told.extend(shop.topic(topic).read().await.iter().map(|event| event.json().to_string()));
    }
    told.push(shop.audit().await.stdout);
    assert_eq!(told.iter().flat_map(|text| text.lines()).find(|line| line.contains(&secret)), None);
    assert!(shop.draw_record(&voucher).await["drawn_at"].is_null());

    give_seed(&api, &voucher, "9f3a ").await.expect_problem(422, "invalid_request");
    let record = give_seed(&api, &voucher, "9f3a").await.expect(200).body;
    assert_eq!(
        (&record["secret"], &record["seed"], &record["tickets"]),
        (&json!(secret), &json!("9f3a"), &json!(1))
    );
    assert_eq!(give_seed(&api, &voucher, "9f3a").await.expect(200).body, record);
    give_seed(&api, &voucher, "another").await.expect_problem(409, "draw_committed");
    shop.served_order(&voucher, "bob").await;
    assert_eq!(shop.served_buyers(&voucher).await, ["ann", "bob"]);
    until("nothing is overdue", async || overdue().await == [0.0]).await;

    let history = api.get(&format!("/v1/vouchers/{voucher}/history")).by_admin().await.body;
    let drawn = &history["items"][1];
    assert_eq!((&drawn["type"], &drawn["by"]), (&json!("drawn"), &json!("the-admin")));
    assert_eq!(drawn["changes"]["seed"]["to"], "9f3a");
    assert_eq!(
        shop.topic("vouchers.v1").wait_for(1, "voucher.drawn").await[0].header("ce_authid"),
        "the-admin"
    );
}

#[tokio::test]
async fn a_draw_can_be_changed_until_it_has_a_ticket() {
    let shop = Shop::open().await;
    let api = shop.api();
    for (fields, field) in [
        (json!({ "line": "draw" }), "starts_at"),
        (json!({ "line": "draw", "starts_at": "2001-01-01T00:00:00Z" }), "starts_at"),
        (json!({ "line": "waitlist", "seed_source": "a beacon" }), "line"),
        (json!({ "line": "lottery" }), "line"),
    ] {
        let plain = shop.create_voucher(1).await;
        assert_eq!(api.edit(&plain, fields.clone()).await.expect(422).field("field"), field);
        let mut new = fields;
        (new["name"], new["total"]) = (json!("Tea"), json!(1));
        assert_eq!(
            api.post("/v1/vouchers").by_admin().json(&new).await.expect(422).field("field"),
            field
        );
    }
    let queued = shop.create_waitlist(json!({ "total": 0 })).await;
    shop.queue(&queued, &["ann"]).await;
    api.edit(&queued, json!({ "line": "draw", "starts_at": FUTURE })).await.expect(422);
    api.get(&format!("/v1/vouchers/{queued}/draw")).await.expect_problem(409, "no_line");
    give_seed(&api, &queued, "1").await.expect_problem(409, "no_line");

    let voucher = shop.create_draw(json!({ "total": 1 })).await;
    let commitment = async || shop.draw_record(&voucher).await["commitment"].take();
    let first = commitment().await;
    api.edit(&voucher, json!({ "starts_at": "2102-01-01T00:00:00Z" })).await.expect(200);
    assert_eq!(commitment().await, first, "the shop may have published it");
    give_seed(&api, &voucher, "1").await.expect_problem(409, "draw_committed");
    shop.start_draw(&voucher).await;
    shop.drawn(&voucher).await;
    api.edit(&voucher, json!({ "starts_at": FUTURE })).await.expect(200);
    assert_ne!(commitment().await, first, "a secret that was shown is not used again");
    assert!(shop.draw_record(&voucher).await["secret"].is_null());

    enter(&api, &voucher, "ann").await.expect(201);
    leave(&api, &voucher, "ann").await.expect(200);
    for edit in [
        json!({ "line": "off" }),
        json!({ "seed_source": "a beacon" }),
        json!({ "starts_at": "2103-01-01T00:00:00Z" }),
        json!({ "starts_at": null }),
    ] {
        api.edit(&voucher, edit).await.expect_problem(409, "draw_committed");
    }
    api.edit(&voucher, json!({ "line": "draw", "starts_at": FUTURE, "total": 2 }))
        .await
        .expect(200);
    api.delete(&format!("/v1/vouchers/{voucher}"))
        .by_admin()
        .await
        .expect_problem(409, "voucher_has_orders");
    let unused = shop.create_draw(json!({ "total": 1 })).await;
    api.delete(&format!("/v1/vouchers/{unused}")).by_admin().await.expect(204);
    assert_eq!(shop.count("draws").await, 1);
    shop.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_draw_is_resumed_after_a_kill_and_served_across_its_pages() {
    let shop = Shop::migrated().await;
    let [.., doomed] = shop.start_all(["api", "relay", "consumer", "reconciler"]).await;
    let voucher = shop.create_draw(json!({ "total": 1_200 })).await;
    shop.enter_all(&voucher, &buyers(0..2_300)).await;
    let blocker = shop.connect().await;
    blocker.batch_execute("BEGIN; LOCK draw_pages IN EXCLUSIVE MODE").await.unwrap();
    shop.start_draw(&voucher).await;
    until("it is sealed", async || shop.count("quota WHERE draw_stage = 'sealed'").await == 1)
        .await;
    doomed.kill();
    blocker.batch_execute("ROLLBACK").await.unwrap();

    assert!(shop.draw_record(&voucher).await["secret"].is_null());
    assert!(enter(&shop.api(), &voucher, "late").await.expect(201).body["ticket"].is_null());
    shop.start_all(["reconciler", "reconciler"]).await;
    assert_eq!(shop.drawn(&voucher).await["tickets"], 2_300);
    until("the winners have orders", async || shop.count("orders").await == 1_200).await;

    let line = shop.line(&voucher, 900).await;
    assert!(line[..2_300].iter().zip(1..).all(|(entry, rank)| entry["rank"] == rank));
    assert_eq!(shop.served_buyers(&voucher).await, users_of(&line[..1_200]));
    for (index, ahead) in [(1_200, 0), (2_100, 900), (2_300, 1_100)] {
        assert_eq!(shop.entry(&voucher, &users_of(&line)[index]).await["ahead"], ahead);
    }
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_single_unit_passes_every_ticket_that_wants_more() {
    let shop = Shop::open().await;
    let (api, voucher) =
        (shop.api(), shop.create_draw(json!({ "total": 1, "max_quantity": 2 })).await);
    for users in buyers(0..1_100).chunks(100) {
        let calls = users.iter().map(|user| enter_for(&api, &voucher, user, 2).patiently());
        futures_util::future::join_all(calls).await;
    }
    shop.start_draw(&voucher).await;
    shop.drawn(&voucher).await;
    api.edit(&voucher, json!({ "paused": true })).await.expect(200);
    shop.queue(&voucher, &["modest"]).await;
    api.edit(&voucher, json!({ "paused": false })).await.expect(200);
    shop.served_order(&voucher, "modest").await;
    shop.settle().await;
    shop.audit().await;
}
