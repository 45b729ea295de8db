//! Promise 7: the sale goes on while Redis or Kafka is down.
//!
//! An outage is judged in the stretches when no other fault had Postgres or an api. In each, nearly every
//! attempt must get a true answer, and the sales must never pause for long. The other routes get few
//! calls in one stretch, so each of them is judged over all the stretches together.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::Verdict;
use super::units::movements;
use crate::history::{Click, History, Told};

/// A shorter stretch has too few attempts to judge.
const SHORTEST_STRETCH: SignedDuration = SignedDuration::from_secs(2);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(4);
const FEWEST_SALES: usize = 10;
/// The rest allows for buyers who hear `busy` while a voucher's last units are held.
const SERVED_PERCENT: usize = 90;

pub fn judge(history: &History) -> Verdict {
    let mut verdict = Verdict::on(7, "The sale goes on");
    let movements = movements(history);
    let is_served = |click: &Click| match (&click.told, click.refused_units()) {
        // The units may be the line's. Promise 4 judges that.
        (Told::SoldOut | Told::BeforeDraw, _) if history.lines.contains_key(&click.voucher) => true,
        (Told::SoldOut | Told::NotEnoughLeft, Some(wanted)) => {
            let total = history.vouchers[&click.voucher].total;
            first_shortage(&movements[&*click.voucher], total, wanted)
                .is_some_and(|at| at <= click.answered)
        }
        // Promises 2 and 3 judge whether these are true.
        (Told::LimitReached(_) | Told::OtherAccount | Told::Paused | Told::Ended, _) => true,
        (told, _) => told.order().is_some(),
    };
    let (mut all_attempts, mut all_served, mut longest) = (0, 0, SignedDuration::ZERO);
    let mut unserved = BTreeMap::<String, usize>::new();
    for stretch in stretches(history) {
        let attempts = history.clicks.iter().filter(|click| {
            click.told != Told::HungUp && is_judged(history, &stretch, click.sent..click.answered)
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
    let errands = judge_other_routes(history, &mut verdict);
    verdict.remark = format!(
        "stretches without Redis or Kafka, in which {all_served} of {all_attempts} attempts were served \
         (the others: {unserved:?}), and {errands} calls of other routes; longest pause between sales: {:.1} s",
        longest.as_secs_f64()
    );
    verdict
}

/// Returns how many calls were served. A route may fail one in ten, or a single one.
fn judge_other_routes(history: &History, verdict: &mut Verdict) -> usize {
    let (stretches, mut routes) = (stretches(history), BTreeMap::<_, (usize, usize)>::new());
    for errand in &history.errands {
        if stretches.iter().any(|it| is_judged(history, it, errand.sent..errand.answered)) {
            let (served, calls) = routes.entry(errand.route).or_default();
            (*served, *calls) = (*served + usize::from(errand.is_served), *calls + 1);
        }
    }
    for (route, &(served, calls)) in &routes {
        let holds = served * 100 >= calls * SERVED_PERCENT || served + 1 == calls;
        verdict.require(holds, || format!("only {served} of {calls} calls of {route} were served"));
    }
    routes.values().map(|(served, _)| served).sum()
}

/// The call was sent in the stretch, and met no other fault.
fn is_judged(history: &History, stretch: &Range<Timestamp>, call: Range<Timestamp>) -> bool {
    let mut faults = history.buyers_hindered.iter();
    stretch.contains(&call.start)
        && !faults.any(|fault| fault.start <= call.end && call.start <= fault.end)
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

/// When a voucher first had fewer than `wanted` free units. Any earlier refusal of that many is false.
fn first_shortage(moves: &[(Timestamp, i64)], total: i64, wanted: i64) -> Option<Timestamp> {
    let mut free = total;
    let short = moves.iter().find(|(_, units)| {
        free -= units;
        free < wanted
    });
    short.map(|(at, _)| *at)
}
