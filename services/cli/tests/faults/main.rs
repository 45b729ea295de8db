//! The fault campaign: real processes sell under a seeded schedule of faults, and what the buyers were
//! told is then checked against Postgres and Kafka. `scripts/faults` runs a long one.

#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails the test")]

mod check;
mod check_tests;
mod cluster;
mod crowd;
mod fault;
mod history;
mod report;
#[path = "../support/mod.rs"]
mod support;

use std::time::Instant;

use rand::{SeedableRng, rngs::StdRng};

use crate::{cluster::Cluster, crowd::Crowd, fault::Fault};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Runs whole rounds of faults until `FAULTS_MINUTES` have passed, and without that one short round.
#[tokio::test(flavor = "multi_thread")]
async fn the_promises_hold_under_faults() {
    let (seed, minutes) = (setting("FAULTS_SEED", 1), setting("FAULTS_MINUTES", 0));
    let cluster = Cluster::start(seed).await;
    let crowd = Crowd::gather(&cluster).await;

    let began = Instant::now();
    let schedule = async {
        let (mut random, mut recoveries) = (StdRng::seed_from_u64(seed), Vec::new());
        while recoveries.is_empty() || began.elapsed().as_secs() < minutes * 60 {
            for fault in Fault::round(&mut random, minutes > 0) {
                let recovery = fault.inject(&cluster, &crowd, &mut random).await;
                println!("{:>5} s  {fault}: {recovery}", began.elapsed().as_secs());
                recoveries.push((fault, recovery));
            }
        }
        crowd.disperse();
        recoveries
    };
    let (recoveries, ()) = tokio::join!(schedule, crowd.shop_until_dispersed(seed));

    crowd.buy_what_is_left().await;
    let mut history = crowd.history.take();
    history.read_stores(&cluster.shop).await;
    let verdicts = check::all(&history);
    report::print(seed, began.elapsed(), &history, &verdicts, &recoveries);
    assert!(verdicts.iter().all(|verdict| verdict.checked > 0 && verdict.broken.is_empty()));
    cluster.shop.audit().await;
}
