//! Promise 9: a unit is redeemed at most once, whichever till asks, and only an undo frees it. No unit is
//! both used and refunded as unused.
//!
//! A till that hears of a redemption hands the goods over, so one that Postgres has lost still counts.

use std::collections::HashMap;

use jiff::Timestamp;

use super::Verdict;
use crate::history::{Booking, Change, Heard, History, Moved, Order, Request, TillTold, Visit};

pub fn judge(history: &History) -> Verdict {
    let mut verdict = Verdict::on(9, "Redeemed at most once");
    let mut by_order: HashMap<&str, Vec<&Visit>> = HashMap::new();
    for visit in &history.visits {
        by_order.entry(&visit.order).or_default().push(visit);
    }
    let (mut all_units, mut undos, mut recovered) = (0, 0, 0);
    for order in &history.orders {
        let visits = by_order.remove(&*order.id).unwrap_or_default();
        let is_at_till = |it: &Booking| matches!(it.kind, Moved::Redemption | Moved::Undo);
        if visits.is_empty() && !order.journal.iter().any(is_at_till) {
            continue;
        }
        let mut lost = Vec::new();
        for told in visits.iter().filter_map(|visit| visit.told.redemption()) {
            if !order.has_redemption(told) && !lost.contains(&told) {
                lost.push(told);
            }
        }
        let lost_units: i64 = lost.iter().map(|redemption| redemption.quantity).sum();
        let most = order.most_spent_by(Timestamp::MAX).max(order.spent() + lost_units);
        verdict.check(most <= order.wish.quantity, || {
            format!("{most} units of {order:?} were used or refunded; lost: {lost:?}")
        });
        all_units += order.redeemed() + lost_units;

        for booking in order.journal.iter().filter(|it| is_at_till(it)) {
            verdict.require(was_usable(history, order, booking), || {
                format!("{order:?} was not usable for {booking:?}")
            });
        }
        let requests = history.requests_of(&order.id);
        for undo in order.booked(Moved::Undo) {
            undos += 1;
            verdict.require(is_true_undo(order, undo, requests), || {
                format!("{undo:?} of {order:?} was not due; asked: {requests:?}")
            });
        }
        for booking in order.booked(Moved::Redemption) {
            let own = visits.iter().filter(|visit| may_make(visit, booking, requests));
            let count =
                |is_such: fn(&TillTold) -> bool| own.clone().filter(|it| is_such(&it.told)).count();
            let firsts = count(|told| matches!(told, TillTold::Redeemed { is_repeat: false, .. }));
            let unknowns = count(|told| *told == TillTold::Nothing);
            verdict.require(firsts == 1 || firsts == 0 && unknowns > 0, || {
                format!("{booking:?} of {order:?} was not made by exactly one of {visits:?}")
            });
            recovered += usize::from(firsts == 0 && count(|told| told.redemption().is_some()) > 0);
        }
    }
    verdict.remark = format!(
        "orders at the tills, in {} requests; {all_units} units redeemed, and {undos} undos; \
         {recovered} lost answers were recovered by a repeat",
        history.visits.len()
    );
    verdict
}

/// The order was paid, or free and confirmed, and the voucher is good in that store.
fn was_usable(history: &History, order: &Order, booking: &Booking) -> bool {
    let voucher = &history.vouchers[&order.voucher];
    let usable_from = order.reached(if voucher.price == Some(0) { "confirmed" } else { "paid" });
    // A buyer cannot cancel while a unit is used, but the voucher's cancellation ends a free order anyway.
    let may_end = order.reached("refunded").is_some()
        || order.redeemed() == 0
        || voucher.cancelled_at.is_some_and(|at| Some(at) <= order.died());
    usable_from.is_some_and(|from| from <= booking.at)
        && order.died().is_none_or(|died| booking.at <= died && may_end)
        && voucher.is_good_in(booking.store.as_ref())
}

/// Someone asked for it, and it is the only undo of an earlier redemption of as many units in that store.
fn is_true_undo(order: &Order, undo: &Booking, requests: &[Request]) -> bool {
    let Some(version) = undo.undoes.filter(|version| *version < undo.version) else { return false };
    requests.iter().any(|it| it.change == Change::Undo { version } && it.may_be_done())
        && order.booked(Moved::Undo).filter(|it| it.undoes == undo.undoes).count() == 1
        && order
            .booked(Moved::Redemption)
            .any(|it| (it.version, it.quantity, &it.store) == (version, undo.quantity, &undo.store))
}

/// It is that till's request, is no dry run, and has no code that was known to be replaced.
fn may_make(visit: &Visit, booking: &Booking, requests: &[Request]) -> bool {
    let outdates_the_code = |it: &Request| {
        (&it.change, it.heard) == (&Change::ReplaceCode, Heard::Done)
            && visit.code_heard < it.sent
            && it.answered < visit.sent
    };
    (&visit.till, &visit.store, &visit.reference)
        == (&booking.by, &booking.store, &booking.reference)
        && !visit.is_dry_run
        && !requests.iter().any(outdates_the_code)
}
