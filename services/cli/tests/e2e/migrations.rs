//! `seckill migrate`, and what a role says when the schema is not the one that it needs.

use crate::support::Shop;

const ROLES: [&str; 4] = ["api", "relay", "consumer", "reconciler"];

#[tokio::test]
async fn migrate_may_run_twice_at_once_and_again_on_a_live_shop() {
    let shop = Shop::unmigrated(Vec::new()).await;
    let (first, second) = tokio::join!(shop.run(&["migrate"]), shop.run(&["migrate"]));
    first.expect_code(0);
    second.expect_code(0);
    assert_eq!(shop.count("migrations").await, i64::from(seckill_schema::VERSION));

    shop.start("serve").await;
    let voucher = shop.create_voucher(5).await;
    let order = shop.confirmed_order(&voucher, "ann").await;
    shop.settle().await;
    shop.run(&["migrate"]).await.expect_code(0);

    assert_eq!(shop.order(&order).await["status"], "confirmed");
    assert_eq!(shop.topic("orders.v1").read().await.len(), 2);
    assert_eq!(shop.topic("orders.v1.dlq").read().await, []);
}

#[tokio::test]
async fn a_role_that_meets_no_schema_asks_for_migrate() {
    let shop = Shop::unmigrated(Vec::new()).await;
    for command in ROLES.into_iter().chain(["audit"]) {
        shop.run(&[command]).await.expect_code(3).expect_text("run `seckill migrate`");
    }
}

#[tokio::test]
async fn a_role_that_meets_a_newer_schema_refuses_it_and_asks_for_an_upgrade() {
    let shop = Shop::migrated().await;
    shop.execute("INSERT INTO migrations SELECT 9999, 'future', applied_on, checksum FROM migrations LIMIT 1").await;
    for command in ROLES.into_iter().chain(["migrate", "audit"]) {
        shop.run(&[command]).await.expect_code(3).expect_text("9999").expect_text("pgrade seckill");
    }
}
