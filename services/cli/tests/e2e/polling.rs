//! The crowd that polls, waits or asks for nonsense costs Postgres next to nothing.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, future::join_all, stream};
use jiff::Timestamp;

use crate::support::{Api, Proxy, Shop, buyers, shared_servers, token, until};

#[tokio::test(flavor = "multi_thread")]
async fn slow_ten_thousand_polls_cost_a_few_queries_a_second() {
    let (shop, proxy) =
        (Shop::migrated().await, Proxy::before(&shared_servers().await.postgres).await);
    let api = shop.start_with("api", &[("SECKILL_DATABASE_URL", &proxy.url)]).await.api();
    let path = format!("/v1/vouchers/{}", shop.create_voucher(5).await);

    let (began, before) = (Instant::now(), proxy.transactions());
    let polls = stream::iter(0..10_000).map(|_| api.get(&path).into_future()).buffer_unordered(200);
    assert!(polls.all(async |answer| answer.status == 200).await);

    // Four reads a second, and the readiness probe's one.
    let (queries, seconds) =
        (proxy.transactions() - before, began.elapsed().as_secs() as usize + 1);
    assert!((1..=6 * seconds).contains(&queries), "{queries} queries in {seconds} s");
}

#[tokio::test]
async fn a_slow_query_does_not_put_the_countdown_ahead() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let path = format!("/v1/vouchers/{}", shop.create_voucher(5).await);
    // This api has no copy of the voucher, so it has to ask Postgres.
    let api = shop.start("api").await.api();

    let holder = shop.connect().await;
    holder.batch_execute("BEGIN; LOCK TABLE vouchers").await.unwrap();
    let read = async {
        let answer = api.get(&path).patiently().await.expect(200);
        (answer.field("server_time").parse::<Timestamp>().unwrap(), Timestamp::now())
    };
    let release = async {
        let waiting = "pg_locks JOIN pg_stat_activity USING (pid)
            WHERE NOT granted AND relation = 'vouchers'::regclass AND query LIKE '%owes_back_in_stock%'";
        until("the query waits", async || shop.count(waiting).await > 0).await;
        tokio::time::sleep(Duration::from_millis(500)).await;
        let released = Timestamp::now();
        holder.batch_execute("COMMIT").await.unwrap();
        released
    };
    let ((told, heard), released) = tokio::join!(read, release);
    assert!((released..=heard).contains(&told), "{told} is not from {released} to {heard}");
}

#[tokio::test(flavor = "multi_thread")]
async fn waiting_buyers_hold_no_connection() {
    let shop = Shop::migrated().await;
    let url =
        format!("{}&application_name={}", shop.setting("SECKILL_DATABASE_URL"), shop.namespace);
    let small = [("SECKILL_DATABASE_URL", &*url), ("SECKILL_DATABASE_POOL_SIZE", "1")];
    let api = shop.start_with("api", &small).await.api();
    let voucher = shop.create_voucher(300).await;

    let wait = |user: &String| api.buy(&voucher, user).header("prefer", "wait=30").patiently();
    let meanwhile = async {
        until("all are waiting", async || shop.count("reservations").await == 300).await;
        api.get("/v1/orders").by("buyer-0").await.expect(200);
        let connections = format!("pg_stat_activity WHERE application_name = '{}'", shop.namespace);
        // The pool's one, and those that docs/configuration.md counts beside it.
        let held = shop.count(&connections).await;
        assert!((1..=8).contains(&held), "{held}");
        shop.start_all(["relay", "consumer"]).await;
    };
    let (answers, ()) = tokio::join!(join_all(buyers(0..300).iter().map(wait)), meanwhile);
    assert!(answers.iter().all(|answer| answer.status == 201));
}

/// The longest that a voucher's id can be.
const ID_BYTES: usize = 64;

/// Tries to buy a made-up voucher for each number.
async fn flood(api: &Api, numbers: Range<usize>) {
    let token = token("bot", "");
    let buy = |number| {
        let id = format!("{:-<ID_BYTES$}", format!("unknown-{number}"));
        api.post(&format!("/v1/vouchers/{id}/orders")).bearer(&token).patiently()
    };
    let answers = stream::iter(numbers).map(buy).buffer_unordered(200);
    assert!(answers.all(async |answer| answer.kind() == "voucher_not_found").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_of_unknown_vouchers_starves_no_sale_and_leaves_no_key_or_series() {
    let shop = Shop::migrated().await;
    let serve = shop.start("serve").await;
    let (api, voucher) = (serve.api(), shop.create_voucher(100).await);
    let crowd = buyers(0..300);
    let (answers, ()) = tokio::join!(shop.rush(&voucher, &crowd), flood(&api, 0..2_000));
    shop.expect_sold_out(&voucher, 100, &answers).await;

    assert!(!serve.metrics().await.0.contains("unknown-"));
    let keys: Vec<String> = shop.redis_command(&["KEYS", &shop.redis_key("unknown-*", "*")]).await;
    assert_eq!(keys, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_a_flood_of_unknown_vouchers_leaves_nothing_in_memory() {
    const WAVE: usize = 2_000;
    let shop = Shop::migrated().await;
    // The allocator gives free pages back at once. It would otherwise keep megabytes for a leak to hide in.
    let role = shop.start_with("api", &[("MIMALLOC_PURGE_DELAY", "0")]).await;
    let mut resident_kib = Vec::new();
    for wave in 0..10 {
        flood(&role.api(), wave * WAVE..(wave + 1) * WAVE).await;
        resident_kib.push(role.resident_kib());
    }

    let median_of_three_from = |wave: usize| {
        let mut three = resident_kib[wave..wave + 3].to_vec();
        three.sort_unstable();
        three[1] as usize
    };
    let grown_kib = median_of_three_from(7).saturating_sub(median_of_three_from(0));
    // Whatever keeps something for each id keeps at least the id.
    let bytes_each = grown_kib * 1024 / (7 * WAVE);
    println!("{bytes_each} bytes for each id, in {resident_kib:?} KiB");
    assert!(bytes_each < ID_BYTES * 3 / 4, "the api grows with each unknown voucher");
}
