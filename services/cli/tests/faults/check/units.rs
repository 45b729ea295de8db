//! When units left the sale and came back.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::history::{History, Order};

/// The units of a dead order that must never be sold again. They follow from what the shop asked for and
/// from the redemptions, and not from the product's own count.
pub fn written_off(history: &History, order: &Order) -> i64 {
    let is_refunded = order.reached("refunded").is_some();
    match history.restocks.get(&order.id) {
        Some(false) if is_refunded => order.wish.quantity,
        _ => order.died().map_or(0, |_| order.redeemed().min(order.wish.quantity)),
    }
}

/// For each voucher, every moment at which units were taken (+) or given back (-), in order.
pub fn movements(history: &History) -> BTreeMap<&str, Vec<(Timestamp, i64)>> {
    let mut all: BTreeMap<_, Vec<_>> =
        history.vouchers.keys().map(|id| (&**id, Vec::new())).collect();
    for order in &history.orders {
        let (moves, quantity) = (all.entry(&order.voucher).or_default(), order.wish.quantity);
        let freed = quantity - written_off(history, order);
        moves.extend(order.reached("reserved").map(|at| (at, quantity)));
        moves.extend(order.died().filter(|_| freed > 0).map(|at| (at, -freed)));
    }
    all.values_mut().for_each(|moves| moves.sort_unstable());
    all
}
