//! Why a change of an order is refused.

use jiff::Timestamp;

use crate::{OrderStatus, Price};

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
    /// The new `pay_by` is later than this.
    TooMuchTime {
        latest: Timestamp,
    },
    /// The new `pay_by` would give the buyer less time than they have.
    LessTime,

    OwnPayment,
    WrongAmount {
        due: Option<Price>,
    },
    /// A refund names another payment than the order's.
    PaymentMismatch,
    /// A refund has to say which payment it returns.
    PaymentUnnamed,
    /// A refund with this reference was for that many units, and put that many back on sale.
    RefundReferenceReused {
        quantity: i32,
        restocked: i32,
    },
    /// Too few units are neither used nor refunded.
    NotEnoughLeft {
        available: i32,
    },

    /// The till has used this reference before, for that many units.
    TillReferenceReused {
        quantity: i32,
        at: Timestamp,
    },
    Undone,
    CodeReplaced,
    TooManyCodes,
    Halted,
    VoucherCancelled,
    AlreadyRedeemed {
        at: Timestamp,
    },
    RedemptionNotStarted {
        redeem_from: Timestamp,
    },
    RedemptionEnded,
    WrongStore {
        has_store: bool,
    },

    /// The order has no such redemption, or it is another till's.
    NoSuchRedemption,
    TooLateToUndo,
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
