//! An upgrade does not stop the sale. `scripts/upgrade` runs the released binary itself beside this one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use futures_util::future::join_all;
use serde_json::json;

use crate::releases::shop_of_0_1_0;
use crate::support::{Shop, until};

/// How release 0.1 begins a transaction that writes.
const BEGIN_OF_0_1: &str = "BEGIN; SET LOCAL jit = off; SET LOCAL lock_timeout = 2500; \
                            SET LOCAL idle_in_transaction_session_timeout = 2000";
const WRITES: [&str; 3] = [
    "INSERT INTO outbox (event_id, occurred_at, shard, type, key, payload, traceparent)
     VALUES (gen_random_uuid(), now(), 0, 'seckill.voucher.updated', 'coffee', '{}', '')",
    "DELETE FROM outbox",
    "DELETE FROM blocked_users",
];

/// Why each of the writes fails in a transaction that begins so, or "ok".
async fn try_writes(shop: &Shop, begin: &str) -> Vec<String> {
    let write = async |sql| match shop
        .connect()
        .await
        .batch_execute(&format!("{begin}; {sql}; ROLLBACK"))
        .await
    {
        Ok(()) => "ok".to_owned(),
        Err(error) => error.as_db_error().unwrap().message().to_owned(),
    };
    join_all(WRITES.map(write)).await
}

#[tokio::test]
async fn the_earlier_release_may_write_until_the_upgrade_is_finished() {
    let shop = shop_of_0_1_0().await;
    let version = async || shop.number("SELECT max(version)::bigint FROM migrations").await;
    shop.run(&["api"]).await.expect_code(3).expect_text("run `seckill migrate`");

    shop.run(&["migrate"]).await.expect_code(0).expect_text("seckill migrate --finish");
    assert_eq!(version().await, 1, "the earlier release could not start");
    assert_eq!(try_writes(&shop, BEGIN_OF_0_1).await, ["ok"; 3]);
    shop.start("serve").await;
    shop.confirmed_order("coffee", "before").await;

    shop.run(&["migrate", "--finish"]).await.expect_code(0).expect_text("Finished the upgrade");
    assert_eq!(version().await, 2);
    for refusal in try_writes(&shop, BEGIN_OF_0_1).await {
        assert!(refusal.contains("upgrade seckill"), "{refusal}");
    }
    assert_eq!(try_writes(&shop, "BEGIN").await, ["ok"; 3], "an operator may still write");
    shop.confirmed_order("coffee", "after").await;
    let again = shop.run(&["migrate", "--finish"]).await.expect_code(0);
    assert!(!again.stdout.contains("Finished") && !again.stdout.contains("--finish"));
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_migration_that_waits_for_a_lock_lets_writers_by_and_can_be_interrupted() {
    let shop = shop_of_0_1_0().await;
    let backup = shop.connect().await;
    backup.batch_execute("BEGIN; SELECT FROM quota").await.unwrap();
    let migrate = shop.spawn(&["migrate"], &[]);
    migrate.logged("Waiting for a lock at `sleeping_vouchers`").await;
    for _ in 0..20 {
        shop.execute("SET LOCAL lock_timeout = '10 s'; UPDATE quota SET version = version + 1")
            .await;
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }

    // An index cannot be finished while an older snapshot is open.
    let reader = shop.connect().await;
    reader.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await.unwrap();
    backup.batch_execute("ROLLBACK").await.unwrap();
    let invalid = "pg_index WHERE NOT indisvalid AND indrelid = 'quota'::regclass";
    until("an index is half built", async || shop.count(invalid).await == 1).await;
    migrate.kill();
    shop.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_progress_create_index WHERE relid = 'quota'::regclass").await;
    reader.batch_execute("ROLLBACK").await.unwrap();
    shop.run(&["api"]).await.expect_code(3).expect_text("run `seckill migrate`");

    shop.run(&["migrate"]).await.expect_code(0);
    assert_eq!(shop.count(invalid).await, 0);
    shop.start("api").await.api().get("/v1/orders?status=paid").by_admin().await.expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_next_release_may_add_a_column_to_every_table_and_view_in_mid_sale() {
    let shop = Shop::migrated().await;
    let serve = shop.start("serve").await;
    let (api, voucher) = (serve.api(), shop.create_voucher(1_000_000).await);
    let (done, rounds) = (AtomicBool::new(false), AtomicUsize::new(0));
    let client = async |client: usize| {
        for round in (0..).take_while(|_| !done.load(SeqCst)) {
            let user = format!("buyer-{client}-{round}");
            let bought = api.buy(&voucher, &user).patiently().await;
            let order = bought.field(if bought.status == 409 { "order_id" } else { "id" });
            let block = format!("/v1/blocked-users/{user}");
            for call in [
                api.pay(&order, "charge").header("prefer", "wait=5"),
                api.step(&order, "refund").by_admin(),
                api.get("/v1/orders?status=refunded&limit=2").by_admin(),
                api.get(&format!("/v1/vouchers/{voucher}/orders?limit=2")).by_admin(),
                api.get("/v1/orders").by(&user),
                api.get("/v1/vouchers"),
                api.edit(&voucher, json!({ "name": user })),
                api.put(&block).json(&json!({})).by_admin(),
                api.get("/v1/blocked-users?limit=2").by_admin(),
            ] {
                call.patiently().await.expect(200);
            }
            rounds.fetch_add(1, SeqCst);
        }
    };
    let migrate = async {
        let more_rounds = async || {
            let before = rounds.load(SeqCst);
            until("the sale goes on", async || rounds.load(SeqCst) >= before + 12).await;
        };
        more_rounds().await;
        let changes = "SELECT CASE relkind WHEN 'r' THEN format('ALTER TABLE %I ADD COLUMN trial text', relname)
                ELSE format('CREATE OR REPLACE VIEW %I AS SELECT *, 1 AS trial FROM (%s) AS v', relname,
                            rtrim(pg_get_viewdef(oid), ';')) END
            FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'v')";
        let (changes, session) = (shop.query(changes).await, shop.connect().await);
        assert!(changes.len() > 15);
        for change in changes {
            let change = format!("SET LOCAL lock_timeout = 100; {}", change.get::<_, &str>(0));
            until(&change, async || session.batch_execute(&change).await.is_ok()).await;
        }
        shop.execute("INSERT INTO migration_steps (version, name) VALUES (3, 'trial')").await;
        more_rounds().await;
        done.store(true, SeqCst);
    };
    tokio::join!(join_all((0..4).map(client)), migrate);

    serve.stop().await;
    assert!(!shop.logs().contains("cached plan"));
    shop.start("serve").await;
    shop.confirmed_order(&voucher, "afterwards").await;
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn the_relay_passes_on_an_event_type_of_a_later_release() {
    let shop = Shop::open().await;
    shop.execute(
        r#"INSERT INTO outbox (event_id, occurred_at, shard, type, key, payload, traceparent)
           SELECT gen_random_uuid(), now(), 0, type, 'key', '{"new": 1}', ''
           FROM unnest(ARRAY['seckill.order.gift_wrapped', 'seckill.voucher.praised']) AS type"#,
    )
    .await;
    for (topic, kind) in [("orders.v1", "order.gift_wrapped"), ("vouchers.v1", "voucher.praised")] {
        assert_eq!(shop.topic(topic).wait_for(1, kind).await[0].json(), json!({ "new": 1 }));
    }
    shop.confirmed_order(&shop.create_voucher(1).await, "ann").await;
    shop.settle().await;
    assert_eq!(shop.topic("orders.v1.dlq").read().await, []);
}
