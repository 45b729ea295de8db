//! A buyer whose order died may buy again, and never has two live orders.

use futures_util::future::join_all;
use serde_json::json;

use super::steps::{
    ask, cancel, expect_clean_audit, expect_order_in_the_way, expect_stock, expire, refund,
    replacing, win,
};
use crate::support::{Shop, until};

#[tokio::test]
async fn a_repeat_tells_a_win_from_an_order_that_has_expired() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(1).await;
    let order = win(&shop, &voucher, "ann", json!({})).await;
    expect_order_in_the_way(shop.buy(&voucher, "ann").await, &order, "confirmed");

    expire(&shop, &order).await;

    expect_order_in_the_way(shop.buy(&voucher, "ann").await, &order, "expired");
    let rebuy = ask(&shop, &voucher, "ann", replacing(&order)).await;
    expect_order_in_the_way(rebuy, &order, "expired");
}

#[tokio::test]
async fn a_rebuy_follows_each_kind_of_death_and_no_delayed_request_buys_again() {
    let shop = Shop::open().await;
    let terms = json!({ "total": 5, "max_rebuys": 3 });
    let (api, voucher) = (shop.api(), shop.create_voucher_with(terms).await);
    let mut order = win(&shop, &voucher, "ann", json!({})).await;
    let mut earlier_wishes = vec![json!({})];

    for status in ["cancelled", "expired", "refunded"] {
        let too_early = ask(&shop, &voucher, "ann", replacing(&order)).await;
        expect_order_in_the_way(too_early, &order, "confirmed");
        match status {
            "cancelled" => cancel(&shop, &order).await,
            "expired" => expire(&shop, &order).await,
            _ => {
                api.pay(&order, "charge").await.expect(200);
                refund(&api, &order, json!({})).await.expect(200);
            }
        }
        for wish in &earlier_wishes {
            expect_order_in_the_way(
                ask(&shop, &voucher, "ann", wish.clone()).await,
                &order,
                status,
            );
            shop.flush_redis().await;
            let by_postgres = shop.buy(&voucher, "ann").json(wish).patiently().await;
            expect_order_in_the_way(by_postgres, &order, status);
        }
        earlier_wishes.push(replacing(&order));
        order = win(&shop, &voucher, "ann", replacing(&order)).await;
    }

    cancel(&shop, &order).await;
    let one_too_many = ask(&shop, &voucher, "ann", replacing(&order)).await;
    expect_order_in_the_way(one_too_many, &order, "cancelled");
    expect_stock(&shop, &voucher, 5, 0).await;
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_rebuy_that_is_clicked_fifty_times_on_two_apis_gives_one_order() {
    let shop = Shop::open().await;
    shop.start("api").await;
    let voucher = shop.create_voucher_with(json!({ "total": 99, "max_rebuys": 99 })).await;
    let first = win(&shop, &voucher, "ann", json!({})).await;
    cancel(&shop, &first).await;

    let apis = shop.apis();
    let click = |n: usize| apis[n % 2].buy(&voucher, "ann").json(&replacing(&first)).patiently();
    let (won, repeats): (Vec<_>, Vec<_>) =
        join_all((0..50).map(click)).await.into_iter().partition(|answer| answer.status == 202);

    assert_eq!(won.len(), 1);
    assert!(repeats.iter().all(|answer| answer.field("order_id") == won[0].field("id")));
    expect_stock(&shop, &voucher, 98, 0).await;
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_former_order_stays_readable_and_listed_and_its_late_message_is_a_repeat() {
    let shop = Shop::open().await;
    let terms = json!({ "total": 2, "max_rebuys": 1 });
    let (api, voucher) = (shop.api(), shop.create_voucher_with(terms).await);
    let former = win(&shop, &voucher, "ann", json!({})).await;
    api.pay(&former, "charge").await.expect(200);
    let refunded = refund(&api, &former, json!({})).await.expect(200).body;
    let latest = win(&shop, &voucher, "ann", replacing(&former)).await;
    assert_eq!(shop.count("former_orders").await, 1);

    let topic = shop.topic("orders.v1");
    topic.produce(&topic.wait_for(2, "order.reserved").await).await;
    until("the repeats are read", async || topic.lag(&shop.namespace).await == 0).await;
    shop.expect_no_dead_letters().await;

    assert_eq!(api.get(&format!("/v1/orders/{former}")).by("ann").await.body, refunded);
    assert_eq!(refund(&api, &former, json!({})).await.expect(200).body, refunded);
    let late_callback = api.pay(&former, "charge").await.expect_problem(409, "order_refunded");
    assert_eq!(late_callback.field("payment_reference"), "charge");
    let (of_voucher, both) = (format!("/v1/vouchers/{voucher}/orders"), [&*former, &*latest]);
    for (list, orders) in [
        ("/v1/orders", &both[..]),
        ("/v1/orders?user_id=ann", &both),
        (&of_voucher, &both),
        ("/v1/orders?status=refunded", &both[..1]),
        ("/v1/orders?payment_reference=charge", &both[..1]),
        (&format!("{of_voucher}?status=refunded"), &both[..1]),
        (&format!("{of_voucher}?status=reserved"), &[]),
    ] {
        let page = api.get(list).by_admin().await.expect(200).body;
        let items = page["items"].as_array().unwrap().iter();
        let listed: Vec<_> = items.map(|order| order["id"].as_str().unwrap()).collect();
        assert_eq!(listed, orders, "{list}");
    }
    expect_stock(&shop, &voucher, 1, 0).await;
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_copy_in_redis_that_lacks_the_rebuy_does_not_name_the_dead_order() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let voucher = shop.create_voucher_with(json!({ "total": 2, "max_rebuys": 1 })).await;
    let first = shop.buy(&voucher, "ann").await.expect(202).field("id");
    api.step(&first, "cancel").by("ann").header("prefer", "wait=5").await.expect(200);
    let second = shop.buy(&voucher, "ann").json(&replacing(&first)).await.expect(202).field("id");

    // So it looks when the reconciler has copied only the first page of buyers.
    let sale = shop.redis_key(&voucher, "sale");
    shop.redis_command::<()>(&["HSET", &sale, "u:ann", &first, "replaced", "0", "cursor", "1"])
        .await;

    expect_order_in_the_way(shop.buy(&voucher, "ann").await, &second, "reserved");
}
