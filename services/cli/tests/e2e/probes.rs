//! What `/readyz` and the logs tell an operator.

use seckill_sandbox::{Redis, Scratch};

use crate::support::{Shop, buyers, eventually, until};

#[tokio::test]
async fn an_api_without_redis_is_ready_and_says_what_it_lacks() {
    let scratch = Scratch::new().unwrap();
    let redis = Redis::start(scratch.path(), &[]).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    redis.stop().await;
    let api = shop.start("api").await;
    shop.buy(&shop.create_voucher(1).await, "ann").await.expect(202);

    let readiness = api.ops().get("/readyz").await.expect(200);
    assert!(readiness.body["degraded"].to_string().contains("Redis"), "{}", readiness.text);
    api.ops().get("/healthz").await.expect(200);
    assert_eq!(api.metrics().await.sum("seckill_redis_bypassed_total", &[]), 1.0);
}

#[tokio::test]
async fn a_consumer_that_cannot_confirm_is_not_ready_and_parks_nothing() {
    let shop = Shop::migrated().await;
    let [_, _, consumer] = shop.start_all(["api", "relay", "consumer"]).await;
    shop.execute("ALTER TABLE orders ADD CONSTRAINT out_of_order CHECK (false)").await;
    let order = shop.buy(&shop.create_voucher(1).await, "ann").await.expect(202).field("id");

    let unready = async || Some(consumer.ops().get("/readyz").await).filter(|it| it.status == 503);
    assert!(eventually("it is not ready", unready).await.text.contains("out_of_order"));
    let trace = shop.topic("orders.v1").read().await[0].header("traceparent")[3..35].to_owned();
    assert!(consumer.logged("out_of_order").await.contains(&trace));

    shop.execute("ALTER TABLE orders DROP CONSTRAINT out_of_order").await;
    shop.order_becomes(&order, "confirmed").await;
    consumer.ready().await;
    assert_eq!(shop.topic("orders.v1.dlq").read().await, []);
}

#[tokio::test]
async fn a_stopping_api_is_not_ready_and_serves_out_its_grace() {
    let shop = Shop::migrated().await;
    let api = shop.start_with("api", &[("SECKILL_SHUTDOWN_GRACE_MS", "600000")]).await;
    let voucher = shop.create_voucher(1).await;
    api.signal(nix::sys::signal::Signal::SIGTERM);

    until("it is not ready", async || api.ops().get("/readyz").await.status == 503).await;
    assert_eq!(shop.buy(&voucher, "ann").await.expect(202).header("connection"), "close");
}

#[tokio::test]
async fn a_healthy_rush_logs_nothing_for_its_buyers() {
    let shop = Shop::migrated().await;
    let serve = shop.start("serve").await;
    let voucher = shop.create_voucher(200).await;
    shop.expect_sold_out(&voucher, 200, &shop.rush(&voucher, &buyers(0..1_000)).await).await;

    assert_eq!(serve.log_lines().len(), serve.log().lines().count(), "a line is not JSON");
    assert!(serve.log_lines().len() < 10, "{}", serve.log());
}

#[tokio::test]
async fn a_role_names_what_its_postgres_lacks_and_still_starts() {
    let shop = Shop::migrated().await;
    let (schema, url) = (&shop.namespace, shop.setting("SECKILL_DATABASE_URL"));
    shop.execute(&format!(
        "CREATE ROLE {schema}; GRANT USAGE ON SCHEMA {schema} TO {schema};
         GRANT ALL ON ALL TABLES IN SCHEMA {schema} TO {schema}; REVOKE UPDATE ON barrier FROM {schema}"
    ))
    .await;
    let limited = format!("{url}&options=-c%20role%3D{schema}");
    let api = shop.start_with("api", &[("SECKILL_DATABASE_URL", &limited)]).await;
    assert!(api.logged("lacks privileges").await.contains("lacks privileges on barrier\""));

    let with_certificate = format!("{url}&sslcert=me.pem");
    let refused = shop.run_with(&["api"], &[("SECKILL_DATABASE_URL", &with_certificate)]).await;
    refused.expect_code(2).expect_text("sslcert");
}
