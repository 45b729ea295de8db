//! With no setting, topics survive a broker's loss and forget what is past their retention.

use seckill_sandbox::{KafkaCluster, Scratch};

use crate::support::Shop;

#[tokio::test]
async fn slow_topics_get_three_copies_even_while_one_of_three_brokers_is_down() {
    let scratch = Scratch::new().unwrap();
    let kafka = KafkaCluster::start(scratch.path()).await.unwrap();
    kafka.brokers()[2].stop().await;
    let shop = Shop::on(kafka.settings()).await;
    for name in ["orders.v1", "vouchers.v1", "entries.v1", "orders.v1.dlq"] {
        assert_eq!(shop.topic(name).copies().await, [3, 3, 3]);
        assert_eq!(shop.topic(name).setting("min.insync.replicas").await, "2");
    }
}

#[tokio::test]
async fn on_one_broker_a_topic_has_one_copy_and_segments_far_shorter_than_its_retention() {
    let shop = Shop::on(vec![("SECKILL_KAFKA_RETENTION_HOURS", "40".into())]).await;
    let topic = shop.topic("orders.v1");
    assert_eq!(topic.copies().await, [1, 1, 1]);
    for (name, value) in
        [("min.insync.replicas", "1"), ("retention.ms", "144000000"), ("segment.ms", "3600000")]
    {
        assert_eq!(topic.setting(name).await, value, "{name}");
    }
}
