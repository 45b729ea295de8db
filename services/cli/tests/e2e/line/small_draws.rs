//! Small draws that start together share transactions.

use futures_util::future::join_all;
use serde_json::json;

use super::steps::{enter, users_of};
use crate::selling::steps::expect_clean_audit;
use crate::support::{Shop, until};

#[tokio::test(flavor = "multi_thread")]
async fn draws_share_transactions_and_a_locked_or_damaged_one_holds_up_no_other() {
    let shop = Shop::migrated().await;
    let [api, ..] = shop.start_all(["api", "relay", "consumer"]).await;
    let ids: Vec<String> = (0..40).map(|number| format!("d{number}")).collect();
    let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
    for id in &ids {
        shop.create_draw(json!({ "id": id, "total": 2 })).await;
    }
    for user in ["ann", "bob", "cat"] {
        join_all(ids.iter().map(|id| enter(&api.api(), id, user).patiently())).await;
    }
    shop.start_draws(&ids).await;
    shop.execute("UPDATE draws SET secret = upper(secret) || '!' WHERE voucher_id = 'd7'").await;
    let blocker = shop.connect().await;
    blocker
        .batch_execute("BEGIN; SELECT FROM quota WHERE voucher_id = 'd20' FOR UPDATE")
        .await
        .unwrap();

    shop.start("reconciler").await;
    until("the others are served", async || shop.count("reservations").await == 2 * 38).await;
    let transactions = "SELECT count(DISTINCT xmin::text) FROM reservations";
    assert!(shop.number(transactions).await < 15);
    blocker.batch_execute("ROLLBACK").await.unwrap();
    shop.execute("UPDATE draws SET secret = lower(left(secret, 64))").await;
    shop.lines_rest().await;
    for id in ids {
        assert_eq!(shop.served_buyers(id).await, users_of(&shop.line(id, 2).await[..2]));
    }
    expect_clean_audit(&shop).await;
}
