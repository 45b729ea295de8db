//! Using an order's units at the till. Each unit is redeemed at most once, and only an undo frees it.

mod code;
mod receipt;

use jiff::SignedDuration;

pub use code::Code;
pub use receipt::{Redemption, RedemptionId};

use super::change::{Case, Ruling};
use crate::{
    EventKind, Order, OrderRefusal, OrderStatus,
    history::Actor,
    journal::{Movement, MovementKind},
};

/// How long a till can undo its own redemption.
pub const TIME_TO_UNDO: SignedDuration = SignedDuration::from_mins(15);

/// Each new code is stored for good, so a buyer gets none for an order that has changed this often.
const MOST_VERSIONS: i32 = 200;

/// What a till asks for.
#[derive(Debug, Clone)]
pub struct Redeem {
    pub code: Code,
    /// The till's own id for this redemption, such as the number of its receipt.
    pub reference: String,
    /// All the remaining units if it is `None`.
    pub quantity: Option<i32>,
    /// Staff repeat a redemption that Postgres has lost, while the tills are still halted.
    pub passes_halt: bool,
    pub dry_run: bool,
}

#[derive(Debug, Clone)]
pub struct Undo {
    /// The version that the redemption made.
    pub version: i32,
    /// Support can undo any till's redemption, at any time.
    pub is_by_support: bool,
    pub reason: Option<String>,
}

impl Order {
    /// Only an order that is paid, or free and confirmed, has a code and can be redeemed.
    pub fn check_usable(&self) -> Result<(), OrderRefusal> {
        match self.status {
            OrderStatus::Paid => Ok(()),
            OrderStatus::Confirmed if self.is_free() => Ok(()),
            OrderStatus::Reserved if !self.is_free() => Err(OrderRefusal::NotPaid),
            status => Err(OrderRefusal::of_status(status)),
        }
    }
}

impl Case<'_> {
    pub(in crate::orders) fn check_usable(self) -> Result<(), OrderRefusal> {
        match self.voucher.is_cancelled() {
            true => Err(OrderRefusal::VoucherCancelled),
            false => self.order.check_usable(),
        }
    }

    /// The refusals stand in their order of precedence.
    pub(in crate::orders) fn redeem(self, request: &Redeem) -> Ruling {
        let Self { dossier, order, voucher, author } = self;
        if let Some(first) = dossier.same_redemption(author, &request.reference) {
            let (quantity, at) = (first.movement.quantity, first.at);
            return match request.quantity {
                _ if dossier.undo_of(first).is_some() => Err(OrderRefusal::Undone),
                Some(other) if other != quantity => {
                    Err(OrderRefusal::TillReferenceReused { quantity, at })
                }
                _ => Ok(None),
            };
        }
        if dossier.code.as_ref() != Some(&request.code) {
            return Err(OrderRefusal::CodeReplaced);
        }
        if voucher.shop.halts_tills && !request.passes_halt {
            return Err(OrderRefusal::Halted);
        }
        self.check_usable()?;
        let (terms, now, available) = (&voucher.terms, voucher.server_time, order.unused());
        let quantity = request.quantity.unwrap_or(available);
        if available == 0 {
            let mut standing = dossier.entries(MovementKind::Redemption);
            let last = standing.rfind(|entry| dossier.undo_of(entry).is_none());
            Err(OrderRefusal::AlreadyRedeemed { at: last.map_or(order.updated_at, |it| it.at) })
        } else if terms.redeem_until.is_some_and(|last| now > last) {
            Err(OrderRefusal::RedemptionEnded)
        } else if !terms.is_good_in(author.store.as_ref()) {
            Err(OrderRefusal::WrongStore { has_store: author.store.is_some() })
        } else if let Some(redeem_from) = terms.redeem_from.filter(|first| now < *first) {
            Err(OrderRefusal::RedemptionNotStarted { redeem_from })
        } else if quantity > available {
            Err(OrderRefusal::NotEnoughLeft { available })
        } else {
            let mut record =
                self.change(EventKind::OrderRedeemed, |next| next.redeemed += quantity);
            record.entry = record.entry.noting("reference", &request.reference);
            let reference = Some(&request.reference);
            Ok(Some(record.moving(self.movement(MovementKind::Redemption, quantity, reference))))
        }
    }

    pub(in crate::orders) fn undo(self, undo: &Undo) -> Ruling {
        let Self { dossier, order, voucher, author } = self;
        let done = dossier.redemption_at(undo.version);
        let done = done.filter(|done| undo.is_by_support || done.by.as_ref() == author.user());
        let done = done.ok_or(OrderRefusal::NoSuchRedemption)?;
        if dossier.undo_of(done).is_some() {
            Ok(None)
        } else if !undo.is_by_support && voucher.server_time > done.at + TIME_TO_UNDO {
            Err(OrderRefusal::TooLateToUndo)
        } else if !undo.is_by_support && voucher.shop.halts_tills {
            Err(OrderRefusal::Halted)
        } else if !order.status.is_live() {
            // Its used units have been written off.
            self.refuse()
        } else {
            let units = done.movement.quantity;
            let record =
                self.change(EventKind::OrderRedemptionUndone, |next| next.redeemed -= units);
            // It keeps the redemption's store, whoever undoes it, so that the store's totals net out.
            let undoes = Some(undo.version);
            let movement = Movement { kind: MovementKind::Undo, undoes, ..done.movement.clone() };
            Ok(Some(record.because(undo.reason.as_deref()).moving(movement)))
        }
    }

    /// It makes a new version, so that a restore which brings the old code back is noticed.
    pub(in crate::orders) fn replace_code(self) -> Ruling {
        self.check_usable()?;
        if self.order.version >= MOST_VERSIONS && matches!(self.author.actor, Some(Actor::Buyer(_)))
        {
            return Err(OrderRefusal::TooManyCodes);
        }
        let mut record = self.change(EventKind::OrderUpdated, |_| {});
        record.entry.kind = "code_replaced".into();
        Ok(Some(record))
    }
}
