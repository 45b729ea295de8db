//! The time to pay, and the last moment for redemption. Nobody gets or pays for an order that cannot be used.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::steps::{cancel, expect_clean_audit, expect_invalid, expect_stock, yuan};
use crate::support::{Shop, until};

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

fn hours_from_now(hours: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second() + hours * 3_600).unwrap()
}

async fn seconds_to_pay(shop: &Shop, order: &str) -> i64 {
    let order = shop.order_becomes(order, "confirmed").await;
    time(&order["pay_by"]).duration_since(time(&order["confirmed_at"])).as_secs()
}

#[tokio::test]
async fn a_price_comes_with_a_time_to_pay_unless_the_shop_decides_otherwise() {
    let shop = Shop::open().await;
    let times =
        |voucher: Value| json!([voucher["pay_within_seconds"], voucher["line_pay_within_seconds"]]);
    for (terms, expected) in [
        (json!({ "price": yuan(1) }), json!([1_800, 86_400])),
        (json!({ "price": yuan(1), "line_pay_within_seconds": 60 }), json!([1_800, 60])),
        (json!({ "price": yuan(1), "pay_within_seconds": 60 }), json!([60, null])),
        (json!({ "price": yuan(1), "pay_within_seconds": null }), json!([null, null])),
        (json!({ "price": yuan(0) }), json!([null, null])),
    ] {
        let mut new = terms.clone();
        new["total"] = 1.into();
        assert_eq!(
            times(shop.voucher(&shop.create_voucher_with(new).await).await),
            expected,
            "{terms}"
        );
        let priced_later = shop.api().edit(&shop.create_voucher(1).await, terms.clone()).await;
        assert_eq!(times(priced_later.expect(200).body), expected, "{terms}");
    }
    let unlimited = json!({ "total": 1, "price": yuan(1), "pay_within_seconds": null });
    let repriced =
        shop.api().edit(&shop.create_voucher_with(unlimited).await, json!({ "price": yuan(2) }));
    assert_eq!(times(repriced.await.expect(200).body), json!([null, null]));

    let terms = json!({ "total": 1, "price": yuan(1), "line": "waitlist" });
    let voucher = shop.create_voucher_with(terms).await;
    let bought = shop.confirmed_order(&voucher, "ann").await;
    assert_eq!(seconds_to_pay(&shop, &bought).await, 1_800);
    shop.api().post(&format!("/v1/vouchers/{voucher}/entries")).by("bob").await.expect(201);
    cancel(&shop, &bought).await;
    assert_eq!(seconds_to_pay(&shop, &shop.served_order(&voucher, "bob").await).await, 86_400);
}

#[tokio::test]
async fn more_time_ends_a_year_after_the_confirmation() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher_with(json!({ "total": 1, "pay_within_seconds": 600 })).await;
    let order = shop.confirmed_order(&voucher, "ann").await;
    let latest =
        time(&shop.order(&order).await["confirmed_at"]) + SignedDuration::from_hours(365 * 24);
    let extend = |pay_by: Value| {
        shop.api()
            .patch(&format!("/v1/orders/{order}"))
            .by_cashier()
            .json(&json!({ "pay_by": pay_by }))
    };
    expect_invalid(extend(json!("9999-01-01T00:00:00Z")).await, "pay_by");
    expect_invalid(extend(json!(latest + SignedDuration::from_secs(1))).await, "pay_by");
    extend(json!(latest)).await.expect(200);
}

#[tokio::test]
async fn selling_serving_and_paying_end_with_the_last_moment_for_redemption() {
    let shop = Shop::open().await;
    let (api, last) = (shop.api(), hours_from_now(1));
    for never in [
        json!({ "name": "Tea", "total": 1, "redeem_until": hours_from_now(-1) }),
        json!({ "name": "Tea", "total": 1, "redeem_until": last, "starts_at": hours_from_now(2) }),
    ] {
        expect_invalid(api.post("/v1/vouchers").by_admin().json(&never).await, "redeem_until");
    }
    let terms = json!({ "total": 2, "line": "waitlist", "redeem_until": last });
    let voucher = shop.create_voucher_with(terms).await;
    expect_invalid(
        api.edit(&voucher, json!({ "starts_at": hours_from_now(2) })).await,
        "redeem_until",
    );
    let (late, returned) =
        (shop.confirmed_order(&voucher, "ann").await, shop.confirmed_order(&voucher, "bob").await);
    assert_eq!(time(&shop.order(&late).await["pay_by"]), last);
    let more_time = json!({ "pay_by": hours_from_now(2) });
    expect_invalid(
        api.patch(&format!("/v1/orders/{late}")).by_admin().json(&more_time).await,
        "pay_by",
    );
    let entries = format!("/v1/vouchers/{voucher}/entries");
    api.post(&entries).by("cat").await.expect(201);

    let ended = api.edit(&voucher, json!({ "redeem_until": hours_from_now(-1) })).await.expect(200);
    assert_eq!(ended.field("state"), "ended");
    api.pay(&late, "charge").await.expect_problem(409, "order_expired");
    assert_eq!(shop.order(&late).await["status"], "expired");
    shop.order_becomes(&returned, "expired").await;
    shop.buy(&voucher, "dan").await.expect_problem(409, "ended");
    shop.flush_redis().await;
    shop.buy(&voucher, "dan").await.expect_problem(409, "ended");
    api.post(&entries).by("dan").await.expect_problem(409, "ended");
    let grant = json!({ "user_id": "dan", "reason": "A prize" });
    let grants = format!("/v1/vouchers/{voucher}/grants");
    api.post(&grants).by_admin().json(&grant).await.expect_problem(409, "ended");
    assert_eq!(api.get(&format!("{entries}/me")).by("cat").await.field("status"), "closed");
    assert_eq!(api.get("/v1/vouchers?state=ended").await.body["items"][0]["id"], voucher);
    expect_stock(&shop, &voucher, 2, 0).await;
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn an_earlier_last_moment_for_redemption_shortens_the_unpaid_orders_of_that_voucher() {
    let shop = Shop::open().await;
    let terms = json!({ "total": 5, "price": yuan(100), "pay_within_seconds": 5 * 3_600 });
    let (tea, cake) =
        (shop.create_voucher_with(terms.clone()).await, shop.create_voucher_with(terms).await);
    let unpaid = shop.confirmed_order(&tea, "ann").await;
    let paid = shop.confirmed_order(&tea, "bob").await;
    let of_cake = shop.confirmed_order(&cake, "ann").await;
    shop.api().pay(&paid, "charge").await.expect(200);
    let others = [shop.order(&paid).await, shop.order(&of_cake).await];

    for last in [hours_from_now(2), hours_from_now(1)] {
        shop.api().edit(&tea, json!({ "redeem_until": last })).await.expect(200);
        until("the work is done", async || shop.count("quota WHERE has_stale_orders").await == 0)
            .await;
        let order = shop.order(&unpaid).await;
        assert_eq!((time(&order["pay_by"]), &order["status"]), (last, &json!("confirmed")));
    }
    let told = shop.topic("orders.v1").wait_for(2, "order.updated").await.remove(1).json();
    assert_eq!(told["pay_by"], shop.order(&unpaid).await["pay_by"]);
    assert_eq!([shop.order(&paid).await, shop.order(&of_cake).await], others);
    expect_clean_audit(&shop).await;
}
