//! A reservation that cannot be confirmed delays only itself.

use super::meter::{calms_down, rows_read};
use crate::support::{Shop, buyers, until};

/// Sells to `crowd` and loses their events. To the reconciler this is the same as Kafka losing them.
/// No relay may be running.
async fn sell_and_lose(shop: &Shop, voucher: &str, crowd: &[String]) {
    let orders: Vec<String> = shop.rush(voucher, crowd).await.winners().into_values().collect();
    assert_eq!(orders.len(), crowd.len());
    shop.execute(&format!("DELETE FROM outbox WHERE keys[1] IN ('{}')", orders.join("', '"))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn reservations_after_one_that_cannot_be_confirmed_are_resent_and_then_left_alone() {
    const LATER: usize = 300;
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(1_000).await;
    let hopeless = shop.buy(&voucher, "ann").await.expect(202).field("id");
    // Postgres drops this one order silently, however often its message comes.
    shop.execute(
        "CREATE FUNCTION drop_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
         CREATE TRIGGER drop_ann BEFORE INSERT ON orders
             FOR EACH ROW WHEN (NEW.user_id = 'ann') EXECUTE FUNCTION drop_row()",
    )
    .await;
    sell_and_lose(&shop, &voucher, &buyers(0..LATER)).await;

    shop.start_all(["relay", "consumer", "reconciler"]).await;
    until("the later ones are confirmed", async || shop.count("orders").await == LATER as i64)
        .await;
    let reservations_read = async || rows_read(&shop, &["reservations"]).await;
    calms_down("reservations read", LATER as i64 / 3, reservations_read).await;

    shop.execute("DROP TRIGGER drop_ann ON orders").await;
    shop.order_becomes(&hopeless, "confirmed").await;
    shop.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn reservations_after_a_parked_one_are_resent() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let (voucher, other) = (shop.create_voucher(100).await, shop.create_voucher(100).await);
    let parked = shop.buy(&voucher, "ann").await.expect(202).field("id");
    // A second copy, as a resend leaves one, waits behind the parked row for as long as that stays.
    shop.execute(&format!(
        "UPDATE outbox SET parked_reason = 'Kafka refused it' WHERE keys[1] = '{parked}';
         INSERT INTO outbox (event_ids, times, shard, types, keys, payloads, traceparents, tracestates)
         SELECT event_ids, times, shard, types, keys, payloads, traceparents, tracestates
         FROM outbox WHERE keys[1] = '{parked}'"
    ))
    .await;
    sell_and_lose(&shop, &voucher, &buyers(0..10)).await;
    sell_and_lose(&shop, &other, &buyers(0..10)).await;

    shop.start_all(["relay", "consumer", "reconciler"]).await;
    until("the later ones are confirmed", async || shop.count("orders").await == 20).await;
    assert_eq!(shop.order(&parked).await["status"], "reserved");
    assert_eq!(shop.count(&format!("outbox WHERE keys[1] = '{parked}'")).await, 2);

    shop.run(&["dlq", "replay", "--reason", "parked"]).await.expect_code(0);
    shop.order_becomes(&parked, "confirmed").await;
    shop.settle().await;
    shop.audit().await;
}
