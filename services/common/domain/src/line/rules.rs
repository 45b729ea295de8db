//! Entering, leaving and being served. Like the admission rule, these read no clock and no store.

use std::collections::BTreeMap;

use super::{DrawStage, Entry, EntryStatus, LineKind, draw::MAX_TICKETS};
use crate::{
    Attempt, EventKind, OrderId, Purchase, Refusal, Scopes, Source, TraceContext, UserId, Voucher,
    admission::{Changes, Gate, Request, Standing},
    limits::{Limits, Person},
};

/// The answer to a request to enter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entering<E = Entry> {
    Joined(E),
    /// The buyer was waiting already, and nothing has changed.
    Repeated(E),
    /// The buyer may not enter. The reasons are those for which a purchase can fail.
    TurnedAway(Purchase),
}

impl<E> Entering<E> {
    pub fn map<T>(self, convert: impl FnOnce(E) -> T) -> Entering<T> {
        match self {
            Self::Joined(entry) => Entering::Joined(convert(entry)),
            Self::Repeated(entry) => Entering::Repeated(convert(entry)),
            Self::TurnedAway(reason) => Entering::TurnedAway(reason),
        }
    }
}

/// The result of deciding the requests to enter one line.
#[derive(Debug)]
pub struct Entered<'a> {
    /// One outcome for each request, in the same order, with the buyer's latest order after that
    /// request. The caller must store the entries that have joined.
    pub outcomes: Vec<(Entering, Option<Attempt>)>,
    pub changes: Changes<'a>,
}

/// Decides requests to enter in their order. Each comes with the buyer's stored entry, if any.
pub fn enter<'a>(
    voucher: Voucher,
    requests: impl Iterator<Item = (Request<'a>, Option<&'a Entry>)>,
    limits: &mut Limits,
    new_order_id: impl FnMut() -> OrderId,
) -> Entered<'a> {
    let mut gate = Gate::new(voucher, limits, new_order_id);
    let mut joined: BTreeMap<&UserId, Entry> = BTreeMap::new();
    let mut outcomes = Vec::new();
    for (request, stored) in requests {
        let outcome = enter_one(&mut gate, request, joined.get(request.user).or(stored));
        if let Entering::Joined(entry) = &outcome {
            joined.insert(request.user, entry.clone());
        }
        outcomes.push((outcome, gate.standing(&request).latest));
    }
    Entered { outcomes, changes: gate.finish() }
}

fn enter_one<'a>(
    gate: &mut Gate<'a, '_, impl FnMut() -> OrderId>,
    request: Request<'a>,
    earlier: Option<&Entry>,
) -> Entering {
    let voucher = gate.voucher();
    if voucher.terms.line == LineKind::Off {
        return Entering::TurnedAway(Purchase::Refused(Refusal::NoLine));
    }
    if let Some(entry) = earlier.filter(|entry| entry.status == EntryStatus::Waiting) {
        return Entering::Repeated(entry.clone());
    }
    let (ticket, rank) = earlier.map_or((None, None), |entry| (entry.ticket, entry.rank));
    let gets_ticket = ticket.is_none() && hands_out_tickets(voucher);
    let refusal = refusal(voucher, &request, gets_ticket).map(Purchase::Refused);
    let reason = gate.order_in_the_way(&request).map(Purchase::AlreadyOrdered).or(refusal);
    let reason = reason.or(request.standing.blocked.then_some(Purchase::Blocked));
    if let Some(reason) = reason.or_else(|| gate.limit(&request)) {
        return Entering::TurnedAway(reason);
    }

    let mut entry = Entry {
        voucher_id: voucher.id.clone(),
        user_id: request.user.clone(),
        wish: request.wish,
        status: EntryStatus::Waiting,
        ticket,
        rank,
        place: None,
        order_id: None,
        created_at: voucher.server_time,
        version: earlier.map_or(1, |entry| entry.version + 1),
    };
    let awaits_draw = voucher.awaits_draw();
    if voucher.priority().is_none()
        && let (Purchase::Accepted(order), _) =
            gate.decide(Request { source: Source::Line, ..request })
    {
        (entry.status, entry.order_id) = (EntryStatus::Served, Some(order.id));
    }
    gate.bind(&request);
    gate.change_line(request.trace, |line| {
        if gets_ticket {
            line.tickets += 1;
            entry.ticket = Some(line.tickets);
        } else if ticket.is_none() || !awaits_draw {
            entry.place = Some(line.next_place());
            line.arrivals += 1;
        }
        if entry.status == EntryStatus::Waiting {
            line.waiting.add(entry.wish.quantity, 1);
        }
    });
    Entering::Joined(entry)
}

