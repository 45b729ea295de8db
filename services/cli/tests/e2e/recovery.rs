//! What operators do to a sale that is running: restart it and overload it.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

use futures_util::future::join_all;

use crate::support::{Shop, buyers, until};

async fn stored_orders(shop: &Shop) -> BTreeSet<String> {
    let rows = shop.query("SELECT order_id::text FROM reservations").await;
    rows.iter().map(|row| row.get(0)).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rolling_restart_leaves_no_accepted_request_unanswered() {
    let shop = Shop::migrated().await;
    let names = ["api", "api", "relay", "consumer", "reconciler"];
    let old = shop.start_all(names).await;
    let voucher = shop.create_voucher(1_000_000).await;
    let (done, clicks) = (AtomicBool::new(false), AtomicUsize::new(0));

    // Nobody repeats a click, so an order that no answer named was accepted and left unanswered.
    let client = async |number: usize| {
        let mut told = Vec::new();
        while !done.load(SeqCst) {
            let (click, apis) = (clicks.fetch_add(1, SeqCst), shop.apis());
            let call = apis[click % apis.len()].buy(&voucher, &format!("buyer-{click}"));
            let call =
                if number.is_multiple_of(4) { call.header("prefer", "wait=2") } else { call };
            match call.try_send().await {
                Ok(answer) if answer.kind() == "accepted" => told.push(answer.field("id")),
                Ok(answer) => drop(answer.expect_problem(503, "busy")),
                Err(_) => tokio::time::sleep(std::time::Duration::from_millis(10)).await,
            }
        }
        told
    };
    let restart = async {
        for (name, role) in names.into_iter().zip(&old) {
            let before = shop.count("reservations").await;
            until("the sale is under way", async || shop.count("reservations").await > before + 50)
                .await;
            role.stop().await;
            shop.start(name).await;
        }
        done.store(true, SeqCst);
    };
    let (told, ()) = tokio::join!(join_all((0..16).map(client)), restart);

    assert_eq!(told.into_iter().flatten().collect::<BTreeSet<_>>(), stored_orders(&shop).await);
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_an_overloaded_api_sheds_keeps_its_memory_and_recovers() {
    const CAPACITY: usize = 32;
    let shop = Shop::migrated().await;
    let api = shop.start_with("api", &[("SECKILL_QUEUE_CAPACITY", &CAPACITY.to_string())]).await;
    let voucher = shop.create_voucher(1_000_000).await;
    shop.execute(
        "CREATE FUNCTION crawl() RETURNS trigger LANGUAGE plpgsql
             AS $$ BEGIN PERFORM pg_sleep(1); RETURN NULL; END $$;
         CREATE TRIGGER crawl BEFORE INSERT ON reservations EXECUTE FUNCTION crawl()",
    )
    .await;

    let wave = async |first: usize, clicks_each: usize| {
        let (shop, voucher) = (&shop, &voucher);
        let client = async |client: usize| {
            let mut answers = Vec::new();
            for click in 0..clicks_each {
                answers.push(
                    shop.buy(voucher, &format!("buyer-{}", first + client * clicks_each + click))
                        .await,
                );
            }
            answers
        };
        join_all((0..200).map(client)).await.into_iter().flatten()
    };
    let mut answers: Vec<_> = wave(0, 5).await.collect();
    let warm_kib = api.resident_kib();
    answers.extend(wave(1_000, 25).await);

    let (accepted, shed): (Vec<_>, Vec<_>) =
        answers.into_iter().partition(|answer| answer.status == 202);
    assert!(
        !accepted.is_empty() && shed.len() > 1_000,
        "{} accepted, {} shed",
        accepted.len(),
        shed.len()
    );
    for answer in shed {
        assert_eq!(answer.expect_problem(503, "busy").header("retry-after"), "1");
    }
    let told: BTreeSet<_> = accepted.iter().map(|answer| answer.field("id")).collect();
    assert_eq!(told, stored_orders(&shop).await, "`busy` means that nothing was reserved");
    let metrics = api.metrics().await;
    let batches =
        |most: &str| metrics.sum("seckill_batch_size_bucket", &[("stage", "writer"), ("le", most)]);
    assert_eq!(
        batches(&CAPACITY.to_string()),
        batches("+Inf"),
        "the queue never held more than its capacity"
    );
    let grown_kib = api.resident_kib().saturating_sub(warm_kib);
    assert!(grown_kib < 32 * 1024, "five times the requests took {grown_kib} KiB more");

    shop.execute("DROP TRIGGER crawl ON reservations").await;
    for buyer in buyers(10_000..10_020) {
        shop.buy(&voucher, &buyer).await.expect(202);
    }
    shop.audit().await;
}
