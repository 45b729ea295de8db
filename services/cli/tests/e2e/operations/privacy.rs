//! An erasure cannot reach traces and logs, so no user id gets into them.

use serde_json::json;

use crate::support::{Collector, Event, Shop, token, until};

const USER: &str = "4915112345678";

#[tokio::test]
async fn no_span_and_no_log_line_has_a_user_id() {
    let collector = Collector::start().await;
    let everything =
        vec![("OTEL_TRACES_SAMPLER", "always_on".into()), ("SECKILL_LOG", "debug".into())];
    let shop = Shop::on([collector.settings(), everything].concat()).await;
    let serve = shop.start("serve").await;
    let api = serve.api();
    let voucher = shop.create_voucher(5).await;

    // An error of Postgres quotes the row.
    shop.execute("ALTER TABLE orders ADD CONSTRAINT out_of_order CHECK (false)").await;
    shop.buy(&voucher, USER).await.expect(202);
    serve.logged("out_of_order").await;
    shop.execute("ALTER TABLE orders DROP CONSTRAINT out_of_order").await;
    // An error of the JSON parser quotes the value.
    let topic = shop.topic("orders.v1");
    let good = topic.wait_for(1, "order.reserved").await.remove(0);
    let payload = format!(r#"{{"user_id": {USER}}}"#).into();
    topic.produce(&[Event { payload, ..good }]).await;
    serve.logged("made dead letters").await;
    // An entry's key ends in the id.
    let line = shop.create_voucher_with(json!({ "total": 0, "line": "waitlist" })).await;
    shop.queue(&line, &[USER]).await;
    // So do these paths, one of which is mistyped.
    let block = format!("/v1/blocked-users/{USER}");
    assert!(api.put(&block).by_admin().json(&json!({})).await.status < 300);
    assert!(api.delete(&block).by_admin().await.status < 300);
    api.get(&format!("/v1/orders?user_id={USER}"))
        .bearer(&token("desk", "seckill:support"))
        .await
        .expect(200);
    api.post(&format!("/v1/user/{USER}/erase")).by_admin().await.expect(404);
    shop.settle().await;
    api.post(&format!("/v1/users/{USER}/erase")).by_admin().patiently().await.expect(200);
    shop.settle().await;
    serve.stop().await;

    let spans = || format!("{:?}", collector.spans());
    until("the spans arrive", async || spans().contains("POST /v1/users/{user_id}/erase")).await;
    assert!(spans().contains(&format!("/v1/vouchers/{voucher}/orders")), "a path lost its voucher");
    assert!(spans().contains("out_of_order") && spans().contains("seckill.entry.joined"));
    let leaks: Vec<_> =
        collector.spans().into_iter().filter(|span| format!("{span:?}").contains(USER)).collect();
    assert_eq!(leaks, []);
    let logs = shop.logs();
    assert_eq!(logs.lines().find(|line| line.contains(USER)), None);
}