/// Tickets are given out only before the start. A clock can step back, so the time alone is not
/// enough: once someone has queued without a ticket, or the draw is sealed, no ticket is given out
/// again.
fn hands_out_tickets(voucher: &Voucher) -> bool {
    let line = &voucher.line;
    (voucher.terms.line, line.stage, line.arrivals) == (LineKind::Draw, DrawStage::Open, 0)
        && voucher.coming_start().is_some()
}

/// Neither a pause nor a lack of units keeps anyone from entering, but a halt does.
fn refusal(voucher: &Voucher, request: &Request, gets_ticket: bool) -> Option<Refusal> {
    let closure = voucher.closure().filter(|closure| match closure {
        Refusal::NotStarted { .. } => voucher.terms.line == LineKind::Waitlist,
        other => *other == Refusal::Ended,
    });
    (voucher.excess(request.wish.quantity).or(closure))
        .or(voucher.shop.is_halted.then_some(Refusal::Paused))
        .or_else(|| voucher.exclusion(request.scopes))
        .or((gets_ticket && voucher.line.tickets >= MAX_TICKETS).then_some(Refusal::SoldOut))
}

/// Takes an entry out of the line, if it is waiting. Free units that were kept for it may then go
/// on sale, so this also returns any stock event to publish.
pub fn leave(voucher: &mut Voucher, entry: &Entry) -> Option<(Entry, Option<EventKind>)> {
    (entry.status == EntryStatus::Waiting).then(|| {
        voucher.line.waiting.add(entry.wish.quantity, -1);
        (entry.with_status(EntryStatus::Left), voucher.changed(voucher.counters.available))
    })
}

/// The result of one step of serving.
#[derive(Debug)]
pub struct Served<'a> {
    pub changes: Changes<'a>,
    /// Entries whose buyer may no longer have an order, because of a block, a lower `max_rebuys` or a
    /// live order elsewhere in the group.
    pub closed: Vec<Entry>,
}

/// Gives the free units to `candidates`. Those must be the first waiting entries in the line's order,
/// leaving out only entries that want more than is free.
pub fn serve<'a>(
    voucher: Voucher,
    candidates: &'a [(Entry, Standing, Person)],
    limits: &mut Limits,
    trace: &'a TraceContext,
    new_order_id: impl FnMut() -> OrderId,
) -> Served<'a> {
    let candidates = if voucher.can_serve_line() { candidates } else { &[] };
    let (mut gate, mut closed) = (Gate::new(voucher, limits, new_order_id), Vec::new());
    for (entry, standing, person) in candidates {
        if i64::from(entry.wish.quantity) > gate.voucher().counters.available {
            continue;
        }
        let request = Request {
            user: &entry.user_id,
            wish: entry.wish,
            source: Source::Line,
            scopes: Scopes::NONE,
            person,
            standing: Standing { waits_for: Some(entry.wish.quantity), ..*standing },
            trace,
        };
        if let (Purchase::Blocked | Purchase::AlreadyOrdered(_) | Purchase::LimitReached(_), _) =
            gate.decide(request)
        {
            gate.change_line(trace, |line| line.waiting.add(entry.wish.quantity, -1));
            closed.push(entry.with_status(EntryStatus::Closed));
        }
    }
    Served { changes: gate.finish(), closed }
}
