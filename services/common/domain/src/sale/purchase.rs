//! The outcomes of an attempt to buy. Selling out is an answer, not an error.

use std::sync::Arc;

use jiff::Timestamp;

use crate::{Order, OrderId, TraceContext, UserId, VoucherId, limits::Identity};

/// One attempt to buy.
#[derive(Debug, Clone)]
pub struct Buyer {
    pub voucher: VoucherId,
    pub user: UserId,
    pub trace: TraceContext,
    pub wish: Wish,
    pub scopes: Scopes,
    pub identity: Identity,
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
    /// The request lacks this claim of `one_per`.
    IdentityNeeded {
        claim: String,
    },
    /// With the buyer's own live order in the group, or with nothing if another account of the same
    /// person is in the way.
    LimitReached(Option<OrderId>),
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

/// The scopes of a buyer's token, one on each line. That is how `reserve.lua` takes them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scopes(Option<Arc<str>>);

impl Scopes {
    pub const NONE: &Self = &Self(None);

    pub fn as_lines(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn has(&self, scope: &str) -> bool {
        self.as_lines().split_terminator('\n').any(|own| own == scope)
    }
}

impl<'a> FromIterator<&'a str> for Scopes {
    /// A scope with a line break is left out. No voucher can ask for it, and it would be read as
    /// two scopes.
    fn from_iter<I: IntoIterator<Item = &'a str>>(scopes: I) -> Self {
        let whole = scopes.into_iter().filter(|scope| !scope.contains('\n'));
        let lines: String = whole.flat_map(|scope| [scope, "\n"]).collect();
        Self((!lines.is_empty()).then(|| lines.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_scope_makes_a_member() {
        let scopes: Scopes = ["club:golden", "a\nclub:gold", "Gold Club"].into_iter().collect();
        assert!(scopes.has("Gold Club") && scopes.has("club:golden"));
        assert!(!scopes.has("club:gold") && !scopes.has("Gold"));
    }
}
