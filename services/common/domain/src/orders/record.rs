//! What a change leaves to be stored: the order, its history entry, its event and its effect on the stock.

use crate::{
    Event, EventKind, Order, StoreId, TraceContext, UserId,
    history::{Actor, HistoryEntry},
    journal::Movement,
};

/// Who asks for a change.
#[derive(Debug, Clone, Default)]
pub struct Author {
    /// `None` if seckill acts by itself.
    pub actor: Option<Actor>,
    /// Where a till stands.
    pub store: Option<StoreId>,
    pub trace: TraceContext,
}

impl Author {
    pub fn user(&self) -> Option<&UserId> {
        self.actor.as_ref().map(Actor::user)
    }
}

#[derive(Debug, Clone)]
pub struct Record {
    /// As it is afterwards.
    pub order: Order,
    pub entry: HistoryEntry,
    /// `None` for a note, which leaves the order as it is.
    pub kind: Option<EventKind>,
    /// Set if money or goods have moved.
    pub movement: Option<Movement>,
    /// Units that go back on sale, and units that are newly written off.
    pub freed: i32,
    pub written_off: i32,
    pub author: Author,
}

impl Record {
    pub fn new(kind: EventKind, before: &Order, order: Order, author: &Author) -> Self {
        let entry = HistoryEntry::of_order(kind, Some(before), &order);
        Self {
            freed: before.units_off_sale() - order.units_off_sale(),
            written_off: order.written_off - before.written_off,
            kind: Some(kind),
            ..Self::of_entry(order, entry, author)
        }
    }

    /// A history entry that has no event of its own.
    pub fn of_entry(order: Order, entry: HistoryEntry, author: &Author) -> Self {
        let (entry, author) =
            (HistoryEntry { by: author.user().cloned(), ..entry }, author.clone());
        Self { order, entry, kind: None, movement: None, freed: 0, written_off: 0, author }
    }

    pub(super) fn because(mut self, reason: Option<&str>) -> Self {
        if let Some(reason) = reason {
            self.entry = self.entry.noting("reason", reason);
        }
        self
    }

    pub(super) fn moving(self, movement: Movement) -> Self {
        Self { movement: Some(movement), ..self }
    }

    pub fn staff(&self) -> Option<&UserId> {
        self.author.actor.as_ref().and_then(Actor::staff)
    }

    pub fn event(&self) -> Option<Event> {
        let event = Event::of_order(self.kind?, &self.order, self.author.trace.clone());
        Some(Event { staff: self.staff().cloned(), ..event })
    }
}
