//! When units left the sale and came back.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::history::{Booking, History, Moved, Order};

/// The units that an order has given up, and that must never be sold again. They follow from what the shop
/// asked for and from the redemptions, and not from the product's own count.
pub fn written_off(history: &History, order: &Order) -> i64 {
    let kept = order.booked(Moved::Refund).filter(|refund| !restocks(history, refund));
    kept.map(|refund| refund.quantity).sum::<i64>() + order.died().map_or(0, |_| order.redeemed())
}

fn restocks(history: &History, refund: &Booking) -> bool {
    history.restocks.get(&refund.reference) != Some(&false)
}

/// For each voucher, every moment at which units were taken (+) or given back (-), in order.
pub fn movements(history: &History) -> BTreeMap<&str, Vec<(Timestamp, i64)>> {
    let mut all: BTreeMap<_, Vec<_>> =
        history.vouchers.keys().map(|id| (&**id, Vec::new())).collect();
    for order in &history.orders {
        let (moves, quantity) = (all.entry(&order.voucher).or_default(), order.wish.quantity);
        moves.extend(order.reached("reserved").map(|at| (at, quantity)));
        let restocked = order.booked(Moved::Refund).filter(|refund| restocks(history, refund));
        let unspent = order.died().map(|at| (at, quantity - order.spent()));
        let freed = restocked.map(|refund| (refund.at, refund.quantity)).chain(unspent);
        moves.extend(freed.filter(|(_, units)| *units > 0).map(|(at, units)| (at, -units)));
    }
    all.values_mut().for_each(|moves| moves.sort_unstable());
    all
}
