//! A request that changes something is carried out only if all of it is understood.

use serde_json::json;

use super::steps::{expect_invalid, paid, refund, units, win};
use crate::support::{Shop, token};

#[tokio::test]
async fn a_refund_or_a_cancel_of_one_unit_does_not_end_an_order_of_three() {
    let shop = Shop::open().await;
    let terms = json!({ "total": 6, "max_quantity": 3 });
    let (api, voucher) = (shop.api(), shop.create_voucher_with(terms).await);
    let (anns, _) = paid(&shop, &voucher, "ann", 3).await;
    let bobs = win(&shop, &voucher, "bob", units(3)).await;

    expect_invalid(refund(&api, &anns, units(1)).await, "reference");
    expect_invalid(api.step(&bobs, "cancel").by("bob").json(&units(1)).await, "quantity");

    assert_eq!(shop.order(&anns).await["status"], "paid");
    assert_eq!(shop.order(&bobs).await["status"], "confirmed");
    // As `echo | curl --data-binary @-` sends it.
    api.step(&bobs, "cancel").by("bob").body("\r\n").await.expect(200);
}

#[tokio::test]
async fn no_route_changes_anything_for_a_body_or_a_query_that_it_cannot_read() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(5).await);
    let (order, _) = paid(&shop, &voucher, "ann", 1).await;
    let boss = token("boss", "seckill:admin seckill:pay seckill:redeem");
    let document = api.get("/openapi.json").await.expect(200).body;

    let mut routes = 0;
    for (route, methods) in document["paths"].as_object().unwrap() {
        let id = match route.split('/').nth(2) {
            Some("vouchers") => &voucher,
            Some("redemptions") => &format!("{order}_4"),
            _ => &order,
        };
        let path = route.replace("{id}", id).replace("{user_id}", "ann");
        for method in methods.as_object().unwrap().keys().filter(|method| *method != "get") {
            routes += 1;
            for (query, body, status, field) in [
                ("", r#"{"qty": 2}"#, 422, "qty"),
                ("", r#"{"restock": false"#, 400, "body"),
                ("", "quantity=2", 400, "body"),
                ("", "[2]", 422, "body"),
                ("", "null", 422, "body"),
                ("?quantity=2", "", 400, "query"),
            ] {
                let call =
                    api.call(method.to_uppercase().parse().unwrap(), &(path.clone() + query));
                let answer =
                    call.bearer(&boss).header("content-type", "application/json").body(body).await;
                let heard = (answer.status, answer.kind(), answer.body["field"].as_str());
                assert_eq!(
                    heard,
                    (status, "invalid_request", Some(field)),
                    "{method} {route} {body}"
                );
            }
        }
    }

    assert!(routes >= 16, "only {routes} routes were tried");
    assert_eq!(shop.order(&order).await["status"], "paid");
    assert_eq!(shop.count("reservations WHERE user_id = 'ann'").await, 1);
    assert_eq!(shop.count("reservations").await, 1);
}

#[tokio::test]
async fn an_amount_with_a_decimal_point_is_refused_and_minor_units_are_explained() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let path = format!("/v1/vouchers/{}", shop.create_voucher(1).await);
    let send = |call: crate::support::Call, amount: &str| {
        let price = format!(r#"{{"amount": {amount}, "currency": "EUR"}}"#);
        let body = format!(r#"{{"name": "Tea", "total": 1, "price": {price}}}"#);
        call.by_admin().header("content-type", "application/json").body(body)
    };

    for amount in ["20.00", "20.0", "19.90", "2e1", r#""20.00""#, r#""20,00""#] {
        for call in [api.post("/v1/vouchers"), api.patch(&path)] {
            let answer = send(call, amount).await;
            assert!(answer.text.contains("minor unit"), "{amount}: {}", answer.text);
            expect_invalid(answer, "price.amount");
        }
    }
    for amount in ["2000", r#""2000""#] {
        assert_eq!(send(api.patch(&path), amount).await.expect(200).body["price"]["amount"], 2000);
    }
}
