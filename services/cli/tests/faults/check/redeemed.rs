//! Promise 9: a unit is redeemed at most once, and only while its order is paid, or free and confirmed.
//!
//! A till that hears of a redemption hands the goods over, so one that Postgres has lost still counts.

use std::collections::HashMap;

use super::Verdict;
use crate::history::{History, Redemption, TillTold, Visit};

pub fn judge(history: &History) -> Verdict {
    let mut verdict = Verdict::on(9, "Redeemed at most once");
    let mut by_order: HashMap<&str, Vec<&Visit>> = HashMap::new();
    for visit in &history.visits {
        by_order.entry(&visit.order).or_default().push(visit);
    }
    let (mut all_units, mut recovered) = (0, 0);
    for order in &history.orders {
        let visits = by_order.remove(&*order.id).unwrap_or_default();
        if visits.is_empty() && order.redemptions.is_empty() {
            continue;
        }
        let mut all: Vec<&Redemption> = order.redemptions.iter().collect();
        for told in visits.iter().filter_map(|visit| visit.told.redemption()) {
            if !all.contains(&told) {
                all.push(told);
            }
        }
        let units: i64 = all.iter().map(|redemption| redemption.quantity).sum();
        verdict
            .check(units <= order.wish.quantity, || format!("{order:?} was redeemed as {all:?}"));
        all_units += units;

        let is_free = history.vouchers[&order.voucher].price == Some(0);
        let usable_from = order.reached(if is_free { "confirmed" } else { "paid" });
        for Redemption { reference, at, .. } in &order.redemptions {
            let was_usable = usable_from.is_some_and(|from| from <= *at)
                && order
                    .died()
                    .is_none_or(|died| *at <= died && order.reached("refunded").is_some());
            verdict.require(was_usable, || format!("{order:?} was not usable for {reference}"));

            let own = visits.iter().filter(|it| it.reference == *reference && !it.is_dry_run);
            let count =
                |is_such: fn(&TillTold) -> bool| own.clone().filter(|it| is_such(&it.told)).count();
            let firsts = count(|told| matches!(told, TillTold::Redeemed { is_repeat: false, .. }));
            let unknowns = count(|told| *told == TillTold::Nothing);
            verdict.require(firsts == 1 || firsts == 0 && unknowns > 0, || {
                format!("{reference} of {order:?} was not made by exactly one of {visits:?}")
            });
            recovered += usize::from(firsts == 0 && count(|told| told.redemption().is_some()) > 0);
        }
    }
    verdict.remark = format!(
        "orders at the tills, in {} requests; {all_units} units redeemed; {recovered} lost answers \
         were recovered by a repeat",
        history.visits.len()
    );
    verdict
}
