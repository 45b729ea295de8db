//! From the outbox through Kafka to the confirmed order: nothing is lost, and repeats change nothing.

use std::time::Duration;

use nix::sys::signal::Signal;
use seckill_sandbox::{Kafka, Postgres, Scratch};

use crate::support::{
    Mishap, Proxy, Shop, buyers, eventually, queue_events, shared_servers, until, within,
};

#[tokio::test]
async fn slow_purchases_made_while_kafka_is_stopped_are_confirmed_when_it_returns() {
    let scratch = Scratch::new().unwrap();
    let kafka = Kafka::start(scratch.path(), &[]).await.unwrap();
    let shop = Shop::on(kafka.settings()).await;
    shop.start("serve").await;
    let voucher = shop.create_voucher(50).await;
    shop.confirmed_order(&voucher, "buyer-0").await;

    kafka.stop().await;
    let answers =
        shop.rush(&voucher, &buyers(0..1)).await.and(shop.rush(&voucher, &buyers(1..200)).await);
    assert_eq!(answers.winners().len(), 50);
    assert_eq!(shop.count("orders").await, 1);

    kafka.restart().await.unwrap();
    shop.expect_sold_out(&voucher, 50, &answers).await;
    assert_eq!(shop.topic("orders.v1.dlq").read().await, []);
}

#[tokio::test]
async fn nothing_is_sent_twice_while_the_consumers_are_stopped() {
    let shop = Shop::migrated().await;
    let [_, _, _, consumer] = shop.start_all(["api", "relay", "reconciler", "consumer"]).await;
    let warm_up = shop.create_voucher(1).await;
    shop.confirmed_order(&warm_up, "ann").await;
    consumer.stop().await;

    let voucher = shop.create_voucher(50).await;
    let answers = shop.rush(&voucher, &buyers(0..100)).await;
    shop.topic("orders.v1").wait_for(51, "order.reserved").await;
    // Only time can show that nothing happens: the reconciler looks for lost reservations several times meanwhile.
    tokio::time::sleep(Duration::from_secs(8)).await;
    assert_eq!(shop.count("orders").await, 1);
    shop.audit().await.expect_text("in flight");

    shop.start("consumer").await;
    shop.expect_sold_out(&voucher, 50, &answers).await;
    shop.settle().await;
    assert_eq!(shop.topic("orders.v1").read().await.len(), 2 * 51);
}

#[tokio::test]
async fn a_lost_reservation_is_sent_again_under_its_first_event_id() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(5).await;
    let order = shop.buy(&voucher, "ann").await.expect(202).field("id");
    shop.execute("DELETE FROM outbox").await;

    shop.start_all(["relay", "consumer", "reconciler"]).await;

    shop.order_becomes(&order, "confirmed").await;
    assert_eq!(
        shop.topic("orders.v1").wait_for(1, "order.reserved").await[0].header("ce_id"),
        order
    );
}

#[tokio::test]
async fn replaying_the_topic_from_its_start_changes_nothing() {
    let shop = Shop::migrated().await;
    let [_, _, consumer] = shop.start_all(["api", "relay", "consumer"]).await;
    let voucher = shop.create_voucher(50).await;
    // With units left over, it is not the stock's guard that turns the repeats away.
    let winners = shop.rush(&voucher, &buyers(0..30)).await.winners();
    shop.settle().await;
    shop.api()
        .post(&format!("/v1/orders/{}/cancel", winners["buyer-0"]))
        .by("buyer-0")
        .await
        .expect(200);
    shop.settle().await;
    consumer.stop().await;

    let topic = shop.topic("orders.v1");
    let state = async || {
        let rows = "SELECT o::text FROM orders o UNION ALL SELECT q::text FROM quota q
                    UNION ALL SELECT s::text FROM voucher_stock s ORDER BY 1";
        let rows: Vec<String> = shop.query(rows).await.iter().map(|row| row.get(0)).collect();
        (rows, topic.read().await.len())
    };
    let before = state().await;
    topic.rewind(&shop.namespace).await;
    assert_eq!(topic.lag(&shop.namespace).await, 61);

    shop.start("consumer").await;
    until("the consumer has read it all again", async || topic.lag(&shop.namespace).await == 0)
        .await;
    shop.settle().await;
    assert_eq!(state().await, before);
    assert_eq!(shop.topic("orders.v1.dlq").read().await, []);
}

