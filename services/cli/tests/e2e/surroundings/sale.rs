//! What the tests of the manual's set-ups share: its text, and a sale that uses every part of seckill.

use serde_json::json;

use crate::support::{ALLOW_LOOPBACK, Event, Receiver, Shop, buyers, read_repository, until};

pub fn manual() -> String {
    read_repository("docs/servers.md")
}

/// The manual's first block of code in `language`.
pub fn block(language: &str) -> String {
    let manual = manual();
    let (_, rest) = manual.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

/// Runs the roles and the commands with `settings`, and asserts that no server refused them anything.
/// The test itself goes on looking through the shop's own settings.
pub async fn run_whole_sale(shop: &Shop, settings: &[(&str, &str)]) {
    let serve = shop.start_with("serve", &[settings, &[ALLOW_LOOPBACK]].concat()).await;
    let (api, voucher) = (serve.api(), shop.create_voucher(20).await);
    let answers = shop.rush(&voucher, &buyers(0..60)).await;
    shop.settle().await;
    shop.redis_catches_up(&voucher).await;
    let orders: Vec<String> = answers.winners().into_values().collect();
    assert_eq!(orders.len(), 20);

    let (receiver, mut statuses) = (Receiver::start().await, [500].into_iter());
    receiver.answers(move |_| statuses.next().unwrap_or(204));
    shop.add_webhook(&receiver.url, &["order.paid"]).await;
    api.pay(&orders[0], "first").patiently().await.expect(200);
    api.step(&orders[0], "refund").by_admin().patiently().await.expect(200);
    api.step(&orders[1], "cancel").by_admin().patiently().await.expect(200);
    api.edit(&voucher, json!({ "total": 25 })).patiently().await.expect(200);
    assert!(api.put("/v1/blocked-users/bot").by_admin().json(&json!({})).await.status < 300);
    assert!(api.delete("/v1/blocked-users/bot").by_admin().await.status < 300);
    let brief = shop.create_voucher_with(json!({ "total": 1, "pay_within_seconds": 1 })).await;
    let unpaid = shop.buy(&brief, "ann").patiently().await.expect(202).field("id");
    shop.order_becomes(&unpaid, "expired").await;

    let run = async |command: &[&str]| shop.run_with(command, settings).await.expect_code(0);
    let topic = shop.topic("orders.v1");
    topic.produce(&[Event::default()]).await;
    serve.logged("made dead letters").await;
    run(&["dlq", "discard"]).await.expect_text("1 discarded");
    run(&["resync"]).await;
    shop.buy(&voucher, "late").patiently().await.expect(202);
    shop.settle().await;
    shop.redis_catches_up(&voucher).await;
    let audit = run(&["audit", "--json"]).await.json();
    assert_eq!(audit["skipped"], json!([]));

    receiver.accepts(1).await;
    let flawless = json!({ "ready": true, "reasons": [], "degraded": [], "warnings": [] });
    until("every task works", async || serve.ops().get("/readyz").await.body == flawless).await;
    serve.stop().await;
    let logs = shop.logs().to_lowercase();
    for refusal in ["permission", "noperm", "authorization failed", "prepared statement"] {
        assert!(!logs.contains(refusal), "{logs}");
    }
}
