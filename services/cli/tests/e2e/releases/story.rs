//! Plays a shop that has every kind of row, and dumps it. A release stores the result beside this file.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Answers, TOPICS};
use crate::{
    limits::{ask, phone},
    line::steps::give_signature,
    selling::steps::{call_off, paid, refund, replace_code, replacing, undo, win, yuan},
    support::{ALLOW_LOOPBACK, Drand, Receiver, Shop, shared_servers, until},
};

/// For the shop that plays the story, and for the one that opens its dump.
pub fn settings(drand: &Drand) -> seckill_sandbox::Settings {
    [drand.settings(), vec![(ALLOW_LOOPBACK.0, ALLOW_LOOPBACK.1.into())]].concat()
}

/// The dump, in the namespace `released`, and what the api answered about that shop.
pub async fn play(drand: &Drand) -> (String, Answers) {
    let (shop, mut answers) = (Shop::on(settings(drand)).await, Answers::new());
    let [_, relay, consumer, reconciler, notifier] =
        shop.start_all(["api", "relay", "consumer", "reconciler", "notifier"]).await;
    let (api, receiver) = (shop.api(), Receiver::start().await);
    receiver.answers(|_| 500);
    let webhook = shop.add_webhook(&receiver.url, &["order.partly_refunded"]).await;
    answers.insert(
        "the webhook's secret".into(),
        webhook.call("POST", "/rotate").await.expect(200).body,
    );

    sell_and_redeem_tea(&shop, &mut answers).await;
    sell_shoes_in_a_group(&shop).await;
    draw_by_drand(&shop).await;
    call_off_and_rehearse(&shop).await;
    for (user, stops) in [("bot", "buying"), ("lost-laptop", "powers")] {
        let block = api.put(&format!("/v1/blocked-users/{user}")).by_admin();
        block.json(&json!({ "stops": stops })).await.expect(200);
    }
    api.put("/v1/halt").by_admin().json(&json!({ "reason": "A drill" })).await.expect(200);
    api.delete("/v1/halt").by_admin().await.expect(204);

    // Messages that the webhook had yet to read would count as missed beside another Kafka.
    shop.settle().await;
    let mut published = 0;
    for topic in TOPICS {
        published += shop.topic(topic).read().await.len() as i64;
    }
    let read = "SELECT coalesce(sum((at -> 'next')::bigint), 0)::bigint
                FROM webhooks, jsonb_array_elements(positions) AS at";
    until("the webhook has read everything", async || shop.number(read).await == published).await;
    for role in [notifier, reconciler, consumer, relay] {
        role.stop().await;
    }
    webhook.edit(json!({ "paused": true })).await;

    // These events stay in the outbox, and the halt stays in force.
    shop.buy("tea", "reserved").await.expect(202);
    api.edit("tea", json!({ "name": "Green tea" })).await.expect(200);
    let halt = json!({ "reason": "A move to another server", "tills": true });
    api.put("/v1/halt").by_admin().json(&halt).await.expect(200);

    for path in paths(&shop).await {
        let answer = api.get(&path).by_admin().await.expect(200).body;
        answers.insert(path, answer);
    }
    (dump(&shop).await, answers)
}

/// Ann's order has an entry of every type in the journal, both kinds of note, and one unit left.
async fn sell_and_redeem_tea(shop: &Shop, answers: &mut Answers) {
    let api = shop.api();
    let terms = json!({ "id": "tea", "name": "Tea", "total": 10, "price": yuan(100), "max_quantity": 3,
        "max_rebuys": 1, "pay_within_seconds": null, "line_pay_within_seconds": 3600,
        "stores": ["airport", "bund"], "redeem_from": "2001-01-01T00:00:00Z" });
    shop.create_voucher_with(terms).await;
    let till = async |name: &str, store: &str| {
        let terms = json!({ "name": name, "store": store });
        api.post("/v1/tills").by_admin().json(&terms).await.expect(201)
    };
    till("Never paired", "airport").await;
    let revoked = till("Revoked", "bund").await.field("id");
    api.delete(&format!("/v1/tills/{revoked}")).by_admin().await.expect(204);
    let pairing = json!({ "pairing_code": till("Front desk", "bund").await.field("pairing_code") });
    let paired = api.post("/v1/tills/pair").json(&pairing).await.expect(200);
    let key = paired.field("key");
    answers.insert("the till's key".into(), paired.body);

    let (order, code) = paid(shop, "tea", "ann", 3).await;
    api.pay(&order, "second-charge").await.expect_problem(409, "order_paid");
    let scan = async |reference: &str| {
        let body = json!({ "code": code, "reference": reference, "quantity": 1 });
        api.post("/v1/redemptions").bearer(&key).json(&body).await.expect(201)
    };
    undo(&api, &scan("mistake").await).bearer(&key).await.expect(200);
    answers.insert("a redemption".into(), scan("receipt-1").await.body);
    let spoilt = json!({ "reference": "return-1", "quantity": 1, "restock": false, "reason": "Spilt",
        "payment_reference": "charge" });
    refund(&api, &order, spoilt).await.expect(200);
    answers.insert("the old code".into(), json!({ "code": code }));
    answers
        .insert("the new code".into(), replace_code(&api, &order).by("ann").await.expect(200).body);

    let (returned, _) = paid(shop, "tea", "bob", 1).await;
    refund(&api, &returned, json!({})).await.expect(200);
    win(shop, "tea", "bob", replacing(&returned)).await;
}

