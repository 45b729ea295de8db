//! Statements that share a round trip keep their order, and a relay need not wait for its next poll.

use futures_util::FutureExt;
use seckill_domain::TraceContext;
use serde_json::json;

use crate::support::{Shop, until};

#[tokio::test]
async fn a_read_that_is_prepared_does_not_overtake_a_lock_that_is_not() {
    let shop = Shop::migrated().await;
    let api = shop.start_with("api", &[("SECKILL_DATABASE_POOL_SIZE", "1")]).await.api();
    // Creating it prepares the read of a voucher on the one connection, and takes no lock of the quota.
    let voucher = shop.create_voucher_with(json!({ "total": 5, "max_quantity": 2 })).await;
    let editor = shop.connect().await;
    editor.batch_execute(r#"BEGIN; UPDATE quota SET version = version + 1; UPDATE vouchers SET terms = '{"max_quantity": 1}'"#).await.unwrap();

    let grant = json!({ "user_id": "ann", "quantity": 2, "reason": "a test" });
    let granting = api.post(&format!("/v1/vouchers/{voucher}/grants")).by_admin().json(&grant);
    let editing = async {
        let waiting = "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))";
        until("the grant waits", async || editor.execute(waiting, &[]).await.unwrap() > 0).await;
        editor.batch_execute("COMMIT").await.unwrap();
    };
    let (answer, ()) = tokio::join!(granting.patiently(), editing);
    assert_eq!(answer.expect(422).field("field"), "quantity");
}

#[tokio::test]
async fn a_commit_that_appends_an_event_wakes_the_relay_of_its_process() {
    let shop = Shop::migrated().await;
    let (ledger, stranger) = (shop.ledger(), shop.ledger());
    let relay = shop.ledger().beside(&ledger);
    shop.start("api").await;
    let voucher = shop.create_voucher(1).await.parse().unwrap();

    ledger.heartbeat().await.unwrap();
    assert!(relay.appended().now_or_never().is_none(), "a commit with no event woke it");
    ledger.delete_voucher(&voucher, TraceContext::default()).await.unwrap();
    assert!(stranger.appended().now_or_never().is_none());
    assert!(relay.appended().now_or_never().is_some());
}
