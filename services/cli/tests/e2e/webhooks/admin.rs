//! Setting endpoints up, and deleting them.

use std::time::Instant;

use serde_json::{Value, json};

use super::{listen, migrated, open, publish};
use crate::support::{Receiver, until};

#[tokio::test]
async fn bad_fields_are_named_and_the_number_of_endpoints_is_bounded() {
    let shop = migrated().await;
    let api = shop.start("api").await.api();
    let url = Receiver::start().await.url;
    let create = |body: Value| api.post("/v1/webhooks").by_admin().json(&body);
    for (body, field, cause) in [
        (json!({}), "url", "missing"),
        (json!({ "url": url.replace("http://", "") }), "url", "https://HOST/PATH"),
        (json!({ "url": url.replace("http", "ftp") }), "url", "https://HOST/PATH"),
        (json!({ "url": url.clone() + &"x".repeat(2_000) }), "url", "2000 characters"),
        (json!({ "url": url, "types": [] }), "types", "send null"),
        (json!({ "url": url, "types": ["order.paid"] }), "types", "seckill.order.paid"),
    ] {
        let refusal = create(body).await.expect_problem(422, "invalid_request");
        assert!(
            refusal.field("field") == field && refusal.text.contains(cause),
            "{}",
            refusal.text
        );
    }

    let webhook = shop.add_webhook(&format!(" {url}\r\n"), &["order.paid", "order.paid"]).await;
    webhook.shows(json!({ "url": url, "types": ["seckill.order.paid"] })).await;
    assert_eq!(
        webhook.edit(json!({ "paused": true })).await["types"],
        json!(["seckill.order.paid"])
    );
    let edited = webhook.edit(json!({ "types": null })).await;
    assert_eq!((&edited["types"], &edited["state"]), (&Value::Null, &json!("paused")));
    webhook.call("PATCH", "").json(&json!({ "url": null })).await.expect(422);

    let rush = (0..25).map(|_| create(json!({ "url": url })).patiently());
    let answers = futures_util::future::join_all(rush).await;
    assert_eq!(answers.iter().filter(|it| it.kind() == "too_many_webhooks").count(), 6);
    let page = api.get("/v1/webhooks?limit=15").by_admin().await.expect(200);
    let rest =
        api.get(&format!("/v1/webhooks?cursor={}", page.field("next_cursor"))).by_admin().await;
    assert_eq!(page.body["items"][0]["id"], webhook.id);
    assert_eq!(rest.body["items"].as_array().unwrap().len(), 5);
    assert!(!page.text.contains("whsec_"));
}

#[tokio::test]
async fn the_password_in_a_url_is_not_shown_and_its_mask_cannot_be_saved() {
    let shop = migrated().await;
    let api = shop.start("api").await.api();
    let url = Receiver::start().await.url;
    let webhook = shop.add_webhook(&url.replace("//", "//shop:hunter2@"), &[]).await;
    let masked = url.replace("//", "//shop:***@");
    let listed = api.get("/v1/webhooks").by_admin().await.expect(200).body["items"][0].clone();
    for shown in [listed, webhook.read().await, webhook.edit(json!({})).await] {
        assert_eq!(shown["url"], masked);
    }
    let refusal = webhook.call("PATCH", "").json(&json!({ "url": masked })).await.expect(422);
    assert!(refusal.text.contains("the real password"), "{}", refusal.text);
}

#[tokio::test]
async fn a_deleted_endpoint_gets_nothing_more() {
    let shop = open().await;
    let ((deleted, webhook), (kept, _)) = (listen(&shop, &[]).await, listen(&shop, &[]).await);
    let mut statuses = [200, 500].into_iter().cycle();
    deleted.answers(move |_| statuses.next().unwrap());
    publish(&shop, 20).await;
    webhook.fails_with("500").await;

    let traffic = async {
        loop {
            publish(&shop, 2).await;
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    };
    let deletion = async {
        webhook.call("DELETE", "").await.expect(204);
        let answered = Instant::now();
        until("the other endpoint has had events for a while", async || {
            kept.calls().iter().any(|call| call.at.duration_since(answered).as_secs() >= 2)
        })
        .await;
        answered
    };
    let answered =
        tokio::select! { answered = deletion => answered, () = traffic => unreachable!() };
    assert!(deleted.calls().iter().all(|call| call.at < answered));
    assert_eq!(shop.count("webhook_failures").await, 0);
    webhook.call("GET", "").await.expect_problem(404, "webhook_not_found");
}
