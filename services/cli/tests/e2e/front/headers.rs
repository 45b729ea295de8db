//! What an answer tells caches, and a caller who stated a preference.

use crate::support::{ALLOW_LOOPBACK, Answer, Receiver, Shop};

#[tokio::test]
async fn an_answer_names_the_wait_that_was_granted() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(2).await);
    let applied = |answer: Answer| {
        answer.headers.get("preference-applied").map(|value| value.to_str().unwrap().to_owned())
    };
    let purchase = api.buy(&voucher, "ann").header("prefer", "respond-async, wait=5").await;
    let order = purchase.field("id");
    assert_eq!(applied(purchase).as_deref(), Some("wait=5"));
    assert_eq!(applied(api.buy(&voucher, "bob").await.expect(202)), None);

    shop.order_becomes(&order, "confirmed").await;
    for (path, prefer, expected) in [
        (format!("/v1/orders/{order}"), "wait=3600", Some("wait=30")),
        (format!("/v1/orders/{order}"), "wait=soon", None),
        ("/v1/orders".into(), "wait=5", None),
    ] {
        let answer = api.get(&path).by("ann").header("prefer", prefer).await.expect(200);
        assert_eq!(applied(answer).as_deref(), expected, "{path} with {prefer}");
    }
}

#[tokio::test]
async fn no_cache_may_keep_a_read() {
    let shop = Shop::on(vec![(ALLOW_LOOPBACK.0, ALLOW_LOOPBACK.1.into())]).await;
    let api = shop.start("api").await.api();
    let voucher = shop.create_voucher(1).await;
    let order = api.buy(&voucher, "ann").await.expect(202).field("id");
    // Only a paid order has a code to read.
    api.pay(&order, "charge").header("prefer", "wait=5").patiently().await.expect(200);
    let draw = shop.create_draw(serde_json::json!({ "total": 1 })).await;
    shop.queue(&draw, &["the-admin"]).await;
    let receiver = Receiver::start().await;
    let webhook = shop.add_webhook(&receiver.url, &[]).await;
    let document = api.get("/openapi.json").await.expect(200).body;
    let paths = document["paths"].as_object().unwrap().iter();
    let reads: Vec<_> =
        paths.filter(|(route, it)| route.starts_with("/v1/") && it.get("get").is_some()).collect();
    assert!(reads.len() >= 6);
    for (route, _) in reads {
        let id = match route.split('/').nth(2) {
            Some("orders") => &order,
            Some("webhooks") => &webhook.id,
            _ => &draw,
        };
        let answer = api.get(&route.replace("{id}", id)).by_admin().await.expect(200);
        assert_eq!(answer.header("cache-control"), "no-store", "{route}");
    }
}
