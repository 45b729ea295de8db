//! The admission rule: who gets units of a voucher.
//!
//! [`admit`] reads no clock and no store. Its caller locks the voucher, reads it and the buyers'
//! standing, and stores the [`Changes`] in the same transaction. Every way of getting an order
//! goes through it, so the total and the limit of one live order for each buyer are enforced once.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use crate::{
    Attempt, Event, EventKind, Order, OrderId, Purchase, Quota, Scopes, Source, TraceContext,
    UserId, Voucher, Wish,
};

/// What was stored about one buyer and the voucher when its lock was taken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Standing {
    /// The buyer's latest order for this voucher, whatever its status.
    pub latest: Option<Attempt>,
    /// That order was cancelled, expired or refunded.
    pub latest_is_dead: bool,
    pub blocked: bool,
}

/// One buyer's request for units.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub user: &'a UserId,
    pub wish: Wish,
    pub source: Source,
    pub scopes: &'a Scopes,
    pub standing: Standing,
    pub trace: &'a TraceContext,
}

/// An accepted request, to be stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reservation<'a> {
    pub order: Order,
    /// Its number among the voucher's reservations, from 1 and without gaps.
    pub seq: i64,
    pub attempt: Attempt,
    pub replaces: Option<OrderId>,
    pub trace: &'a TraceContext,
}

/// What must be committed before any outcome is told.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Changes<'a> {
    /// The voucher as it is afterwards. It is untouched if there are no reservations.
    pub voucher: Voucher,
    pub reservations: Vec<Reservation<'a>>,
    /// Set if the reservations sold the voucher out.
    pub stock_news: Option<EventKind>,
}

/// What the requests for one voucher came to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision<'a> {
    /// One for each request, in their order, with the buyer's latest order afterwards.
    pub outcomes: Vec<(Purchase, Option<Attempt>)>,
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
    let (now, mut quota) = (voucher.server_time, voucher.quota());
    let most_winners = requests.len().min(usize::try_from(quota.free).unwrap_or(0));
    let mut outcomes = Vec::with_capacity(requests.len());
    let mut reservations = Vec::with_capacity(most_winners);
    let mut winners: HashMap<&UserId, Attempt> = HashMap::with_capacity(most_winners);

    for mut request in requests {
        if let Some(&won) = winners.get(request.user) {
            request.standing = Standing { latest: Some(won), ..Standing::default() };
        }
        let Request { user, wish: Wish { quantity, .. }, source, standing, trace, .. } = request;
        if let Some(outcome) = obstacle(&quota, &request, now) {
            outcomes.push((outcome, standing.latest));
            continue;
        }
        quota.free -= i64::from(quantity);
        quota.taken += 1;
        let plain = Order::reserved(new_order_id(), voucher.id.clone(), user.clone(), now);
        let order = Order { quantity, price: voucher.offer.price, source, ..plain };
        let attempt = next_attempt(standing.latest, &order);
        let replaces = standing.latest.map(|latest| latest.order);
        winners.insert(user, attempt);
        outcomes.push((Purchase::Accepted(Box::new(order.clone())), Some(attempt)));
        reservations.push(Reservation { order, seq: quota.taken, attempt, replaces, trace });
    }

    let mut stock_news = None;
    if !reservations.is_empty() {
        // The whole batch is stored as one change of the quota.
        let was_available = std::mem::replace(&mut voucher.available, quota.free);
        voucher.units_taken += was_available - quota.free;
        voucher.taken = quota.taken;
        stock_news = voucher.changed(was_available);
    }
    Decision { outcomes, changes: Changes { voucher, reservations, stock_news } }
}

/// The answer to a buyer who gets no new order, by the precedence of [`Purchase`].
fn obstacle(quota: &Quota, request: &Request, now: jiff::Timestamp) -> Option<Purchase> {
    if let Some(order) = order_in_the_way(quota, request) {
        return Some(Purchase::AlreadyOrdered(order));
    }
    let quantity = request.wish.quantity;
    let refusal = match request.source {
        Source::Grant => quota.excess(quantity).or_else(|| quota.shortage(quantity)),
        _ => quota.refusal_of(quantity, request.scopes, now),
    };
    refusal.map(Purchase::Refused).or(request.standing.blocked.then_some(Purchase::Blocked))
}

/// The buyer's latest order, unless this request may replace it.
fn order_in_the_way(quota: &Quota, request: &Request) -> Option<OrderId> {
    let latest = request.standing.latest?;
    let may_replace = request.standing.latest_is_dead
        && request.wish.replaces == Some(latest.order)
        && (request.source == Source::Grant || latest.rebuys < quota.limits.max_rebuys);
    (!may_replace).then_some(latest.order)
}

fn next_attempt(latest: Option<Attempt>, order: &Order) -> Attempt {
    let is_rebuy = i32::from(order.source != Source::Grant);
    let (number, rebuys) = latest.map_or((0, 0), |last| (last.number + 1, last.rebuys + is_rebuy));
    Attempt { order: order.id, number, rebuys }
}

impl Changes<'_> {
    /// An event for each reservation, and then one more if the last of them sold the voucher out.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        let news = self.stock_news.zip(self.reservations.last());
        let news =
            news.map(|(kind, last)| Event::of_voucher(kind, &self.voucher, last.trace.clone()));
        let reserved = |new: &Reservation| Event::of_order(&new.order, new.trace.clone());
        self.reservations.iter().map(reserved).chain(news)
    }
}
