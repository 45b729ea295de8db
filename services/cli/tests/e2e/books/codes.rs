//! A code has leaked, or is all that a customer has.

use serde_json::json;

use super::{scan, three_teas, till_in};
use crate::{
    selling::steps::{
        code_of, expect_clean_audit, expect_stock, read_code, replace_code, units, win, yuan,
    },
    staff::{by_desk, history},
    support::Shop,
};

#[tokio::test]
async fn a_replaced_code_stops_working_and_the_history_says_who_saw_one() {
    let shop = Shop::open().await;
    let ((order, old), api, till) = (three_teas(&shop).await, shop.api(), till_in("bund"));
    let look_up =
        |code: &str| by_desk(api.post("/v1/orders/lookup")).json(&json!({ "code": code }));
    assert_eq!(look_up(&old.to_lowercase()).await.expect(200).field("id"), order);
    let first = scan(&api, &till, &old, "1", 1).await.expect(201);

    let new = replace_code(&api, &order).by("ann").await.expect(200).field("code");
    assert_eq!(read_code(&api, &order).by("ann").await.expect(200).field("code"), new);
    scan(&api, &till, &old, "2", 1).await.expect_problem(404, "code_not_found");
    look_up(&old).await.expect_problem(404, "code_not_found");
    assert_eq!(scan(&api, &till, &old, "1", 1).await.expect(200).body, first.body);
    scan(&api, &till, &new, "2", 1).await.expect(201);
    by_desk(read_code(&api, &order)).await.expect(200);

    let (entries, outline) = history(&shop, &format!("orders/{order}")).await;
    let later = json!([
        ["code_read", "the-admin"],
        ["redeemed", "till-of-bund"],
        ["code_replaced", "ann"],
        ["redeemed", "till-of-bund"],
        ["code_read", "desk"]
    ]);
    assert_eq!(json!(outline.as_array().unwrap()[3..]), later);
    let told = json!(entries).to_string() + &shop.logs();
    assert!([old, new].iter().all(|code| !told.replace('-', "").contains(&code.replace('-', ""))));
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn support_ends_a_free_order_that_is_partly_used() {
    let shop = Shop::open().await;
    let terms = json!({ "total": 3, "max_quantity": 3, "price": yuan(0) });
    let (api, voucher) = (shop.api(), shop.create_voucher_with(terms).await);
    let order = win(&shop, &voucher, "ann", units(3)).await;
    let (code, till) = (code_of(&shop, &order).await, till_in("bund"));
    scan(&api, &till, &code, "1", 1).await.expect(201);

    api.step(&order, "cancel").by("ann").await.expect_problem(409, "order_redeemed");
    assert_eq!(by_desk(api.step(&order, "cancel")).await.expect(200).body["written_off"], 1);
    scan(&api, &till, &code, "2", 1).await.expect_problem(409, "order_cancelled");
    expect_stock(&shop, &voucher, 2, 1).await;
    expect_clean_audit(&shop).await;
}
