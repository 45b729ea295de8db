//! The everyday jobs of a shop's staff, each as its story.

mod books;
mod catalogue;
mod desk;
mod erasure;
mod histories;
mod import;
mod import_edits;
mod import_forms;
mod import_limits;
mod status;

use serde_json::{Value, json};

use crate::support::{Call, Shop, token};

/// A shop with only an api. Its orders stay reserved until a caller who waits confirms them.
async fn shop_with_api() -> Shop {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    shop
}

/// Makes the call as `desk`, who works in support.
pub fn by_desk(call: Call) -> Call {
    call.bearer(&token("desk", "seckill:support"))
}

async fn reserved_order(shop: &Shop, voucher: &str, user: &str) -> String {
    shop.buy(voucher, user).await.expect(202).field("id")
}

/// It needs no consumer.
async fn pay(shop: &Shop, order: &str, reference: &str) {
    shop.api().pay(order, reference).header("prefer", "wait=5").patiently().await.expect(200);
}

/// The items of every page of a list, read two at a time. `path` ends where a parameter can follow.
pub async fn walk(shop: &Shop, caller: fn(Call) -> Call, path: &str) -> Vec<Value> {
    let (mut items, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = caller(shop.api().get(&format!("{path}limit=2{cursor}"))).await.expect(200).body;
        items.extend_from_slice(page["items"].as_array().unwrap());
        let Value::String(next) = &page["next_cursor"] else { return items };
        cursor = format!("&cursor={next}");
    }
}

/// One field of each item, as an array.
pub fn each(items: &[Value], field: &str) -> Value {
    items.iter().map(|item| item[field].clone()).collect()
}

/// The history of `/v1/{thing}`, and each of its entries as `[type, by]`.
pub async fn history(shop: &Shop, thing: &str) -> (Vec<Value>, Value) {
    let entries = walk(shop, by_desk, &format!("/v1/{thing}/history?")).await;
    let outline = entries.iter().map(|entry| json!([entry["type"], entry["by"]])).collect();
    (entries, outline)
}

pub async fn stats(shop: &Shop, voucher: &str) -> Value {
    by_desk(shop.api().get(&format!("/v1/vouchers/{voucher}/stats"))).await.expect(200).body
}
