//! What a caller can ask of a confirmed order, and what comes of it. Every change is safe to repeat.

use jiff::{SignedDuration, Timestamp};

use crate::{Order, OrderStatus, Source, Voucher};

/// Counted from the confirmation.
const LONGEST_TIME_TO_PAY: SignedDuration = SignedDuration::from_hours(365 * 24);

/// What a change depends on beside the order itself, as of the order's lock.
#[derive(Debug, Clone, Copy)]
pub struct Circumstances {
    pub now: Timestamp,
    pub redeem_until: Option<Timestamp>,
    /// The order has turned a second payment away, so a refund could mean either.
    pub has_refused_payment: bool,
}

/// What a caller can ask of an order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OrderChange {
    Pay {
        reference: String,
    },
    Cancel,
    /// Ends an unpaid order whose voucher can no longer be redeemed.
    Expire,
    /// With a `reference`, it applies only to that payment.
    Refund {
        reference: Option<String>,
        restock: bool,
    },
    /// More time to pay.
    Extend {
        pay_by: Timestamp,
    },
}

/// What a requested change does, given the order's state.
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
    /// A refund has to say which payment it returns.
    PaymentUnnamed,
    /// The new `pay_by` is later than this.
    TooMuchTime {
        latest: Timestamp,
    },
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
    /// The time to pay starts now, not at the purchase, so an outage of Kafka costs a buyer none of it.
    pub fn confirm(&mut self, voucher: &Voucher) {
        let now = voucher.server_time;
        (self.status, self.version) = (OrderStatus::Confirmed, 2);
        (self.updated_at, self.confirmed_at) = (now, Some(now));
        let terms = &voucher.terms;
        let from_line = terms.line_pay_within_seconds.filter(|_| self.source == Source::Line);
        let within = from_line.or(terms.pay_within_seconds);
        let deadline = within.map(|within| now + SignedDuration::from_secs(within.into()));
        self.pay_by =
            deadline.into_iter().chain(terms.redeem_until).min().filter(|_| !self.is_free());
    }

    /// What stands in the way of a change that [`Order::step`] allows.
    pub fn objection(&self, change: &OrderChange, found: Circumstances) -> Option<OrderRefusal> {
        match change {
            // No till would take its code. The caller has to expire the order.
            OrderChange::Pay { .. } => {
                found.redeem_until.filter(|last| *last <= found.now).map(|_| OrderRefusal::Expired)
            }
            OrderChange::Refund { reference: None, .. } if found.has_refused_payment => {
                Some(OrderRefusal::PaymentUnnamed)
            }
            OrderChange::Extend { pay_by } => {
                let longest = self.confirmed_at.map(|at| at + LONGEST_TIME_TO_PAY);
                let latest = longest.into_iter().chain(found.redeem_until).min()?;
                (*pay_by > latest).then_some(OrderRefusal::TooMuchTime { latest })
            }
            OrderChange::Refund { .. } | OrderChange::Cancel | OrderChange::Expire => None,
        }
    }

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

            (Expire, Confirmed) => Step::MoveTo(Expired),

            (Refund { reference: Some(given), .. }, Paid | Refunded) if !was_paid_by(given) => {
                Step::Refuse(OrderRefusal::PaymentMismatch)
            }
            (Refund { .. }, Paid) => Step::MoveTo(Refunded),
            // Its units are on sale again, which is the opposite of what the caller asks for.
            (Refund { restock: false, .. }, Refunded) if self.written_off < self.quantity => {
                Step::Refuse(OrderRefusal::Refunded)
            }
            (Refund { .. }, Refunded) => Step::AlreadyDone,
            (Refund { .. }, Reserved) => Step::Refuse(OrderRefusal::NotPaid),

            (Extend { pay_by }, Confirmed) => match self.pay_by {
                Some(present) if present < *pay_by => Step::MoveTo(Confirmed),
                Some(present) if present == *pay_by => Step::AlreadyDone,
                _ => Step::Refuse(OrderRefusal::LessTime),
            },

            (_, status) => Step::Refuse(OrderRefusal::of_status(status)),
        }
    }

    /// The order after `change`. Call it only if [`Order::step`] gave [`Step::MoveTo`] with this
    /// `status`.
    pub fn moved(&self, change: &OrderChange, status: OrderStatus, now: Timestamp) -> Self {
        let mut order = Self { status, ..self.next_version(now) };
        match change {
            OrderChange::Pay { reference } => {
                order.paid_at = Some(order.updated_at);
                order.payment_reference = Some(reference.clone());
            }
            OrderChange::Cancel | OrderChange::Expire => {}
            OrderChange::Refund { restock: false, .. } => order.written_off = order.quantity,
            OrderChange::Refund { .. } => order.written_off = order.redeemed,
            OrderChange::Extend { pay_by } => order.pay_by = Some(*pay_by),
        }
        order
    }
}

