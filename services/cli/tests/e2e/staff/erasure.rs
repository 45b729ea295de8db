//! "Delete my data": the id leaves Postgres and Redis, and nothing brings it back.

use seckill_sandbox::{Redis, Scratch};
use serde_json::{Value, json};

use super::{by_desk, each, history, pay, reserved_order, stats, walk};
use crate::support::{Shop, buyers, read_repository, token, until};

/// JSON has to escape this id, and a URL has to encode it.
const USER: &str = "王 \"forget-me\"/7";
const IN_URL: &str = "%E7%8E%8B%20%22forget-me%22%2F7";
/// The part of it that is the same in every encoding.
const MARK: &str = "forget-me";

/// Returns how many orders had the id.
async fn erase(shop: &Shop) -> Value {
    let call = shop.api().post(&format!("/v1/users/{IN_URL}/erase")).by_admin();
    call.patiently().await.expect(200).body["orders"].take()
}

async fn is_in_dump(shop: &Shop) -> bool {
    shop.dump().await.contains(MARK)
}

async fn is_in_redis(shop: &Shop) -> bool {
    shop.redis_contents().await.contains(MARK)
}

/// Waits until the consumer has read everything, and asserts that the erasure has left no mark.
async fn expect_forgotten(shop: &Shop) {
    shop.settle().await;
    let orders = shop.topic("orders.v1");
    until("the consumer is done", async || orders.lag(&shop.namespace).await == 0).await;
    shop.expect_no_dead_letters().await;
    assert!(!is_in_dump(shop).await, "Postgres has the id");
    assert!(!is_in_redis(shop).await, "Redis has the id");
    assert!(!shop.logs().contains(MARK), "a log has the id");
    shop.audit().await;
}

#[tokio::test]
async fn an_erasure_in_mid_sale_leaves_no_trace_and_the_person_can_buy_again() {
    let shop = Shop::open().await;
    let api = shop.api();
    shop.create_voucher_with(json!({ "id": "hot", "total": 400, "max_rebuys": 1 })).await;
    shop.create_voucher_with(json!({ "id": "past", "total": 1 })).await;
    // The person has cancelled, bought again, paid, been granted an order, been staff and been blocked.
    let dropped = shop.confirmed_order("hot", USER).await;
    api.step(&dropped, "cancel").by(USER).await.expect(200);
    let rebuy = shop.buy("hot", USER).json(&json!({ "replaces": dropped }));
    let paid = rebuy.await.expect(202).field("id");
    pay(&shop, &paid, "charge-1").await;
    let gift = json!({ "user_id": USER, "reason": "A prize" });
    let gift =
        api.post("/v1/vouchers/past/grants").by_admin().json(&gift).await.expect(202).field("id");
    let end = api.patch("/v1/vouchers/past").json(&json!({ "ends_at": "2020-01-01T00:00:00Z" }));
    end.bearer(&token(USER, "seckill:admin")).await.expect(200);
    api.put(&format!("/v1/blocked-users/{IN_URL}")).by_admin().await.expect(200);
    api.delete(&format!("/v1/blocked-users/{IN_URL}")).by_admin().await.expect(204);
    let early = shop.rush("hot", &buyers(0..50)).await;
    shop.settle().await;
    assert!(is_in_dump(&shop).await && is_in_redis(&shop).await);

    let in_mid_sale = async {
        until("the rush is on", async || shop.count("reservations").await > 60).await;
        erase(&shop).await
    };
    let crowd = buyers(0..398);
    let (late, erased) = tokio::join!(shop.rush_at(16, "hot", &crowd), in_mid_sale);
    assert_eq!(erased, 3);
    assert_eq!((late.count("already_ordered"), early.and(late).winners().len()), (50, 398));
    shop.redis_catches_up("hot").await;
    expect_forgotten(&shop).await;

    let alias = shop.order(&paid).await["user_id"].take();
    assert!(alias.as_str().unwrap().starts_with("erased:"));
    let theirs =
        walk(&shop, by_desk, &format!("/v1/orders?user_id={}&", alias.as_str().unwrap())).await;
    assert_eq!(each(&theirs, "id"), json!([dropped, paid, gift]));
    assert_eq!(each(&theirs, "status"), json!(["cancelled", "paid", "cancelled"]));
    assert_eq!(
        history(&shop, &format!("orders/{dropped}")).await.1,
        json!([
            ["reserved", alias],
            ["confirmed", null],
            ["cancelled", alias],
            ["updated", "the-admin"]
        ])
    );
    assert_eq!(history(&shop, "vouchers/past").await.1[1], json!(["updated", alias]));
    let orders = stats(&shop, "hot").await["orders"].take();
    assert_eq!(
        json!([orders["confirmed"], orders["paid"], orders["cancelled"]]),
        json!([398, 1, 1])
    );
    let updates = shop.topic("orders.v1").wait_for(3, "order.updated").await;
    assert!(updates.iter().all(|event| event.json()["user_id"] == alias));
    assert_eq!(erase(&shop).await, 0);

    api.get(&format!("/v1/orders/{paid}")).by(USER).await.expect_problem(404, "order_not_found");
    shop.confirmed_order("hot", USER).await;
    shop.buy("hot", "one-too-many").await.expect_problem(409, "sold_out");
    shop.audit().await;
}

