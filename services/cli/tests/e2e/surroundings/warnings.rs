//! A role names what is wrong with how Redis and Kafka are set up, and sells all the same.

use seckill_sandbox::{Redis, Scratch};

use crate::support::{Role, Shop, until};

async fn expect_warning(role: &Role, text: &str) {
    role.logged(text).await;
    until(&format!("it is ready, and warns of {text}"), async || {
        let readiness = role.ops().get("/readyz").await;
        readiness.status == 200 && readiness.body["warnings"].to_string().contains(text)
    })
    .await;
}

#[tokio::test]
async fn a_redis_that_evicts_is_named_also_if_it_was_down_at_the_start() {
    let scratch = Scratch::new().unwrap();
    let evicting = [("maxmemory", "100mb"), ("maxmemory-policy", "volatile-lru")];
    let redis = Redis::start(scratch.path(), &evicting).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    redis.stop().await;
    let api = shop.start("api").await;
    redis.restart().await.unwrap();
    expect_warning(&api, "maxmemory-policy volatile-lru").await;
}

#[tokio::test]
async fn a_redis_login_that_may_not_run_the_scripts_is_named_and_the_sale_goes_on() {
    let scratch = Scratch::new().unwrap();
    let redis = Redis::start(scratch.path(), &[]).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    for (user, rules, warning) in [
        ("scriptless", ["~*", "-@scripting"], "does not run seckill's scripts"),
        ("stranger", ["~other:*", "+ping"], "does not run seckill's scripts on the keys"),
        ("timeless", ["~*", "-time"], "does not let this login run TIME,"),
        ("blind", ["~*", "-info"], "refuses INFO"),
    ] {
        let create = [&["ACL", "SETUSER", user, "on", ">secret", "+@all"], &rules[..]].concat();
        redis.command(&create).await.unwrap();
        let url = format!("redis://{user}:secret@{}", redis.address());
        let api = shop.start_with("api", &[("SECKILL_REDIS_URL", &url)]).await;
        expect_warning(&api, warning).await;
        shop.buy(&shop.create_voucher(1).await, "ann").patiently().await.expect(202);
        api.stop().await;
    }
}

#[tokio::test]
async fn topics_that_can_lose_events_are_named() {
    let shop = Shop::migrated().await;
    let risks = [
        ("orders.v1", "cleanup.policy", "compact"),
        ("vouchers.v1", "retention.ms", "60000"),
        ("orders.v1.dlq", "min.insync.replicas", "2"),
    ];
    for (topic, name, value) in risks {
        let topic = shop.topic(topic);
        topic.configure(name, value).await;
        until("the broker has the setting", async || topic.setting(name).await == value).await;
    }
    let relay = shop.start("relay").await;
    for (topic, name, value) in risks {
        expect_warning(&relay, &format!("{}.{topic} has {name}={value}", shop.namespace)).await;
    }
}
