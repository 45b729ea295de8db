//! The events of one transaction share an outbox row, and each is still treated as if it had its own.

use seckill_domain::{Buyer, Claim, Purchase, Scopes, TraceContext, Wish};
use seckill_ledger::BacklogCount;

use crate::support::{Event, Shop, buyers, until};

const PARENT: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00";

/// A shop with an api, and a voucher whose own event has been published.
async fn shop_with_voucher() -> (Shop, String) {
    let shop = Shop::migrated().await;
    let [_, relay] = shop.start_all(["api", "relay"]).await;
    let voucher = shop.create_voucher(5_000).await;
    shop.settle().await;
    relay.stop().await;
    (shop, voucher)
}

/// Admits the users in one transaction. Each one's `tracestate` names them.
async fn admit(shop: &Shop, voucher: &str, users: &[String]) -> Vec<Claim> {
    let buyer = |user: &String| Buyer {
        voucher: voucher.parse().unwrap(),
        user: user.parse().unwrap(),
        trace: TraceContext { parent: PARENT.into(), state: Some(format!("shop={user}")) },
        wish: Wish::default(),
        scopes: Scopes::default(),
        identity: Default::default(),
    };
    let (buyers, ledger): (Vec<_>, _) = (users.iter().map(buyer).collect(), shop.ledger());
    let purchases = ledger.admit(&buyers).await.unwrap().purchases;
    let claim = |(purchase, Buyer { voucher, user, trace, .. })| match purchase {
        Purchase::Accepted(order) => Claim { order: order.id, voucher, user, trace },
        refused => panic!("{refused:?}"),
    };
    purchases.into_iter().zip(buyers).map(claim).collect()
}

async fn confirm(shop: &Shop, claims: &[Claim]) {
    shop.ledger().confirm(claims).await.unwrap();
}

fn kinds_of<'a>(events: &'a [Event], claim: &Claim) -> Vec<&'a str> {
    let key = claim.order.to_string();
    events.iter().filter(|event| event.key == key).map(Event::kind).collect()
}

async fn expect_all_in_order(shop: &Shop, claims: &[Claim]) {
    shop.settle().await;
    let events = shop.topic("orders.v1").read().await;
    for claim in claims {
        assert_eq!(kinds_of(&events, claim), ["order.reserved", "order.confirmed"]);
    }
}

#[tokio::test]
async fn bundles_are_counted_and_published_as_their_events() {
    let (shop, voucher) = shop_with_voucher().await;
    // More than one bundle holds, and more than one page of the relay.
    let mut claims = Vec::new();
    for first in [0, 1_500, 3_000] {
        claims.extend(admit(&shop, &voucher, &buyers(first..first + 1_500)).await);
    }
    assert_eq!(shop.count("outbox").await, 6);
    let ledger = shop.ledger();
    assert_eq!(ledger.backlog(&mut BacklogCount::up_to(10_000)).await.unwrap().waiting, 4_500);
    assert_eq!(ledger.backlog(&mut BacklogCount::up_to(100)).await.unwrap().waiting, 100);
    let newest = ledger.newest_outbox_id().await.unwrap().unwrap();
    let unsent = ledger.unsent_reservations(newest, 10_000).await.unwrap();
    assert_eq!(unsent, Vec::from_iter(claims.iter().map(|claim| claim.order)));
    shop.audit().await;

    shop.start("relay").await;
    until("the outbox is empty", async || shop.count("outbox").await == 0).await;
    let mut events = shop.topic("orders.v1").read().await;
    events.sort_by(|this, that| this.key.cmp(&that.key));
    claims.sort_by_key(|claim| claim.order);
    assert_eq!(events.len(), claims.len());
    for (event, Claim { order, user, .. }) in events.iter().zip(&claims) {
        let value = event.json();
        assert_eq!([&*event.key, event.header("ce_id")], [&*order.to_string(); 2]);
        assert_eq!((event.kind(), &value["user_id"]), ("order.reserved", &user.as_str().into()));
        assert_eq!(event.header("ce_time"), value["created_at"]);
        assert_eq!(event.header("traceparent")[..35], PARENT[..35]);
        assert_eq!(event.header("tracestate"), format!("shop={user}"));
    }
}

