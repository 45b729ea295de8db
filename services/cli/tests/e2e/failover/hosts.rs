//! The roles find the server that can write, and an api is ready only when it has one.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;

use super::stage::Stage;
use crate::support::{Role, Shop, until};

/// Buys a unit, repeating as a client would, and waits until the order is confirmed.
async fn expect_a_sale(shop: &Shop, voucher: &str, user: &str) {
    let answer = shop.buy(voucher, user).patiently().await;
    let order = answer.field(if answer.status == 202 { "id" } else { "order_id" });
    until("the order is confirmed", async || {
        let read = shop.api().get(&format!("/v1/orders/{order}")).by(user).patiently().await;
        read.expect(200).body["status"] == "confirmed"
    })
    .await;
}

async fn expect_unready_for_being_read_only(api: &Role) {
    until("the api has its ops port", async || api.address("ops").is_some()).await;
    until("the api is not ready, and says that Postgres is read-only", async || {
        let readiness = api.ops().get("/readyz").await;
        // The second is the driver's wording, for a server that it refuses at login.
        let says = |reason| readiness.text.contains(reason);
        readiness.status == 503 && (says("read-only") || says("does not allow writes"))
    })
    .await;
    // A check that only reads must not make it ready again.
    for _ in 0..30 {
        sleep(Duration::from_millis(100)).await;
        api.ops().get("/readyz").await.expect(503);
    }
}

#[tokio::test]
async fn the_sale_moves_to_the_second_host_while_the_first_hangs() {
    let stage = Stage::new().await;
    let shop = &stage.shop;
    let serve = shop.start("serve").await;
    let voucher = shop.create_voucher(3).await;
    expect_a_sale(shop, &voucher, "ann").await;

    let _frozen = stage.pair.primary().freeze().unwrap();
    stage.pair.promote().await.unwrap();
    expect_a_sale(shop, &voucher, "bob").await;

    // A process that starts now has never seen either host answer.
    serve.kill();
    shop.start("serve").await;
    expect_a_sale(shop, &voucher, "cat").await;
    shop.buy(&voucher, "ann").patiently().await.expect_problem(409, "already_ordered");
    shop.audit().await;
}

/// It still answers every read, so a role with nothing to write has no failure to learn from.
#[tokio::test]
async fn idle_roles_leave_an_old_primary_that_is_still_running() {
    let stage = Stage::new().await;
    let (shop, pair) = (&stage.shop, &stage.pair);
    shop.start_all(["api", "relay", "consumer", "reconciler"]).await;
    let voucher = shop.create_voucher_with(json!({ "total": 1, "pay_within_seconds": 1 })).await;
    shop.settle().await;

    pair.cut_replication().await.unwrap();
    pair.promote().await.unwrap();

    shop.buy(&voucher, "ann").patiently().await;
    until("the new primary has the order, confirmed and then expired", async || {
        let statuses = format!("SELECT status FROM {}.orders", shop.namespace);
        pair.primary().sql(&statuses).await.unwrap() == "expired"
    })
    .await;
}

#[tokio::test]
async fn a_standby_is_passed_over_although_the_url_does_not_ask_for_that() {
    let stage = Stage::new().await;
    let (primary, standby) = (stage.pair.primary(), stage.pair.standby());
    let hosts = format!("{},{}", standby.address(), primary.address());
    let url = primary.url().replace(&primary.address().to_string(), &hosts);

    stage.shop.start_with("serve", &[("SECKILL_DATABASE_URL", &url)]).await;

    expect_a_sale(&stage.shop, &stage.shop.create_voucher(1).await, "ann").await;
}

#[tokio::test]
async fn an_api_that_reaches_only_a_standby_is_not_ready_until_that_is_promoted() {
    let stage = Stage::new().await;
    let url = stage.pair.standby().url();
    let api = stage.shop.spawn(&["api"], &[("SECKILL_DATABASE_URL", &url)]);
    expect_unready_for_being_read_only(&api).await;

    stage.fail_over().await;

    api.ready().await;
    stage.shop.buy(&stage.shop.create_voucher(1).await, "ann").patiently().await.expect(202);
}

/// Managed services do this to a server whose disk is nearly full. Its connections stay open.
#[tokio::test]
async fn an_api_whose_server_turns_read_only_is_not_ready_until_it_can_write_again() {
    let stage = Stage::new().await;
    let (shop, postgres) = (&stage.shop, stage.pair.primary());
    let api = shop.start_with("api", &[("SECKILL_DATABASE_URL", &postgres.url())]).await;
    let voucher = shop.create_voucher(2).await;
    shop.buy(&voucher, "ann").await.expect(202);
    let set_read_only = async |value: &str| {
        let change = format!("ALTER SYSTEM SET default_transaction_read_only = {value}");
        postgres.sql(&change).await.unwrap();
        postgres.sql("SELECT pg_reload_conf()").await.unwrap();
    };

    set_read_only("on").await;
    expect_unready_for_being_read_only(&api).await;
    shop.buy(&voucher, "bob").await.expect_problem(503, "busy");

    set_read_only("off").await;
    api.ready().await;
    shop.buy(&voucher, "bob").patiently().await.expect(202);
}
