//! A redemption as its till is told of it. It is read from the order's journal, so a repeat hears the same.

use std::{fmt, str::FromStr};

use jiff::Timestamp;

use crate::{
    Author, ChangeRequest, Dossier, InvalidId, Order, OrderChange, OrderId, OrderStatus, StoreId,
    Voucher,
    journal::{Entry, MovementKind},
};

/// The order, and the version of it that the redemption made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RedemptionId {
    pub order: OrderId,
    pub version: i32,
}

impl fmt::Display for RedemptionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.order, self.version)
    }
}

impl FromStr for RedemptionId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let read = |(order, version): (&str, &str)| {
            Some(Self { order: order.parse().ok()?, version: version.parse().ok()? })
        };
        text.split_once('_').and_then(read).ok_or(InvalidId::Redemption)
    }
}

/// One use of an order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redemption {
    /// `None` for a dry run.
    pub done: Option<(RedemptionId, Timestamp)>,
    pub undone_at: Option<Timestamp>,
    pub reference: String,
    pub quantity: i32,
    pub store: Option<StoreId>,
    pub voucher_name: String,
    /// The order just after the redemption, or after its undo.
    pub order: Order,
}

impl Redemption {
    pub(in crate::orders) fn as_dry_run(&self, order: Order) -> Self {
        Self { done: None, order, ..self.clone() }
    }
}

impl Dossier {
    /// A reference is its till's own, so another till's is no repeat.
    pub(super) fn same_redemption(&self, till: &Author, reference: &str) -> Option<&Entry> {
        self.entries(MovementKind::Redemption).find(|entry| {
            entry.by.as_ref() == till.user()
                && entry.movement.reference.as_deref() == Some(reference)
        })
    }

    pub(super) fn redemption_at(&self, version: i32) -> Option<&Entry> {
        self.entries(MovementKind::Redemption).find(|entry| entry.version() == version)
    }

    pub(super) fn undo_of(&self, redemption: &Entry) -> Option<&Entry> {
        self.journal.iter().find(|entry| entry.movement.undoes == Some(redemption.version()))
    }

    /// The redemption that a till's request is about, once it has been applied.
    pub(in crate::orders) fn redemption_of(
        &self,
        request: &ChangeRequest,
        voucher: &Voucher,
    ) -> Option<Redemption> {
        let done = match &request.change {
            OrderChange::Redeem(redeem) => self.same_redemption(&request.author, &redeem.reference),
            OrderChange::Undo(undo) => self.redemption_at(undo.version),
            _ => None,
        }?;
        let undo = self.undo_of(done);
        Some(Redemption {
            done: done.redemption().map(|id| (id, done.at)),
            undone_at: undo.map(|undo| undo.at),
            reference: done.movement.reference.clone().unwrap_or_default(),
            quantity: done.movement.quantity,
            store: done.movement.store.clone(),
            voucher_name: voucher.terms.name.clone(),
            order: self.order_after(undo.unwrap_or(done)),
        })
    }

    /// The order as it was just after a till's entry.
    fn order_after(&self, last: &Entry) -> Order {
        let mut order = Order {
            status: if self.order.is_free() { OrderStatus::Confirmed } else { OrderStatus::Paid },
            version: last.version(),
            updated_at: last.at,
            redeemed: 0,
            refunded: 0,
            refunded_at: None,
            written_off: 0,
            ..self.order.clone()
        };
        for Entry { at, movement, .. } in self.journal.iter().filter(|it| it.place <= last.place) {
            match movement.kind {
                MovementKind::Redemption => order.redeemed += movement.quantity,
                MovementKind::Undo => order.redeemed -= movement.quantity,
                MovementKind::Refund => {
                    order.refunded += movement.quantity;
                    order.written_off += movement.quantity - movement.restocked;
                    order.refunded_at = Some(*at);
                }
                MovementKind::Payment | MovementKind::RefusedPayment => {}
            }
        }
        order
    }
}
