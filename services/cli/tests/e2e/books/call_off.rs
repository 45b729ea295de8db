//! The supplier fails, and the offer is called off.

use serde_json::json;

use super::{outline, scan, three_teas, till_in};
use crate::{
    line::steps::enter,
    selling::steps::{call_off, expect_clean_audit, read_code, refund, win, yuan},
    staff::{by_desk, each, history, walk},
    support::{Shop, buyers, until},
};

#[tokio::test]
async fn a_cancellation_holds_from_its_answer_on_although_no_reconciler_runs() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    let ((paid, code), api) = (three_teas(&shop).await, shop.api());
    let unpaid = win(&shop, "tea", "bob", json!({})).await;
    api.edit("tea", json!({ "line": "waitlist", "paused": true })).await.expect(200);
    shop.queue("tea", &["cat"]).await;

    let cancelled = call_off(&api, "tea").await.expect(200).body;
    assert_eq!(cancelled["state"], "cancelled");
    assert_eq!(call_off(&api, "tea").await.expect(200).body["version"], cancelled["version"]);
    for reopen in [json!({ "paused": false }), json!({ "name": "More tea", "total": 20 })] {
        api.edit("tea", reopen).await.expect_problem(409, "voucher_cancelled");
    }
    assert_eq!(shop.voucher("tea").await["version"], cancelled["version"]);
    let explain =
        json!({ "name": "No tea", "listed": true, "metadata": { "why": "Flood" }, "total": 10 });
    let explained = api.edit("tea", explain).await.expect(200);
    assert_eq!([explained.field("name"), explained.field("state")], ["No tea", "cancelled"]);
    let grant = json!({ "user_id": "dan", "reason": "A prize" });
    for call in [
        shop.buy("tea", "dan"),
        enter(&api, "tea", "dan"),
        api.post("/v1/vouchers/tea/grants").by_admin().json(&grant),
    ] {
        call.await.expect_problem(409, "ended");
    }
    assert_eq!(shop.entry("tea", "cat").await["status"], "closed");
    scan(&api, &till_in("bund"), &code, "1", 1).await.expect_problem(409, "voucher_cancelled");
    read_code(&api, &paid).by("ann").await.expect_problem(409, "voucher_cancelled");
    api.pay(&unpaid, "late").await.expect_problem(409, "order_cancelled");
    assert_eq!(shop.order(&unpaid).await["status"], "cancelled");
    assert_eq!(
        outline(&shop, "reference=late").await,
        json!([["refused_payment", 1, 100, "late"]])
    );

    for (state, ids) in [("cancelled", json!(["tea"])), ("ended", json!([])), ("open", json!([]))] {
        assert_eq!(
            each(&walk(&shop, by_desk, &format!("/v1/vouchers?state={state}&")).await, "id"),
            ids
        );
    }
    let (entries, _) = history(&shop, "vouchers/tea").await;
    let entry = entries.iter().find(|entry| entry["type"] == "cancelled").unwrap();
    assert_eq!([&entry["by"], &entry["changes"]["reason"]["to"]], ["the-admin", "No supplier"]);
    let to_refund = walk(&shop, by_desk, "/v1/vouchers/tea/orders?status=paid&").await;
    assert_eq!(each(&to_refund, "id"), json!([paid]));
    refund(&api, &paid, json!({})).await.expect(200);
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_cancelled_voucher_that_is_locked_holds_up_no_other() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    let mut orders = Vec::new();
    for id in ["locked", "other"] {
        shop.create_voucher_with(json!({ "id": id, "total": 1 })).await;
        orders.push(shop.confirmed_order(id, "ann").await);
        call_off(&shop.api(), id).await.expect(200);
    }
    let operator = shop.connect().await;
    operator
        .batch_execute("BEGIN; SELECT FROM voucher_stock WHERE voucher_id = 'locked' FOR UPDATE")
        .await
        .unwrap();
    shop.start("reconciler").await;
    shop.order_becomes(&orders[1], "cancelled").await;
    drop(operator);
    shop.order_becomes(&orders[0], "cancelled").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_work_on_its_orders_survives_a_kill_and_waits_for_those_that_kafka_still_has() {
    const ORDERS: usize = 1_200;
    let shop = Shop::migrated().await;
    let [_, _, consumer] = shop.start_all(["api", "relay", "consumer"]).await;
    let voucher = shop.create_voucher_with(json!({ "total": ORDERS + 1, "price": yuan(0) })).await;
    shop.rush(&voucher, &buyers(0..ORDERS)).await;
    shop.settle().await;
    consumer.stop().await;
    let late = shop.buy(&voucher, "late").await.expect(202).field("id");
    call_off(&shop.api(), &voucher).await.expect(200);

    // The first batch cannot commit, so the kill strikes in the middle of it.
    let operator = shop.connect().await;
    operator.batch_execute("BEGIN; SELECT FROM quota FOR UPDATE").await.unwrap();
    let reconciler = shop.start("reconciler").await;
    let is_written =
        "pg_locks WHERE relation = 'order_history'::regclass AND mode = 'RowExclusiveLock'";
    until("a batch is under way", async || shop.count(is_written).await > 0).await;
    reconciler.kill();
    drop(operator);
    shop.start("reconciler").await;
    let cancelled = async || shop.count("orders WHERE status = 'cancelled'").await as usize;
    until("the confirmed orders are cancelled", async || cancelled().await == ORDERS).await;

    shop.start("consumer").await;
    shop.order_becomes(&late, "cancelled").await;
    until("the work is done", async || shop.count("quota WHERE has_stale_orders").await == 0).await;
    expect_clean_audit(&shop).await;
    assert_eq!(
        shop.topic("orders.v1").wait_for(ORDERS + 1, "order.cancelled").await.len(),
        ORDERS + 1
    );
}

#[tokio::test]
async fn a_payment_whose_refusal_is_in_the_journal_is_not_told_that_nothing_was_changed() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    three_teas(&shop).await;
    let (unpaid, api) = (win(&shop, "tea", "bob", json!({})).await, shop.api());
    call_off(&api, "tea").await.expect(200);

    // The payment can be refused, but its order cannot be ended.
    let holder = shop.connect().await;
    holder.batch_execute("BEGIN; SELECT FROM voucher_stock FOR UPDATE").await.unwrap();
    api.pay(&unpaid, "late").await.expect_problem(503, "outcome_unknown");
    let once = json!([["refused_payment", 1, 100, "late"]]);
    assert_eq!(outline(&shop, "reference=late").await, once);

    holder.batch_execute("ROLLBACK").await.unwrap();
    api.pay(&unpaid, "late").patiently().await.expect_problem(409, "order_cancelled");
    assert_eq!(outline(&shop, "reference=late").await, once);
}

#[tokio::test]
async fn a_refused_payment_hears_how_its_order_has_really_ended() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    three_teas(&shop).await;
    let (unpaid, api) = (win(&shop, "tea", "bob", json!({})).await, shop.api());
    call_off(&api, "tea").await.expect(200);

    // The order expires after the payment is refused, and before the api can cancel it.
    let race = "
        CREATE FUNCTION expire() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN UPDATE orders SET status = 'expired' WHERE id = NEW.order_id; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER race AFTER INSERT ON order_history INITIALLY DEFERRED
        FOR EACH ROW WHEN (NEW.type = 'payment_refused') EXECUTE FUNCTION expire()";
    shop.connect().await.batch_execute(race).await.unwrap();
    api.pay(&unpaid, "late").await.expect_problem(409, "order_expired");
}
