//! The fault that the Sentinel topology exists to stage really happens.

use seckill_sandbox::{RedisSentinel, Scratch};

#[tokio::test]
async fn slow_a_fail_over_with_replication_cut_loses_the_latest_writes() {
    let scratch = Scratch::new().unwrap();
    let redis = RedisSentinel::start(scratch.path(), None).await.unwrap();
    let primary = redis.primary().await.unwrap();
    primary.command(&["SET", "key", "old"]).await.unwrap();
    for replica in redis.replicas().await.unwrap() {
        for _ in 0..1_000 {
            if replica.command(&["GET", "key"]).await.is_ok_and(|value| value == "old") {
                break;
            }
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    }

    redis.cut_replication().await.unwrap();
    primary.command(&["SET", "key", "new"]).await.unwrap();
    redis.fail_over().await.unwrap();
    redis.heal().await.unwrap();

    for node in redis.nodes() {
        assert_eq!(node.command(&["GET", "key"]).await.unwrap(), "old");
    }
}
