//! The outcomes of an attempt to buy. Selling out is an answer, not an error.

use jiff::Timestamp;

use crate::{Order, OrderId, TraceContext, UserId, VoucherId};

/// One attempt to buy.
#[derive(Debug, Clone)]
pub struct Buyer {
    pub voucher: VoucherId,
    pub user: UserId,
    pub trace: TraceContext,
}

/// The definite answers to an attempt, in order of precedence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Purchase {
    NoSuchVoucher,
    AlreadyOrdered(OrderId),
    Refused(Refusal),
    Blocked,
    Accepted(Box<Order>),
}

/// Why a voucher is not for sale to anyone just now, in order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    Ended,
    NotStarted { starts_at: Timestamp },
    Paused,
    SoldOut,
}
