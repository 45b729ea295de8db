//! Promise 7: the sale goes on while Redis or Kafka is down.
//!
//! An outage is judged in the stretches when no other fault had Postgres or an api. In each, nearly every
//! attempt must get a true answer, and the sales must never pause for long.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::{Verdict, movements};
use crate::history::{Click, History, Told};

/// A shorter stretch has too few attempts to judge.
const SHORTEST_STRETCH: SignedDuration = SignedDuration::from_secs(2);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(4);
const FEWEST_SALES: usize = 10;
/// The rest allows for buyers who hear `busy` while a voucher's last units are held.
const SERVED_PERCENT: usize = 90;

pub(super) fn sale_goes_on(history: &History) -> Verdict {
    let mut verdict = Verdict::on("7. The sale goes on", "");
    let sell_outs = first_sell_outs(history);
    let is_served = |click: &Click| match click.told {
        Told::SoldOut => sell_outs.get(&*click.voucher).is_some_and(|at| *at <= click.answered),
        _ => click.told.order().is_some(),
    };
    let is_hindered = |click: &Click| {
        let mut faults = history.buyers_hindered.iter();
        faults.any(|fault| fault.start <= click.answered && click.sent <= fault.end)
    };
    let (mut all_attempts, mut all_served, mut longest) = (0, 0, SignedDuration::ZERO);
    let mut unserved = BTreeMap::<String, usize>::new();
    for stretch in stretches(history) {
        let attempts = history.clicks.iter().filter(|click| {
            stretch.contains(&click.sent) && click.told != Told::HungUp && !is_hindered(click)
        });
        let attempts: Vec<_> = attempts.collect();
        let served = attempts.iter().filter(|click| is_served(click)).count();
        let wins = history.clicks.iter().filter(|click| matches!(click.told, Told::Won(_)));
        let sales: Vec<_> = wins.map(|it| it.answered).filter(|at| stretch.contains(at)).collect();
        let moments = [&[stretch.start], &sales[..], &[stretch.end]].concat();
        let pause = moments.windows(2).map(|two| two[1].duration_since(two[0])).max().unwrap();

        let holds = served * 100 >= attempts.len() * SERVED_PERCENT
            && sales.len() >= FEWEST_SALES
            && pause <= LONGEST_PAUSE;
        verdict.check(holds, || {
            let (attempts, sales) = (attempts.len(), sales.len());
            format!(
                "{stretch:?}: {served} of {attempts} served, {sales} sales, a pause of {pause:#}"
            )
        });
        for click in attempts.iter().filter(|click| !is_served(click)) {
            *unserved.entry(format!("{:?}", click.told)).or_default() += 1;
        }
        all_attempts += attempts.len();
        all_served += served;
        longest = longest.max(pause);
    }
    verdict.remark = format!(
        "stretches without Redis or Kafka, in which {all_served} of {all_attempts} attempts were served \
         (the others: {unserved:?}); longest pause between sales: {:.1} s",
        longest.as_secs_f64()
    );
    verdict
}

/// The outages, less the times when buyers were hindered by something else.
fn stretches(history: &History) -> Vec<Range<Timestamp>> {
    let mut stretches = history.redis_or_kafka_down.clone();
    for other in &history.buyers_hindered {
        let around = |it: &Range<Timestamp>| {
            [it.start..it.end.min(other.start), it.start.max(other.end)..it.end]
        };
        stretches = stretches.iter().flat_map(around).filter(|it| !it.is_empty()).collect();
    }
    stretches.retain(|it| it.end.duration_since(it.start) >= SHORTEST_STRETCH);
    stretches
}

/// When each voucher first had no free unit. Any earlier `sold_out` is false.
fn first_sell_outs(history: &History) -> HashMap<&str, Timestamp> {
    let mut sell_outs = HashMap::new();
    for (voucher, moves) in movements(history) {
        let mut live = 0;
        let last_unit = moves.into_iter().find(|(_, units)| {
            live += units;
            live >= history.totals[voucher]
        });
        sell_outs.extend(last_unit.map(|(at, _)| (voucher, at)));
    }
    sell_outs
}
