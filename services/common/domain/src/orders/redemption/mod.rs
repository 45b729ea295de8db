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
    /// Staff repeat a redemption that Postgres has lost, while the tills are still halted.
    pub passes_halt: bool,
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
    /// The redemption that this till has made under the request's reference.
    pub same_reference: Option<Redemption>,
    pub last_redeemed_at: Option<Timestamp>,
    pub redeem_until: Option<Timestamp>,
    pub are_tills_halted: bool,
    pub now: Timestamp,
}

/// The answers to a till, in order of precedence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// The till has sent this request before, and gets the same answer again.
    Repeat(Redemption),
    /// The till has used this reference before, for another quantity.
    ReferenceReused(Redemption),
    Halted,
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
    let Standing { order, same_reference, last_redeemed_at, redeem_until, are_tills_halted, now } =
        standing;
    if let Some(first) = same_reference {
        return match request.quantity.is_none_or(|quantity| quantity == first.quantity) {
            true => Outcome::Repeat(first),
            false => Outcome::ReferenceReused(first),
        };
    }
    let available = order.quantity - order.redeemed;
    let quantity = request.quantity.unwrap_or(available);
    if are_tills_halted && !request.passes_halt {
        Outcome::Halted
    } else if let Err(refusal) = order.check_usable() {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::OrderId;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    /// A paid order for three units at second 10, which is the last moment to redeem it.
    fn unused() -> Standing {
        let (voucher, user) = ("tea".parse().unwrap(), "ann".parse().unwrap());
        let plain = Order::reserved(OrderId::generate(), voucher, user, at(1));
        Standing {
            order: Order { status: OrderStatus::Paid, version: 3, quantity: 3, ..plain },
            same_reference: None,
            last_redeemed_at: None,
            redeem_until: Some(at(10)),
            are_tills_halted: false,
            now: at(10),
        }
    }

    fn ask(standing: &Standing, quantity: Option<i32>) -> Outcome {
        redeem(
            standing.clone(),
            &Request { reference: "receipt".into(), quantity, passes_halt: false },
        )
    }

    fn redeemed(standing: &Standing, quantity: Option<i32>) -> Redemption {
        match ask(standing, quantity) {
            Outcome::Redeemed(done) => done,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn units_are_used_up_and_never_overdrawn() {
        let first = redeemed(&unused(), Some(1));
        assert_eq!((first.order.redeemed, first.order.version), (1, 4));

        let partly = Standing { order: first.order, ..unused() };
        assert_eq!(ask(&partly, Some(3)), Outcome::NotEnoughLeft { available: 2 });
        let rest = redeemed(&partly, None);
        assert_eq!((rest.quantity, rest.order.redeemed), (2, 3));

        let used = Standing { order: rest.order, last_redeemed_at: Some(at(7)), ..unused() };
        assert_eq!(ask(&used, None), Outcome::AlreadyRedeemed { at: at(7) });
    }

    #[test]
    fn a_repeat_hears_the_first_answer_after_a_refund_and_after_the_last_moment() {
        let first = redeemed(&unused(), Some(2));
        let refunded = first.order.next_version(at(11));
        let order = Order { status: OrderStatus::Refunded, written_off: 2, ..refunded };
        assert_eq!(order.as_redeemed(4, 2, at(10)), first.order);

        let later = Standing { order, now: at(12), ..unused() };
        assert_eq!(ask(&later, None), Outcome::Unusable(OrderRefusal::Refunded));
        let again = Standing { same_reference: Some(first.clone()), ..later };
        assert_eq!(ask(&again, Some(2)), Outcome::Repeat(first.clone()));
        assert_eq!(ask(&again, Some(1)), Outcome::ReferenceReused(first));
    }

    #[test]
    fn nothing_is_redeemed_late_or_unpaid() {
        assert_eq!(ask(&Standing { now: at(11), ..unused() }, None), Outcome::Ended);
        for status in OrderStatus::ALL.iter().copied().filter(|status| *status != OrderStatus::Paid)
        {
            let unpaid = Standing { order: Order { status, ..unused().order }, ..unused() };
            assert!(matches!(ask(&unpaid, None), Outcome::Unusable(_)), "{status:?}");
        }
    }
}
