//! The admission rule: who gets units of a voucher.
//!
//! [`admit`] reads no clock and no database. Its caller locks the voucher, reads the voucher and
//! each buyer's [`Standing`], and stores the [`Changes`] in the same transaction. Every way of
//! getting an order goes through this rule. So it is the one place that enforces the total, and the
//! limit of one live order for each buyer, and it applies the [`Limits`].

#[cfg(test)]
pub(crate) mod tests;

use std::collections::HashMap;

use crate::{
    Attempt, Event, EventKind, Order, OrderId, Purchase, Scopes, Source, TraceContext, UserId,
    Voucher, Wish,
    limits::{Limits, Person},
    line::Line,
};

/// What was stored about one buyer and the voucher when its lock was taken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Standing {
    /// The buyer's latest order for this voucher, whatever its status.
    pub latest: Option<Attempt>,
    /// That order was cancelled, expired or refunded.
    pub latest_is_dead: bool,
    pub blocked: bool,
    /// The quantity of the buyer's entry, if that waits in the line.
    pub waits_for: Option<i32>,
}

/// One buyer's request for units.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub user: &'a UserId,
    pub wish: Wish,
    pub source: Source,
    pub scopes: &'a Scopes,
    pub person: &'a Person,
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
    /// The buyer had a waiting entry in the line, and this reservation serves it.
    pub serves_entry: bool,
    pub trace: &'a TraceContext,
}

/// What must be committed before any buyer gets an answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Changes<'a> {
    /// The voucher as it is afterwards. It is untouched unless `is_changed`.
    pub voucher: Voucher,
    pub is_changed: bool,
    pub reservations: Vec<Reservation<'a>>,
    /// The event to publish if the voucher has sold out or is back in stock, with the trace of the
    /// last change.
    pub stock_news: Option<(EventKind, &'a TraceContext)>,
}

/// The result of deciding the requests for one voucher.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision<'a> {
    /// One outcome for each request, in the same order. Each comes with the buyer's latest order
    /// after that request.
    pub outcomes: Vec<(Purchase, Option<Attempt>)>,
    pub changes: Changes<'a>,
}

/// Decides `requests` in their order, as of the voucher's `server_time`.
///
/// A buyer may appear more than once. Their later requests see the order that an earlier one won.
pub fn admit<'a>(
    voucher: Voucher,
    requests: impl Iterator<Item = Request<'a>>,
    limits: &mut Limits,
    new_order_id: impl FnMut() -> OrderId,
) -> Decision<'a> {
    let mut gate = Gate::new(voucher, limits, new_order_id);
    let outcomes = requests.map(|request| gate.decide(request)).collect();
    Decision { outcomes, changes: gate.finish() }
}

/// The state of one voucher while a batch of requests is being decided.
pub(crate) struct Gate<'a, 'l, F> {
    voucher: Voucher,
    limits: &'l mut Limits,
    was_available: i64,
    winners: HashMap<&'a UserId, Attempt>,
    reservations: Vec<Reservation<'a>>,
    last_change: Option<&'a TraceContext>,
    new_order_id: F,
}

impl<'a, 'l, F: FnMut() -> OrderId> Gate<'a, 'l, F> {
    pub(crate) fn new(voucher: Voucher, limits: &'l mut Limits, new_order_id: F) -> Self {
        Self {
            was_available: voucher.counters.available,
            voucher,
            limits,
            winners: HashMap::new(),
            reservations: Vec::new(),
            last_change: None,
            new_order_id,
        }
    }

    pub(crate) fn voucher(&self) -> &Voucher {
        &self.voucher
    }

