//! While the standby is dead, a commit waits for ever, and Postgres does not notice that its client has
//! left. So each barrier that is tried can strand a backend.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::time::sleep;

use super::stage::Stage;
use crate::support::{Interruption, WaitingCommits, eventually};

const READERS: usize = 40;
/// Several times the deadline of a commit, so that a new barrier after each timeout would show.
const READING: Duration = Duration::from_secs(25);
/// The api's barrier and its heartbeat, each of which may meet its own successor.
const MOST_STRANDED: i64 = 4;

#[tokio::test]
async fn readers_strand_few_backends_and_are_answered_when_the_standby_returns() {
    let stage = Stage::new().await;
    let (shop, pair) = (&stage.shop, &stage.pair);
    let [api, relay] = shop.start_all(["api", "relay"]).await;
    let voucher = shop.create_voucher(1).await;
    shop.settle().await;
    relay.stop().await;
    // With no consumer, the order stays as this commit leaves it.
    stage.interrupt(shop.buy(&voucher, "ann"), "reservations", Interruption::Terminate).await;
    pair.standby().kill().await;
    let find = async || shop.query("SELECT order_id::text FROM reservations").await.pop();
    let order: String = eventually("the purchase is visible", find).await.get(0);
    let paths = [format!("/v1/orders/{order}"), "/v1/orders".to_owned()];

    let started = Instant::now();
    let reader = async |number: usize| {
        while started.elapsed() < READING {
            api.api().get(&paths[number % 2]).by("ann").await.expect_problem(503, "busy");
            sleep(Duration::from_millis(200)).await;
        }
    };
    let most_at_once = async {
        let (waiting, mut most) = (WaitingCommits::on(pair.primary()).await, 0);
        while started.elapsed() < READING {
            most = most.max(waiting.count().await);
            sleep(Duration::from_millis(100)).await;
        }
        most
    };
    let (_, stranded) = tokio::join!(join_all((0..READERS).map(reader)), most_at_once);

    assert!((1..=MOST_STRANDED).contains(&stranded), "{stranded} backends wait for the standby");
    api.api().get(&format!("/v1/vouchers/{voucher}")).await.expect(200);

    pair.standby().restart().await.unwrap();
    pair.resume_replication().await.unwrap();
    assert_eq!(api.api().get(&paths[0]).by("ann").patiently().await.expect(200).field("id"), order);
}

#[tokio::test]
async fn the_audit_reports_while_the_standby_is_gone() {
    let stage = Stage::open().await;
    let voucher = stage.shop.create_voucher(1).await;
    stage.shop.confirmed_order(&voucher, "ann").await;
    stage.shop.settle().await;

    stage.pair.standby().kill().await;

    stage.shop.audit().await;
}
