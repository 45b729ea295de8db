//! `seckill check` and the roles say what is wrong now, and no longer once it is mended.

use seckill_sandbox::{Kafka, Postgres, Redis, Scratch};
use serde_json::json;

use crate::support::{Shop, until};

#[tokio::test]
async fn check_names_a_missing_role_and_a_coming_sale_that_would_not_sell() {
    let shop = Shop::unmigrated(Vec::new()).await;
    let unmigrated = shop.run(&["check"]).await.expect_code(1);
    unmigrated.expect_text("the schema is missing").expect_text("Roles: not examined");
    shop.run(&["migrate"]).await.expect_code(0);
    let [api, _, consumer, _] = shop.start_all(["api", "relay", "consumer", "reconciler"]).await;
    let (past, future) = ("2001-01-01T00:00:00Z", "2101-01-01T00:00:00Z");
    for terms in [
        json!({ "id": "fine", "total": 1, "starts_at": future }),
        json!({ "id": "draft", "total": 1, "paused": true }),
        json!({ "id": "interrupted", "total": 2, "starts_at": past }),
    ] {
        shop.create_voucher_with(terms).await;
    }
    shop.buy("interrupted", "ann").await.expect(202);
    api.api().edit("interrupted", json!({ "paused": true })).await.expect(200);
    shop.run(&["check"]).await.expect_code(0).expect_text("Nothing needs mending.");

    consumer.kill();
    for terms in [
        json!({ "id": "coming", "total": 1, "starts_at": future, "paused": true }),
        json!({ "id": "missed", "total": 1, "starts_at": past, "paused": true }),
        json!({ "id": "empty", "total": 0, "starts_at": future }),
    ] {
        shop.create_voucher_with(terms).await;
    }
    let report = shop.run(&["check"]).await.expect_code(1);
    report
        .expect_text("no consumer is ready")
        .expect_text(&format!("coming, with its start at {future}, is still paused"))
        .expect_text(&format!("missed, with its start at {past}, is still paused"))
        .expect_text(&format!("empty, with its start at {future}, has no units"))
        .expect_text("Found 4 faults");
}

#[tokio::test]
async fn slow_a_setting_that_goes_wrong_later_is_named_until_it_is_mended() {
    let scratch = Scratch::new().unwrap();
    let redis =
        Redis::start(&scratch.path().join("redis"), &[("maxmemory", "100mb")]).await.unwrap();
    let postgres = Postgres::start(&scratch.path().join("postgres"), &[]).await.unwrap();
    let shop = Shop::on([redis.settings(), postgres.settings()].concat()).await;
    let (serve, topic) = (shop.start("serve").await, shop.topic("orders.v1"));
    let expect_warnings = async |count: f64| {
        until(&format!("each server has {count} warnings"), async || {
            serve.metrics().await.values("seckill_server_warnings", &[]) == [count; 3]
        })
        .await;
        serve.ops().get("/readyz").await.body["warnings"].take()
    };
    let set = async |policy: &str, vacuum: &str, segment_ms: &str| {
        redis.command(&["CONFIG", "SET", "maxmemory-policy", policy]).await.unwrap();
        postgres.sql(&format!("ALTER SYSTEM SET autovacuum = {vacuum}")).await.unwrap();
        postgres.sql("SELECT pg_reload_conf()").await.unwrap();
        topic.configure("segment.ms", segment_ms).await;
    };
    assert_eq!(expect_warnings(0.).await, json!([]));

    set("allkeys-lru", "off", "604800000").await;
    let warnings = expect_warnings(1.).await.to_string();
    let report = shop.run(&["check"]).await.expect_code(1).stdout;
    for finding in ["allkeys-lru", "autovacuum off", "segment.ms=604800000"] {
        assert!(warnings.contains(finding) && report.contains(finding), "{warnings}\n{report}");
    }

    set("noeviction", "on", "15120000").await;
    assert_eq!(expect_warnings(0.).await, json!([]));
    shop.run(&["check"]).await.expect_code(0);
}

#[tokio::test]
async fn slow_serve_is_ready_and_degraded_while_kafka_is_down_and_check_says_so() {
    let scratch = Scratch::new().unwrap();
    let kafka = Kafka::start(scratch.path(), &[]).await.unwrap();
    let shop = Shop::on(kafka.settings()).await;
    let running = shop.start("serve").await;
    let voucher = shop.create_voucher(5).await;

    kafka.kill().await;
    let started = shop.start("serve").await;
    let check = shop.spawn(&["check"], &[]);
    for (serve, user) in [(&running, "ann"), (&started, "bob")] {
        serve.api().buy(&voucher, user).patiently().await.expect(202);
        until("it is degraded", async || {
            let readiness = serve.ops().get("/readyz").await.expect(200);
            readiness.body["degraded"].to_string().contains("relay kafka: Kafka failed")
        })
        .await;
    }
    check.finished().await.expect_code(1).expect_text("Kafka failed").expect_text("Postgres: ok");
}
