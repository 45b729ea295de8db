//! A commit whose wait for the standby is interrupted is visible, and a promotion then loses it. So
//! nobody may hear of it until the standby has it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::time::sleep;

use super::stage::Stage;
use crate::selling::steps::{paid, read_code, redeem};
use crate::support::Interruption::{self, Cancel, Restart, Terminate};
use crate::support::{Answer, Call, eventually, until};

/// Time enough for the roles to reconnect, for a relay's pass and for a sync of a quiet voucher.
const CHANCE_TO_TELL: Duration = Duration::from_secs(5);

/// Asks each question again and again, and names those whose answer had one of `signs` in it.
async fn answers_that_tell(questions: Vec<(&str, Call)>, signs: &[&str]) -> BTreeSet<String> {
    let ask = async |(name, call): (&str, Call)| {
        let started = Instant::now();
        while started.elapsed() < CHANCE_TO_TELL {
            // An export that fails midway is cut off, which tells nothing.
            if let Ok(answer) = Call(call.0.try_clone().unwrap()).try_send().await {
                assert_ne!(answer.status, 500, "{name}: {}", answer.text);
                if tells(&answer, signs) {
                    return Some(name.to_owned());
                }
            }
            sleep(Duration::from_millis(100)).await;
        }
        None
    };
    let (told, ()) = tokio::join!(join_all(questions.into_iter().map(ask)), sleep(CHANCE_TO_TELL));
    told.into_iter().flatten().collect()
}

fn tells(answer: &Answer, signs: &[&str]) -> bool {
    answer.status != 503 && signs.iter().any(|sign| answer.text.contains(sign))
}

/// Every way to read one of ann's orders.
fn reads(stage: &Stage, voucher: &str, order: &str) -> Vec<(&'static str, Call)> {
    let api = stage.shop.api();
    let (one, all) = (format!("/v1/orders/{order}"), format!("/v1/vouchers/{voucher}/orders"));
    vec![
        ("a read", api.get(&one).by("ann")),
        ("a read that waits", api.get(&one).by("ann").header("prefer", "wait=1")),
        ("her list", api.get("/v1/orders").by("ann")),
        ("the voucher's list", api.get(&all).by_admin()),
        ("the export", api.get(&all).by_admin().header("accept", "text/csv")),
    ]
}

async fn was_published(stage: &Stage, order: &str, kind: &str) -> bool {
    let events = stage.shop.topic("orders.v1").read().await;
    events.iter().any(|event| event.key == order && event.kind() == kind)
}

async fn only_order(stage: &Stage) -> String {
    let find = async || stage.shop.query("SELECT order_id::text FROM reservations").await.pop();
    eventually("the purchase is visible on the primary", find).await.get(0)
}