#[tokio::test]
async fn an_outbox_row_that_commits_after_a_higher_id_is_still_published() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let (late, prompt) = (shop.create_voucher(1).await, shop.create_voucher(1).await);
    let topic = shop.topic("vouchers.v1");

    // The first voucher's event, with the lower id, goes back to being uncommitted. One shard makes them neighbours.
    shop.execute(&format!(
        "UPDATE outbox SET shard = 0;
         CREATE TABLE taken_out AS SELECT * FROM outbox WHERE keys[1] = '{late}';
         DELETE FROM outbox WHERE keys[1] = '{late}'"
    ))
    .await;
    let slow = shop.connect().await;
    slow.batch_execute("BEGIN; INSERT INTO outbox OVERRIDING SYSTEM VALUE SELECT * FROM taken_out")
        .await
        .unwrap();

    shop.start("relay").await;
    assert_eq!(topic.wait_for(1, "voucher.created").await[0].key, prompt);
    shop.settle().await;
    slow.batch_execute("COMMIT").await.unwrap();

    assert!(topic.wait_for(2, "voucher.created").await.iter().any(|event| event.key == late));
}

#[tokio::test]
async fn slow_the_space_of_a_drained_backlog_goes_back_to_the_disk() {
    // On the shared server, another test's open transaction would keep the vacuum from its work.
    let scratch = Scratch::new().unwrap();
    let postgres = Postgres::start(scratch.path(), &[]).await.unwrap();
    let shop = Shop::on(postgres.settings()).await;
    // The relay's own vacuum can leave autovacuum no reason to come.
    shop.execute("ALTER TABLE outbox SET (autovacuum_enabled = false)").await;
    shop.execute(&queue_events(
        "order.paid",
        "SELECT generate_series(1, 100000)::text",
        "'{}'",
        &[],
    ))
    .await;
    let size = async || shop.number("SELECT pg_relation_size('outbox')").await;
    let full = size().await;

    shop.start("relay").await;
    until("the outbox is empty", async || shop.count("outbox").await == 0).await;
    // The relay first rests 20 times as long as its vacuum took, which is long on a busy machine.
    let has_shrunk = async || (size().await < full / 100).then_some(());
    within(Duration::from_secs(400), "its file has shrunk", has_shrunk).await;
}

#[tokio::test]
async fn the_consumers_guard_stops_an_oversell_that_a_tampered_quota_let_in() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(10).await;
    shop.execute("UPDATE quota SET free = free + 5, version = version + 1").await;
    shop.redis_catches_up(&voucher).await;

    let winners = shop.rush(&voucher, &buyers(0..50)).await.winners();
    assert_eq!(winners.len(), 15);

    let parked = eventually("five reservations are dead letters", async || {
        let letters = shop.topic("orders.v1.dlq").read().await;
        let keys: std::collections::BTreeSet<_> =
            letters.into_iter().map(|letter| letter.key).collect();
        (keys.len() >= 5).then_some(keys)
    })
    .await;
    let confirmed = shop.confirmed_orders(&voucher).await;
    assert_eq!((confirmed.len(), parked.len()), (10, 5));
    assert!(confirmed.values().all(|order| !parked.contains(order)));
    assert_eq!(shop.number("SELECT stock FROM voucher_stock").await, 0);
    shop.run(&["audit"]).await.expect_code(1).expect_text(&voucher);
}

#[tokio::test]
async fn slow_reservations_lost_with_a_topic_that_is_replaced_at_once_are_still_confirmed() {
    let shop = Shop::migrated().await;
    let [_, _, consumer] = shop.start_all(["api", "relay", "consumer"]).await;
    let (topic, voucher) = (shop.topic("orders.v1"), shop.create_voucher(500).await);
    shop.rush(&voucher, &buyers(0..200)).await;
    shop.settle().await;

    // Frozen, the consumer never sees the topic missing, and its offsets are far past the new one's end.
    consumer.signal(Signal::SIGSTOP);
    shop.rush(&voucher, &buyers(200..210)).await;
    shop.execute("DELETE FROM outbox").await;
    topic.delete().await;
    shop.run(&["migrate"]).await.expect_code(0);
    consumer.signal(Signal::SIGCONT);
    shop.rush(&voucher, &buyers(210..220)).await;

    shop.start("reconciler").await;
    shop.settle().await;
    assert_eq!(shop.count("orders").await, 220);
}

#[tokio::test]
async fn a_purchase_whose_commit_goes_unanswered_is_unknown_and_a_repeat_finds_out() {
    let (shop, proxy) =
        (Shop::migrated().await, Proxy::before(&shared_servers().await.postgres).await);
    shop.start_with("api", &[("SECKILL_DATABASE_URL", &proxy.url)]).await;
    let voucher = shop.create_voucher(5).await;
    for (user, commits, silent) in
        [("ann", true, false), ("bob", false, false), ("cat", true, true), ("dan", false, true)]
    {
        let _armed = proxy.spoil(user, Mishap { commits, silent });
        shop.buy(&voucher, user).await.expect_problem(503, "outcome_unknown");
        let repeat = shop.buy(&voucher, user).patiently().await;
        assert_eq!(repeat.kind(), if commits { "already_ordered" } else { "accepted" });
    }
    assert_eq!(shop.count("reservations").await, 4);
    shop.audit().await;
}
