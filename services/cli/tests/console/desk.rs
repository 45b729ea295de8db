//! Support.

use serde_json::{Value, json};

use crate::stage::{SUPPORT, Stage};

#[tokio::test]
async fn one_box_finds_a_customer_an_order_a_payment_and_a_code() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    let (order, code) = stage.paid_order("coffee", "王 a/b+c", 2).await;
    let late = stage.confirmed_order("coffee", "coffee").await;
    stage.api().step(&late, "cancel").by("coffee").await.expect(200);
    stage.api().pay(&late, "too-late").await.expect_problem(409, "order_cancelled");
    let tom = stage.signed_in("tom", SUPPORT).await;

    let sloppy = code.to_lowercase().replace('-', " ");
    for text in [&format!(" {} ", order.to_uppercase()), "pay-王 a/b+c", &sloppy] {
        tom.go("orders").await;
        tom.search(text).await;
        tom.sees("2 × Coffee Paid 2 of 2 can still be used.").await;
        assert_eq!(tom.path().await, format!("orders/{order}"));
    }
    tom.search("too-late").await;
    tom.sees("The customer has paid 9.90 CNY for nothing: the payment too-late came").await;
    tom.search("coffee").await;
    tom.sees("Customer coffee Voucher Coffee").await;
    tom.search("COFF").await;
    tom.sees("2 of 10 sold").await;
    tom.search("Coffee").await;
    tom.press("coffee").await;
    tom.sees("The customer has paid 9.90 CNY for nothing").await;
    tom.search("3467-9ACD-EFHJ-KMNP").await;
    tom.sees("Nothing was found.").await;

    tom.search("王 a/b+c").await;
    tom.sees("A customer with 1 order").await;
    tom.sees("Payment Coffee 2 19.80 CNY pay-王 a/b+c").await;
    let record: Value =
        serde_json::from_str(&tom.download("Download the whole record").await).unwrap();
    assert_eq!(record["orders"][0]["id"], order);
}

#[tokio::test]
async fn support_does_what_its_scope_allows_and_the_story_tells_it() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    let (unpaid, (paid, code)) =
        (stage.confirmed_order("coffee", "bob").await, stage.paid_order("coffee", "ann", 2).await);
    let tom = stage.signed_in("tom", SUPPORT).await;
    for of_admins in ["New voucher", "Halt the shop", "Webhooks", "Tills"] {
        tom.lacks(of_admins).await;
    }

    tom.go(&format!("orders/{unpaid}")).await;
    let before = stage.order(&unpaid).await["pay_by"].clone();
    tom.press("Give more time").await;
    let usual = tom.value("New deadline").await;
    tom.fill("New deadline", "2020-01-01T00:00").await;
    tom.press("Give this time").await;
    assert!(tom.error("New deadline").await.contains("after the present deadline"));
    tom.fill("New deadline", &usual).await;
    tom.press("Give this time").await;
    tom.sees("Got a new deadline to pay").await;
    assert!(stage.order(&unpaid).await["pay_by"].as_str() > before.as_str());
    tom.press("Cancel the order").await;
    tom.sees("1 unit goes back on sale at once. This cannot be undone.").await;
    tom.press("Cancel the order").await;
    tom.sees("It was cancelled").await;
    assert_eq!(stage.order(&unpaid).await["status"], "cancelled");

    stage.redeem(&code, "bund", 1).await.expect(201);
    tom.go(&format!("orders/{paid}")).await;
    tom.sees("Used at a till Undo 1 unit · 9.90 CNY · store bund").await;
    tom.lacks("Refund").await;
    tom.press("Undo").await;
    tom.fill("Reason", "Out of beans").await;
    tom.press("Undo the use").await;
    tom.sees("2 of 2 can still be used.").await;
    tom.sees("Used at a till 1 unit").await;
    tom.press("Show the code").await;
    tom.press("Show the code").await;
    assert_eq!((tom.read(".secret code").await, tom.qr_code().await), (code.clone(), code.clone()));
    tom.press("Done").await;
    tom.press("New code").await;
    tom.press("Replace the code").await;
    let new_code = tom.read(".secret code").await;
    stage.redeem(&code, "bund", 1).await.expect_problem(404, "code_not_found");
    stage.redeem(&new_code, "bund", 1).await.expect(201);
    tom.press("Done").await;
    let story = tom.read(".timeline").await;
    let steps = [
        "Won in the sale",
        "Paid",
        "Used at a till",
        "Reason: Out of beans",
        "Staff looked at the code",
        "Got a new code",
    ];
    assert!(steps.map(|step| story.find(step).unwrap()).is_sorted(), "{story}");

    tom.go(&format!("orders/{paid}/refund")).await;
    tom.sees("You may not do this").await;
}
