//! The audit can fail: each of its checks meets data that was tampered with, and names the rows.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{Shop, queue_events, until};

const STRANGER: &str = "00000000-0000-7000-8000-000000000001";

#[track_caller]
pub fn expect_finding(report: &Value, voucher: &str, check: &str, row: &str) {
    let findings = report["broken"].as_array().unwrap();
    let finding = findings.iter().find(|it| it["voucher"] == voucher && it["check"] == check);
    let finding = finding.unwrap_or_else(|| panic!("no {check} of {voucher} in {report:#}"));
    assert!(finding["rows"].to_string().contains(row), "{row} is not named in {finding}");
}

/// A shop with no reconciler to mend things, in which ann and bob have two of each voucher's five units.
async fn shop_with(vouchers: &[&str]) -> Shop {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    let sell = async |id: &&str| {
        shop.create_voucher_with(json!({ "id": id, "total": 5 })).await;
        shop.confirmed_order(id, "ann").await;
        shop.confirmed_order(id, "bob").await;
    };
    join_all(vouchers.iter().chain(&["untouched"]).map(sell)).await;
    shop.settle().await;
    shop.audit().await;
    shop
}

pub async fn failed_audit(shop: &Shop) -> Value {
    shop.run(&["audit", "--voucher", "untouched"]).await.expect_code(0);
    shop.run(&["audit"]).await.expect_code(1).expect_text("BROKEN");
    shop.run(&["audit", "--json"]).await.expect_code(1).json()
}

#[tokio::test]
async fn tampering_with_postgres_is_found_and_named() {
    let copy_of_order = format!(
        "ALTER TABLE orders DROP CONSTRAINT one_order_per_buyer;
         INSERT INTO orders (id, created_at, confirmed_at, updated_at, version, status, voucher_id, user_id)
         VALUES ('{STRANGER}', now(), now(), now(), 2, 'confirmed', '$', 'ann')"
    );
    let parked =
        queue_events("voucher.updated", "SELECT '$'", "'{}'", &[("parked_reason", "'too large'")]);
    let cases = [
        ("oversold", "UPDATE vouchers SET total = 1 WHERE id = '$'", "vouchers"),
        ("stranded", "UPDATE quota SET free = 2 WHERE voucher_id = '$'", "quota"),
        ("quota_too_high", "UPDATE quota SET free = 4 WHERE voucher_id = '$'", "quota"),
        ("taken", "UPDATE quota SET taken = 9 WHERE voucher_id = '$'", "quota"),
        ("stock", "UPDATE voucher_stock SET stock = 4 WHERE voucher_id = '$'", "voucher_stock"),
        (
            "confirmed",
            "UPDATE voucher_stock SET confirmed = 1 WHERE voucher_id = '$'",
            "voucher_stock",
        ),
        (
            "sequence",
            "UPDATE reservations SET seq = 7 WHERE voucher_id = '$' AND seq = 2",
            "reservations",
        ),
        ("duplicate_buyer", &copy_of_order, STRANGER),
        (
            "unbacked_order",
            "DELETE FROM reservations WHERE voucher_id = '$' AND user_id = 'bob'",
            "buyer bob",
        ),
        (
            "lost_reservation",
            "DELETE FROM orders WHERE voucher_id = '$' AND user_id = 'bob'",
            "buyer bob",
        ),
        ("unpublished_event", &parked, "outbox row"),
    ];
    let shop = shop_with(&cases.map(|(check, ..)| check)).await;
    for (check, sql, _) in cases {
        shop.execute(&sql.replace('$', check)).await;
    }
    shop.execute(
        "INSERT INTO reservations (order_id, seq, created_at, voucher_id, user_id)
         VALUES (gen_random_uuid(), 1, now(), 'gone', 'cat')",
    )
    .await;
    until("the floor has risen", async || shop.number("SELECT floor FROM outbox_window").await > 0)
        .await;
    shop.execute(&queue_events("voucher.updated", "SELECT 'hidden'", "'{}'", &[("id", "-7")]))
        .await;
    let topic = shop.topic("orders.v1");
    until("the consumer is idle", async || topic.lag(&shop.namespace).await == 0).await;

    let report = failed_audit(&shop).await;
    for (check, _, row) in cases {
        expect_finding(&report, check, check, row);
    }
    expect_finding(&report, "hidden", "unpublished_event", "outbox row -7");
    expect_finding(&report, "gone", "orphan_reservation", "buyer cat");
}

#[tokio::test]
async fn tampering_with_redis_is_found_and_resync_mends_it() {
    let cases: [(&str, &[&str], &str); 4] = [
        ("redis_ahead", &["HSET", "version", "99"], "sale hash"),
        ("redis_snapshot", &["HSET", "free", "0"], "sale hash"),
        ("redis_missing_buyers", &["HDEL", "u:ann"], "sale hash"),
        ("redis_phantom_order", &["HSET", "u:ghost", STRANGER], "buyer ghost"),
    ];
    let shop = shop_with(&cases.map(|(check, ..)| check)).await;
    for (check, words, _) in cases {
        let key = shop.redis_key(check, "sale");
        shop.redis_command::<()>(&[&[words[0], &key], &words[1..]].concat()).await;
    }

    let report = failed_audit(&shop).await;
    for (check, _, row) in cases {
        expect_finding(&report, check, check, row);
    }
    shop.run(&["resync"]).await.expect_code(0);
    shop.audit().await;
}
