//! A partition without a leader delays only the orders that belong to it.

use std::collections::BTreeSet;

use seckill_sandbox::{KafkaCluster, Scratch};

use crate::support::{Event, Shop, buyers, until};

#[tokio::test]
async fn slow_a_leaderless_partition_holds_up_no_other() {
    let scratch = Scratch::new().unwrap();
    let kafka = KafkaCluster::start(scratch.path()).await.unwrap();
    let mut settings = kafka.settings();
    // Each broker then has the only copy of one partition of each topic.
    settings.extend([
        ("SECKILL_KAFKA_REPLICATION", "1".into()),
        ("SECKILL_KAFKA_MIN_INSYNC_REPLICAS", "1".into()),
    ]);
    let shop = Shop::on(settings).await;
    let (topic, letters) = (shop.topic("orders.v1"), shop.topic("orders.v1.dlq"));
    let [_, relay, consumer] = shop.start_all(["api", "relay", "consumer"]).await;
    let voucher = shop.create_voucher(200).await;
    shop.rush(&voucher, &buyers(0..30)).await;
    shop.settle().await;

    // The bad message gets a key whose partition of the dead letters will have no leader.
    let (leaders, letter_leaders) = (topic.leaders().await, letters.leaders().await);
    let (lost, healthy) = (0, 1);
    let broker = &kafka.brokers()[usize::try_from(leaders[lost] - 1).unwrap()];
    let letterless = letter_leaders.iter().position(|leader| *leader == leaders[lost]).unwrap();
    let mut earlier = topic.read().await.into_iter();
    let good = earlier.find(|event| event.partition as usize == letterless).unwrap();
    let bad = Event { payload: b"{".into(), ..good };
    broker.stop().await;
    until("the partition has no leader", async || topic.leaders().await[lost] < 0).await;

    // A relay that waited for the partition would report a timeout, and not be ready.
    let late = shop.rush(&voucher, &buyers(30..120)).await.winners();
    for role in [&relay, &consumer] {
        role.logged("has no leader").await;
        until("the role is ready, and names the partition", async || {
            let readiness = role.ops().get("/readyz").await;
            let degraded = readiness.body["degraded"].to_string();
            readiness.status == 200 && degraded.contains(&format!("partition 0 of {}", topic.name))
        })
        .await;
    }
    let unconfirmed = "SELECT id::text FROM order_states WHERE status = 'reserved'";
    let mut waiting = BTreeSet::<String>::new();
    until("only unpublished orders wait", async || {
        waiting = shop.query(unconfirmed).await.iter().map(|row| row.get(0)).collect();
        waiting.len() < 60 && shop.count("outbox").await == waiting.len() as i64
    })
    .await;

    let reconciler = shop.start("reconciler").await;
    until("the lag of the other partitions is reported", async || {
        !reconciler.metrics().await.values("seckill_consumer_lag", &[]).is_empty()
    })
    .await;
    topic.produce_to(Some(healthy), &[bad]).await;
    consumer.logged("made dead letters").await;

    broker.restart().await.unwrap();
    shop.settle().await;
    let events = topic.read().await.into_iter();
    let of_lost = events.filter(|event| event.partition == 0).map(|event| event.key);
    let of_lost: BTreeSet<_> = of_lost.filter(|key| late.values().any(|id| id == key)).collect();
    assert!(!waiting.is_empty() && waiting == of_lost, "{waiting:?} waited, not {of_lost:?}");
    shop.audit().await;
}
