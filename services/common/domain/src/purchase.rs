//! The outcomes of an attempt to buy. Selling out is an answer, not an error.

use jiff::Timestamp;

use crate::{Order, OrderId, Scopes, TraceContext, UserId, VoucherId};

/// One attempt to buy.
#[derive(Debug, Clone)]
pub struct Buyer {
    pub voucher: VoucherId,
    pub user: UserId,
    pub trace: TraceContext,
    pub wish: Wish,
    pub scopes: Scopes,
}

/// What a buyer asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wish {
    pub quantity: i32,
    /// A rebuy names the dead order that it replaces, so that a delayed request cannot buy again.
    pub replaces: Option<OrderId>,
}

impl Default for Wish {
    fn default() -> Self {
        Self { quantity: 1, replaces: None }
    }
}

/// An order's place among those of one buyer for one voucher.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attempt {
    pub order: OrderId,
    /// 0 for the first order, and one higher with each that replaces another.
    pub number: i32,
    /// How much of `max_rebuys` is used. A grant uses none.
    pub rebuys: i32,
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

/// Why a voucher is not for sale, in order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// Only for a request to enter.
    NoLine,
    TooMany {
        max_quantity: i32,
    },
    Ended,
    NotStarted {
        starts_at: Timestamp,
    },
    Paused,
    MembersOnly,
    DrawPending,
    /// Also when the free units go to the line.
    SoldOut,
    NotEnoughLeft {
        available: i64,
    },
}
