//! The support desk answers customers.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{by_desk, each, history, pay, reserved_order, shop_with_api, walk};
use crate::support::{Call, Shop};

fn grant(shop: &Shop, voucher: &str, mut terms: Value) -> Call {
    terms["reason"] = "Ticket 4711".into();
    shop.api().post(&format!("/v1/vouchers/{voucher}/grants")).by_admin().json(&terms)
}

fn extend(shop: &Shop, order: &str, pay_by: Timestamp) -> Call {
    by_desk(shop.api().patch(&format!("/v1/orders/{order}"))).json(&json!({ "pay_by": pay_by }))
}

#[tokio::test]
async fn a_customer_who_was_charged_and_has_nothing_gets_an_order() {
    let shop = Shop::open().await;
    let (api, price) = (shop.api(), json!({ "amount": 1990, "currency": "CNY" }));
    let voucher = shop
        .create_voucher_with(json!({ "total": 1, "pay_within_seconds": 1, "price": price }))
        .await;
    let late = reserved_order(&shop, &voucher, "ann").await;
    shop.order_becomes(&late, "expired").await;
    api.pay(&late, "charge-7").await.expect_problem(409, "order_expired");
    let closed = json!({ "pay_within_seconds": null, "ends_at": "2020-01-01T00:00:00Z" });
    api.edit(&voucher, closed).await.expect(200);

    // Her payment bought nothing, and the history of her order says why.
    let by_payment = "/v1/orders?payment_reference=charge-7&";
    assert!(walk(&shop, by_desk, by_payment).await.is_empty());
    assert_eq!(each(&walk(&shop, by_desk, "/v1/orders?user_id=ann&").await, "id"), json!([late]));
    assert_eq!(
        history(&shop, &format!("orders/{late}")).await.1,
        json!([
            ["reserved", "ann"],
            ["confirmed", null],
            ["expired", null],
            ["payment_refused", "the-cashier"]
        ])
    );

    let refused = grant(&shop, &voucher, json!({ "user_id": "ann" })).await;
    let refused = refused.expect_problem(409, "already_ordered");
    assert_eq!([refused.field("order_id"), refused.field("order_status")], [&*late, "expired"]);
    let terms = json!({ "user_id": "ann", "replaces": late });
    let granted = grant(&shop, &voucher, terms.clone()).await.expect(202);
    assert_eq!((&granted.body["source"], &granted.body["price"]), (&json!("grant"), &price));
    let order = granted.field("id");
    let repeat = grant(&shop, &voucher, terms).await.expect_problem(409, "already_ordered");
    assert_eq!(repeat.field("order_id"), order);
    pay(&shop, &order, "charge-7").await;

    assert_eq!(each(&walk(&shop, by_desk, by_payment).await, "id"), json!([order]));
    let (entries, outline) = history(&shop, &format!("orders/{order}")).await;
    assert_eq!(
        outline,
        json!([["reserved", "the-admin"], ["confirmed", null], ["paid", "the-cashier"]])
    );
    assert_eq!(entries[0]["changes"]["reason"]["to"], "Ticket 4711");
    assert_eq!(
        entries[2]["changes"]["payment_reference"],
        json!({ "from": null, "to": "charge-7" })
    );
    let hers = api.get("/v1/orders").by("ann").await.expect(200);
    assert!(hers.text.contains(&order) && !hers.text.contains("4711"));

    shop.settle().await;
    let events = shop.topic("orders.v1").read().await;
    assert!(events.iter().all(|event| !event.json().to_string().contains("Ticket")));
    let of_grant = events.iter().filter(|event| event.key == order);
    assert_eq!(
        of_grant.map(|event| (event.kind(), event.header("ce_authid"))).collect::<Vec<_>>(),
        [("order.reserved", "the-admin"), ("order.confirmed", ""), ("order.paid", "the-cashier")]
    );
    shop.audit().await;
}

#[tokio::test]
async fn a_grant_passes_a_closed_sale_but_not_its_stock_its_limit_or_a_block() {
    let shop = shop_with_api().await;
    let closed = json!({
        "total": 3, "max_quantity": 2, "paused": true, "starts_at": "2100-01-01T00:00:00Z",
        "members": { "scope": "club:gold" },
    });
    let voucher = shop.create_voucher_with(closed).await;
    let give = |user: &str, quantity: u8| {
        grant(&shop, &voucher, json!({ "user_id": user, "quantity": quantity }))
    };
    shop.api().put("/v1/blocked-users/eve").by_admin().await.expect(200);
    give("eve", 1).await.expect_problem(403, "user_blocked");
    give("ann", 3).await.expect_problem(422, "invalid_request");
    give("ann", 2).await.expect(202);
    assert_eq!(give("bob", 2).await.expect_problem(409, "not_enough_left").body["available"], 1);
    give("bob", 1).await.expect(202);
    give("cat", 1).await.expect_problem(409, "sold_out");
    shop.buy(&voucher, "ann").await.expect_problem(409, "already_ordered");
    grant(&shop, "none", json!({ "user_id": "ann" }))
        .await
        .expect_problem(404, "voucher_not_found");
}

