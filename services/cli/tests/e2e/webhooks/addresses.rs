//! Where a delivery may go. The rule's own tests have the addresses that are not on loopback.

use std::io::ErrorKind;
use std::process::Command;

use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use super::{listen, migrated, publish};
use crate::support::{ALLOW_LOOPBACK, Receiver, eventually, repository};

const ALLOW_NOTHING: (&str, &str) = (ALLOW_LOOPBACK.0, "");

#[tokio::test]
async fn loopback_is_refused_when_it_is_saved_and_again_at_each_connection() {
    let shop = migrated().await;
    shop.start_all(["api", "relay"]).await;
    let strict = shop.start_with("api", &[ALLOW_NOTHING]).await.api();
    let receiver = Receiver::start().await;
    // `localhost` may also mean ::1, so the port is taken there too, if the machine has that address.
    let port = receiver.url.parse::<reqwest::Url>().unwrap().port().unwrap();
    let twin = std::net::TcpListener::bind(("::1", port));
    assert!(!twin.as_ref().is_err_and(|error| error.kind() == ErrorKind::AddrInUse));
    let mut webhooks = Vec::new();
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        let url = receiver.url.replace("127.0.0.1", host);
        let webhook = shop.add_webhook(&url, &[]).await;
        let path = format!("/v1/webhooks/{}", webhook.id);
        for call in [strict.post("/v1/webhooks"), strict.patch(&path)] {
            let refusal = call.by_admin().json(&json!({ "url": url })).await;
            assert!(refusal.text.contains("SECKILL_WEBHOOK_ALLOW"), "{host}: {}", refusal.text);
            assert_eq!(refusal.expect_problem(422, "invalid_request").field("field"), "url");
        }
        webhooks.push(webhook);
    }

    let notifier = shop.start_with("notifier", &[ALLOW_NOTHING]).await;
    publish(&shop, 1).await;
    for webhook in &webhooks {
        webhook.fails_with("SECKILL_WEBHOOK_ALLOW does not list").await;
    }
    notifier.stop().await;
    assert_eq!(receiver.call_count(), 0);
    // The mapped address is left out, since a machine may have no IPv6.
    webhooks.pop().unwrap().call("DELETE", "").await.expect(204);
    shop.start("notifier").await;
    receiver.is_called(3).await;
}

#[tokio::test]
async fn neither_a_redirect_nor_a_proxy_variable_leads_elsewhere() {
    let shop = migrated().await;
    let elsewhere = Receiver::start().await;
    let proxy = elsewhere.url.trim_end_matches("/hook");
    let variables =
        [("http_proxy", proxy), ("HTTP_PROXY", proxy), ("no_proxy", ""), ("NO_PROXY", "")];
    shop.start_with("serve", &variables).await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    let target = elsewhere.url.clone();
    receiver.behaves(move |_| Some(Redirect::temporary(&target).into_response()));
    publish(&shop, 1).await;
    webhook.fails_with("307 Temporary Redirect, and redirects are not followed").await;
    assert_eq!(elsewhere.call_count(), 0);
}

#[tokio::test]
async fn an_https_endpoint_needs_a_certificate_that_is_trusted() {
    let shop = migrated().await;
    let [_, _, wary] = shop.start_all(["api", "relay", "notifier"]).await;
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (certificate, key) = (shop.dir().join("certificate.pem"), shop.dir().join("key.pem"));
    std::fs::write(&certificate, issued.cert.pem()).unwrap();
    std::fs::write(&key, issued.signing_key.serialize_pem()).unwrap();
    let mut command = Command::new("python3");
    command.arg(repository().join("services/cli/tests/e2e/webhooks/tls_receiver.py"));
    command.args([&certificate, &key]);
    let server = shop.adopt("python", command);
    let url =
        eventually("it listens", async || Some(server.stdout().split_once('\n')?.0.to_owned()));
    let webhook = shop.add_webhook(&url.await, &[]).await;

    publish(&shop, 1).await;
    webhook.fails_with("certificate").await;
    wary.stop().await;
    shop.start_with("notifier", &[("SSL_CERT_FILE", certificate.to_str().unwrap())]).await;
    webhook.shows(json!({ "state": "active", "retrying": 0 })).await;
    server.logged("\"POST / HTTP/1.1\" 204").await;
}
