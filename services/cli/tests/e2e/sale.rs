//! A sale on healthy servers: who wins, what everyone is told, and how little of it reaches Postgres.

use std::collections::BTreeSet;

use jiff::Timestamp;
use seckill_sandbox::{Postgres, Scratch};
use serde_json::json;

use crate::support::{Shop, buyers, eventually, statements_for_requests, until};

/// Every buyer once, and every tenth three times in a row.
fn with_repeats(users: Vec<String>) -> Vec<String> {
    let clicks = |(index, user)| vec![user; if index % 10 == 0 { 3 } else { 1 }];
    users.into_iter().enumerate().flat_map(clicks).collect()
}

#[tokio::test]
async fn five_thousand_buyers_get_exactly_one_hundred_units_and_redis_shields_postgres() {
    // Postgres's own log is the witness of what reached it. The apis log in as a user of their own.
    let scratch = Scratch::new().unwrap();
    let logging = [("log_statement", "all"), ("log_line_prefix", "%u ")];
    let postgres = Postgres::start(scratch.path(), &logging).await.unwrap();
    let sql_log = || std::fs::read_to_string(postgres.log_file()).unwrap();
    let shop = Shop::on(postgres.settings()).await;
    shop.execute(&format!("CREATE USER api SUPERUSER PASSWORD '{}'", postgres.password())).await;
    let api_url = postgres.url().replace("//seckill:", "//api:");
    for _ in 0..2 {
        shop.start_with("api", &[("SECKILL_DATABASE_URL", &api_url)]).await;
    }
    shop.start_all(["relay", "consumer", "reconciler"]).await;
    let voucher = shop.create_voucher(100).await;

    let answers = shop.rush(&voucher, &with_repeats(buyers(0..5_000))).await;

    assert_eq!(answers.0.iter().filter(|(_, answer)| answer.status == 202).count(), 100);
    shop.expect_sold_out(&voucher, 100, &answers).await;
    assert_eq!(shop.confirmed_orders(&voucher).await, answers.winners());
    assert_eq!(shop.number("SELECT stock FROM voucher_stock").await, 0);
    assert_eq!(shop.topic("vouchers.v1").wait_for(1, "voucher.sold_out").await[0].key, voucher);

    let log = sql_log();
    let numbers = log
        .split("buyer-")
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    let reached_postgres = numbers.collect::<BTreeSet<_>>().len();
    assert!((100..=500).contains(&reached_postgres), "{reached_postgres} buyers reached Postgres");

    // On a slow machine the voucher would fall asleep, and a buyer would have to wake it.
    shop.execute("UPDATE quota SET awake_until = 'infinity', version = version + 1").await;
    shop.redis_catches_up(&voucher).await;
    let api_statements = || statements_for_requests(&sql_log());
    let before = api_statements();
    assert!(before > 0, "the log does not show the apis' statements");
    let late = shop.rush(&voucher, &buyers(5_000..6_000)).await;
    assert_eq!(late.count("sold_out"), 1_000);
    assert_eq!(api_statements(), before, "a refusal after sell-out ran SQL");
}

#[tokio::test]
async fn a_buyer_who_clicks_two_hundred_times_at_once_gets_one_order() {
    let shop = Shop::open().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(10).await;

    let clicks = shop.rush_at(200, &voucher, &vec!["eager".to_owned(); 200]).await;
    assert_eq!((clicks.count("accepted"), clicks.count("already_ordered")), (1, 199));
    let order = clicks.winners()["eager"].clone();

    let others = shop.rush(&voucher, &buyers(0..50)).await;
    assert_eq!(others.count("accepted"), 9);
    shop.expect_sold_out(&voucher, 10, &clicks.and(others)).await;

    let again = shop.buy(&voucher, "eager").await.expect_problem(409, "already_ordered");
    assert_eq!(again.field("order_id"), order);
}

#[tokio::test]
async fn a_sale_opens_and_ends_by_its_window() {
    let shop = Shop::open().await;
    let from_now =
        |seconds| Timestamp::from_second(Timestamp::now().as_second() + seconds).unwrap();
    let tomorrow = from_now(86_400);
    let scheduled = shop.create_voucher_with(json!({ "total": 5, "starts_at": tomorrow })).await;
    let early = shop.buy(&scheduled, "ann").patiently().await.expect_problem(409, "not_started");
    assert_eq!(early.field("starts_at").parse::<Timestamp>().unwrap(), tomorrow);
    assert_eq!(shop.voucher(&scheduled).await["state"], "scheduled");

    let starts_at = from_now(2);
    let voucher = shop.create_voucher_with(json!({ "total": 5, "starts_at": starts_at })).await;
    let order = eventually("the sale opens", async || {
        Some(shop.buy(&voucher, "ann").await)
            .filter(|answer| !matches!(answer.kind(), "not_started" | "busy"))
    })
    .await
    .expect(202);
    assert!(order.field("created_at").parse::<Timestamp>().unwrap() >= starts_at);

    // The end is set only now, so that a slow machine cannot miss the whole sale.
    let ends_at = from_now(2);
    shop.api().edit(&voucher, json!({ "ends_at": ends_at })).patiently().await.expect(200);
    until("the sale ends", async || shop.voucher(&voucher).await["state"] == "ended").await;
    assert!(Timestamp::now() >= ends_at);
    shop.buy(&voucher, "bob").patiently().await.expect_problem(409, "ended");
    shop.buy(&voucher, "ann").patiently().await.expect_problem(409, "already_ordered");

    // Postgres keeps the window too, when Redis knows nothing.
    shop.flush_redis().await;
    shop.buy(&voucher, "bob").patiently().await.expect_problem(409, "ended");
    shop.buy(&scheduled, "bob").patiently().await.expect_problem(409, "not_started");
    assert_eq!(shop.count("reservations").await, 1);
}

#[tokio::test]
async fn prefer_wait_answers_at_confirmation_or_when_the_time_is_up() {
    let shop = Shop::migrated().await;
    shop.start_all(["api", "relay"]).await;
    let voucher = shop.create_voucher(5).await;

    let asked = std::time::Instant::now();
    let unconfirmed = shop.buy(&voucher, "ann").header("prefer", "wait=1").await.expect(202);
    assert!(asked.elapsed().as_secs() >= 1);
    assert_eq!(unconfirmed.field("status"), "reserved");
    let location = unconfirmed.header("location");
    assert_eq!(location, format!("/v1/orders/{}", unconfirmed.field("id")));

    let read = shop.api().get(location).by("ann").header("prefer", "wait=30");
    let (read, _) = tokio::join!(read.into_future(), shop.start("consumer"));
    assert_eq!(read.expect(200).field("status"), "confirmed");

    let confirmed = shop.buy(&voucher, "bob").header("prefer", "wait=30").await.expect(201);
    assert_eq!(
        (&confirmed.body["status"], &confirmed.body["version"]),
        (&json!("confirmed"), &json!(2))
    );
}
