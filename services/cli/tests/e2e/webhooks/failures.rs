//! Events that an endpoint refuses while it takes others.

use std::time::Duration;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::{listen, open, publish};
use crate::support::{Shop, until};

#[tokio::test]
async fn a_poisonous_event_holds_up_no_other_and_is_given_up_in_plain_sight() {
    let shop = open().await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    receiver.answers(|body| if body["type"] == "seckill.voucher.created" { 500 } else { 200 });
    for id in ["tea", "coffee"] {
        shop.create_voucher_with(json!({ "id": id, "total": 1 })).await;
    }
    let first = receiver.is_called(6).await.remove(0);
    publish(&shop, 200).await;
    receiver.accepts(200).await;
    webhook
        .shows(json!({ "state": "active", "backlog": 0, "lag_seconds": 0, "retrying": 2 }))
        .await;
    let repeats: Vec<_> = receiver.calls().into_iter().filter(|it| it.id() == first.id()).collect();
    assert!(repeats.len() > 1 && repeats.iter().all(|repeat| repeat.text == first.text));

    // Three days pass.
    until("both are given up", async || {
        shop.execute(
            "UPDATE webhook_failures SET retries = 99, next_at = now() WHERE next_at IS NOT NULL",
        )
        .await;
        webhook.read().await["given_up"] == 2
    })
    .await;
    let page = webhook.call("GET", "/failures?limit=1").await.expect(200);
    let rest =
        webhook.call("GET", &format!("/failures?cursor={}", page.field("next_cursor"))).await;
    let (tea, coffee) = (&page.body["items"][0], &rest.body["items"][0]);
    assert_eq!((&tea["data"]["id"], &coffee["data"]["id"]), (&json!("tea"), &json!("coffee")));
    assert_eq!(tea["last_error"], "the endpoint answered 500 Internal Server Error");
    assert!(tea["next_attempt_at"].is_null() && tea["attempts"].as_i64() > Some(2), "{tea}");
    assert!(shop.logs().contains("gave up a delivery"));
    shop.run(&["check"]).await.expect_code(1).expect_text("given up (2)");

    receiver.answers(|_| 200);
    let retried = webhook.call("POST", "/retry").json(&json!({ "ids": [tea["id"]] })).await;
    assert_eq!(retried.expect(202).body["failures"], 1);
    assert!(receiver.accepts(201).await.contains(tea["id"].as_str().unwrap()));
    webhook.shows(json!({ "retrying": 0, "given_up": 1 })).await;
    assert_eq!(webhook.call("DELETE", "/failures").await.expect(200).body["failures"], 1);
    webhook.shows(json!({ "retrying": 0, "given_up": 0 })).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_run_of_poisonous_events_is_not_taken_for_an_outage() {
    let shop = open().await;
    let mut endpoints = Vec::new();
    for status in [500, 502] {
        let (receiver, webhook) = listen(&shop, &[]).await;
        receiver.answers(
            move |body| if body["type"] == "seckill.voucher.sold_out" { status } else { 200 },
        );
        endpoints.push((receiver, webhook));
    }
    publish(&shop, 1_000).await;
    for (_, webhook) in &endpoints {
        webhook.shows(json!({ "state": "failing", "retrying": 1_000, "backlog": 0 })).await;
    }
    shop.create_voucher(1).await;
    for (receiver, _) in &endpoints {
        receiver.accepts(1).await;
    }
}

#[tokio::test]
async fn a_run_of_poisonous_events_is_passed_even_if_samples_are_refused_too() {
    let shop = open().await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    receiver.answers(|body| if body["type"] == "seckill.voucher.created" { 200 } else { 422 });
    publish(&shop, 50).await;
    webhook.shows(json!({ "state": "failing", "retrying": 50 })).await;
    assert!(shop.logs().contains("an endpoint seems to be down"));
    shop.create_voucher(1).await;
    receiver.accepts(1).await;
}

#[tokio::test]
async fn taking_a_type_away_discards_its_failures_and_frees_a_full_endpoint() {
    let shop = open().await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    shop.execute(
        r#"INSERT INTO webhook_failures (webhook_id, event_id, type, occurred_at, fields, traceparent, last_error, retries, next_at)
           SELECT id, gen_random_uuid(), CASE WHEN n <= 3 THEN 'seckill.voucher.sold_out' ELSE 'seckill.order.expired' END,
                  now(), '{"id": 1}', '', 'refused', 30, now() + interval '4 hours'
           FROM webhooks, generate_series(1, 10000) n"#,
    )
    .await;
    webhook.call("POST", "/retry").json(&json!({ "ids": [] })).await.expect(202);
    assert_eq!(webhook.edit(json!({ "types": null })).await["state"], "full");
    publish(&shop, 5).await;
    webhook.shows(json!({ "state": "full", "backlog": 5 })).await;

    assert_eq!(webhook.edit(json!({ "types": ["seckill.voucher.sold_out"] })).await["retrying"], 3);
    receiver.accepts(5).await;
}

#[tokio::test]
async fn an_endpoint_with_too_many_failures_waits_until_they_are_dealt_with() {
    let shop = open().await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    shop.execute(
        r#"INSERT INTO webhook_failures (webhook_id, event_id, type, occurred_at, fields, traceparent, last_error, retries)
           SELECT id, gen_random_uuid(), 'old', now(), '{"id": 1}', '', 'refused', 99 FROM webhooks, generate_series(1, 9998)"#,
    )
    .await;
    webhook.call("POST", "/retry").json(&json!({ "ids": [] })).await.expect(202);
    // Once this has answered, the notifier knows the count.
    webhook.edit(json!({})).await;
    receiver.answers(|_| 500);
    publish(&shop, 10).await;
    webhook.shows(json!({ "state": "full", "backlog": 8 })).await;
    assert_eq!(shop.count("webhook_failures").await, 10_000);

    receiver.answers(|_| 200);
    assert_eq!(webhook.call("DELETE", "/failures").await.expect(200).body["failures"], 9_998);
    receiver.accepts(10).await;
}

#[tokio::test]
async fn retry_after_delays_its_event_and_with_a_429_every_other_too() {
    let shop = open().await;
    let mut endpoints = Vec::new();
    for status in [StatusCode::INTERNAL_SERVER_ERROR, StatusCode::TOO_MANY_REQUESTS] {
        let (receiver, webhook) = listen(&shop, &[]).await;
        let mut refusal = Some((status, [("retry-after", "5")]).into_response());
        receiver.behaves(move |_| refusal.take().or(Some(().into_response())));
        endpoints.push((receiver, webhook));
    }
    publish(&shop, 1).await;
    for (_, webhook) in &endpoints {
        webhook.fails_with("answered").await;
    }
    publish(&shop, 1).await;

    for ((receiver, _), holds_all) in endpoints.iter().zip([false, true]) {
        let calls = receiver.is_called(3).await;
        let held = calls[1..].iter().filter(|call| holds_all || call.id() == calls[0].id());
        let waits: Vec<_> = held.map(|call| call.at - calls[0].at).collect();
        assert!(waits.iter().min() > Some(&Duration::from_millis(4_900)), "{waits:?}");
    }
}

async fn stored_text(shop: &Shop) -> String {
    shop.query("SELECT string_agg(f::text, ' ') FROM webhook_failures f").await[0].get(0)
}

#[tokio::test]
async fn an_erasure_covers_the_failures_that_are_stored_and_those_that_are_yet_to_be() {
    let shop = open().await;
    let types = ["order.reserved", "entry.joined"];
    let (prompt, late) = (listen(&shop, &types).await, listen(&shop, &types).await);
    late.1.edit(json!({ "paused": true })).await;
    for (receiver, _) in [&prompt, &late] {
        receiver.answers(|_| 500);
    }
    let (voucher, line) =
        (shop.create_voucher(2).await, shop.create_waitlist(json!({ "total": 0 })).await);
    for user in ["zoë-to-erase", "kim-to-keep"] {
        shop.confirmed_order(&voucher, user).await;
        shop.queue(&line, &[user]).await;
    }
    prompt.1.shows(json!({ "retrying": 4 })).await;
    assert_eq!(stored_text(&shop).await.matches("to-erase").count(), 2);

    shop.api().post("/v1/users/zo%C3%AB-to-erase/erase").by_admin().patiently().await.expect(200);
    late.1.edit(json!({ "paused": false })).await;
    late.1.shows(json!({ "retrying": 4 })).await;
    assert!(!stored_text(&shop).await.contains("to-erase"));
    let users = |bodies: Vec<Value>| {
        let users = bodies.iter().map(|body| body["data"]["user_id"].as_str().unwrap());
        let mut users: Vec<_> = users.map(|user| user[..7].to_owned()).collect();
        users.sort();
        users
    };
    for (receiver, webhook) in [prompt, late] {
        let expected = ["erased:", "erased:", "kim-to-", "kim-to-"];
        assert_eq!(users(webhook.failures().await), expected);
        receiver.answers(|_| 200);
        webhook.call("POST", "/retry").await.expect(202);
        receiver.accepts(4).await;
        let accepted = receiver.calls().into_iter().filter(|call| call.is_accepted);
        assert_eq!(users(accepted.map(|call| call.body).collect()), expected);
    }
}
