//! The fault campaign: real processes sell under a seeded schedule of faults, and what the buyers were
//! told is then checked against Postgres, Kafka and a webhook. `scripts/faults` runs a long one.

#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails the test")]

mod check;
mod clock;
mod cluster;
mod crowd;
mod endpoint;
mod fault;
mod halt;
mod history;
mod plan;
mod probe;
mod report;
mod schedule;
mod strike;
#[path = "../support/mod.rs"]
mod support;

use std::time::Instant;

use jiff::Timestamp;

use crate::{cluster::Cluster, crowd::Crowd, plan::Plan, report::Report};

/// Each seed gets new servers. The first that breaks a promise ends the campaign.
#[tokio::test(flavor = "multi_thread")]
async fn slow_the_promises_hold_under_faults() {
    rlimit::increase_nofile_limit(10_000).unwrap();
    let (plan, mut report) = (Plan::from_environment(), Report::start());
    for seed in plan.seeds.clone() {
        let began = Instant::now();
        let cluster = Cluster::start(seed).await;
        let crowd = Crowd::gather(&cluster).await;
        let faults = async {
            let blows = schedule::run(&plan, seed, &crowd).await;
            crowd.disperse();
            blows
        };
        let sale = async {
            let (blows, ()) =
                tokio::join!(faults, crowd.shop_until_dispersed(seed, plan.shoppers()));
            crowd.buy_what_is_left().await;
            blows
        };
        let blows = crowd.without_a_halt(Box::pin(sale)).await;

        let (mut history, published) = (crowd.history.take(), Timestamp::now());
        history.read_stores(&cluster.shop).await;
        history.hook_calls = Some(cluster.endpoint.last_calls(&cluster.shop, published).await);
        let verdicts = check::all(&history);
        report.add(&cluster, began.elapsed(), &history, &verdicts, blows);
        for verdict in &verdicts {
            assert!(verdict.broken.is_empty(), "seed {seed} broke promise {}", verdict.number);
            assert!(verdict.checked > 0 || !plan.has_every_fault(), "{}", verdict.promise);
        }
        let missing = history.missing_kinds();
        assert!(missing.is_empty() || !plan.has_every_fault(), "no order had {missing:?}");
        if !history.unread_at_deletion.is_empty() {
            cluster.endpoint.forgive_missed(&cluster.shop).await;
        }
        cluster.shop.audit().await;
    }
}
