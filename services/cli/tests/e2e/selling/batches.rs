//! A batch of changes means what its requests would have meant one after the other, and no kind of caller can
//! keep a payment out.

use futures_util::future::join_all;
use seckill_domain::{Author, ChangeRequest, OrderChange, OrderRefusal, Payment, history::Actor};
use seckill_ledger::Answer;
use serde_json::json;

use super::steps::{expect_clean_audit, expect_stock, paid, redeem, refund};
use crate::support::{Shop, buyers, until};

/// Confirmed orders, each with its buyer.
async fn confirmed(shop: &Shop, voucher: &str, count: usize) -> Vec<(String, String)> {
    let winners = shop.rush(voucher, &buyers(0..count)).await.winners();
    shop.settle().await;
    winners.into_iter().collect()
}

#[tokio::test]
async fn one_transaction_applies_its_requests_in_order_and_names_each_author() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(2).await;
    let orders = confirmed(&shop, &voucher, 2).await;
    let ask = |order: usize, staff: &str, change| ChangeRequest {
        order: orders[order].1.parse().unwrap(),
        change,
        author: Author { actor: Some(Actor::Staff(staff.parse().unwrap())), ..Author::default() },
        restocks: Some(voucher.parse().unwrap()),
    };
    let pay = |it: &str| {
        OrderChange::Pay(Payment { reference: it.into(), total_price: None, customer: None })
    };
    let cancel = || OrderChange::Cancel { writes_off: false };
    let refund = seckill_domain::Refund {
        payment_reference: Some("one".into()),
        restock: true,
        ..Default::default()
    };
    let (requests, expected): (Vec<_>, Vec<_>) = [
        (ask(0, "zoe", pay("one")), None),
        (ask(1, "mei", cancel()), None),
        (ask(0, "zoe", pay("two")), Some(OrderRefusal::Paid)),
        (ask(0, "zoe", pay("two")), Some(OrderRefusal::Paid)),
        (ask(1, "zoe", pay("three")), Some(OrderRefusal::Cancelled)),
        (ask(0, "mei", cancel()), Some(OrderRefusal::Paid)),
        (ask(0, "abe", OrderChange::Refund(refund)), None),
    ]
    .into_iter()
    .unzip();

    let answers = shop.ledger().change_orders(&requests).await.unwrap().answers;

    let refusals = answers.into_iter().map(|answer| match answer {
        Answer::Decided(outcome) => outcome.result.err(),
        other => panic!("{other:?}"),
    });
    assert_eq!(Vec::from_iter(refusals), expected);
    assert_eq!(shop.count("order_history WHERE movement = 'refused_payment'").await, 2);
    expect_stock(&shop, &voucher, 2, 0).await;
    expect_clean_audit(&shop).await;
    let events = shop.topic("orders.v1").read().await;
    let story = |order: usize| {
        let own = events.iter().filter(|event| event.key == orders[order].1).skip(2);
        Vec::from_iter(own.map(|event| (event.kind(), event.header("ce_authid"))))
    };
    assert_eq!(story(0), [("order.paid", "zoe"), ("order.refunded", "abe")]);
    assert_eq!(story(1), [("order.cancelled", "mei")]);
}

#[tokio::test]
async fn requests_share_transactions_and_a_bad_one_fails_alone() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(200).await);
    let orders = confirmed(&shop, &voucher, 200).await;
    shop.execute("ALTER TABLE orders ADD CHECK (payment_reference <> 'buyer-77')").await;

    let payments = orders.iter().map(|(user, order)| api.pay(order, user).patiently());
    let answers = join_all(payments).await;

    for ((user, _), answer) in orders.iter().zip(answers) {
        assert_eq!(
            answer.kind(),
            if user == "buyer-77" { "internal" } else { "accepted" },
            "{user}"
        );
    }
    let transactions = shop.number("SELECT count(DISTINCT xmin::text) FROM order_history").await;
    assert!(transactions < 100, "199 payments took {transactions} transactions");
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn payments_and_tills_go_on_while_cancels_refunds_and_staff_wait_for_locks() {
    let shop = Shop::migrated().await;
    shop.start_with("serve", &[("SECKILL_DATABASE_POOL_SIZE", "2")]).await;
    let (api, voucher) = (shop.api(), shop.create_voucher(110).await);
    let orders = confirmed(&shop, &voucher, 102).await;
    let (returned, code) = paid(&shop, &voucher, "ann", 1).await;
    let ([(_, locked), (_, unpaid)], crowd) = orders.split_first_chunk().unwrap();
    let operator = shop.connect().await;
    let locks = format!(
        "BEGIN; SELECT FROM voucher_stock FOR UPDATE; SELECT FROM quota FOR UPDATE;
         SELECT FROM orders WHERE id = '{locked}' FOR UPDATE; LOCK voucher_history"
    );
    operator.batch_execute(&locks).await.unwrap();

    let cancels =
        join_all(crowd.iter().map(|(user, order)| api.step(order, "cancel").by(user).patiently()));
    let history = format!("/v1/vouchers/{voucher}/history");
    let reads = join_all((0..8).map(|_| api.get(&history).by_admin().patiently()));
    let others = join_all(
        [refund(&api, &returned, json!({})), api.pay(locked, "held")].map(|call| call.patiently()),
    );
    let money = async {
        let waiting = "pg_locks WHERE NOT granted AND relation = 'voucher_history'::regclass";
        until("the staff's connections are used up", async || shop.count(waiting).await == 2).await;
        api.pay(unpaid, "in time").await.expect(200);
        redeem(&api, &code, "receipt", None).await.expect(201);
        api.put("/v1/blocked-users/eve").by_admin().await.expect(200);
        for of_every_page in ["/v1/me", "/v1/halt"] {
            api.get(of_every_page).by_admin().await.expect(200);
        }
        assert_eq!(shop.count("orders WHERE status IN ('cancelled', 'refunded')").await, 0);
        operator.batch_execute("ROLLBACK").await.unwrap();
    };
    let (cancels, reads, others, ()) = tokio::join!(cancels, reads, others, money);

    assert!([cancels, reads, others].concat().iter().all(|answer| answer.status == 200));
    expect_stock(&shop, &voucher, 107, 1).await;
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_repeat_hears_of_its_order_whether_or_not_redis_has() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(100_000).await;
    let twice = async |user: &String| {
        let order = shop.buy(&voucher, user).patiently().await.expect(202).field("id");
        let again = shop.buy(&voucher, user).patiently().await;
        assert_eq!(again.expect_problem(409, "already_ordered").field("order_id"), order);
    };
    join_all(buyers(0..100).iter().map(twice)).await;

    // No reconciler runs, so the api itself has told Redis.
    shop.redis_catches_up(&voucher).await;
    let holds = shop.redis_key(&voucher, "holds");
    until("no hold is left", async || shop.redis_command::<i64>(&["ZCARD", &holds]).await == 0)
        .await;
}
