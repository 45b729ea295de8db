//! Staff work on the data of release 0.1.

use serde_json::json;

use super::{by_desk, history, stats, walk};
use crate::releases::shop_of_0_1_0;

#[tokio::test]
async fn old_orders_are_read_at_once_and_changed_when_the_upgrade_is_finished() {
    let shop = shop_of_0_1_0().await;
    shop.run(&["migrate"]).await.expect_code(0);
    let api = shop.start("serve").await.api();
    // Each buyer is named after the status of their order.
    let order_of = async |user: &str| {
        let orders = walk(&shop, by_desk, &format!("/v1/orders?user_id={user}&")).await;
        format!("orders/{}", orders[0]["id"].as_str().unwrap())
    };
    let (refunded, confirmed) = (order_of("refunded").await, order_of("confirmed").await);
    let (before, outline) = history(&shop, &refunded).await;
    assert_eq!(
        outline,
        json!([["reserved", "refunded"], ["confirmed", null], ["paid", null], ["refunded", null]])
    );
    assert_eq!(history(&shop, "vouchers/coffee").await.1, json!([["created", null]]));
    shop.settle().await;
    assert_eq!(
        stats(&shop, "coffee").await["units"],
        json!({ "reserved": 0, "confirmed": 2, "paid": 1, "cancelled": 1, "expired": 1, "refunded": 1 })
    );

    shop.create_voucher_with(json!({ "id": "spare", "total": 1 })).await;
    let changes = || {
        [
            api.patch(&format!("/v1/{confirmed}"))
                .json(&json!({ "pay_by": "2127-01-01T00:00:00Z" })),
            api.post("/v1/vouchers/coffee/grants")
                .json(&json!({ "user_id": "ann", "reason": "A prize" })),
            api.delete("/v1/vouchers/spare"),
            api.post("/v1/users/refunded/erase"),
        ]
    };
    shop.run(&["migrate", "--finish"]).await.expect_code(0);
    for (change, status) in changes().into_iter().zip([200, 202, 204, 200]) {
        change.by_admin().patiently().await.expect(status);
    }

    // Only the order's `updated_at` told when it was refunded, and the erasure has moved that.
    let (after, outline) = history(&shop, &refunded).await;
    assert_eq!(after[1..4], before[1..]);
    assert_eq!(outline[4], json!(["updated", "the-admin"]));
    shop.settle().await;
    shop.audit().await;
}
