//! What a caller can ask of a confirmed order, and what comes of it. Every change is safe to repeat.

use jiff::Timestamp;

use crate::{Order, OrderStatus};

/// What a caller can ask of an order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OrderChange {
    Pay {
        reference: String,
    },
    Cancel,
    Refund,
    /// A refund that applies only to the payment `reference`, or that puts no unit back on sale.
    RefundWith {
        reference: Option<String>,
        restock: bool,
    },
    /// More time to pay.
    Extend {
        pay_by: Timestamp,
    },
}

/// What a change comes to, given the order's state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// The order changes, and then has this status.
    MoveTo(OrderStatus),
    /// The same change was made before, so a repeat succeeds and changes nothing.
    AlreadyDone,
    Refuse(OrderRefusal),
}

/// The state that stands in the way of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OrderRefusal {
    NotConfirmedYet,
    NotPaid,
    Paid,
    Cancelled,
    Expired,
    Refunded,
    /// It needs no payment.
    Free,
    Redeemed,
    PaymentMismatch,
    /// The new `pay_by` would give the buyer less time than they have.
    LessTime,
}

impl OrderRefusal {
    /// The refusal that only says where the order stands.
    pub fn of_status(status: OrderStatus) -> Self {
        match status {
            OrderStatus::Reserved => Self::NotConfirmedYet,
            OrderStatus::Confirmed => Self::NotPaid,
            OrderStatus::Paid => Self::Paid,
            OrderStatus::Cancelled => Self::Cancelled,
            OrderStatus::Expired => Self::Expired,
            OrderStatus::Refunded => Self::Refunded,
        }
    }
}

impl Order {
    pub fn step(&self, change: &OrderChange) -> Step {
        use {OrderChange::*, OrderStatus::*};
        let was_paid_by = |reference: &String| self.payment_reference.as_ref() == Some(reference);
        match (change, self.status) {
            (Pay { .. }, Confirmed) if self.is_free() => Step::Refuse(OrderRefusal::Free),
            (Pay { .. }, Confirmed) => Step::MoveTo(Paid),
            (Pay { reference }, Paid) if was_paid_by(reference) => Step::AlreadyDone,

            (Cancel, Confirmed | Paid) if self.redeemed > 0 => Step::Refuse(OrderRefusal::Redeemed),
            (Cancel, Confirmed) => Step::MoveTo(Cancelled),
            (Cancel, Cancelled) => Step::AlreadyDone,

            (RefundWith { reference: Some(given), .. }, Paid | Refunded) if !was_paid_by(given) => {
                Step::Refuse(OrderRefusal::PaymentMismatch)
            }
            (Refund | RefundWith { .. }, Paid) => Step::MoveTo(Refunded),
            (Refund | RefundWith { .. }, Refunded) => Step::AlreadyDone,
            (Refund | RefundWith { .. }, Reserved) => Step::Refuse(OrderRefusal::NotPaid),

            (Extend { pay_by }, Confirmed) => match self.pay_by {
                Some(present) if present < *pay_by => Step::MoveTo(Confirmed),
                Some(present) if present == *pay_by => Step::AlreadyDone,
                _ => Step::Refuse(OrderRefusal::LessTime),
            },

            (_, status) => Step::Refuse(OrderRefusal::of_status(status)),
        }
    }

    /// The order after a change whose step is [`Step::MoveTo`] that `status`.
    pub fn moved(&self, change: &OrderChange, status: OrderStatus, now: Timestamp) -> Self {
        let mut order = Self { status, ..self.next_version(now) };
        match change {
            OrderChange::Pay { reference } => {
                order.paid_at = Some(order.updated_at);
                order.payment_reference = Some(reference.clone());
            }
            OrderChange::Cancel => {}
            OrderChange::RefundWith { restock: false, .. } => order.written_off = order.quantity,
            OrderChange::Refund | OrderChange::RefundWith { .. } => {
                order.written_off = order.redeemed
            }
            OrderChange::Extend { pay_by } => order.pay_by = Some(*pay_by),
        }
        order
    }
}