#[tokio::test]
async fn one_payment_finds_all_its_orders_and_a_buyer_finds_only_their_own() {
    let shop = shop_with_api().await;
    let mut orders = Vec::new();
    for (user, reference) in
        [("ann", "订单 7+1"), ("bob", "订单 7+1"), ("ann", "订单 7+1"), ("ann", "订单 7")]
    {
        let voucher = shop.create_voucher_with(json!({ "total": 1, "max_rebuys": 1 })).await;
        let order = reserved_order(&shop, &voucher, user).await;
        pay(&shop, &order, reference).await;
        orders.push((order, voucher));
    }
    // The first is refunded and replaced, and must still be found.
    let (first, voucher) = &orders[0];
    shop.api().step(first, "refund").by_admin().await.expect(200);
    let again = shop.buy(voucher, "ann").json(&json!({ "replaces": first })).await.expect(202);
    pay(&shop, &again.field("id"), "another").await;

    let found = async |caller, filter: &str| {
        let path = format!("/v1/orders?payment_reference=%E8%AE%A2%E5%8D%95%207%2B1&{filter}");
        each(&walk(&shop, caller, &path).await, "id")
    };
    let [a, b, c] = [0, 1, 2].map(|index| &orders[index].0);
    assert_eq!(found(by_desk, "").await, json!([a, b, c]));
    let by_cashier = shop.api().get("/v1/orders?payment_reference=another").by_cashier().await;
    by_cashier.expect_problem(403, "forbidden");
    assert_eq!(found(by_desk, "sort=-created_at&").await, json!([c, b, a]));
    assert_eq!(found(by_desk, "status=refunded&").await, json!([a]));
    assert_eq!(found(|call| call.by("bob"), "").await, json!([b]));
}

#[tokio::test]
async fn a_customer_gets_ten_more_minutes_and_pays_after_the_first_deadline() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay"]).await;
    let voucher = shop.create_voucher_with(json!({ "total": 2, "pay_within_seconds": 1 })).await;
    let (ann, bob) = (
        reserved_order(&shop, &voucher, "ann").await,
        reserved_order(&shop, &voucher, "bob").await,
    );
    let later = Timestamp::from_second(Timestamp::now().as_second() + 600).unwrap();
    extend(&shop, &ann, later).await.expect_problem(409, "not_confirmed_yet");
    for _ in 0..2 {
        let order = extend(&shop, &ann, later).header("prefer", "wait=5").await.expect(200).body;
        assert_eq!(
            json!([order["status"], order["pay_by"], order["version"]]),
            json!(["confirmed", later, 3])
        );
    }
    let less = extend(&shop, &ann, later - SignedDuration::from_secs(1)).await;
    assert_eq!(less.expect_problem(422, "invalid_request").field("field"), "pay_by");

    // Bob's time starts after hers, so once his has run out, her first deadline has passed too.
    shop.start_all(["consumer", "reconciler"]).await;
    shop.order_becomes(&bob, "expired").await;
    extend(&shop, &bob, later).await.expect_problem(409, "order_expired");
    pay(&shop, &ann, "charge-1").await;
    extend(&shop, &ann, later).await.expect_problem(409, "order_paid");

    let (entries, outline) = history(&shop, &format!("orders/{ann}")).await;
    assert_eq!(
        outline,
        json!([
            ["reserved", "ann"],
            ["confirmed", null],
            ["updated", "desk"],
            ["paid", "the-cashier"]
        ])
    );
    assert_eq!(entries[2]["changes"]["pay_by"]["to"], json!(later));
    let updates = shop.topic("orders.v1").wait_for(1, "order.updated").await;
    assert_eq!((updates.len(), updates[0].header("ce_authid")), (1, "desk"));
    assert_eq!(updates[0].json()["pay_by"], json!(later));
    shop.audit().await;
}

#[tokio::test]
async fn the_desk_reads_and_cancels_any_order_but_touches_neither_stock_nor_money() {
    let shop = shop_with_api().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(2).await);
    let (paid, unpaid) = (
        reserved_order(&shop, &voucher, "ann").await,
        reserved_order(&shop, &voucher, "bob").await,
    );
    pay(&shop, &paid, "charge-1").await;
    let before = shop.count("outbox").await;
    for call in [
        api.patch(&format!("/v1/vouchers/{voucher}")).json(&json!({ "total": 9 })),
        api.post(&format!("/v1/vouchers/{voucher}/grants"))
            .json(&json!({ "user_id": "desk", "reason": "For me" })),
        api.step(&unpaid, "pay").json(&json!({ "payment_reference": "charge-2" })),
        api.step(&paid, "refund"),
        api.post("/v1/users/ann/erase"),
    ] {
        by_desk(call).await.expect_problem(403, "forbidden");
    }
    by_desk(api.step(&paid, "cancel")).await.expect_problem(409, "order_paid");
    assert_eq!(shop.count("outbox").await, before);

    assert_eq!(each(&walk(&shop, by_desk, "/v1/orders?").await, "id"), json!([paid, unpaid]));
    by_desk(api.step(&unpaid, "cancel")).header("prefer", "wait=5").await.expect(200);
    assert_eq!(
        history(&shop, &format!("orders/{unpaid}")).await.1[2],
        json!(["cancelled", "desk"])
    );
}
