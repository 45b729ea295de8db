//! The admission rule: who gets a unit of a voucher.
//!
//! [`admit`] reads no clock and no store. Its caller locks the voucher, reads it and the buyers'
//! standing, and stores the [`Changes`] in the same transaction. Every way of getting an order
//! goes through it, so the total and the limit of one order for each buyer are enforced once.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use crate::{Event, Order, OrderId, Purchase, TraceContext, UserId, Voucher};

/// What was stored about one buyer and the voucher when its lock was taken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Standing {
    /// The buyer's order for this voucher, whatever its status.
    pub order: Option<OrderId>,
    pub blocked: bool,
}

/// One buyer's request for a unit.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub user: &'a UserId,
    pub standing: Standing,
    pub trace: &'a TraceContext,
}

/// An accepted request, to be stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reservation<'a> {
    pub order: Order,
    /// Its number among the voucher's reservations, from 1 and without gaps.
    pub seq: i64,
    pub trace: &'a TraceContext,
}

/// What must be committed before any outcome is told.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Changes<'a> {
    /// The voucher as it is afterwards. It is untouched if there are no reservations.
    pub voucher: Voucher,
    pub reservations: Vec<Reservation<'a>>,
}

/// What the requests for one voucher came to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision<'a> {
    /// One for each request, in their order.
    pub outcomes: Vec<Purchase>,
    pub changes: Changes<'a>,
}

/// Decides `requests` in their order, as of the voucher's `server_time`.
///
/// A buyer may appear more than once. Their later requests see the order that an earlier one won.
pub fn admit<'a>(
    mut voucher: Voucher,
    requests: impl ExactSizeIterator<Item = Request<'a>>,
    mut new_order_id: impl FnMut() -> OrderId,
) -> Decision<'a> {
    let now = voucher.server_time;
    let most_winners = requests.len().min(usize::try_from(voucher.available).unwrap_or(0));
    let mut outcomes = Vec::with_capacity(requests.len());
    let mut reservations = Vec::with_capacity(most_winners);
    let mut winners: HashMap<&UserId, OrderId> = HashMap::with_capacity(most_winners);

    for Request { user, mut standing, trace } in requests {
        standing.order = winners.get(user).copied().or(standing.order);
        if let Some(outcome) = obstacle(&voucher, standing) {
            outcomes.push(outcome);
            continue;
        }
        voucher.available -= 1;
        voucher.taken += 1;
        let order = Order::reserved(new_order_id(), voucher.id.clone(), user.clone(), now);
        winners.insert(user, order.id);
        reservations.push(Reservation { order: order.clone(), seq: voucher.taken, trace });
        outcomes.push(Purchase::Accepted(Box::new(order)));
    }

    if !reservations.is_empty() {
        // The whole batch is stored as one change of the quota.
        voucher.version += 1;
        voucher = voucher.at(now);
    }
    Decision { outcomes, changes: Changes { voucher, reservations } }
}

/// The answer to a buyer who gets no new order, by the precedence of [`Purchase`].
fn obstacle(voucher: &Voucher, standing: Standing) -> Option<Purchase> {
    if let Some(order) = standing.order {
        Some(Purchase::AlreadyOrdered(order))
    } else if let Some(refusal) = voucher.quota().refusal(voucher.server_time) {
        Some(Purchase::Refused(refusal))
    } else {
        standing.blocked.then_some(Purchase::Blocked)
    }
}

impl Changes<'_> {
    /// How many units the reservations take from those that were free.
    pub fn units(&self) -> i64 {
        self.reservations.len() as i64
    }

    /// An event for each reservation, and then one more if the last of them sold the voucher out.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        let was_available = self.voucher.available + self.units();
        let last = self.reservations.last();
        let sold_out =
            last.and_then(|last| Event::of_stock(was_available, &self.voucher, last.trace));
        let reserved = |new: &Reservation| Event::of_order(&new.order, new.trace.clone());
        self.reservations.iter().map(reserved).chain(sold_out)
    }
}
