//! What cannot be applied or published is set aside with its reason, and its neighbours go on.

use serde_json::json;

use crate::event_contract::expect_valid;
use crate::support::{Event, Shop, buyers, until};

#[tokio::test]
async fn three_bad_messages_among_a_hundred_and_a_replay_of_one_that_has_become_valid() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay"]).await;
    let (topic, voucher) = (shop.topic("orders.v1"), shop.create_voucher(200).await);
    shop.rush(&voucher, &buyers(0..50)).await;
    let hidden = shop.buy(&voucher, "hidden").await.expect(202).field("id");
    shop.execute("UPDATE reservations SET user_id = 'someone else' WHERE user_id = 'hidden'").await;
    let good = topic.wait_for(51, "order.reserved").await.remove(0);
    let malformed = Event { key: "malformed".into(), payload: b"{\xff".into(), ..good.clone() };
    let mut future = Event { key: "future".into(), ..good };
    future.headers.insert("ce_specversion".into(), "2.0".into());
    topic.produce(&[malformed.clone(), future]).await;
    shop.rush(&voucher, &buyers(50..100)).await;

    shop.start("consumer").await;
    let letters = shop.topic("orders.v1.dlq").wait_for(3, "order.reserved").await;
    until("the good ones are orders", async || shop.count("orders").await == 100).await;
    let letter = |key: &str| letters.iter().find(|letter| letter.key == key).unwrap();
    let reasons = ["malformed", "future", &hidden].map(|key| letter(key).header("seckill_reason"));
    assert_eq!((reasons, letters.len()), (["malformed", "unknown_version", "unbacked"], 3));
    assert_eq!(letter("malformed").payload, malformed.payload);
    for letter in &letters {
        expect_valid("events/dead-letter-headers.json", &json!(letter.headers));
    }
    let listed = shop.run(&["dlq", "list"]).await.expect_code(0);
    listed.expect_text("malformed: 1").expect_text("unknown_version: 1").expect_text("unbacked: 1");

    shop.execute("UPDATE reservations SET user_id = 'hidden' WHERE user_id = 'someone else'").await;
    shop.run(&["dlq", "replay", "--dry-run"]).await.expect_text("would be applied");
    shop.run(&["dlq", "replay", "--reason", "malformed"]).await.expect_code(1);
    assert_eq!(shop.count("orders").await, 100);
    let origin = ["partition", "offset"]
        .map(|part| letter(&hidden).header(&format!("seckill_origin_{part}")));
    shop.run(&["dlq", "replay", "--id", &origin.join(":")])
        .await
        .expect_code(0)
        .expect_text("1 applied");
    shop.run(&["dlq", "replay"]).await.expect_code(1).expect_text("0 applied, 2 still dead");

    shop.settle().await;
    assert_eq!(topic.wait_for(101, "order.confirmed").await.len(), 101);
    assert_eq!(shop.number("SELECT stock FROM voucher_stock").await, 99);
    assert_eq!(shop.topic("orders.v1.dlq").read().await.len(), 3);
    shop.audit().await;
}

#[tokio::test]
async fn an_event_that_kafka_refuses_is_parked_and_holds_back_only_its_own_key() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let topic = shop.topic("vouchers.v1");
    topic.limit_bytes("900").await;
    let large = shop.create_voucher_with(json!({ "total": 1, "name": "🎉".repeat(200) })).await;
    api.edit(&large, json!({ "name": "Short" })).await.expect(200);
    for _ in 0..10 {
        shop.create_voucher(1).await;
    }

    shop.start("relay").await;
    until("the others are published", async || shop.count("outbox").await == 2).await;
    let published = topic.read().await;
    assert!(published.len() == 10 && published.iter().all(|event| event.key != large));
    shop.run(&["dlq", "list"]).await.expect_text("parked: 1").expect_text(&large);

    topic.limit_bytes("100000").await;
    until("a replay publishes them", async || {
        shop.run(&["dlq", "replay", "--reason", "parked"]).await.expect_code(0);
        shop.count("outbox").await == 0
    })
    .await;
    let events = topic.read().await;
    let kinds: Vec<_> = events.iter().filter(|event| event.key == large).map(Event::kind).collect();
    assert_eq!(kinds, ["voucher.created", "voucher.updated"]);
}

#[tokio::test]
async fn discard_drops_only_what_cannot_be_applied_and_an_unknown_id_is_named() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay"]).await;
    let (topic, voucher) = (shop.topic("orders.v1"), shop.create_voucher(5).await);
    shop.buy(&voucher, "ann").await.expect(202);
    shop.execute("UPDATE reservations SET user_id = 'someone else'").await;
    let good = topic.wait_for(1, "order.reserved").await.remove(0);
    let mut malformed = Event { key: "malformed".into(), payload: b"{".into(), ..good.clone() };
    malformed.headers.insert("seckill_discards".into(), "0:0".into());
    topic.produce(&[malformed]).await;
    shop.start("consumer").await;
    let letters = shop.topic("orders.v1.dlq");
    // A consumer that crashes sends its letters again.
    letters.produce(&letters.wait_for(2, "order.reserved").await).await;
    let dlq = async |words: &[&str]| shop.run(&[&["dlq"], words].concat()).await;

    dlq(&["discard", "--dry-run"]).await.expect_code(0).expect_text("would be discarded");
    dlq(&["discard"]).await.expect_code(0).expect_text("1 discarded, 0 kept");
    let listed = dlq(&["list"]).await.expect_text("unbacked: 1");
    assert!(!listed.stdout.contains("malformed"), "{}", listed.stdout);
    for letter in letters.read().await {
        expect_valid("events/dead-letter-headers.json", &json!(letter.headers));
    }

    let id = format!("{}:{}", good.partition, good.offset);
    for command in ["replay", "discard"] {
        dlq(&[command, "--id", &id, "--id", "9:99"]).await.expect_code(2).expect_text("id 9:99;");
    }
    dlq(&["discard", "--reason", "parked"]).await.expect_code(2).expect_text("parked");
    shop.execute("UPDATE reservations SET user_id = 'ann'").await;
    dlq(&["discard", "--id", &id]).await.expect_code(1).expect_text("a replay would apply it");
    dlq(&["replay", "--id", &id]).await.expect_code(0).expect_text("1 applied");
    dlq(&["replay", "--id", &id]).await.expect_code(0).expect_text("has been applied");
}
