//! Measures how long wins wait for their confirmation when one of three brokers is killed.

use std::time::Duration;

use seckill_sandbox::{KafkaCluster, Scratch};

use crate::support::{Shop, until};

const BUYERS_A_ROUND: usize = 200;
const BUYER_PAUSE: Duration = Duration::from_millis(100);

/// Killing each broker in turn also hits the controller and the group's coordinator.
#[tokio::test]
#[ignore = "a measurement that needs a quiet machine; docs/servers.md has its command"]
async fn how_long_confirmations_wait() {
    let scratch = Scratch::new().unwrap();
    let kafka = KafkaCluster::start(scratch.path()).await.unwrap();
    let shop = Shop::on(kafka.settings()).await;
    let properties = std::env::var("SECKILL_KAFKA_PROPERTIES").unwrap_or_default();
    let serve = shop.start_with("serve", &[("SECKILL_KAFKA_PROPERTIES", &properties)]).await;
    for (index, broker) in kafka.brokers().iter().enumerate() {
        let topic = shop.topic("orders.v1");
        until("every replica is in sync", async || topic.is_in_sync().await).await;
        let voucher = shop.create_voucher(1_000).await;
        shop.confirmed_order(&voucher, "first").await;
        let led = topic.leaders().await.iter().filter(|id| **id as usize == index + 1).count();

        broker.kill().await;
        for buyer in 0..BUYERS_A_ROUND {
            shop.buy(&voucher, &format!("buyer-{buyer}")).patiently().await.expect(202);
            tokio::time::sleep(BUYER_PAUSE).await;
        }
        shop.settle().await;
        let longest = format!(
            "SELECT (extract(epoch FROM max(confirmed_at - created_at)) * 1000)::bigint
             FROM order_details WHERE voucher_id = '{voucher}'"
        );
        let longest_ms = shop.number(&longest).await;
        println!("broker {} led {led} partitions; the longest wait: {longest_ms} ms", index + 1);
        broker.restart().await.unwrap();
    }
    println!("{}", serve.log());
}