#[tokio::test]
async fn an_erasure_lifts_no_block_and_strands_no_unit() {
    let shop = Shop::open().await;
    let (api, block) = (shop.api(), format!("/v1/blocked-users/{IN_URL}"));
    let queue = shop.create_voucher_with(json!({ "total": 1, "line": "waitlist" })).await;
    let free = json!({ "total": 1, "price": { "amount": 0, "currency": "EUR" } });
    let free = shop.confirmed_order(&shop.create_voucher_with(free).await, USER).await;
    let unpaid = shop.confirmed_order(&queue, USER).await;
    shop.queue(&queue, &["ann"]).await;
    let request = || api.post(&format!("/v1/users/{IN_URL}/erase")).by_admin();

    api.put(&block).by_admin().await.expect(200);
    request().await.expect_problem(409, "user_blocked");
    assert_eq!(shop.order(&unpaid).await["user_id"], USER);
    assert_eq!(shop.count("blocks").await, 1);

    api.delete(&block).by_admin().await.expect(204);
    assert_eq!(request().await.expect(200).body, json!({ "orders": 2, "kept": [free] }));
    assert_eq!(shop.order(&unpaid).await["status"], "cancelled");
    shop.served_order(&queue, "ann").await;
    expect_forgotten(&shop).await;
}

#[tokio::test]
async fn an_order_that_has_not_reached_kafka_is_published_without_the_id() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(2).await;
    let order = reserved_order(&shop, &voucher, USER).await;
    let edit = shop.api().patch(&format!("/v1/vouchers/{voucher}")).json(&json!({ "total": 3 }));
    edit.bearer(&token(USER, "seckill:admin")).await.expect(200);

    // With no relay, the events wait in Postgres as they do while Kafka is down.
    assert_eq!(erase(&shop).await, 1);
    assert_eq!(shop.order(&order).await["status"], "cancelled");
    assert!(!is_in_dump(&shop).await && !is_in_redis(&shop).await);

    shop.start_all(["relay", "consumer", "reconciler"]).await;
    expect_forgotten(&shop).await;
    let mut events = shop.topic("orders.v1").read().await;
    let kinds: Vec<_> = events.iter().map(|event| event.kind()).collect();
    assert_eq!(kinds, ["order.reserved", "order.confirmed", "order.cancelled", "order.updated"]);
    events.extend(shop.topic("vouchers.v1").read().await);
    for event in events {
        let whole = json!([event.headers, event.json()]).to_string();
        assert!(!whole.contains(MARK), "{whole}");
    }
}

#[tokio::test]
async fn a_message_with_the_old_id_is_a_repeat_however_late_or_often_it_comes() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay", "reconciler"]).await;
    let (topic, voucher) = (shop.topic("orders.v1"), shop.create_voucher(2).await);
    reserved_order(&shop, &voucher, USER).await;
    let old = topic.wait_for(1, "order.reserved").await;
    assert_eq!(old[0].json()["user_id"], USER);

    assert_eq!(erase(&shop).await, 1);
    shop.start("consumer").await;
    expect_forgotten(&shop).await;

    // Now the id has an order again, which the old message must not disturb.
    let new = shop.confirmed_order(&voucher, USER).await;
    topic.produce(&old).await;
    until("the consumer is done", async || topic.lag(&shop.namespace).await == 0).await;
    assert_eq!(shop.confirmed_orders(&voucher).await[USER], new);
    assert_eq!(shop.number("SELECT stock FROM voucher_stock").await, 1);
    assert_eq!(erase(&shop).await, 1);
    expect_forgotten(&shop).await;
}

#[tokio::test]
async fn a_redis_that_missed_the_erasure_drops_the_id_when_it_is_back() {
    let scratch = Scratch::new().unwrap();
    let redis = Redis::start(scratch.path(), &[]).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    let api = shop.start("api").await;
    let voucher = shop.create_voucher(1).await;
    reserved_order(&shop, &voucher, USER).await;
    until("Redis has the buyer", async || {
        shop.buy(&voucher, USER).await.expect_problem(409, "already_ordered");
        is_in_redis(&shop).await
    })
    .await;

    redis.stop().await;
    assert_eq!(erase(&shop).await, 1);
    api.kill();
    // The sale falls asleep meanwhile, so no regular sync will mend its copy.
    shop.execute("UPDATE quota SET awake_until = now() - interval '1 day'").await;
    redis.restart().await.unwrap();
    assert!(is_in_redis(&shop).await);

    shop.start("reconciler").await;
    until("the copy is dropped", async || shop.count("stale_copies").await == 0).await;
    assert!(!is_in_redis(&shop).await);
}

#[tokio::test]
async fn a_sync_from_before_the_erasure_does_not_bring_the_id_back() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(2).await;
    let order = reserved_order(&shop, &voucher, USER).await;
    let [sale, holds] = ["sale", "holds"].map(|name| shop.redis_key(&voucher, name));
    let voucher = shop.ledger().voucher(&voucher.parse().unwrap()).await.unwrap().unwrap();
    let (history, snapshot) = (voucher.history.0.to_string(), voucher.snapshot());
    let fields = snapshot.len().to_string();
    let (script, buyer) = (read_repository("lua/sync.lua"), format!("u:{USER}"));
    let mut sync =
        vec!["EVAL", &script, "2", &sale, &holds, &history, "", "", "", &order, &fields, "0", "1"];
    sync.extend(snapshot.iter().flat_map(|(name, value)| [*name, value]));
    sync.extend([&*buyer, &order]);

    erase(&shop).await;
    shop.redis_command::<redis::Value>(&sync).await;
    assert!(!is_in_redis(&shop).await);

    // An empty Redis cannot know that the sync is late. The next one puts that right.
    shop.flush_redis().await;
    shop.redis_command::<redis::Value>(&sync).await;
    assert!(is_in_redis(&shop).await);
    shop.start("reconciler").await;
    until("the id has gone again", async || !is_in_redis(&shop).await).await;
}