async fn sell_shoes_in_a_group(shop: &Shop) {
    for id in ["small", "large"] {
        let terms = json!({ "id": id, "total": 5, "group": "shoe", "one_per": ["phone_number"] });
        shop.create_voucher_with(terms).await;
    }
    for (user, number) in [("cat", "+8613800000001"), ("forgotten", "+8613800000002")] {
        let won = ask(&shop.api(), "small", "orders", user, phone(number)).await.expect(202);
        shop.order_becomes(&won.field("id"), "confirmed").await;
    }
    shop.api().post("/v1/users/forgotten/erase").by_admin().await.expect(200);
}

/// An admin gives the round's signature, which spares the minute until the round is due.
async fn draw_by_drand(shop: &Shop) {
    let start = Timestamp::now() + SignedDuration::from_secs(5);
    shop.create_draw(
        json!({ "id": "gala", "total": 1, "seed_source": "drand", "starts_at": start }),
    )
    .await;
    shop.queue("gala", &["dan", "eve", "王五"]).await;
    let signature = Drand::signature(Drand::round_of(&shop.voucher("gala").await));
    until("the draw has started", async || Timestamp::now() > start).await;
    give_signature(&shop.api(), "gala", &signature).await.expect(200);
    shop.lines_rest().await;
}

async fn call_off_and_rehearse(shop: &Shop) {
    for (id, test) in [("flood", false), ("rehearsal", true)] {
        shop.create_voucher_with(json!({ "id": id, "total": 2, "price": yuan(500), "test": test }))
            .await;
        paid(shop, id, "fay", 1).await;
    }
    let unpaid = win(shop, "flood", "gus", json!({})).await;
    call_off(&shop.api(), "flood").await.expect(200);
    shop.order_becomes(&unpaid, "cancelled").await;
}

async fn paths(shop: &Shop) -> Vec<String> {
    let of_rows = "SELECT '/v1/vouchers/' || id || part FROM vouchers, unnest('{/history,/stats,/orders}'::text[]) part
        UNION ALL SELECT '/v1/orders/' || order_id || '/history' FROM reservations
        UNION ALL SELECT '/v1/webhooks/' || id || '/failures' FROM webhooks";
    let lists = "blocked-users halt journal journal?voucher_id=rehearsal journal/totals?by=store,voucher orders \
        tills users/ann vouchers vouchers/gala/draw vouchers/gala/entries webhooks";
    let lists = lists.split(' ').map(|list| format!("/v1/{list}"));
    shop.query(of_rows).await.iter().map(|row| row.get(0)).chain(lists).collect()
}

/// Only the statements, without pg_dump's comments and its commands for psql.
async fn dump(shop: &Shop) -> String {
    let schema = format!("--schema={}", shop.namespace);
    let arguments = [&schema, "--inserts", "--no-owner", "--no-privileges"];
    let dump = shared_servers().await.postgres.run_client("pg_dump", &arguments).await.unwrap();
    let is_needed =
        |line: &&str| !line.is_empty() && !line.starts_with("--") && !line.starts_with('\\');
    let statements = Vec::from_iter(dump.lines().filter(is_needed)).join("\n");
    format!(
        "-- pg_dump of a shop that ran {}, in the namespace that the test replaces with its own.\n{}\n",
        env!("CARGO_PKG_VERSION"),
        statements.replace(&shop.namespace, "released")
    )
}

/// One answer on each line.
pub fn as_file(answers: &Answers) -> String {
    let lines = answers.iter().map(|(name, answer)| format!("{}: {answer}", Value::from(&**name)));
    format!("{{\n{}\n}}\n", Vec::from_iter(lines).join(",\n"))
}
