//! Staff find out who changed what.

use serde_json::json;

use super::{by_desk, history, reserved_order, shop_with_api};
use crate::support::{Shop, token};

#[tokio::test]
async fn the_history_and_the_event_both_tell_who_raised_the_total() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay"]).await;
    let (api, voucher) = (shop.api(), shop.create_voucher(1).await);
    let order = reserved_order(&shop, &voucher, "ann").await;
    let edit = |user: &str, fields| {
        let call = api.patch(&format!("/v1/vouchers/{voucher}"));
        call.bearer(&token(user, "seckill:admin")).json(&fields)
    };
    let raised = edit("美玲", json!({ "total": 500 })).await.expect(200).body;
    // Neither an edit that changes nothing nor one that is refused leaves an entry.
    edit("tom", json!({ "total": 500 })).await.expect(200);
    edit("tom", json!({ "total": 0 })).await.expect_problem(409, "total_below_sold");
    edit("tom", json!({ "paused": true, "metadata": { "note": "a\nb" } })).await.expect(200);
    api.step(&order, "cancel").by("ann").header("prefer", "wait=5").await.expect(200);

    let (entries, outline) = history(&shop, &format!("vouchers/{voucher}")).await;
    assert_eq!(outline, json!([["created", "the-admin"], ["updated", "美玲"], ["updated", "tom"]]));
    assert_eq!(entries[0]["changes"]["total"], json!({ "from": null, "to": 1 }));
    assert_eq!(entries[1]["changes"], json!({ "total": { "from": 1, "to": 500 } }));
    assert_eq!(
        (&entries[1]["at"], &entries[1]["version"]),
        (&raised["server_time"], &raised["version"])
    );
    assert_eq!(entries[2]["changes"]["metadata"], json!({ "from": {}, "to": { "note": "a\nb" } }));

    let topic = shop.topic("vouchers.v1");
    topic.wait_for(2, "voucher.updated").await;
    let events = topic.read().await;
    assert_eq!(
        events.iter().map(|event| (event.kind(), event.header("ce_authid"))).collect::<Vec<_>>(),
        [
            ("voucher.created", "the-admin"),
            ("voucher.sold_out", ""),
            ("voucher.updated", "美玲"),
            ("voucher.back_in_stock", "美玲"),
            ("voucher.updated", "tom"),
        ]
    );
    // A buyer is not staff: the history names her, and the event's header does not.
    assert_eq!(history(&shop, &format!("orders/{order}")).await.1[2], json!(["cancelled", "ann"]));
    let cancelled = shop.topic("orders.v1").wait_for(1, "order.cancelled").await;
    assert!(!cancelled[0].headers.contains_key("ce_authid"));
}

#[tokio::test]
async fn what_never_existed_has_no_history() {
    let shop = shop_with_api().await;
    let order = format!("orders/{}", uuid::Uuid::nil());
    for (thing, code) in [("vouchers/tea", "voucher_not_found"), (&order, "order_not_found")] {
        by_desk(shop.api().get(&format!("/v1/{thing}/history"))).await.expect_problem(404, code);
    }
}

#[tokio::test]
async fn the_audit_names_a_grant_whose_record_has_gone() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(1).await;
    let grant = shop.api().post(&format!("/v1/vouchers/{voucher}/grants")).by_admin();
    let grant = grant.json(&json!({ "user_id": "ann", "reason": "A prize" }));
    let order = grant.await.expect(202).field("id");
    shop.settle().await;
    shop.audit().await;

    shop.execute("DELETE FROM order_history").await;
    shop.run(&["audit"]).await.expect_code(1).expect_text("history").expect_text(&order);
}
