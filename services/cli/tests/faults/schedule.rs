//! Runs a plan's faults, one at a time or several at once.

use std::ops::Range;
use std::time::Instant;

use futures_util::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::crowd::Crowd;
use crate::fault::Fault;
use crate::plan::{Pass, Plan};
use crate::probe::Recovery;
use crate::strike::Strike;

/// One fault that has happened.
pub struct Blow {
    pub fault: Fault,
    /// From the strike until the victim was back and purchases were accepted.
    pub during: Range<Timestamp>,
    pub recovery: Recovery,
}

pub async fn run(plan: &Plan, seed: u64, crowd: &Crowd<'_>) -> Vec<Blow> {
    let (began, mut random, mut blows) = (Instant::now(), StdRng::seed_from_u64(seed), Vec::new());
    let has_time = || plan.duration.is_none_or(|duration| began.elapsed() < duration);
    loop {
        for Pass { faults, at_once } in plan.round(&mut random) {
            // Each fault's choices are drawn now, so that they do not depend on which fault ends first.
            let possible = faults.into_iter().filter(|it| crowd.cluster.obstacle(*it).is_none());
            let mut waiting: Vec<(Fault, u64)> = possible.map(|it| (it, random.random())).collect();
            let (mut running, mut hit) = (FuturesUnordered::new(), Vec::new());
            loop {
                while running.len() < at_once
                    && has_time()
                    && let Some((fault, choices)) = take_next(&mut waiting, &hit)
                {
                    hit.extend(fault.victims());
                    running.push(strike(fault, Strike::new(crowd, choices, at_once == 1)));
                }
                let Some(blow) = running.next().await else { break };
                hit.retain(|victim| !blow.fault.victims().contains(victim));
                let (now, took) =
                    (began.elapsed(), blow.during.end.duration_since(blow.during.start));
                let (fault, took) = (blow.fault, took.as_secs_f64());
                println!("{:>5} s  {fault} ({took:.1} s): {}", now.as_secs(), blow.recovery);
                blows.push(blow);
            }
            // Faults that overlap wait for no confirmation, so the pipeline may have fallen behind.
            crowd.probe(0, Instant::now(), true).await;
        }
        assert!(!blows.is_empty(), "no fault that is possible here has such a name");
        if plan.duration.is_none() || !has_time() {
            return blows;
        }
    }
}

/// The first waiting fault none of whose victims is being `hit`. Those of Postgres go first, since they
/// take the longest in all, and would otherwise be left to strike alone at the end.
fn take_next(waiting: &mut Vec<(Fault, u64)>, hit: &[&str]) -> Option<(Fault, u64)> {
    let is_free = |fault: Fault| fault.victims().iter().all(|victim| !hit.contains(victim));
    let free = waiting.iter().enumerate().filter(|(_, (fault, _))| is_free(*fault));
    let (place, _) = free.min_by_key(|(_, (fault, _))| !fault.victims().contains(&"postgres"))?;
    Some(waiting.remove(place))
}

async fn strike(fault: Fault, strike: Strike<'_>) -> Blow {
    let (start, crowd) = (Timestamp::now(), strike.crowd);
    let recovery = strike.inject(fault).await;
    let during = start..Timestamp::now();
    crowd
        .history
        .borrow_mut()
        .buyers_hindered
        .extend(fault.hinders_buyers().then(|| during.clone()));
    Blow { fault, during, recovery }
}
