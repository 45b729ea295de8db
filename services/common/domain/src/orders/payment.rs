//! Payments and refunds. A refund returns units that are not used, so it never exceeds the payment.

use super::change::{Case, Ruling};
use crate::{
    EventKind, OrderRefusal, OrderStatus, Price, Record, UserId,
    journal::{self, Movement, MovementKind},
};

#[derive(Debug, Clone)]
pub struct Payment {
    pub reference: String,
    /// What was charged, if the caller says so.
    pub total_price: Option<Price>,
    /// The caller, if they could be a buyer too.
    pub customer: Option<UserId>,
}

#[derive(Debug, Clone, Default)]
pub struct Refund {
    /// With it, the refund applies only to that payment.
    pub payment_reference: Option<String>,
    /// Without it, all the unused units are refunded and the order ends.
    pub quantity: Option<i32>,
    /// The shop's own id for this refund.
    pub reference: Option<String>,
    pub restock: bool,
    pub reason: Option<String>,
}

impl Case<'_> {
    pub(super) fn pay(self, payment: &Payment) -> Ruling {
        let (order, due) = (self.order, self.order.total_price());
        let is_wrong = payment.total_price.is_some_and(|given| Some(given) != due);
        // Leaving the amount out must not get a payment in that was refused for its amount.
        let was_wrong =
            payment.total_price.is_none() && self.refused().any(|it| *it == payment.reference);
        match (order.status, self.due_end()) {
            _ if payment.customer.as_ref() == Some(&order.user_id) => Err(OrderRefusal::OwnPayment),
            (OrderStatus::Confirmed, _) if order.is_free() => Err(OrderRefusal::Free),
            // The caller has to end the order, so that this answer is true.
            (OrderStatus::Confirmed, Some(end)) => Err(OrderRefusal::of_status(end)),
            (OrderStatus::Paid, _) if !self.was_paid_by(&payment.reference) => self.refuse(),
            (OrderStatus::Confirmed | OrderStatus::Paid, _) if is_wrong => {
                Err(OrderRefusal::WrongAmount { due })
            }
            (OrderStatus::Confirmed, _) if was_wrong && due.is_some() => {
                Err(OrderRefusal::WrongAmount { due })
            }
            (OrderStatus::Confirmed, _) => {
                let paid = self.change(EventKind::OrderPaid, |next| {
                    (next.status, next.paid_at) = (OrderStatus::Paid, Some(next.updated_at));
                    next.payment_reference = Some(payment.reference.clone());
                });
                let reference = Some(&payment.reference);
                Ok(Some(paid.moving(self.movement(
                    MovementKind::Payment,
                    order.quantity,
                    reference,
                ))))
            }
            (OrderStatus::Paid, _) => Ok(None),
            _ => self.refuse(),
        }
    }

    /// Notes money that has bought nothing, once for each reference.
    pub(super) fn note_refused(self, payment: &Payment, why: OrderRefusal) -> Option<Record> {
        let Payment { reference, total_price, .. } = payment;
        let is_final = !matches!(why, OrderRefusal::NotConfirmedYet | OrderRefusal::OwnPayment);
        let is_new = !self.was_paid_by(reference) && self.refused().all(|it| it != reference);
        (is_final && is_new).then(|| {
            let refused =
                self.movement(MovementKind::RefusedPayment, self.order.quantity, Some(reference));
            let mut note = self.note("payment_refused");
            note.entry = note.entry.noting("reference", reference);
            note.moving(Movement { amount: total_price.or(refused.amount), ..refused })
        })
    }

    pub(super) fn refund(self, refund: &Refund) -> Ruling {
        let (order, named) = (self.order, refund.payment_reference.as_ref());
        match order.status {
            OrderStatus::Reserved => return Err(OrderRefusal::NotPaid),
            OrderStatus::Paid | OrderStatus::Refunded => {}
            _ => return self.refuse(),
        }
        if named.is_some_and(|named| !self.was_paid_by(named)) {
            return Err(OrderRefusal::PaymentMismatch);
        }
        if let Some(ruling) = self.repeated(refund) {
            return ruling;
        }
        if named.is_none() && self.refused().any(|refused| !self.was_paid_by(refused)) {
            return Err(OrderRefusal::PaymentUnnamed);
        }
        let available = order.unused();
        let units = refund.quantity.unwrap_or(available);
        if units > available {
            return Err(OrderRefusal::NotEnoughLeft { available });
        }
        let is_last = refund.quantity.is_none() || order.refunded + units == order.quantity;
        let kind = if is_last { EventKind::OrderRefunded } else { EventKind::OrderPartlyRefunded };
        let restocked = if refund.restock { units } else { 0 };
        let mut record = self.change(kind, |next| {
            (next.refunded, next.refunded_at) = (next.refunded + units, Some(next.updated_at));
            next.written_off += units - restocked;
            if is_last {
                next.status = OrderStatus::Refunded;
                next.written_off += next.redeemed;
            }
        });
        if let Some(reference) = &refund.reference {
            record.entry = record.entry.noting("reference", reference);
        }
        let reference = refund.reference.as_ref().or(order.payment_reference.as_ref());
        let movement =
            Movement { restocked, ..self.movement(MovementKind::Refund, units, reference) };
        Ok(Some(record.because(refund.reason.as_deref()).moving(movement)))
    }

    /// The ruling, unless this is a new refund of a paid order.
    fn repeated(self, refund: &Refund) -> Option<Ruling> {
        let mut earlier = self.dossier.entries(MovementKind::Refund);
        let is_over = self.order.status == OrderStatus::Refunded;
        if is_over && refund.quantity.is_none() {
            let Some(last) = earlier.next_back().map(|it| &it.movement) else {
                return Some(Ok(None));
            };
            let is_another = refund.reference.is_some() && refund.reference != last.reference;
            // Units that are on sale again are the opposite of what the caller asks for.
            let is_too_late = last.restocked > 0 && !refund.restock;
            return Some(if is_another || is_too_late { self.refuse() } else { Ok(None) });
        }
        let same = |it: &&journal::Entry| it.movement.reference == refund.reference;
        let Some(first) = earlier.find(same).filter(|_| refund.reference.is_some()) else {
            return is_over.then(|| self.refuse());
        };
        let Movement { quantity, restocked, .. } = first.movement;
        let is_same = refund.quantity == Some(quantity) && refund.restock == (restocked > 0);
        Some(match is_same {
            true => Ok(None),
            false => Err(OrderRefusal::RefundReferenceReused { quantity, restocked }),
        })
    }

    fn was_paid_by(self, reference: &String) -> bool {
        self.order.payment_reference.as_ref() == Some(reference)
    }

    fn refused(&self) -> impl Iterator<Item = &String> {
        let refused = self.dossier.entries(MovementKind::RefusedPayment);
        refused.filter_map(|entry| entry.movement.reference.as_ref())
    }
}
