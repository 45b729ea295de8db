//! Promise 1: at no moment do a voucher's live and written-off units exceed its total.

use std::collections::HashMap;

use super::Verdict;
use super::units::{movements, written_off};
use crate::history::{History, Word, is_dead};

pub fn judge(history: &History, words: &[Word]) -> Verdict {
    let mut verdict = Verdict::on(1, "Never oversold");
    let lost = lost_units(history, words);
    for (voucher, moves) in movements(history) {
        let (at_the_end, peak) = moves
            .iter()
            .fold((0, 0), |(gone, peak), (_, units)| (gone + units, peak.max(gone + units)));
        let peak = peak.max(at_the_end + lost.get(voucher).unwrap_or(&0));
        let total = history.vouchers[voucher].total;
        verdict.check(peak <= total, || {
            format!("{voucher} had {peak} live or written-off units of {total}")
        });
    }
    let won: i64 = history.orders.iter().map(|order| order.wish.quantity).sum();
    let kept: i64 = history.orders.iter().map(|order| written_off(history, order)).sum();
    verdict.remark = format!("vouchers, at every moment; {won} units won and {kept} written off");
    verdict
}

/// A win that Postgres has lost still has its units, unless someone heard that it had ended.
fn lost_units<'a>(history: &History, words: &'a [Word]) -> HashMap<&'a str, i64> {
    let (stored, mut lost) = (history.orders_by_id(), HashMap::new());
    for word in words.iter().filter(|word| !stored.contains_key(&*word.order)) {
        let (quantity, has_ended) = lost.entry((&*word.voucher, &word.order)).or_insert((1, false));
        *quantity = word.said.quantity.unwrap_or(*quantity);
        *has_ended |= word.said.status.as_deref().is_some_and(is_dead);
    }
    let mut units = HashMap::new();
    for ((voucher, _), (quantity, has_ended)) in lost {
        *units.entry(voucher).or_default() += if has_ended { 0 } else { quantity };
    }
    units
}
