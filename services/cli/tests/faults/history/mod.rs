//! Everything that the checker judges: what callers were told, what Postgres holds, what Kafka gave,
//! and what the webhook got.

mod books;
mod hooks;
mod lines;
mod stored;
mod told;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use jiff::Timestamp;

pub use self::books::{Booking, Change, Figures, Heard, Moved, Request, Total};
pub use self::hooks::{HookCall, fingerprint};
pub use self::lines::{Asks, Draw, Entry, Line, LineCall};
pub use self::stored::{Delivery, Order, Voucher, deliveries, is_dead};
pub use self::told::{
    Click, Errand, Redemption, Said, TillTold, Told, Visit, Way, Wish, Word, person_of,
};

pub struct Promotion {
    pub asked: Timestamp,
    pub done: Timestamp,
    pub old_primary_hangs: bool,
    pub is_alone: bool,
}

/// A halt that an admin asked for.
#[derive(Debug)]
pub struct Halt {
    /// From the request to halt until the lifting was answered.
    pub asked: Range<Timestamp>,
    /// From the halt's answer until the request to lift it.
    pub in_force: Range<Timestamp>,
    pub tills: bool,
}

#[derive(Default)]
pub struct History {
    /// Purchases and grants, in the order of their answers.
    pub clicks: Vec<Click>,
    /// Redemptions that tills asked for, in the order of their answers.
    pub visits: Vec<Visit>,
    /// By the id of their order.
    pub requests: HashMap<String, Vec<Request>>,
    pub line_calls: Vec<LineCall>,
    /// Each voucher whose draw's record was read after the draw, with that record.
    pub records: Vec<(String, serde_json::Value)>,
    /// Every call but a purchase.
    pub errands: Vec<Errand>,
    /// What those calls said of orders.
    pub words: Vec<Word>,
    /// Each order's id, with a code that was told for it.
    pub codes: Vec<(String, String)>,
    /// The references of the refunds that were asked for, and whether their units were to go back on sale.
    /// A refund of a whole order has the order's id.
    pub restocks: HashMap<String, bool>,
    /// Answers that no fault excuses, such as a 404 for an order that was won.
    pub wrong_answers: Vec<String>,
    /// Each voucher that staff cancelled, from their first request until an answer came.
    pub cancellations: BTreeMap<String, Range<Timestamp>>,
    pub halts: Vec<Halt>,
    pub redis_or_kafka_down: Vec<Range<Timestamp>>,
    /// When Postgres could not commit.
    pub postgres_down: Vec<Range<Timestamp>>,
    /// When a fault had Postgres or an api.
    pub buyers_hindered: Vec<Range<Timestamp>>,
    pub promotions: Vec<Promotion>,
    pub broker_returns: Vec<Timestamp>,
    /// When the changes were made that a deleted topic may have taken before anyone read them.
    pub unread_at_deletion: Vec<Range<Timestamp>>,
    pub vouchers: BTreeMap<String, Voucher>,
    pub figures: BTreeMap<String, Figures>,
    /// The group of each voucher that is in one.
    pub groups: HashMap<String, String>,
    /// Each voucher's orders are in the order in which they were accepted.
    pub orders: Vec<Order>,
    pub order_events: Vec<Delivery>,
    pub voucher_events: Vec<Delivery>,
    pub lines: BTreeMap<String, Line>,
    pub entry_events: Vec<Delivery>,
    /// `None` if the shop has no webhook.
    pub hook_calls: Option<Vec<HookCall>>,
}

impl History {
    /// Everything that anyone heard of any order, in whatever way.
    pub fn all_words(&self) -> Vec<Word> {
        let events = self.order_events.iter().filter_map(|event| event.word.clone());
        self.clicks.iter().filter_map(Click::word).chain(self.words.clone()).chain(events).collect()
    }

    pub fn orders_by_id(&self) -> HashMap<&str, &Order> {
        self.orders.iter().map(|order| (&*order.id, order)).collect()
    }

    /// The kinds of order that the crowd should have made and did not. Rules about them have checked nothing.
    pub fn missing_kinds(&self) -> Vec<&'static str> {
        let has = |is_of_kind: &dyn Fn(&Order) -> bool| self.orders.iter().any(is_of_kind);
        let is_refunded = |order: &Order, is_whole, restock| {
            order.booked(Moved::Refund).any(|it| {
                (it.reference == order.id) == is_whole
                    && self.restocks.get(&it.reference) == Some(&restock)
            })
        };
        let tills_heard = |told| self.visits.iter().any(|visit| visit.told == told);
        let was_served = |has_ticket| {
            let mut entries = self.lines.values().flat_map(|line| &line.entries);
            entries.any(|entry| entry.ticket.is_some() == has_ticket && entry.order.is_some())
        };
        let is_limited = |click: &Click| matches!(click.told, Told::LimitReached(_));
        let buyers_heard = |told| self.clicks.iter().any(|click| click.told == told);
        let is_called_off = |order: &Order| {
            let voucher_cancelled = self.vouchers[&order.voucher].cancelled_at;
            voucher_cancelled.is_some() && order.reached("cancelled") > voucher_cancelled
        };
        let kinds = [
            ("a person who was refused a second account", buyers_heard(Told::OtherAccount)),
            ("a buyer who met a halt", buyers_heard(Told::Paused)),
            ("a voucher that was cancelled", has(&is_called_off)),
            ("a ticket", was_served(true)),
            ("a place on a waiting list", was_served(false)),
            ("a buyer who met the limit of a group", self.clicks.iter().any(is_limited)),
            ("several units", has(&|it| it.wish.quantity > 1)),
            ("a rebuy", has(&|it| it.wish.replaces.is_some() && !it.wish.is_grant)),
            ("a grant", has(&|it| it.wish.is_grant)),
            ("a refund with restock", has(&|it| is_refunded(it, true, true))),
            ("a refund without restock", has(&|it| is_refunded(it, true, false))),
            ("a partial refund with restock", has(&|it| is_refunded(it, false, true))),
            ("a partial refund without restock", has(&|it| is_refunded(it, false, false))),
            ("a refused payment", has(&|it| it.booked(Moved::RefusedPayment).count() > 0)),
            ("several redemptions", has(&|it| it.booked(Moved::Redemption).count() > 1)),
            ("a repeat of an undone redemption", tills_heard(TillTold::Undone)),
            ("a till in the wrong store", tills_heard(TillTold::WrongStore)),
            ("a replaced code at a till", tills_heard(TillTold::CodeUnknown)),
        ];
        kinds.into_iter().filter(|(_, is_there)| !is_there).map(|(kind, _)| kind).collect()
    }
}