#[tokio::test]
async fn a_refused_event_of_a_bundle_is_parked_alone_and_keeps_its_place() {
    let (shop, voucher) = shop_with_voucher().await;
    let topic = shop.topic("orders.v1");
    topic.limit_bytes("950").await;
    let users = [buyers(0..5), vec!["x".repeat(250)], buyers(5..9)].concat();
    let claims = admit(&shop, &voucher, &users).await;
    confirm(&shop, &claims).await;
    assert_eq!(shop.count("outbox").await, 2);

    shop.start("relay").await;
    let left = format!("outbox WHERE keys <> ARRAY['{}']", claims[5].order);
    until("the others are published", async || shop.count(&left).await == 0).await;
    assert_eq!((topic.read().await.len(), shop.count("outbox").await), (18, 2));
    shop.run(&["dlq", "list"]).await.expect_text("parked: 1");

    topic.limit_bytes("100000").await;
    until("a replay publishes them", async || {
        shop.run(&["dlq", "replay", "--reason", "parked"]).await.expect_code(0);
        shop.count("outbox").await == 0
    })
    .await;
    expect_all_in_order(&shop, &claims).await;
}

#[tokio::test]
async fn a_relay_leaves_the_events_of_a_bundle_that_are_in_the_shards_of_another() {
    let (shop, voucher) = shop_with_voucher().await;
    let claims = admit(&shop, &voucher, &buyers(0..200)).await;
    confirm(&shop, &claims).await;
    let ledger = shop.ledger();
    let other = shop.connect().await;
    let lock = "SELECT pg_advisory_lock('outbox'::regclass::oid::integer, generate_series(0, 7))";
    other.batch_execute(lock).await.unwrap();

    shop.start_with("relay", &[("SECKILL_DATABASE_POOL_SIZE", "1")]).await;
    let ours = "outbox WHERE shard > 7 OR events > 1";
    until("its own shards are published", async || shop.count(ours).await == 0).await;
    let theirs = shop.count("orders WHERE (hashtext(id::text) & 65535) % 16 <= 7").await;
    assert_eq!(ledger.backlog(&mut BacklogCount::up_to(1_000)).await.unwrap().waiting, 2 * theirs);
    assert_eq!(shop.topic("orders.v1").read().await.len() as i64, 2 * (200 - theirs));

    other.batch_execute("SELECT pg_advisory_unlock_all()").await.unwrap();
    expect_all_in_order(&shop, &claims).await;
}

#[tokio::test]
async fn an_erasure_reaches_into_a_bundle_and_the_floor_hides_none_of_its_events() {
    let (shop, voucher) = shop_with_voucher().await;
    let claims = admit(&shop, &voucher, &buyers(0..8)).await;
    confirm(&shop, &claims).await;
    shop.create_voucher(1).await;
    let (ledger, mut mark) = (shop.ledger(), None);
    for _ in 0..3 {
        mark = ledger.raise_outbox_floor(mark).await.unwrap();
    }
    assert!(shop.number("SELECT floor FROM outbox_window").await > 0);

    shop.api().post("/v1/users/buyer-3/erase").by_admin().await.expect(200);
    shop.start("relay").await;
    shop.settle().await;
    let events = shop.topic("orders.v1").read().await;
    assert_eq!(events.len(), 18);
    assert_eq!(
        kinds_of(&events, &claims[3]),
        ["order.reserved", "order.confirmed", "order.cancelled", "order.updated"]
    );
    assert!(events.iter().all(|event| event.json()["user_id"] != "buyer-3"));
}
