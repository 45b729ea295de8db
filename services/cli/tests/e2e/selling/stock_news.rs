//! `back_in_stock` is published only when a purchase could succeed.

use serde_json::json;

use super::steps::{cancel, paid, refund, win};
use crate::support::Shop;

async fn news(shop: &Shop, voucher: &str) -> Vec<String> {
    shop.settle().await;
    let mut events = shop.topic("vouchers.v1").read().await;
    let mut seen = std::collections::BTreeSet::new();
    events.retain(|event| event.key == voucher && seen.insert(event.header("ce_id").to_owned()));
    let kinds = events.iter().map(|event| event.kind().trim_start_matches("voucher.").to_owned());
    kinds.filter(|kind| kind == "sold_out" || kind == "back_in_stock").collect()
}

#[tokio::test]
async fn a_unit_that_returns_to_a_closed_sale_is_announced_when_the_sale_opens_again() {
    let shop = Shop::open().await;
    for (close, reopen) in [
        (json!({ "paused": true }), json!({ "paused": false })),
        (json!({ "ends_at": "2001-01-01T00:00:00Z" }), json!({ "ends_at": null })),
    ] {
        let (api, voucher) = (shop.api(), shop.create_voucher(1).await);
        let order = win(&shop, &voucher, "ann", json!({})).await;
        api.edit(&voucher, close).await.expect(200);

        cancel(&shop, &order).await;
        api.edit(&voucher, json!({ "total": 2 })).await.expect(200);
        assert_eq!(news(&shop, &voucher).await, ["sold_out"]);

        api.edit(&voucher, reopen).await.expect(200);
        api.edit(&voucher, json!({ "total": 3 })).await.expect(200);
        assert_eq!(news(&shop, &voucher).await, ["sold_out", "back_in_stock"]);
    }
}

#[tokio::test]
async fn a_unit_that_is_written_off_is_not_announced() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(1).await;
    let (order, _) = paid(&shop, &voucher, "ann", 1).await;

    refund(&shop.api(), &order, json!({ "restock": false })).await.expect(200);

    assert_eq!(news(&shop, &voucher).await, ["sold_out"]);
}
