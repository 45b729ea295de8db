//! The line at its edges, on two apis and two reconcilers.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use futures_util::future::join_all;
use jiff::Timestamp;
use serde_json::json;

use super::steps::{enter, leave, users_of};
use crate::support::{Shop, buyers, until};

async fn twice_over() -> Shop {
    let shop = Shop::migrated().await;
    shop.start_all(["serve", "api", "reconciler"]).await;
    shop
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_scripts_get_none_of_a_thousand_units_that_come_back_one_by_one() {
    const UNITS: usize = 1_000;
    let shop = twice_over().await;
    let voucher = shop.create_waitlist(json!({ "total": UNITS })).await;
    let holders = shop.rush(&voucher, &buyers(0..UNITS)).await.winners();
    shop.enter_all(&voucher, &buyers(UNITS..2 * UNITS + 1)).await;
    let line = users_of(&shop.line(&voucher, 1_000).await);
    shop.settle().await;

    let (apis, done) = (shop.apis(), AtomicBool::new(false));
    let script = async |number: usize| {
        let mut refusals = 0;
        while !done.load(SeqCst) {
            let buy = apis[number % 2].buy(&voucher, &format!("script-{number}"));
            buy.patiently().await.expect_problem(409, "sold_out");
            refusals += 1;
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        refusals
    };
    let returns = async {
        for (number, order) in holders.values().enumerate() {
            apis[number % 2].step(order, "cancel").by_admin().patiently().await.expect(200);
            // Without Redis's copy the scripts reach the gate itself.
            if number % 20 == 0 {
                shop.flush_redis().await;
            }
        }
        until("all are served", async || shop.served_buyers(&voucher).await.len() >= UNITS).await;
        done.store(true, SeqCst);
    };
    let (refusals, ()) = tokio::join!(join_all((0..4).map(script)), returns);

    assert!(refusals.iter().all(|refusals| *refusals > 50), "{refusals:?}");
    assert_eq!(shop.served_buyers(&voucher).await, line[..UNITS]);
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn entering_twice_at_once_on_two_apis_gives_one_ticket() {
    let shop = twice_over().await;
    let (apis, voucher) = (shop.apis(), shop.create_draw(json!({ "total": 5 })).await);
    let double_click = async |user: String| {
        let clicks = [0, 1, 0].map(|api| enter(&apis[api], &voucher, &user).patiently());
        let answers = join_all(clicks).await;
        assert_eq!(answers.iter().map(|answer| answer.status).sum::<u16>(), 201 + 200 + 200);
        assert!(answers.iter().all(|answer| answer.body == answers[0].body));
        answers[0].body["ticket"].as_i64().unwrap()
    };
    let tickets = join_all(buyers(0..60).into_iter().map(double_click)).await;
    assert_eq!(BTreeSet::from_iter(tickets), (1..=60).collect());
    shop.settle().await;
    assert_eq!(shop.topic("entries.v1").read().await.len(), 60);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_buyer_who_leaves_while_being_served_has_either_left_or_an_order() {
    let shop = twice_over().await;
    let (apis, voucher) = (shop.apis(), shop.create_waitlist(json!({ "total": 0 })).await);
    shop.enter_all(&voucher, &buyers(0..150)).await;
    let line = users_of(&shop.line(&voucher, 1_000).await);

    let mut told_of_order = BTreeSet::new();
    for (number, user) in line.iter().enumerate() {
        if number % 10 == 1 {
            let total = shop.count("reservations").await + 12;
            // It is refused if the line has taken more than that meanwhile.
            apis[0].edit(&voucher, json!({ "total": total })).await;
        }
        if number == 100 {
            until("someone is served", async || shop.count("reservations").await > 0).await;
        }
        let answer = leave(&apis[number % 2], &voucher, user).patiently().await;
        if answer.status != 200 {
            answer.expect_problem(409, "already_ordered");
            told_of_order.insert(user.clone());
        }
    }
    assert!((1..line.len()).contains(&told_of_order.len()));
    assert_eq!(BTreeSet::from_iter(shop.served_buyers(&voucher).await), told_of_order);
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn at_the_moment_of_the_start_each_entry_is_either_in_the_draw_or_behind_it() {
    let shop = twice_over().await;
    let (apis, voucher) = (shop.apis(), shop.create_draw(json!({ "total": 3 })).await);
    shop.enter_all(&voucher, &buyers(0..5)).await;
    let soon = "starts_at = now() + interval '2 s', line_due_at = now() + interval '2 s', version = version + 1";
    shop.execute(&format!("UPDATE quota SET {soon}")).await;
    let crowd = async |client: usize| {
        for click in 0.. {
            let user = format!("late-{client}-{click}");
            if enter(&apis[client % 2], &voucher, &user).patiently().await.body["ticket"].is_null()
            {
                return;
            }
        }
    };
    join_all((0..8).map(crowd)).await;

    let record = shop.drawn(&voucher).await;
    let time = |value: &serde_json::Value| value.as_str().unwrap().parse::<Timestamp>().unwrap();
    let start = time(&shop.voucher(&voucher).await["starts_at"]);
    let line = shop.line(&voucher, 1_000).await;
    let (tickets, behind) = line.split_at(record["tickets"].as_u64().unwrap() as usize);
    assert!(
        tickets
            .iter()
            .zip(1..)
            .all(|(it, rank)| it["rank"] == rank && time(&it["created_at"]) < start)
    );
    assert!(behind.iter().all(|it| it["ticket"].is_null() && time(&it["created_at"]) >= start));
    assert_eq!(behind.len(), 8);
    shop.served_order(&voucher, &users_of(tickets)[2]).await;
    assert_eq!(shop.served_buyers(&voucher).await, users_of(&tickets[..3]));
    shop.settle().await;
    let events = shop.topic("vouchers.v1").read().await;
    assert_eq!(events.iter().filter(|event| event.kind() == "voucher.drawn").count(), 1);
    shop.audit().await;
}
