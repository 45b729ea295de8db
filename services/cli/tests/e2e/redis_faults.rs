//! Redis only filters: the sale ends at exactly its total when Redis is empty, stale or gone.

use std::time::Duration;

use seckill_sandbox::{Redis, Scratch};

use crate::support::{Shop, buyers, until, within};

#[tokio::test]
async fn the_sale_goes_on_when_redis_is_flushed() {
    let shop = Shop::open().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(300).await;
    let early = shop.rush(&voucher, &buyers(0..100)).await;

    assert!(shop.flush_redis().await > 0);
    let keep_flushing = async {
        loop {
            tokio::time::sleep(Duration::from_millis(30)).await;
            shop.flush_redis().await;
        }
    };
    let everyone = buyers(0..1_000);
    let late = tokio::select! {
        answers = shop.rush(&voucher, &everyone) => answers,
        never = keep_flushing => never,
    };

    assert!(late.count("already_ordered") >= 100, "{:?}", late.tally());
    shop.expect_sold_out(&voucher, 300, &early.and(late)).await;
    shop.redis_catches_up(&voucher).await;
}

#[tokio::test]
async fn the_sale_goes_on_while_redis_is_stopped() {
    let scratch = Scratch::new().unwrap();
    let redis = Redis::start(scratch.path(), &[]).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    shop.start("serve").await;
    let voucher = shop.create_voucher(100).await;
    let early = shop.rush(&voucher, &buyers(0..40)).await;

    redis.stop().await;
    let late = shop.rush(&voucher, &buyers(0..500)).await;
    assert_eq!((late.count("already_ordered"), late.winners().len()), (40, 100));

    // It comes back believing that 60 units are free.
    redis.restart().await.unwrap();
    let last = shop.rush(&voucher, &buyers(500..600)).await;
    assert_eq!(last.count("sold_out"), 100);
    shop.redis_catches_up(&voucher).await;
    shop.expect_sold_out(&voucher, 100, &early.and(late)).await;
}

#[tokio::test]
async fn a_hold_whose_api_died_is_on_sale_again_within_ten_seconds() {
    let shop = Shop::open().await;
    let doomed = shop.start("api").await;
    let voucher = shop.create_voucher(1).await;
    shop.redis_catches_up(&voucher).await;
    let holds = shop.redis_key(&voucher, "holds");
    let holders = async || shop.redis_command::<Vec<String>>(&["ZRANGE", &holds, "0", "-1"]).await;

    // With the quota locked, the purchase stops between its hold and its commit.
    let blocker = shop.connect().await;
    blocker.batch_execute("BEGIN; SELECT FROM quota FOR UPDATE").await.unwrap();
    let purchase = tokio::spawn(doomed.api().buy(&voucher, "unlucky").try_send());
    until("the only unit is held", async || holders().await == ["u:unlucky"]).await;
    doomed.kill();
    assert!(purchase.await.unwrap().is_err());
    blocker.batch_execute("ROLLBACK").await.unwrap();
    assert_eq!(holders().await, ["u:unlucky"]);

    // Until then the answer must be "try again", since "sold out" would be untrue.
    let next =
        async || Some(shop.buy(&voucher, "patient").await).filter(|answer| answer.kind() != "busy");
    within(Duration::from_secs(10), "the unit is on sale again", next).await.expect(202);
    shop.settle().await;
    assert_eq!(shop.confirmed_orders(&voucher).await.into_keys().collect::<Vec<_>>(), ["patient"]);
    shop.audit().await;
}

#[tokio::test]
async fn resync_in_mid_sale_drops_what_redis_wrongly_remembers() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(300).await;
    let early = shop.rush(&voucher, &buyers(0..100)).await;
    shop.execute("UPDATE quota SET awake_until = 'infinity', version = version + 1").await;
    shop.redis_catches_up(&voucher).await;
    // One buyer in the place of another keeps the count right, so the reconciler cannot tell.
    let swap =
        "redis.call('HDEL', KEYS[1], 'u:buyer-0') redis.call('HSET', KEYS[1], 'u:ghost', ARGV[1])";
    let (sale, phantom) = (shop.redis_key(&voucher, "sale"), uuid::Uuid::now_v7().to_string());
    shop.redis_command::<()>(&["EVAL", swap, "1", &sale, &phantom]).await;
    shop.run(&["audit"]).await.expect_code(1).expect_text("buyer ghost");

    let resync = shop.spawn(&["resync", "--voucher", &voucher], &[]);
    let during = shop.rush_at(4, &voucher, &buyers(50..250)).await;
    resync.finished().await.expect_code(0);
    shop.audit().await;

    let ghost = shop.rush(&voucher, &["ghost".to_owned()]).await;
    assert_eq!(ghost.count("accepted"), 1);
    shop.run(&["resync"]).await.expect_code(0);
    let late = shop.rush(&voucher, &buyers(0..500)).await;
    shop.expect_sold_out(&voucher, 300, &early.and(during).and(ghost).and(late)).await;
}

#[tokio::test]
async fn a_copy_with_an_order_too_many_is_replaced_by_itself() {
    let shop = Shop::migrated().await;
    let serve = shop.start("serve").await;
    let voucher = shop.create_voucher(5).await;
    let ann = shop.confirmed_order(&voucher, "ann").await;
    let (sale, phantom) = (shop.redis_key(&voucher, "sale"), uuid::Uuid::now_v7().to_string());
    shop.redis_command::<()>(&["HSET", &sale, "u:ghost", &phantom]).await;

    shop.execute("UPDATE quota SET version = version + 1").await;
    let replaced = async || serve.metrics().await.sum("seckill_redis_copies_replaced_total", &[]);
    until("the copy is replaced", async || replaced().await == 1.0).await;
    shop.buy(&voucher, "ghost").await.expect(202);
    shop.redis_catches_up(&voucher).await;
    assert_eq!(shop.buy(&voucher, "ann").await.field("order_id"), ann);
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_copy_that_names_an_order_which_postgres_lacks_is_replaced_when_its_buyer_asks() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(5).await;
    let ann = shop.confirmed_order(&voucher, "ann").await;
    // A voucher that fell asleep would lose its trust anyway.
    shop.execute("UPDATE quota SET awake_until = 'infinity', version = version + 1").await;
    shop.redis_catches_up(&voucher).await;
    let swap =
        "redis.call('HDEL', KEYS[1], 'u:ann') redis.call('HSET', KEYS[1], 'u:ghost', ARGV[1])";
    let (sale, phantom) = (shop.redis_key(&voucher, "sale"), uuid::Uuid::now_v7().to_string());
    shop.redis_command::<()>(&["EVAL", swap, "1", &sale, &phantom]).await;

    shop.buy(&voucher, "ghost").patiently().await.expect(202);

    assert_eq!(shop.buy(&voucher, "ann").patiently().await.field("order_id"), ann);
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_winner_is_told_their_order_without_its_status_while_postgres_cannot_be_asked() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(5).await;
    let order = shop.confirmed_order(&voucher, "ann").await;
    shop.execute("UPDATE quota SET awake_until = 'infinity', version = version + 1").await;
    shop.redis_catches_up(&voucher).await;

    let blocker = shop.connect().await;
    blocker.batch_execute("BEGIN; LOCK former_orders").await.unwrap();
    let repeat = shop.buy(&voucher, "ann").patiently().await.expect_problem(409, "already_ordered");
    assert_eq!((repeat.field("order_id"), repeat.body.get("order_status")), (order, None));
}
