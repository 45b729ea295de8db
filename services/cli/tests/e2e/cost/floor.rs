//! The relay stops reading the outbox's dead rows, and still misses no row that commits late.
//!
//! Each test has a Postgres of its own, because an old transaction affects a whole server.

use std::time::Duration;

use seckill_sandbox::{Postgres, Scratch};

use super::meter::{calms_down, rows_read};
use crate::support::{Shop, queue_events, until};

/// Queues an event that the consumer ignores for each `key` that `keys` selects.
fn append(keys: &str) -> String {
    queue_events("voucher.updated", keys, "'{}'", &[])
}

#[tokio::test(flavor = "multi_thread")]
async fn dead_outbox_rows_are_not_read_again_beside_an_open_snapshot() {
    const DEAD: i64 = 10_000;
    let dir = Scratch::new().unwrap();
    let postgres = Postgres::start(dir.path(), &[]).await.unwrap();
    let shop = Shop::on(postgres.settings()).await;
    let dump = shop.connect().await;
    dump.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT FROM outbox")
        .await
        .unwrap();
    // A parked row stays below all the dead ones, and must not keep the relay down there with it.
    shop.execute(&append("SELECT 'refused'")).await;
    shop.execute("UPDATE outbox SET parked_reason = 'Kafka refused it'").await;
    shop.start("serve").await;

    shop.execute(&append(&format!("SELECT generate_series(1, {DEAD})::text"))).await;
    shop.settle().await;
    let outbox_read = async || rows_read(&shop, &["outbox"]).await;
    calms_down("outbox rows read when idle", DEAD / 2, outbox_read).await;

    let (voucher, before) = (shop.create_voucher(5).await, outbox_read().await);
    shop.confirmed_order(&voucher, "ann").await;
    calms_down("outbox rows read after one order", DEAD / 2, outbox_read).await;
    let read = outbox_read().await - before;
    assert!(read < DEAD, "one order had {read} outbox rows read");
}

/// Publishes later events for longer than any of seckill's own transactions may last.
async fn let_later_events_pass(shop: &Shop) {
    for number in 0..12 {
        shop.execute(&append(&format!("SELECT 'prompt-{number}'"))).await;
        shop.settle().await;
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

async fn expect_published(shop: &Shop, key: &str) {
    let topic = shop.topic("vouchers.v1");
    until("the late row is published", async || {
        topic.read().await.iter().any(|event| event.key == key)
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_row_that_commits_long_after_later_ones_were_published_is_published() {
    let dir = Scratch::new().unwrap();
    let postgres = Postgres::start(dir.path(), &[]).await.unwrap();
    let shop = Shop::on(postgres.settings()).await;
    shop.start("relay").await;

    let slow = shop.connect().await;
    slow.batch_execute(&format!("BEGIN; {}", append("SELECT 'late'"))).await.unwrap();
    let_later_events_pass(&shop).await;
    slow.batch_execute("COMMIT").await.unwrap();

    expect_published(&shop, "late").await;
}

/// A row takes its id before it is written, and until then its transaction may have no id of its own.
#[tokio::test(flavor = "multi_thread")]
async fn a_row_that_is_written_long_after_it_took_its_id_is_published() {
    let dir = Scratch::new().unwrap();
    let postgres = Postgres::start(dir.path(), &[]).await.unwrap();
    let shop = Shop::on(postgres.settings()).await;
    shop.execute(
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
         CREATE TRIGGER stall BEFORE INSERT ON outbox
             FOR EACH ROW WHEN (NEW.keys[1] = 'late') EXECUTE FUNCTION stall();
         SELECT pg_advisory_lock(1)",
    )
    .await;
    shop.start("relay").await;
    // The first use of a sequence is logged, which would give the transaction an id.
    shop.execute(&append("SELECT 'first'")).await;

    let (slow, insert) = (shop.connect().await, append("SELECT 'late'"));
    let meanwhile = async {
        let stalled = "pg_stat_activity WHERE wait_event = 'advisory'";
        until("the insert has stalled", async || shop.count(stalled).await == 1).await;
        let_later_events_pass(&shop).await;
        shop.execute("SELECT pg_advisory_unlock(1)").await;
    };
    tokio::join!(slow.batch_execute(&insert), meanwhile).0.unwrap();

    expect_published(&shop, "late").await;
}
