//! Endpoints that are down, slow or gone, and a Kafka that has dropped their events.

use std::convert::Infallible;

use axum::body::{Body, Bytes};
use axum::response::Response;
use futures_util::stream;
use nix::sys::signal::Signal;
use serde_json::json;

use super::{listen, migrated, open, publish, published};
use crate::support::{Shop, until};

#[tokio::test(flavor = "multi_thread")]
async fn the_events_of_an_endpoint_that_is_down_wait_in_kafka_and_hold_up_no_other() {
    let shop = open().await;
    let ((down, webhook), (up, _)) = (listen(&shop, &[]).await, listen(&shop, &[]).await);
    down.answers(|_| 503);
    publish(&shop, 2_000).await;
    let events = published(&shop).await;
    assert_eq!(up.accepts(2_000).await, events);
    until("its lag shows", async || {
        let shown = webhook.read().await;
        shown["lag_seconds"].as_i64() >= Some(3) && shown["backlog"].as_i64() > Some(1_900)
    })
    .await;
    webhook.shows(json!({ "state": "failing", "given_up": 0 })).await;
    assert!(shop.count("webhook_failures").await < 70 && down.call_count() < 200);

    down.answers(|_| 200);
    assert_eq!(down.accepts(2_000).await, events);
    webhook
        .shows(json!({ "state": "active", "backlog": 0, "lag_seconds": 0, "retrying": 0 }))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_that_hangs_or_never_stops_answering_is_bounded() {
    let shop = migrated().await;
    let limits = [("SECKILL_WEBHOOK_TIMEOUT_SECONDS", "3"), ("SECKILL_WEBHOOK_CONCURRENCY", "4")];
    shop.start_with("serve", &limits).await;
    let ((silent, webhook), (endless, _)) = (listen(&shop, &[]).await, listen(&shop, &[]).await);
    let ((dripping, _), (sound, _)) = (listen(&shop, &[]).await, listen(&shop, &[]).await);
    silent.behaves(|_| None);
    let chunk = Ok::<_, Infallible>(Bytes::from_static(&[b'x'; 8_192]));
    endless.behaves(move |_| Some(Response::new(Body::from_stream(stream::repeat(chunk.clone())))));
    let never = stream::pending::<Result<Bytes, Infallible>>;
    dripping.behaves(move |_| Some(Response::new(Body::from_stream(never()))));

    publish(&shop, 20).await;
    for receiver in [&sound, &endless, &dripping] {
        receiver.accepts(20).await;
    }
    let calls = silent.is_called(5).await;
    assert!(
        (calls[4].at - calls[0].at).as_secs() >= 1,
        "a fifth request did not wait for a timeout"
    );
    webhook.fails_with("timed out").await;
    assert_eq!(
        shop.count(&format!("webhook_failures WHERE webhook_id <> '{}'", webhook.id)).await,
        0
    );
}

#[tokio::test]
async fn a_410_stops_an_endpoint_until_it_is_resumed() {
    let shop = open().await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    receiver.answers(|_| 410);
    publish(&shop, 1).await;
    webhook.shows(json!({ "state": "gone", "retrying": 1 })).await;
    receiver.answers(|_| 200);
    publish(&shop, 5).await;
    webhook.shows(json!({ "backlog": 5 })).await;
    shop.run(&["check"]).await.expect_code(1).expect_text("has answered 410");
    assert_eq!(receiver.call_count(), 1);

    webhook.edit(json!({ "paused": false })).await;
    receiver.accepts(6).await;
}

#[tokio::test]
async fn what_kafka_is_about_to_drop_and_what_it_has_dropped_are_both_reported() {
    let shop = migrated().await;
    shop.start_all(["api", "relay"]).await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    let notifier = shop.start("notifier").await;
    publish(&shop, 1).await;
    receiver.accepts(1).await;
    notifier.stop().await;
    publish(&shop, 30).await;
    shop.settle().await;

    shop.execute("UPDATE webhooks SET settled_at = now() - interval '4 days'").await;
    let shown = webhook.shows(json!({ "state": "unattended" })).await;
    assert!(shown["lag_seconds"].as_i64() >= Some(4 * 86_400), "{shown}");
    let check = shop.run(&["check"]).await.expect_code(1);
    check.expect_text("served by no notifier").expect_text("more than half of Kafka's retention");

    shop.topic("vouchers.v1").drop_messages().await;
    publish(&shop, 2).await;
    shop.start("notifier").await;
    receiver.accepts(3).await;
    webhook.shows(json!({ "state": "active", "missed": 30, "lag_seconds": 0 })).await;
    shop.run(&["audit"]).await.expect_code(1).expect_text("BROKEN missed_webhook_event");
    webhook.call("DELETE", "/failures").await.expect(200);
    shop.audit().await;
}

async fn replace_topic(shop: &Shop, settings: &[(&str, &str)]) {
    shop.topic("vouchers.v1").delete().await;
    until("the topic is back", async || shop.run_with(&["migrate"], settings).await.code == 0)
        .await;
}

#[tokio::test]
async fn a_replaced_topic_is_read_from_its_start_even_if_it_is_longer_than_before() {
    let shop = migrated().await;
    let [_, _, notifier] = shop.start_all(["api", "relay", "notifier"]).await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    publish(&shop, 10).await;
    receiver.accepts(10).await;
    // Only a survey can show this backlog, so the notifier has looked at the topic since.
    webhook.edit(json!({ "paused": true })).await;
    publish(&shop, 1).await;
    webhook.shows(json!({ "backlog": 1 })).await;
    webhook.edit(json!({ "paused": false })).await;
    receiver.accepts(11).await;

    notifier.signal(Signal::SIGSTOP);
    replace_topic(&shop, &[]).await;
    publish(&shop, 100).await;
    let events = published(&shop).await;
    notifier.signal(Signal::SIGCONT);
    assert!(receiver.accepts(111).await.is_superset(&events));

    webhook.shows(json!({ "backlog": 0 })).await;
    notifier.stop().await;
    replace_topic(&shop, &[]).await;
    publish(&shop, 400).await;
    let events = published(&shop).await;
    shop.start("notifier").await;
    assert!(receiver.accepts(511).await.is_superset(&events));
}

#[tokio::test]
async fn deliveries_go_on_without_lag_after_a_topic_is_replaced_by_one_with_fewer_partitions() {
    let shop = migrated().await;
    let [_, relay, _] = shop.start_all(["api", "relay", "notifier"]).await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    publish(&shop, 100).await;
    receiver.accepts(100).await;
    let topic = shop.topic("vouchers.v1");
    assert!(topic.leaders().await.len() > 1);
    // It would make the topic anew with its own number of partitions.
    relay.stop().await;
    replace_topic(&shop, &[("SECKILL_KAFKA_PARTITIONS", "1")]).await;
    shop.start("relay").await;
    publish(&shop, 5).await;
    receiver.accepts(105).await;
    let lanes =
        format!("webhooks, jsonb_array_elements(positions) p WHERE p->>'topic' = '{}'", topic.name);
    until("one position is left", async || shop.count(&lanes).await == 1).await;
    webhook.shows(json!({ "backlog": 0, "missed": 0, "lag_seconds": 0 })).await;
}
