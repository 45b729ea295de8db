//! The specification's own library, and the manual's receivers, take what the notifier sends.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::json;

use super::{listen, open};
use crate::support::{Api, Delivery, Shop, buyers, eventually, examples_bin, repository};

fn python(script: &str) -> Command {
    let mut command = Command::new(examples_bin().join("python3"));
    command.arg("-B").arg(repository().join(script));
    command
}

/// How many of the calls the PyPI package accepts with each secret.
async fn verified<const N: usize>(
    shop: &Shop,
    calls: &[Delivery],
    secrets: [&str; N],
) -> [usize; N] {
    let deliveries = calls.iter().map(|call| {
        let headers = call.headers.keys().map(|name| (name.as_str(), call.header(name.as_str())));
        json!({ "body": call.text, "headers": headers.collect::<BTreeMap<_, _>>() })
    });
    let file = shop.dir().join("deliveries.json");
    std::fs::write(&file, json!(deliveries.collect::<Vec<_>>()).to_string()).unwrap();
    let mut counts = [0; N];
    for (count, secret) in counts.iter_mut().zip(secrets) {
        let mut command = python("services/cli/tests/e2e/webhooks/verify.py");
        command.arg(&file).arg(secret);
        let output = shop.adopt("python", command).finished().await.expect_code(0).stdout;
        *count = output.trim().parse().unwrap();
    }
    counts
}

#[tokio::test]
async fn standardwebhooks_accepts_every_delivery_and_either_secret_during_a_rotation() {
    let shop = open().await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    let sell = async || {
        let before = receiver.call_count();
        let voucher =
            shop.create_voucher_with(json!({ "name": "半价 ☕ \"tea\"", "total": 10 })).await;
        shop.rush(&voucher, &buyers(0..10)).await;
        // It was created and sold out, and each order was reserved and confirmed.
        receiver.is_called(before + 22).await.split_off(before)
    };
    let rotate = async |terms| {
        webhook.call("POST", "/rotate").json(&terms).await.expect(200).field("secret")
    };

    let before = sell().await;
    let (first, second) = (&webhook.secret, &rotate(json!({})).await);
    assert_eq!(verified(&shop, &before, [first, second]).await, [22, 0]);
    assert_eq!(verified(&shop, &sell().await, [first, second]).await, [22, 22]);
    // Its answer may have been lost, so a second rotation keeps the first secret too.
    let third = &rotate(json!({})).await;
    assert_eq!(verified(&shop, &sell().await, [first, third]).await, [22, 22]);
    let fourth = &rotate(json!({ "keep_old_seconds": 1 })).await;
    shop.execute("SELECT pg_sleep(1)").await;
    webhook.edit(json!({})).await;
    assert_eq!(verified(&shop, &sell().await, [first, third, fourth]).await, [0, 0, 22]);
}

/// `command` prints its URL, and then a line for each change that it stores.
async fn expect_receiver(mut command: Command) {
    let shop = open().await;
    command.current_dir(shop.dir());
    command.env("WEBHOOK_SECRET_FILE", "webhook.secret").env("ORDERS_DB", "orders.sqlite");
    let server = shop.adopt("receiver", command);
    let output = || server.stdout() + &server.log();
    let address = eventually("it listens", async || {
        output().split_once("http://")?.1.split_once([')', '\n'])?.0.parse().ok()
    });
    let example = Api::new(reqwest::Client::builder().no_proxy().build().unwrap(), address.await);
    let keep = |secret: &str| std::fs::write(shop.dir().join("webhook.secret"), secret).unwrap();

    // What another endpoint was sent can be played to it in any order.
    let (recorder, recorded) = listen(&shop, &["order.reserved", "order.paid"]).await;
    let voucher = shop.create_voucher(5).await;
    let order = shop.confirmed_order(&voucher, "王").await;
    recorder.is_called(1).await;
    shop.api().pay(&order, "charge").await.expect(200);
    let calls = recorder.is_called(2).await;
    keep(&recorded.secret);
    let play = |call: &Delivery, text: &str| {
        let names = ["webhook-id", "webhook-timestamp", "webhook-signature", "content-type"];
        let request = example.post("/").body(text);
        names.into_iter().fold(request, |request, name| request.header(name, call.header(name)))
    };
    play(&calls[1], &calls[1].text.replace("paid", "refunded")).await.expect(401);
    example.post("/").body(&*calls[1].text).await.expect(401);
    for call in [&calls[1], &calls[0], &calls[1]] {
        play(call, &call.text).await.expect(204);
    }
    assert_eq!(output().matches(&format!("order {order} is")).count(), 1, "{}", output());
    assert!(output().contains(&format!("order {order} is paid")));

    let webhook = shop.add_webhook(&example.url(), &[]).await;
    keep(&webhook.secret);
    webhook.call("POST", "/rotate").await.expect(200);
    let brief = shop.create_voucher_with(json!({ "total": 1, "pay_within_seconds": 1 })).await;
    let unpaid = shop.buy(&brief, "bob").await.expect(202).field("id");
    let news = format!("order {unpaid} is expired");
    eventually("it hears of the expiry", async || output().find(&news)).await;
    webhook.shows(json!({ "backlog": 0, "last_error": null })).await;
}

#[tokio::test]
async fn the_manuals_python_receiver_works() {
    let mut command = python("docs/examples/receiver.py");
    command.arg("0");
    expect_receiver(command).await;
}

#[tokio::test]
async fn the_manuals_php_receiver_works() {
    let mut command = Command::new("php");
    command.args(["-S", "127.0.0.1:0"]).arg(repository().join("docs/examples/receiver.php"));
    expect_receiver(command).await;
}