async fn a_lost_purchase_was_told_to_nobody(how: Interruption) {
    let stage = Stage::open().await;
    let shop = &stage.shop;
    let voucher = shop.create_voucher(1).await;

    let answer = stage.interrupt(shop.buy(&voucher, "ann"), "reservations", how).await;
    let order = only_order(&stage).await;
    let mut questions = reads(&stage, &voucher, &order);
    questions.push(("a repeat", shop.buy(&voucher, "ann")));
    let signs = [&*order];
    let mut told = stage.while_interrupting(how, answers_that_tell(questions, &signs)).await;
    told.extend(tells(&answer, &signs).then(|| "the answer".into()));
    told.extend(stage.redis_contents().await.contains(&order).then(|| "Redis".into()));

    stage.fail_over().await;
    assert_eq!(shop.count("reservations").await, 0, "the standby should never have had it");
    told.extend(was_published(&stage, &order, "order.reserved").await.then(|| "an event".into()));
    assert!(told.is_empty(), "the order is lost, and was told by {told:?}");
    answer.expect_problem(503, "outcome_unknown");

    // The unit is on sale again, and Redis names what the new primary holds.
    let bobs = eventually("bob gets the unit", async || {
        let answer = shop.buy(&voucher, "bob").await;
        answer.body["id"].as_str().or(answer.body["order_id"].as_str()).map(str::to_owned)
    })
    .await;
    until("Redis names bob's order", async || stage.redis_contents().await.contains(&bobs)).await;
    shop.buy(&voucher, "ann").patiently().await.expect_problem(409, "sold_out");
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_purchase_whose_commit_was_cancelled_is_told_to_nobody() {
    a_lost_purchase_was_told_to_nobody(Cancel).await;
}

#[tokio::test]
async fn a_purchase_whose_backend_was_terminated_is_told_to_nobody() {
    a_lost_purchase_was_told_to_nobody(Terminate).await;
}

#[tokio::test]
async fn a_purchase_that_a_restart_made_visible_is_told_to_nobody() {
    a_lost_purchase_was_told_to_nobody(Restart).await;
}

#[tokio::test]
async fn an_interrupted_purchase_is_told_once_the_standby_has_it_and_then_survives() {
    let stage = Stage::open().await;
    let shop = &stage.shop;
    let voucher = shop.create_voucher(1).await;
    stage.interrupt(shop.buy(&voucher, "ann"), "reservations", Terminate).await.expect(503);
    let order = only_order(&stage).await;
    shop.buy(&voucher, "ann").await.expect(503);

    stage.pair.resume_replication().await.unwrap();
    let repeat = shop.buy(&voucher, "ann").patiently().await;
    assert_eq!(repeat.expect_problem(409, "already_ordered").field("order_id"), order);

    stage.fail_over().await;
    shop.topic("orders.v1").wait_for(1, "order.confirmed").await;
    assert_eq!(shop.confirmed_orders(&voucher).await["ann"], order);
}

/// `step` is `pay` or `cancel`, and makes the order `status`. Shops take or return money on hearing so.
async fn a_lost_step_was_told_to_nobody(step: &str, status: &str, how: Interruption) {
    let stage = Stage::open().await;
    let (shop, api) = (&stage.shop, stage.shop.api());
    let voucher = shop.create_voucher(1).await;
    let order = shop.confirmed_order(&voucher, "ann").await;
    let call = |step| match step {
        "pay" => api.pay(&order, "charge-1"),
        _ => api.step(&order, "cancel").by("ann"),
    };
    let stored = format!("orders WHERE status = '{status}'");

    let answer = stage.interrupt(call(step), "orders", how).await;
    until("the step is visible on the primary", async || shop.count(&stored).await == 1).await;
    let mut questions = reads(&stage, &voucher, &order);
    questions.extend([("a payment", call("pay")), ("a cancel", call("cancel"))]);
    // As a status, in JSON or CSV, and as the code of a refusal.
    let signs = [format!("\"{status}\""), format!("order_{status}")];
    let signs = signs.each_ref().map(String::as_str);
    let mut told = stage.while_interrupting(how, answers_that_tell(questions, &signs)).await;
    told.extend(tells(&answer, &signs).then(|| "the answer".into()));

    stage.fail_over().await;
    assert_eq!(shop.count(&stored).await, 0, "the standby should never have had it");
    let event = format!("order.{status}");
    told.extend(was_published(&stage, &order, &event).await.then(|| "an event".into()));
    assert!(told.is_empty(), "the order is no longer {status}, as was told by {told:?}");
    answer.expect_problem(503, "outcome_unknown");

    assert_eq!(call(step).patiently().await.expect(200).field("status"), status);
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn a_payment_whose_commit_was_cancelled_is_told_to_nobody() {
    a_lost_step_was_told_to_nobody("pay", "paid", Cancel).await;
}

#[tokio::test]
async fn a_payment_is_not_refused_for_a_cancel_that_the_standby_lacks() {
    a_lost_step_was_told_to_nobody("cancel", "cancelled", Terminate).await;
}

/// A till hands goods over on hearing of a redemption, and turns a buyer away on `already_redeemed`.
#[tokio::test]
async fn a_redemption_that_the_standby_lacks_is_told_to_no_till() {
    let stage = Stage::open().await;
    let (shop, api) = (&stage.shop, stage.shop.api());
    let voucher = shop.create_voucher(1).await;
    let (order, code) = paid(shop, &voucher, "ann", 1).await;
    let call = |reference| redeem(&api, &code, reference, None);

    let answer = stage.interrupt(call("first"), "order_history", Cancel).await;
    until("it is visible on the primary", async || shop.redemptions().await == 1).await;
    let mut questions = reads(&stage, &voucher, &order);
    questions.extend([
        ("a repeat", call("first")),
        ("another till", call("second")),
        ("the history", api.get(&format!("/v1/orders/{order}/history")).by_admin()),
    ]);
    let signs = ["redeemed_at", "already_redeemed", r#""redeemed":1"#, r#""type":"redeemed""#];
    let told = stage.while_interrupting(Cancel, answers_that_tell(questions, &signs)).await;

    stage.fail_over().await;
    assert_eq!(shop.redemptions().await, 0, "the standby should never have had it");
    assert!(told.is_empty(), "the redemption is lost, and was told by {told:?}");
    assert!(!was_published(&stage, &order, "order.redeemed").await);
    answer.expect_problem(503, "outcome_unknown");

    assert_eq!(read_code(&api, &order).by("ann").patiently().await.field("code"), code);
    assert_eq!(call("second").patiently().await.body["quantity"], 1);
    call("first").patiently().await.expect_problem(409, "already_redeemed");
    shop.settle().await;
    shop.audit().await;
}
