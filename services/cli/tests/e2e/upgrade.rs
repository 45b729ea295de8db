//! An upgrade is a hand-over. `scripts/upgrade` runs it under load, with the released binary itself.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use futures_util::future::join_all;
use seckill_ledger::Progress;
use seckill_schema::migrations::{self, Migration};
use serde_json::json;

use crate::releases::{half_upgraded_shop, shop_of};
use crate::support::{Shop, until};

/// Why `sql` fails in a transaction of the release with this schema version, if it does.
async fn refusal(shop: &Shop, version: &str, sql: &str) -> Option<String> {
    let write = format!("BEGIN; SET LOCAL seckill.version = '{version}'; {sql}; ROLLBACK");
    let error = shop.connect().await.batch_execute(&write).await.err()?;
    Some(error.as_db_error().unwrap().message().to_owned())
}

async fn names(shop: &Shop, sql: &str) -> Vec<String> {
    shop.query(sql).await.iter().map(|row| row.get(0)).collect()
}

#[tokio::test]
async fn new_processes_wait_for_the_switch_which_shuts_the_old_release_out_of_every_table() {
    let shop = shop_of("0.2.0").await;
    let serve = shop.spawn(&["serve"], &[]);
    serve.logged("waiting for `seckill migrate`").await;
    serve.ops().get("/healthz").await.expect(200);
    serve.ops().get("/readyz").await.expect(503);
    shop.run(&["audit"]).await.expect_code(3).expect_text("run `seckill migrate`");

    shop.run(&["migrate"]).await.expect_code(0).expect_text("Switched the schema from version 2");
    serve.ready().await;
    shop.confirmed_order("coffee", "newcomer").await;
    let tables = "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()";
    let tables = names(&shop, tables).await;
    assert!(tables.len() > 15);
    for table in tables {
        let write = format!("DELETE FROM {table} WHERE false");
        assert!(refusal(&shop, "2", &write).await.unwrap().contains("upgrade seckill"), "{table}");
        assert_eq!(refusal(&shop, "", &write).await, None, "an operator may write to {table}");
    }
    assert!(!shop.run(&["migrate"]).await.expect_code(0).stdout.contains("Switched"));
}

#[tokio::test]
async fn what_the_old_release_writes_between_the_steps_and_the_switch_is_converted() {
    let shop = shop_of("0.1.0").await;
    // Only the switch needs this table.
    let reader = shop.connect().await;
    reader.batch_execute("BEGIN; LOCK migrations IN ACCESS SHARE MODE").await.unwrap();
    let migrate = shop.spawn(&["migrate"], &[]);
    migrate.logged("Waiting for a lock at `switch`").await;
    migrate.kill();

    shop.execute(
        "UPDATE orders SET status = 'refunded', version = 4, updated_at = now() WHERE user_id = 'paid';
         UPDATE voucher_stock SET stock = stock + 1;
         UPDATE quota SET free = free + 1, version = version + 1;
         UPDATE vouchers SET pay_within_seconds = 60, revision = revision + 1;
         INSERT INTO vouchers (id, name, total) VALUES ('tea', 'Tea', 1);
         INSERT INTO voucher_stock (voucher_id, stock) VALUES ('tea', 1);
         INSERT INTO quota (voucher_id, free, paused) VALUES ('tea', 1, false);
         DELETE FROM blocked_users",
    )
    .await;
    assert_eq!(shop.number("SELECT max(version)::bigint FROM migrations").await, 1);
    reader.batch_execute("ROLLBACK").await.unwrap();
    let second = shop.run(&["migrate"]).await.expect_code(0);
    assert!(!second.stdout.contains("Applied"), "{}", second.stdout);

    let api = shop.start("serve").await.api();
    assert_eq!(shop.voucher("coffee").await["pay_within_seconds"], 60);
    api.get("/v1/vouchers/tea/history").by_admin().await.expect(200);
    assert_eq!(shop.count("order_history WHERE type = 'refunded'").await, 2);
    // Release 0.1 names no version, and each of its writes has one of these.
    for write in ["INSERT INTO outbox (event_id) VALUES (NULL)", "DELETE FROM blocked_users"] {
        assert!(refusal(&shop, "", write).await.unwrap().contains("does not exist"), "{write}");
    }
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_migration_that_waits_for_a_lock_lets_writers_by_and_can_be_interrupted() {
    let shop = shop_of("0.1.0").await;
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

    shop.run(&["migrate"]).await.expect_code(0);
    assert_eq!(shop.count(invalid).await, 0);
    shop.start("api").await.api().get("/v1/orders?status=paid").by_admin().await.expect(200);
}

#[tokio::test]
async fn every_way_to_this_version_gives_the_same_schema() {
    const PARTS: &str = "
        SELECT replace(part, current_schema(), '') FROM (
            SELECT concat_ws(' ', table_name, column_name, data_type, collation_name, is_nullable, column_default)
            FROM information_schema.columns WHERE table_schema = current_schema()
            UNION SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()
            UNION SELECT definition FROM pg_views WHERE schemaname = current_schema()
            UNION SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = current_schema()::regnamespace
            UNION SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = current_schema()::regnamespace
            UNION SELECT pg_get_triggerdef(t.oid) FROM pg_trigger t JOIN pg_class c ON c.oid = tgrelid
                  WHERE relnamespace = current_schema()::regnamespace AND NOT tgisinternal
        ) AS parts (part) ORDER BY 1";
    let new = names(&Shop::migrated().await, PARTS).await;
    for shop in [
        shop_of("0.1.0").await,
        half_upgraded_shop().await,
        shop_of("0.2.0").await,
        shop_of("0.3.0").await,
    ] {
        shop.run(&["migrate"]).await.expect_code(0);
        let upgraded = names(&shop, PARTS).await;
        let differ = |these: &[String], those: &[String]| {
            these.iter().filter(|part| !those.contains(part)).cloned().collect::<Vec<_>>()
        };
        assert_eq!([differ(&new, &upgraded), differ(&upgraded, &new)], [[""; 0]; 2]);
    }
}

/// A next version whose steps add a column to every table and view, and an index.
async fn made_up_migration(shop: &Shop) -> Migration {
    let steps = "SELECT format(E'-- step: %s\\n', relname) || CASE relkind
            WHEN 'r' THEN format('ALTER TABLE %I ADD COLUMN trial text', relname)
            ELSE format('CREATE OR REPLACE VIEW %I AS SELECT *, 1 AS trial FROM (%s) AS v', relname,
                        rtrim(pg_get_viewdef(oid), ';')) END
        FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'v') ORDER BY relname";
    let mut parts = names(shop, steps).await;
    assert!(parts.len() > 15);
    parts.push("-- step: by_trial\nCREATE INDEX CONCURRENTLY by_trial ON orders (trial)".into());
    parts.push("-- switch\nALTER TABLE heartbeat RENAME TO pulse".into());
    Migration { name: "made_up", sql: parts.join("\n").leak() }
}

