//! The client properties that providers recommend either work, or are refused by name at the start.

use crate::support::{Shop, until};

const PROPERTIES: &str = "SECKILL_KAFKA_PROPERTIES";

#[tokio::test]
async fn a_win_is_confirmed_with_the_properties_that_providers_recommend() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(10).await;
    let sets = [
        "session.timeout.ms=45000\nmessage.max.bytes=20971520\nacks=all\nenable.idempotence=true\n\
         auto.offset.reset=earliest\nrequest.timeout.ms=60000\nmetadata.max.age.ms=180000",
        "heartbeat.interval.ms=10000\nreconnect.backoff.ms=2000\nreceive.message.max.bytes=1500000\n\
         queue.buffering.max.ms=10\npartition.assignment.strategy=cooperative-sticky",
        "group.protocol=consumer",
    ];
    for (index, properties) in sets.into_iter().enumerate() {
        let extra = [(PROPERTIES, properties)];
        let roles = [shop.spawn(&["relay"], &extra), shop.spawn(&["consumer"], &extra)];
        for role in &roles {
            role.ready().await;
        }
        shop.confirmed_order(&voucher, &format!("buyer-{index}")).await;
        shop.run_with(&["dlq", "list"], &extra).await.expect_code(0);
        for role in roles {
            role.stop().await;
        }
    }
}

#[tokio::test]
async fn properties_that_cannot_work_are_refused_by_name() {
    let shop = Shop::unmigrated(Vec::new()).await;
    for (role, properties, name) in [
        ("relay", "max.in.flight=10", "max.in.flight"),
        ("relay", "retries=0", "retries"),
        ("relay", "linger.ms=5000", "linger.ms"),
        ("relay", "acks=1", "acks"),
        ("relay", "delivery.report.only.error=true", "delivery.report.only.error"),
        ("relay", "ssl.truststore.location=/hunter2", "ssl.truststore.location"),
        ("relay", "sasl.jaas.config=Module required password=\"hunter2\";", "sasl.jaas.config"),
        ("relay", "security.protocol=sasl_ssl", "sasl.mechanism"),
        ("relay", "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER", "OAUTHBEARER"),
        ("relay", "security.protocol=sasl_ssl\nsasl.mechanisms=AWS_MSK_IAM", "AWS_MSK_IAM"),
        ("consumer", "max.poll.interval.ms=1000", "max.poll.interval.ms"),
        ("consumer", "fetch.max.bytes=1000", "fetch.max.bytes"),
        ("consumer", "session.timeout.ms=9000\nheartbeat.interval.ms=9000", "heartbeat.interval"),
        ("consumer", "group.protocol=consumer\nsession.timeout.ms=45000", "session.timeout.ms"),
    ] {
        let refused = shop.run_with(&[role], &[(PROPERTIES, properties)]).await;
        refused.expect_code(2).expect_text(PROPERTIES).expect_text(name);
    }
    assert!(!shop.logs().contains("hunter2"), "{}", shop.logs());
}

#[tokio::test]
async fn a_consumer_that_the_broker_will_not_let_join_says_so_and_is_not_ready() {
    let shop = Shop::migrated().await;
    // Only the broker knows its least session timeout, which is 6 s.
    let consumer = shop.spawn(&["consumer"], &[(PROPERTIES, "session.timeout.ms=2000")]);
    consumer.logged("Invalid session timeout").await;
    until("/readyz gives the cause", async || {
        let readiness = consumer.ops().get("/readyz").await;
        readiness.status == 503 && readiness.text.contains("Invalid session timeout")
    })
    .await;
}
