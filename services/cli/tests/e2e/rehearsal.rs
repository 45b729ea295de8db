//! `seckill rush` with a price, quantities, members, a draw and redemption.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{Finished, Shop, until};

async fn rush(shop: &Shop, options: &str) -> Finished {
    let url = shop.api().url();
    let options = options.split(' ').collect::<Vec<_>>();
    shop.run(&[&["rush", "--url", &url, "--connections", "16"], &options[..]].concat()).await
}

#[tokio::test]
async fn members_buy_mixed_quantities_at_a_price_and_redeem_them() {
    let shop = Shop::open().await;
    let options = "--buyers 200 --units 50 --max-quantity 3 --price 19.90CNY --members 50";
    let report = rush(&shop, &format!("{options} --redeem --json")).await.expect_code(0).json();

    assert_eq!((&report["ok"], &report["units"]), (&json!(true), &json!(50)));
    assert_eq!(report["total_price"], json!({ "amount": 50 * 1990, "currency": "CNY" }));
    assert_eq!(report["checkout"]["redeemed_units"], 50);
    let answers = report["answers"].as_array().unwrap();
    assert!(answers.iter().any(|answer| answer["code"] == "members_only"), "{report}");
    assert_eq!(shop.number("SELECT count(DISTINCT quantity) FROM orders").await, 3);
    let paid = "SELECT sum(price_amount * redeemed)::bigint FROM orders WHERE status = 'paid'";
    assert_eq!(shop.number(paid).await, 50 * 1990);
    shop.audit().await;
}

#[tokio::test]
async fn a_free_voucher_with_units_to_spare_is_redeemed_without_payments() {
    let shop = Shop::open().await;
    let options = "--buyers 10 --units 100 --max-quantity 2 --price 0EUR --redeem";
    let report = rush(&shop, options).await.expect_code(0);
    report.expect_text("15 of 100 units sold, for 0.00 EUR").expect_text("15 units redeemed");
    assert_eq!(shop.count("orders WHERE status = 'confirmed' AND redeemed = quantity").await, 10);

    let api = shop.api();
    for list in [api.get("/v1/vouchers"), api.get("/v1/orders").by_admin()] {
        assert_eq!(
            list.await.expect(200).body["items"],
            json!([]),
            "a rehearsal shows in the shop"
        );
    }

    rush(&shop, "--price 9.5JPY").await.expect_code(2).expect_text("JPY has 0 decimals");
}

#[tokio::test]
async fn a_draw_is_rehearsed_and_recomputed() {
    let shop = Shop::open().await;
    let options = "--buyers 150 --units 40 --max-quantity 3 --members 80 --draw 8 --json";
    let report = rush(&shop, options).await.expect_code(0).json();
    assert_eq!((&report["draw"]["fair"], &report["units"]), (&json!(true), &json!(40)));
    assert_eq!(report["draw"]["tickets"], shop.count("entries WHERE ticket IS NOT NULL").await);
    assert_eq!(report["orders"], shop.count("orders WHERE source = 'line'").await);
    shop.audit().await;
}

#[tokio::test]
async fn an_interrupted_rehearsal_leaves_nothing_on_sale() {
    let shop = Shop::open().await;
    let rush =
        shop.spawn(&["rush", "--url", &shop.api().url(), "--buyers", "5", "--draw", "600"], &[]);
    until("the buyers have entered", async || shop.count("entries").await == 5).await;
    rush.signal(Signal::SIGINT);
    rush.finished().await.expect_text("interrupted");
    assert_eq!(shop.count("quota WHERE paused").await, 1);
}