#[tokio::test(flavor = "multi_thread")]
async fn this_release_sells_through_the_steps_of_the_next_and_leaves_at_its_switch() {
    let shop = Shop::migrated().await;
    let roles = shop.start_all(["api", "relay", "consumer", "reconciler"]).await;
    let (api, voucher) = (shop.api(), shop.create_voucher(1_000_000).await);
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
    let more_rounds = async || {
        let before = rounds.load(SeqCst);
        until("the sale goes on", async || rounds.load(SeqCst) >= before + 12).await;
    };
    let next = made_up_migration(&shop).await;
    let (ledger, all) = (shop.ledger(), [migrations::ALL, &[next]].concat());
    let take_steps = async {
        more_rounds().await;
        // A switch that fails leaves the steps applied, and everything else as it was.
        let failing = Migration { sql: format!("{}; SELECT 1 / 0", next.sql).leak(), ..next };
        let failed = ledger.migrate(&[migrations::ALL, &[failing]].concat(), drop).await;
        assert_eq!(failed.unwrap_err().to_string(), "Postgres failed `switch`");
        more_rounds().await;
        done.store(true, SeqCst);
    };
    tokio::join!(join_all((0..4).map(client)), take_steps);
    assert!(!shop.logs().contains("cached plan"));
    shop.settle().await;
    shop.audit().await;

    let only_the_switch = |progress| assert!(!matches!(progress, Progress::Applied { .. }));
    ledger.migrate(&all, only_the_switch).await.unwrap();
    let version = seckill_schema::VERSION.to_string();
    assert!(refusal(&shop, &version, "DELETE FROM pulse").await.is_some());
    for role in roles {
        role.finished().await.expect_code(3).expect_text("upgrade seckill");
    }
}

#[tokio::test]
async fn a_switch_that_changes_a_view_does_not_deadlock_with_its_readers() {
    let shop = Shop::migrated().await;
    let sql = "-- switch\nSELECT pg_sleep(0.2); ALTER VIEW order_states RESET (check_option)";
    let all = [migrations::ALL, &[Migration { name: "made_up", sql }]].concat();
    let (ledger, tries) = (shop.ledger(), AtomicUsize::new(0));
    let give_up = |_| assert!(tries.fetch_add(1, SeqCst) < 10, "the switch never gets its locks");
    let poll = async {
        loop {
            shop.count("order_states").await;
        }
    };
    tokio::select! {
        switched = ledger.migrate(&all, give_up) => switched.unwrap(),
        never = poll => never,
    }
}