    /// The outcome, and the buyer's latest order afterwards.
    pub(crate) fn decide(&mut self, mut request: Request<'a>) -> (Purchase, Option<Attempt>) {
        request.standing = self.standing(&request);
        let Request { user, wish: Wish { quantity, .. }, source, standing, trace, .. } = request;
        if let Some(outcome) = obstacle(&self.voucher, &request).or_else(|| self.limit(&request)) {
            return (outcome, standing.latest);
        }
        let voucher = &mut self.voucher;
        voucher.counters.available -= i64::from(quantity);
        voucher.counters.units_taken += i64::from(quantity);
        voucher.counters.taken += 1;
        let (id, now) = ((self.new_order_id)(), voucher.server_time);
        let plain = Order::reserved(id, voucher.id.clone(), user.clone(), now);
        let order = Order {
            quantity,
            price: voucher.terms.price,
            source,
            test: voucher.terms.test,
            ..plain
        };
        let attempt = next_attempt(standing.latest, &order);
        self.winners.insert(user, attempt);
        self.limits.bind(voucher, user, request.person);
        self.limits.claim(voucher, user, id);
        self.reservations.push(Reservation {
            order: order.clone(),
            seq: voucher.counters.taken,
            attempt,
            replaces: standing.latest.map(|latest| latest.order),
            serves_entry: standing.waits_for.is_some(),
            trace,
        });
        self.change_line(trace, |line| {
            if let Some(wanted) = standing.waits_for {
                line.waiting.add(wanted, -1);
            }
        });
        (Purchase::Accepted(Box::new(order)), Some(attempt))
    }

    /// The buyer's standing, with what they have won in this batch.
    pub(crate) fn standing(&self, request: &Request) -> Standing {
        let won = |won: &Attempt| Standing { latest: Some(*won), ..Standing::default() };
        self.winners.get(request.user).map_or(request.standing, won)
    }

    pub(crate) fn order_in_the_way(&self, request: &Request) -> Option<OrderId> {
        order_in_the_way(&self.voucher, &Request { standing: self.standing(request), ..*request })
    }

    /// The limit across vouchers or accounts that stops the buyer.
    pub(crate) fn limit(&self, request: &Request) -> Option<Purchase> {
        self.limits.obstacle(&self.voucher, request.user, request.person)
    }

    pub(crate) fn bind(&mut self, request: &Request) {
        self.limits.bind(&self.voucher, request.user, request.person);
    }

    pub(crate) fn change_line(&mut self, trace: &'a TraceContext, change: impl FnOnce(&mut Line)) {
        change(&mut self.voucher.line);
        self.last_change = Some(trace);
    }

    /// The whole batch is stored as one change of the quota.
    pub(crate) fn finish(self) -> Changes<'a> {
        let Self { mut voucher, reservations, last_change, was_available, .. } = self;
        let stock_news =
            last_change.and_then(|trace| Some((voucher.changed(was_available)?, trace)));
        Changes { voucher, is_changed: last_change.is_some(), reservations, stock_news }
    }
}

/// Why the buyer gets no new order, or `None` if they get one. If several reasons apply, it returns
/// the one that comes first in [`Purchase`].
fn obstacle(voucher: &Voucher, request: &Request) -> Option<Purchase> {
    if let Some(order) = order_in_the_way(voucher, request) {
        return Some(Purchase::AlreadyOrdered(order));
    }
    let quantity = request.wish.quantity;
    let refusal = match request.source {
        Source::Purchase => voucher.refusal_of(quantity, request.scopes),
        // `members` and `max_quantity` were checked on entering.
        Source::Line => voucher.closure().or_else(|| voucher.shortage(quantity)),
        Source::Grant => {
            voucher.excess(quantity).or(voucher.expiry()).or_else(|| voucher.shortage(quantity))
        }
    };
    refusal.map(Purchase::Refused).or(request.standing.blocked.then_some(Purchase::Blocked))
}

/// The buyer's latest order, unless this request may replace it.
fn order_in_the_way(voucher: &Voucher, request: &Request) -> Option<OrderId> {
    let latest = request.standing.latest?;
    let may_replace = request.standing.latest_is_dead
        && request.wish.replaces == Some(latest.order)
        && (request.source == Source::Grant || latest.rebuys < voucher.terms.max_rebuys);
    (!may_replace).then_some(latest.order)
}

fn next_attempt(latest: Option<Attempt>, order: &Order) -> Attempt {
    let is_rebuy = i32::from(order.source != Source::Grant);
    let (number, rebuys) = latest.map_or((0, 0), |last| (last.number + 1, last.rebuys + is_rebuy));
    Attempt { order: order.id, number, rebuys }
}

impl Changes<'_> {
    /// An event for each reservation, and then one more if the voucher has sold out or come back.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        let news = self
            .stock_news
            .map(|(kind, trace)| Event::of_voucher(kind, &self.voucher, trace.clone()));
        let reserved = |new: &Reservation| {
            Event::of_order(EventKind::OrderReserved, &new.order, new.trace.clone())
        };
        self.reservations.iter().map(reserved).chain(news)
    }
}
