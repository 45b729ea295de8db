//! What an endpoint that works is sent.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{listen, migrated, open, publish};
use crate::support::{ALLOW_LOOPBACK, Collector, Event, Receiver, Shop, eventually, until};

#[tokio::test]
async fn an_endpoint_gets_the_events_of_its_types_from_its_creation_on_and_no_rehearsals() {
    let shop = migrated().await;
    let [api, ..] = shop.start_all(["api", "relay", "consumer"]).await;
    let early = shop.create_voucher(1).await;
    shop.confirmed_order(&early, "early").await;
    let (all, all_webhook) = listen(&shop, &[]).await;
    let (paid, paid_webhook) = listen(&shop, &["order.paid"]).await;

    let mut vouchers = Vec::new();
    for test in [true, false] {
        let terms = json!({ "total": 1, "line": "waitlist", "test": test });
        let voucher = shop.create_voucher_with(terms).await;
        let order = shop.confirmed_order(&voucher, "王 \"ann\"").await;
        api.api().pay(&order, "charge").await.expect(200);
        shop.queue(&voucher, &["bob"]).await;
        vouchers.push(voucher);
    }
    shop.settle().await;
    let mut expected = BTreeMap::new();
    for topic in ["orders.v1", "vouchers.v1", "entries.v1"] {
        let events = shop.topic(topic).read().await.into_iter();
        for event in events.filter(|it| it.json().to_string().contains(&vouchers[1])) {
            let (kind, time) = (event.header("ce_type"), event.header("ce_time"));
            let body = json!({ "type": kind, "timestamp": time, "data": event.json() });
            expected.insert(event.header("ce_id").to_owned(), body);
        }
        shop.topic(topic).produce(&[Event::default()]).await;
    }
    assert_eq!(expected.len(), 6, "{expected:#?}");

    // No notifier has run so far.
    shop.start("notifier").await;
    all.accepts(expected.len()).await;
    paid.accepts(1).await;
    for webhook in [all_webhook, paid_webhook] {
        let shown =
            webhook.shows(json!({ "state": "active", "backlog": 0, "lag_seconds": 0 })).await;
        assert_eq!(shown["last_error"], Value::Null);
    }
    let bodies = |receiver: &Receiver| -> BTreeMap<_, _> {
        receiver.calls().into_iter().map(|call| (call.id(), call.body)).collect()
    };
    assert_eq!(bodies(&all), expected);
    expected.retain(|_, body| body["type"] == "seckill.order.paid");
    assert_eq!(bodies(&paid), expected);
    assert_eq!(all.calls()[0].header("content-type"), "application/json");
    assert_eq!(shop.count("webhook_failures").await, 0);
}

