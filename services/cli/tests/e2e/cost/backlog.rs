//! Nothing reads the events that wait for Kafka again and again.

use seckill_ledger::BacklogCount;
use serde_json::json;

use super::meter::{Requests, calms_down, rows_read};
use crate::support::{Shop, queue_events, until};

const BACKLOG: i64 = 40_000;

async fn queue(shop: &Shop, count: i64) {
    let keys = format!("SELECT generate_series(1, {count})::text");
    shop.execute(&queue_events("order.paid", &keys, "'{}'", &[])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_an_idle_reconciler_reads_a_backlog_once() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    queue(&shop, BACKLOG).await;
    // An unconfirmed order behind the backlog makes the resender look too.
    shop.buy(&shop.create_voucher(2).await, "ann").await.expect(202);
    let reconciler = shop.start("reconciler").await;
    until("the backlog is measured", async || {
        reconciler.metrics().await.values("seckill_outbox_backlog", &[]) == [(BACKLOG + 2) as f64]
    })
    .await;
    calms_down("outbox rows read", BACKLOG / 4, async || rows_read(&shop, &["outbox"]).await).await;
}

#[tokio::test]
async fn the_count_follows_changes_at_the_front_in_the_middle_and_at_the_end() {
    let shop = Shop::migrated().await;
    let (ledger, mut count) = (shop.ledger(), BacklogCount::up_to(10_000));
    let mut counted = async || ledger.backlog(&mut count).await.unwrap().waiting;
    let delete = async |from: i64, to: i64| {
        shop.execute(&format!("DELETE FROM outbox WHERE keys[1]::int BETWEEN {from} AND {to}"))
            .await;
    };
    queue(&shop, 3_000).await;
    assert_eq!(counted().await, 3_000);
    delete(1, 600).await;
    assert_eq!(counted().await, 2_400);
    queue(&shop, 600).await;
    assert_eq!(counted().await, 3_000);
    // As when one partition holds the oldest events back, and the others go on.
    delete(1_400, 2_299).await;
    until("the count has noticed", async || counted().await == 2_100).await;
    delete(1, 3_000).await;
    assert_eq!(counted().await, 0);
}

#[tokio::test]
async fn an_erasure_reads_a_backlog_at_most_once_however_many_vouchers_it_changes() {
    let shop = Shop::migrated().await;
    let requests = Requests::start(&shop).await;
    for _ in 0..3 {
        let voucher = shop.create_voucher(2).await;
        shop.buy(&voucher, "ann-to-be-erased").await.expect(202);
        queue(&shop, BACKLOG / 3).await;
    }
    let erase = async |user: &str, who: &str| {
        let call = requests.api.post(&format!("/v1/users/{user}/erase")).by_admin();
        let (answer, rows) = requests.measure(call.json(&json!({ "who": who })).patiently()).await;
        answer.expect(200);
        rows
    };
    let naming_ann = "outbox WHERE payloads::text LIKE '%ann-to-be-erased%'";
    assert_eq!(shop.count(naming_ann).await, 3);
    let rows = erase("ann-to-be-erased", "customer").await;
    assert!(rows < BACKLOG + 1_000, "{rows}");
    assert_eq!(shop.count(naming_ann).await, 0);

    assert!(shop.count("outbox WHERE staff = 'the-admin'").await > 0);
    for (user, who) in [("stranger", "customer"), ("the-admin", "staff")] {
        let rows = erase(user, who).await;
        assert!(rows < 1_000, "{rows} for {user}");
    }
    assert_eq!(shop.count("outbox WHERE staff = 'the-admin'").await, 0);
}
