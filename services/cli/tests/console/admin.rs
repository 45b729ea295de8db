//! What only an admin does.

use serde_json::json;

use crate::{
    stage::{ADMIN, Stage},
    support::{Receiver, eventually},
};

#[tokio::test]
async fn an_order_is_refunded_in_part_and_whole_and_another_is_given() {
    let stage = Stage::open().await;
    stage.coffee(json!({ "total": 4 })).await;
    let (order, code) = stage.paid_order("coffee", "ann", 3).await;
    let mei = stage.signed_in("mei", "seckill:admin seckill:pay").await;
    mei.go(&format!("orders/{order}")).await;
    mei.press("Refund").await;
    mei.fill("How much?", "1 unit, 9.90\u{a0}CNY").await;
    mei.press("Put the units back on sale").await;
    mei.press("Record the refund").await;
    mei.sees("Now return 9.90 CNY of the payment pay-ann").await;
    let stored = stage.order(&order).await;
    assert_eq!(
        json!([stored["status"], stored["refunded"], stored["written_off"]]),
        json!(["paid", 1, 1])
    );

    // The page has promised two units' money, and one is used before the button is pressed.
    mei.press("Refund").await;
    let used = stage.redeem(&code, "bund", 1).await.expect(201).field("id");
    mei.press("Record the refund").await;
    mei.sees("That is more than the 1 that is left.").await;
    stage.api().post(&format!("/v1/redemptions/{used}/undo")).by_admin().await.expect(200);
    mei.go(&format!("orders/{order}/refund")).await;
    mei.press("Record the refund").await;
    mei.sees("It was refunded").await;

    mei.press("Give an order").await;
    assert_eq!(mei.value("User id").await, "ann");
    mei.fill("Reason", "Goodwill").await;
    mei.press("Give the order").await;
    mei.sees("Given by staff Reason: Goodwill").await;
    mei.press("Record a payment").await;
    mei.fill("Payment reference", "cash-1").await;
    mei.press("Record the payment").await;
    mei.sees("1 of 1 can still be used.").await;
    mei.go("sales/coffee/grant?user=ann").await;
    mei.fill("Reason", "Once more").await;
    mei.press("Give the order").await;
    mei.sees("This customer already has an order for this voucher.").await;
    stage.audit().await;
}

#[tokio::test]
async fn a_customer_is_blocked_and_then_erased_and_a_blocked_colleague_is_shut_out() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    stage.coffee(json!({ "id": "tea" })).await;
    let ((paid, _), unpaid) =
        (stage.paid_order("coffee", "ann", 1).await, stage.confirmed_order("tea", "ann").await);
    let (mei, tom) = (stage.signed_in("mei", ADMIN).await, stage.by_hand("tom", ADMIN).await);
    mei.go("blocked/add?id=mei").await;
    mei.press("Block the user").await;
    assert_eq!(mei.error("User id").await, "You cannot block yourself.");
    mei.fill("User id", "tom").await;
    mei.press("Block the user").await;
    assert!(tom.get("books").await.expect(403).text.contains("This account is blocked."));

    mei.go("blocked/add?id=tom").await;
    mei.press("Block the user").await;
    assert!(mei.error("User id").await.contains("already blocked"));

    mei.search("ann").await;
    mei.press("Block").await;
    mei.fill("Reason", "A bot").await;
    mei.press("Block the user").await;
    mei.sees("This user is blocked.").await;
    assert_eq!(stage.count("blocks").await, 2);
    mei.press("Erase").await;
    mei.sees(
        "Unpaid orders that are cancelled: 1. Paid or free orders that stay, with no name: 1.",
    )
    .await;
    mei.press("Erase for good").await;
    mei.sees("Lift it first.").await;
    mei.press("Go back").await;
    mei.press("Lift the block").await;
    mei.press("Lift the block").await;
    mei.press("Erase").await;
    mei.press("Erase for good").await;
    mei.sees("The customer is erased from 2 orders. Paid or free orders that stay: 1.").await;
    assert_eq!(stage.order(&unpaid).await["status"], "cancelled");
    mei.go(&format!("orders/{paid}")).await;
    mei.sees("Customer An erased customer").await;
}

#[tokio::test]
async fn a_webhook_is_added_and_its_failures_are_seen_and_sent_again() {
    let (stage, receiver) = (Stage::open().await, Receiver::start().await);
    let mei = stage.signed_in("mei", ADMIN).await;
    mei.press("Webhooks").await;
    mei.press("Add a webhook").await;
    mei.fill("Address", "shop.example/hook").await;
    mei.press("Only some events (with no tick, it gets all)").await;
    mei.press("A voucher is created").await;
    mei.press("Add the webhook").await;
    assert!(mei.error("Address").await.contains("https://"));
    mei.fill("Address", &receiver.url).await;
    mei.press("Add the webhook").await;
    let secret = mei.read(".secret code").await;
    assert!(secret.starts_with("whsec_"));
    mei.press("Done").await;
    mei.sees("Working").await;
    mei.lacks(&secret).await;

    receiver.answers(|event| if event["data"]["id"] == "coffee" { 500 } else { 200 });
    stage.coffee(json!({})).await;
    stage.coffee(json!({ "id": "tea" })).await;
    mei.sees("Being tried again 1 ").await;
    mei.sees("500").await;
    receiver.answers(|_| 200);
    mei.press("Send them again now").await;
    mei.sees("No delivery has failed.").await;
    mei.press("Send a test").await;
    let is_test = |call: &crate::support::Delivery| call.body["type"] == "seckill.webhook.test";
    eventually("the test arrives", async || receiver.calls().into_iter().find(is_test)).await;

    mei.press("Pause").await;
    mei.sees("Its events wait until you resume it").await;
    mei.press("Edit").await;
    mei.press("An order is paid").await;
    let (path, moved) = (
        format!("/v1/{}", mei.path().await.trim_end_matches("/edit")),
        format!("{}/moved", receiver.url),
    );
    stage.api().patch(&path).by_admin().json(&json!({ "url": moved })).await.expect(200);
    mei.press("Save the changes").await;
    mei.sees(&moved).await;
    mei.sees("seckill.order.paid seckill.voucher.created").await;
    mei.press("New secret").await;
    mei.press("Make a new secret").await;
    assert_ne!(mei.read(".secret code").await, secret);
    mei.press("Done").await;
    mei.press("Delete").await;
    mei.press("Delete it").await;
    mei.sees("There is no webhook yet.").await;
    assert!(!stage.logs().contains(&secret));
}
