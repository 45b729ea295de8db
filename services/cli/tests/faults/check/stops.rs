//! Promise 3, for the cancellation of a voucher and for a halt: each holds from its answer on, and nobody
//! hears of one that staff did not ask for.

use jiff::Timestamp;

use super::{STALE_FOR, Verdict};
use crate::history::{History, Order, TillTold, Told};

/// Returns its part of the remark.
pub fn judge(history: &History, verdict: &mut Verdict) -> String {
    judge_cancellations(history, verdict);
    judge_halts(history, verdict);
    format!("cancelled vouchers: {}; halts: {}", history.cancellations.len(), history.halts.len())
}

/// Whether the order had one of these changes at such a time.
fn had(order: &Order, changes: &[&str], is_then: impl Fn(&Timestamp) -> bool) -> bool {
    order.life.iter().any(|(change, at)| changes.contains(&&**change) && is_then(at))
}

fn judge_cancellations(history: &History, verdict: &mut Verdict) {
    for (id, voucher) in &history.vouchers {
        let asked = history.cancellations.get(id);
        let holds = match (asked, voucher.cancelled_at) {
            (Some(asked), Some(at)) => asked.contains(&at),
            (asked, at) => asked.is_none() && at.is_none(),
        };
        verdict.require(holds, || format!("{id} was to be cancelled in {asked:?}: {voucher:?}"));
    }
    for order in &history.orders {
        let Some(asked) = history.cancellations.get(&order.voucher) else { continue };
        verdict
            .require(!had(order, &["reserved", "paid", "redeemed"], |at| *at > asked.end), || {
                format!("{order:?} went on after its voucher was cancelled in {asked:?}")
            });
        let holds = match order.reached("paid") {
            Some(_) => order.reached("cancelled").is_none(),
            None => order.died().is_some(),
        };
        verdict.require(holds, || format!("{order:?} does not fit its cancelled voucher"));
    }
    let was_asked_for =
        |voucher: &str, by| history.cancellations.get(voucher).is_some_and(|it| it.start <= by);
    for click in history.clicks.iter().filter(|click| click.told == Told::Ended) {
        let holds = was_asked_for(&click.voucher, click.answered);
        verdict.require(holds, || format!("{click:?} was for a voucher that is on sale"));
    }
    let orders = history.orders_by_id();
    for visit in history.visits.iter().filter(|visit| visit.told == TillTold::VoucherCancelled) {
        let holds =
            orders.get(&*visit.order).is_some_and(|it| was_asked_for(&it.voucher, visit.answered));
        verdict.require(holds, || format!("{visit:?} was for a voucher that is not cancelled"));
    }
}

fn judge_halts(history: &History, verdict: &mut Verdict) {
    for halt in &history.halts {
        for order in &history.orders {
            let stops =
                [("reserved", !order.wish.is_grant), ("expired", true), ("redeemed", halt.tills)];
            let went_on = |(change, is_stopped): (&str, bool)| {
                is_stopped && had(order, &[change], |at| halt.in_force.contains(at))
            };
            verdict.require(!stops.into_iter().any(went_on), || {
                format!("{order:?} went on in {halt:?}")
            });
        }
    }
    for click in history.clicks.iter().filter(|click| click.told == Told::Paused) {
        let mut halts = history.halts.iter().map(|halt| &halt.asked);
        let holds = halts.any(|it| it.start <= click.answered && click.sent <= it.end + STALE_FOR);
        verdict.require(holds, || format!("{click:?} met no halt"));
    }
    for visit in history.visits.iter().filter(|visit| visit.told == TillTold::Halted) {
        let mut halts = history.halts.iter().filter(|halt| halt.tills).map(|halt| &halt.asked);
        let holds = halts.any(|it| it.start <= visit.answered && visit.sent <= it.end);
        verdict.require(holds, || format!("{visit:?} met no halt of the tills"));
    }
}
