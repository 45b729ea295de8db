//! A unit is redeemed at most once, and a till can always ask again.

use futures_util::future::join_all;
use serde_json::json;

use super::steps::{at_till, expect_clean_audit, paid, redeem, refund};
use crate::support::{Shop, token};

/// A voucher, and the code of a paid order for its three units.
async fn three_units(shop: &Shop) -> (String, String) {
    let voucher = shop.create_voucher_with(json!({ "total": 3, "max_quantity": 3 })).await;
    let (_, code) = paid(shop, &voucher, "ann", 3).await;
    (voucher, code)
}

#[tokio::test]
async fn a_hundred_tills_that_present_one_code_for_three_units_make_three_redemptions() {
    let shop = Shop::open().await;
    shop.start("api").await;
    let ((_, code), apis) = (three_units(&shop).await, shop.apis());
    let present = |number: usize| {
        let request = json!({ "code": code, "reference": number, "quantity": 1 });
        at_till(&apis[number % 2], &format!("till-{number}"), request).patiently()
    };

    let answers = join_all((0..100).map(present)).await;

    let served = answers.iter().filter(|answer| answer.kind() == "accepted");
    let mut counts: Vec<_> = served.map(|it| it.body["order"]["redeemed"].as_i64()).collect();
    counts.sort_unstable();
    assert_eq!(counts, [1, 2, 3].map(Some));
    assert_eq!(answers.iter().filter(|answer| answer.kind() == "already_redeemed").count(), 97);
    for (first, again) in answers.iter().zip(join_all((0..100).map(present)).await) {
        assert_eq!(first.body, again.body);
    }
    assert_eq!(shop.redemptions().await, 3);
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn two_tills_with_the_same_reference_are_two_redemptions() {
    let shop = Shop::open().await;
    let ((_, code), api) = (three_units(&shop).await, shop.api());
    let present = |till, quantity: Option<i32>| {
        at_till(&api, till, json!({ "code": code, "reference": 17, "quantity": quantity }))
    };
    let north = present("north", Some(1)).await.expect(201);
    let south = present("south", None).await.expect(201);
    assert_eq!(south.body["quantity"], 2);
    present("east", None).await.expect_problem(409, "already_redeemed");
    assert_eq!(present("north", None).await.expect(200).body, north.body);
    assert_eq!(present("south", None).await.expect(200).body, south.body);
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_till_that_lost_its_answer_repeats_its_reference_and_hears_the_same() {
    let shop = Shop::open().await;
    let ((_, code), api) = (three_units(&shop).await, shop.api());
    let request = || redeem(&api, &code, "receipt-1", Some(1)).patiently();
    let at_once = join_all((0..10).map(|_| request())).await;
    assert_eq!(at_once.iter().filter(|answer| answer.status == 201).count(), 1);
    let first = &at_once[0].body;
    assert!(at_once.iter().all(|answer| answer.body == *first));

    redeem(&api, &code, "receipt-2", Some(1)).await.expect(201);
    refund(&api, first["order"]["id"].as_str().unwrap(), json!({})).await.expect(200);

    assert_eq!(request().await.expect(200).body, *first);
    let more = redeem(&api, &code, "receipt-1", Some(2)).await;
    let more = more.expect_problem(409, "already_redeemed");
    assert_eq!(more.body["redeemed_at"], first["redeemed_at"]);
    assert!(more.field("detail").contains("needs a new reference"));
    assert_eq!(shop.redemptions().await, 2);
}

#[tokio::test]
async fn a_till_looks_first_and_then_uses_some_units_and_the_rest() {
    let shop = Shop::open().await;
    let ((voucher, code), api) = (three_units(&shop).await, shop.api());
    let request = json!({ "code": code, "reference": "look", "dry_run": true });
    for scope in ["", "seckill:admin", "seckill:pay"] {
        let call = api.post("/v1/redemptions").bearer(&token("ann", scope)).json(&request);
        call.await.expect_problem(403, "forbidden");
    }
    let look = at_till(&api, "till", request).await.expect(200).body;
    assert_eq!([&look["quantity"], &look["order"]["redeemed"]], [3, 0]);
    assert_eq!(look.get("redeemed_at"), None);

    let typed = format!(" {} ", code.to_lowercase().replace('-', " "));
    redeem(&api, &typed, "look", Some(1)).await.expect(201);
    let greedy = redeem(&api, &code, "greedy", Some(3)).await;
    assert_eq!(greedy.expect_problem(409, "not_enough_left").body["available"], 2);

    let past = "2001-01-01T00:00:00Z";
    api.edit(&voucher, json!({ "redeem_until": past })).await.expect(200);
    redeem(&api, &code, "rest", None).await.expect_problem(409, "redemption_ended");
    redeem(&api, &code, "look", Some(1)).await.expect(200);

    // The end of the sale is not the end of redemption.
    api.edit(&voucher, json!({ "redeem_until": null, "ends_at": past })).await.expect(200);
    let rest = redeem(&api, &code.replace('-', ""), "rest", None).await.expect(201).body;
    assert_eq!([&rest["quantity"], &rest["order"]["redeemed"]], [2, 3]);
    let used = redeem(&api, &code, "again", None).await.expect_problem(409, "already_redeemed");
    assert_eq!(used.body["redeemed_at"], rest["redeemed_at"]);
    expect_clean_audit(&shop).await;
}
