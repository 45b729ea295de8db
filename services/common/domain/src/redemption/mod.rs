//! Using an order's units at the till. Each unit is redeemed at most once.
//!
//! [`redeem`] reads no clock and no store. Its caller holds the order's lock, and stores the outcome
//! in the same transaction.

mod code;

use jiff::Timestamp;

pub use code::Code;

use crate::{Order, OrderRefusal, OrderStatus};

/// What a till asks for.
#[derive(Debug, Clone)]
pub struct Request {
    /// The till's own id for this redemption, such as the number of its receipt.
    pub reference: String,
    /// All the remaining units if it is `None`.
    pub quantity: Option<i32>,
}

/// One use of an order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redemption {
    pub reference: String,
    pub quantity: i32,
    /// The order just after it. Its `updated_at` is the time of the redemption.
    pub order: Order,
}

/// What is stored about the order when its lock is held.
#[derive(Debug, Clone)]
pub struct Standing {
    pub order: Order,
    /// The redemption that has the request's reference.
    pub same_reference: Option<Redemption>,
    pub last_redeemed_at: Option<Timestamp>,
    pub redeem_until: Option<Timestamp>,
    pub now: Timestamp,
}

/// The answers to a till, in order of precedence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// The till has asked this before, and hears the same.
    Repeat(Redemption),
    Unusable(OrderRefusal),
    AlreadyRedeemed {
        at: Timestamp,
    },
    Ended,
    NotEnoughLeft {
        available: i32,
    },
    Redeemed(Redemption),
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

    /// The order as it was after the redemption that made it `version`, with `redeemed` units used.
    pub fn as_redeemed(&self, version: i32, redeemed: i32, at: Timestamp) -> Self {
        let status = if self.is_free() { OrderStatus::Confirmed } else { OrderStatus::Paid };
        Self { status, version, redeemed, updated_at: at, written_off: 0, ..self.clone() }
    }
}

pub fn redeem(standing: Standing, request: &Request) -> Outcome {
    let Standing { order, same_reference, last_redeemed_at, redeem_until, now } = standing;
    if let Some(first) = same_reference {
        return match request.quantity.is_none_or(|quantity| quantity == first.quantity) {
            true => Outcome::Repeat(first),
            false => Outcome::AlreadyRedeemed { at: first.order.updated_at },
        };
    }
    let available = order.quantity - order.redeemed;
    let quantity = request.quantity.unwrap_or(available);
    if let Err(refusal) = order.check_usable() {
        Outcome::Unusable(refusal)
    } else if available == 0 {
        Outcome::AlreadyRedeemed { at: last_redeemed_at.unwrap_or(order.updated_at) }
    } else if redeem_until.is_some_and(|last| now > last) {
        Outcome::Ended
    } else if quantity > available {
        Outcome::NotEnoughLeft { available }
    } else {
        let order = Order { redeemed: order.redeemed + quantity, ..order.next_version(now) };
        Outcome::Redeemed(Redemption { reference: request.reference.clone(), quantity, order })
    }
}
