//! Promise 4: nobody is refused units that have long been free, and every voucher ends sold out
//! unless it is cancelled.
//!
//! Units count as stranded from when enough of them were freed, or the last sale after that, for as long as
//! buyers are turned away. The time while Postgres is down does not count.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::units::movements;
use super::{STALE_FOR, Verdict};
use crate::history::History;

pub fn judge(history: &History) -> Verdict {
    let mut verdict = Verdict::on(4, "No stranded stock");
    let mut refusals: BTreeMap<(&str, i64), Vec<_>> = BTreeMap::new();
    for click in &history.clicks {
        let Some(wanted) = click.refused_units() else { continue };
        if history.vouchers[&click.voucher].cancelled_at.is_some_and(|at| at <= click.answered) {
            continue;
        }
        refusals.entry((&click.voucher, wanted)).or_default().push(click);
    }
    let (movements, mut longest) = (movements(history), SignedDuration::ZERO);
    for ((voucher, wanted), clicks) in refusals {
        let mut ahead = movements[voucher].iter().peekable();
        let (mut free, mut since) = (history.vouchers[voucher].total, None);
        for click in clicks {
            while let Some(&(at, units)) = ahead.next_if(|(at, _)| *at <= click.answered) {
                if units > 0 || free < wanted {
                    since = (units < 0).then_some(at);
                }
                free -= units;
            }
            let outages = history.postgres_down.iter().filter(|down| down.start <= click.answered);
            let from =
                outages.map(|down| down.end).fold(*since.get_or_insert(click.sent), Timestamp::max);
            let waited =
                if free >= wanted { click.sent.duration_since(from) } else { SignedDuration::ZERO };
            verdict.check(waited <= STALE_FOR, || {
                format!("{wanted} units were free for {waited:#} at {click:?}")
            });
            longest = longest.max(waited);
        }
    }
    let open = movements.into_iter().filter(|(id, _)| history.vouchers[*id].cancelled_at.is_none());
    for (voucher, moves) in open {
        let left = history.vouchers[voucher].total - moves.iter().map(|it| it.1).sum::<i64>();
        verdict.check(left <= 0, || format!("{left} units of {voucher} could not be bought"));
    }
    verdict.remark = format!(
        "refusals and final sell-outs; longest wait of a free unit: {:.1} s",
        longest.as_secs_f64()
    );
    verdict
}