#[cfg(test)]
mod tests {
    use OrderChange::{Cancel, Extend, Refund};
    use OrderStatus::*;
    use Step::*;

    use super::*;
    use crate::{OrderId, Price};

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    /// An order for three units. If it was ever paid, then by the payment `first`.
    fn order(status: OrderStatus) -> Order {
        let (voucher, user) = ("tea".parse().unwrap(), "ann".parse().unwrap());
        let payment_reference = matches!(status, Paid | Refunded).then(|| "first".into());
        let plain = Order::reserved(OrderId::generate(), voucher, user, at(1));
        Order { status, payment_reference, quantity: 3, pay_by: Some(at(10)), ..plain }
    }

    fn pay(reference: &str) -> OrderChange {
        OrderChange::Pay { reference: reference.into() }
    }

    fn refund(reference: &str) -> OrderChange {
        Refund { reference: Some(reference.into()), restock: true }
    }

    #[test]
    fn a_payment_and_a_refund_count_only_under_the_recorded_reference() {
        for (status, change, step) in [
            (Confirmed, pay("first"), MoveTo(Paid)),
            (Paid, pay("first"), AlreadyDone),
            (Paid, pay("second"), Refuse(OrderRefusal::Paid)),
            (Refunded, pay("first"), Refuse(OrderRefusal::Refunded)),
            (Reserved, refund("first"), Refuse(OrderRefusal::NotPaid)),
            (Confirmed, refund("first"), Refuse(OrderRefusal::NotPaid)),
            (Paid, refund("first"), MoveTo(Refunded)),
            (Paid, refund("second"), Refuse(OrderRefusal::PaymentMismatch)),
            (Refunded, refund("first"), AlreadyDone),
            (Refunded, Refund { reference: None, restock: false }, Refuse(OrderRefusal::Refunded)),
            (Refunded, refund("second"), Refuse(OrderRefusal::PaymentMismatch)),
        ] {
            assert_eq!(order(status).step(&change), step, "{change:?} when {status:?}");
        }
    }

    #[test]
    fn a_free_order_takes_no_payment_and_can_be_cancelled_until_it_is_used() {
        let price = Some(Price { amount: 0, currency: "CNY".parse().unwrap() });
        let free = Order { price, ..order(Confirmed) };
        assert_eq!(free.step(&pay("first")), Refuse(OrderRefusal::Free));
        assert_eq!(free.step(&Cancel), MoveTo(Cancelled));
        assert_eq!(Order { redeemed: 1, ..free }.step(&Cancel), Refuse(OrderRefusal::Redeemed));
    }

    #[test]
    fn a_refund_writes_off_the_redeemed_units_or_all_of_them() {
        let used = Order { redeemed: 1, ..order(Paid) };
        let written_off = |change| used.moved(&change, Refunded, at(5)).written_off;
        assert_eq!(written_off(refund("first")), 1);
        assert_eq!(written_off(Refund { reference: None, restock: false }), 3);
    }

    #[test]
    fn the_time_to_pay_only_grows() {
        let steps = [9, 10, 11].map(|second| order(Confirmed).step(&Extend { pay_by: at(second) }));
        assert_eq!(steps, [Refuse(OrderRefusal::LessTime), AlreadyDone, MoveTo(Confirmed)]);
    }

    #[test]
    fn nothing_changes_a_dead_order() {
        for status in [Cancelled, Expired, Refunded] {
            for change in [pay("first"), Cancel, refund("first"), Extend { pay_by: at(20) }] {
                assert!(!matches!(order(status).step(&change), MoveTo(_)), "{change:?}");
            }
        }
    }
}
