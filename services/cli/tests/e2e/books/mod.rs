//! After the sale: stores and tills, returns, calling an offer off, and books that add up.

mod call_off;
mod codes;
mod journal;
mod race;
mod returns;
mod tills;
mod totals;
mod user;

use serde_json::{Value, json};

use crate::{
    selling::steps::{paid, yuan},
    staff::{by_desk, walk},
    support::{Api, Call, Shop, token},
};

/// The voucher `tea` at 1.00 a unit, and Ann's paid order for three of its ten units, with its code.
async fn three_teas(shop: &Shop) -> (String, String) {
    let terms =
        json!({ "id": "tea", "name": "Tea", "total": 10, "max_quantity": 3, "price": yuan(100) });
    paid(shop, &shop.create_voucher_with(terms).await, "ann", 3).await
}

/// The token of a store's till.
fn till_in(store: &str) -> String {
    token(&format!("till-of-{store}"), &format!("seckill:redeem seckill:store:{store}"))
}

fn scan(api: &Api, till: &str, code: &str, reference: &str, quantity: i64) -> Call {
    let body = json!({ "code": code, "reference": reference, "quantity": quantity });
    api.post("/v1/redemptions").bearer(till).json(&body)
}

async fn journal(shop: &Shop, filters: &str) -> Vec<Value> {
    walk(shop, by_desk, &format!("/v1/journal?{filters}&")).await
}

/// Each entry as `[type, quantity, amount, reference]`.
async fn outline(shop: &Shop, filters: &str) -> Value {
    let line =
        |it: &Value| json!([it["type"], it["quantity"], it["amount"]["amount"], it["reference"]]);
    journal(shop, filters).await.iter().map(line).collect()
}
