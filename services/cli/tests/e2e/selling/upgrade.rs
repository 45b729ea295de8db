//! What release 0.1 stored can be sold and redeemed, once that release is shut out.

use serde_json::json;

use super::steps::{
    ask, code_of, expect_clean_audit, expect_invalid, expect_order_in_the_way, redeem, replacing,
    units, win,
};
use crate::releases::shop_of_0_1_0;

#[tokio::test]
async fn an_order_of_release_0_1_gets_a_code_and_is_redeemed_when_the_upgrade_is_finished() {
    let shop = shop_of_0_1_0().await;
    shop.run(&["migrate"]).await.expect_code(0);
    let api = shop.start("serve").await.api();
    // Each buyer is named after the status of their order.
    let order_of = async |user| shop.buy("coffee", user).patiently().await.field("order_id");
    let (paid, expired) = (order_of("paid").await, order_of("expired").await);

    shop.create_voucher_with(json!({ "total": 1, "max_quantity": 1, "metadata": {} })).await;
    expect_invalid(ask(&shop, "coffee", "ann", units(2)).await, "quantity");
    let rebuy = ask(&shop, "coffee", "expired", replacing(&expired)).await;
    expect_order_in_the_way(rebuy, &expired, "expired");

    shop.run(&["migrate", "--finish"]).await.expect_code(0);

    let used = redeem(&api, &code_of(&shop, &paid).await, "receipt", None).await.expect(201).body;
    assert_eq!([&used["quantity"], &used["order"]["redeemed"]], [1, 1]);
    api.edit("coffee", json!({ "max_quantity": 2, "max_rebuys": 1 })).await.expect(200);
    win(&shop, "coffee", "expired", json!({ "quantity": 2, "replaces": expired })).await;
    expect_clean_audit(&shop).await;
}
