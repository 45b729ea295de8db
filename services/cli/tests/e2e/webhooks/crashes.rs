//! No event is missing after notifiers have died in the middle of their work.

use nix::sys::signal::Signal;
use serde_json::json;

use super::{listen, migrated, publish, published};
use crate::support::{eventually, until};

const ROUNDS: usize = 5;
const EVENTS: usize = 20_000;

#[tokio::test(flavor = "multi_thread")]
async fn slow_two_notifiers_that_keep_being_killed_miss_no_event_of_a_flaky_receiver() {
    let shop = migrated().await;
    shop.start_all(["api", "relay"]).await;
    let (receiver, webhook) = listen(&shop, &[]).await;
    let mut statuses = [200, 500, 200].into_iter().cycle();
    receiver.answers(move |_| statuses.next().unwrap());
    let mut notifiers = shop.start_all(["notifier", "notifier"]).await;
    let mut frozen = Vec::new();

    for round in 0..ROUNDS {
        let before = receiver.call_count();
        publish(&shop, EVENTS / ROUNDS).await;
        receiver.is_called(before + EVENTS / ROUNDS / 2).await;
        let working = eventually("a notifier is at work", async || {
            for (index, notifier) in notifiers.iter().enumerate() {
                if !notifier
                    .metrics()
                    .await
                    .values("seckill_webhook_attempts_total", &[])
                    .is_empty()
                {
                    return Some(index);
                }
            }
            None
        });
        let working = working.await;
        // One comes back with a position that is out of date.
        if round == 1 {
            notifiers[working].signal(Signal::SIGSTOP);
            frozen.push(notifiers[working].clone());
        } else {
            notifiers[working].kill();
        }
        notifiers[working] = shop.start("notifier").await;
    }
    frozen[0].signal(Signal::SIGCONT);

    let events = published(&shop).await;
    assert_eq!(events.len(), EVENTS);
    webhook.shows(json!({ "backlog": 0, "lag_seconds": 0 })).await;
    until("no failure is left", async || shop.count("webhook_failures").await == 0).await;
    assert!(receiver.accepted() == events, "{} of {EVENTS} arrived", receiver.accepted().len());
    println!("{EVENTS} events took {} calls", receiver.call_count());
}
