//! Editing a voucher while it sells.

use std::cell::Cell;

use serde_json::json;

use crate::support::{Answers, Shop, buyers, until};

#[tokio::test]
async fn restock_pause_and_resume_under_load_end_with_exactly_the_new_total() {
    let shop = Shop::open().await;
    shop.start("api").await;
    let (api, voucher) = (shop.api(), shop.create_voucher(200).await);
    let (done, waves) = (Cell::new(false), Cell::new(0));

    let crowd = async {
        let mut answers = Answers::default();
        while !done.get() {
            let first = waves.replace(waves.get() + 1) * 40;
            answers = answers.and(shop.rush(&voucher, &buyers(first..first + 40)).await);
        }
        answers
    };
    let sold = async || shop.count("reservations").await;
    let operator = async {
        for total in [400, 600, 800] {
            until("the sale is under way", async || sold().await > total - 350).await;
            api.edit(&voucher, json!({ "total": total, "name": "More" })).await.expect(200);
            let paused = api.edit(&voucher, json!({ "paused": true })).await.expect(200).body;
            let wave = waves.get();
            until("the crowd has tried again", async || waves.get() > wave + 2).await;
            assert_eq!(paused["available"], total - sold().await, "a paused sale sold");
            api.edit(&voucher, json!({ "paused": false })).await.expect(200);
        }
        until("it has sold out", async || sold().await >= 800).await;
        done.set(true);
    };
    let (mut answers, ()) = tokio::join!(crowd, operator);

    assert!(answers.count("paused") > 0);
    answers.0.retain(|(_, answer)| answer.kind() != "paused");
    let late = shop.rush(&voucher, &buyers(900_000..900_050)).await;
    shop.expect_sold_out(&voucher, 800, &answers.and(late)).await;
}

#[tokio::test]
async fn the_total_cannot_go_below_the_live_orders_counting_unconfirmed_ones() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let voucher = shop.create_voucher(10).await;
    let answers = shop.rush(&voucher, &buyers(0..6)).await;
    assert_eq!(shop.count("orders").await, 0);

    api.edit(&voucher, json!({ "total": 5 })).await.expect_problem(409, "total_below_sold");
    assert_eq!(api.edit(&voucher, json!({ "total": 6 })).await.expect(200).body["available"], 0);

    shop.start_all(["relay", "consumer"]).await;
    shop.expect_sold_out(&voucher, 6, &answers.and(shop.rush(&voucher, &buyers(6..9)).await)).await;
}

#[tokio::test]
async fn the_tag_follows_edits_and_not_sales() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(10).await);
    let tag = api.get(&format!("/v1/vouchers/{voucher}")).await.header("etag").to_owned();
    shop.confirmed_order(&voucher, "ann").await;

    let rename = |name| api.edit(&voucher, json!({ "name": name })).header("if-match", &tag);
    let renamed = rename("First").await.expect(200);
    assert_eq!((&renamed.body["available"], renamed.header("etag") == tag), (&json!(9), false));
    rename("Second").await.expect_problem(412, "edit_conflict");
    assert_eq!(shop.voucher(&voucher).await["name"], "First");
}

#[tokio::test]
async fn moving_the_window_closes_and_reopens_a_sale() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(10).await);
    let (past, future) = ("2001-01-01T00:00:00Z", "2101-01-01T00:00:00Z");

    api.edit(&voucher, json!({ "ends_at": past })).await.expect(200);
    shop.buy(&voucher, "ann").await.expect_problem(409, "ended");
    api.edit(&voucher, json!({ "starts_at": future })).await.expect_problem(422, "invalid_request");
    api.edit(&voucher, json!({ "starts_at": future, "ends_at": null })).await.expect(200);
    shop.buy(&voucher, "ann").await.expect_problem(409, "not_started");
    api.edit(&voucher, json!({ "starts_at": null })).await.expect(200);
    shop.buy(&voucher, "ann").await.expect(202);
}