#[tokio::test]
async fn a_message_that_seckill_did_not_publish_is_skipped_and_counted() {
    let shop = migrated().await;
    let [_, _, notifier] = shop.start_all(["api", "relay", "notifier"]).await;
    let (receiver, _) = listen(&shop, &[]).await;
    publish(&shop, 1).await;
    let topic = shop.topic("vouchers.v1");
    let real = topic.wait_for(1, "voucher.sold_out").await.remove(0);
    let with = |name: &str, value: &str| {
        let mut copy = real.clone();
        copy.headers.insert(name.into(), value.into());
        copy
    };
    let mut unsealed = real.clone();
    unsealed.headers.remove("seckill_seal");
    let strangers = [
        unsealed,
        with("ce_id", "00000000-0000-7000-8000-000000000001"),
        with("ce_time", "2999-01-01T00:00:00Z"),
        with("ce_type", "seckill.order.paid"),
        Event { payload: br#"{"id": "tea"}"#.into(), ..real.clone() },
    ];
    topic.produce(&strangers).await;

    until("all are counted", async || {
        notifier.metrics().await.values("seckill_webhook_unsealed_total", &[]) == [5.]
    })
    .await;
    publish(&shop, 1).await;
    assert!(receiver.accepts(2).await.contains(real.header("ce_id")));
    assert_eq!(receiver.call_count(), 2);
}

#[tokio::test]
async fn a_notifier_that_is_stopped_hands_over_and_repeats_nothing() {
    let shop = migrated().await;
    let [_, _, first] = shop.start_all(["api", "relay", "notifier"]).await;
    let (receiver, _) = listen(&shop, &[]).await;
    publish(&shop, 50).await;
    receiver.accepts(50).await;
    first.stop().await;
    assert_eq!(shop.count("webhooks WHERE holder IS NULL").await, 1);

    publish(&shop, 50).await;
    shop.start("notifier").await;
    receiver.accepts(100).await;
    assert_eq!(receiver.call_count(), 100);
}

#[tokio::test]
async fn a_sample_reaches_even_a_paused_endpoint_and_its_events_wait() {
    let shop = open().await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    assert_eq!(webhook.edit(json!({ "paused": true })).await["state"], "paused");
    publish(&shop, 3).await;
    webhook.shows(json!({ "backlog": 3 })).await;

    let id = webhook.call("POST", "/test").await.expect(202).field("id");
    let sample = receiver.is_called(1).await.remove(0);
    assert_eq!((sample.id(), &sample.body["type"]), (id, &json!("seckill.webhook.test")));
    receiver.answers(|_| 404);
    webhook.call("POST", "/test").await.expect(202);
    webhook.fails_with("404 Not Found").await;
    assert_eq!((receiver.call_count(), webhook.failures().await.len()), (2, 0));

    let moved = Receiver::start().await;
    webhook.edit(json!({ "paused": false, "url": moved.url })).await;
    moved.accepts(3).await;
    assert_eq!(receiver.call_count(), 2);
}

#[tokio::test]
async fn a_delivery_continues_the_trace_and_no_secret_or_user_reaches_a_span_or_a_log() {
    let collector = Collector::start().await;
    let own = [ALLOW_LOOPBACK, ("OTEL_TRACES_SAMPLER", "always_on"), ("SECKILL_LOG", "debug")];
    let own = own.map(|(name, value)| (name, value.to_owned()));
    let shop = Shop::on([collector.settings(), own.into()].concat()).await;
    let serve = shop.start("serve").await;
    let receiver = Receiver::start().await;
    let url = receiver.url.replace("//", "//shop:hunter2@") + "?key=hunter3";
    let webhook = shop.add_webhook(&url, &["order.reserved"]).await;
    let rotated = webhook.call("POST", "/rotate").await.expect(200).field("secret");
    let mut statuses = [500].into_iter();
    receiver.answers(move |_| statuses.next().unwrap_or(204));

    let traceparent = format!("00-{}-{}-01", "11".repeat(16), "22".repeat(8));
    let purchase = shop.buy(&shop.create_voucher(1).await, "4915112345678");
    purchase.header("traceparent", &traceparent).await.expect(202);
    // The second try comes from Postgres.
    for call in receiver.is_called(2).await {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        let span = eventually("the try's span arrives", async || {
            collector.spans().into_iter().find(|span| {
                call.header("traceparent")
                    == format!("00-{}-{}-01", "11".repeat(16), hex(&span.span_id))
            })
        });
        let span = span.await;
        let parent = collector.spans().into_iter().find(|it| it.span_id == span.parent_span_id);
        assert!(span.name == "POST" && parent.unwrap().name.starts_with("send "));
        assert!(call.header("authorization").starts_with("Basic "));
    }

    let shown = webhook.read().await.to_string();
    serve.stop().await;
    let recorded = format!("{:?}{}", collector.spans(), shop.logs());
    for key in [&webhook.secret, &rotated].map(|secret| secret.strip_prefix("whsec_").unwrap()) {
        assert!(!recorded.contains(key) && !shown.contains(key));
    }
    assert!(!recorded.contains("hunter") && !recorded.contains("4915112345678"));
}
