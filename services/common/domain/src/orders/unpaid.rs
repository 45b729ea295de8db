//! An order that has no payment: its time to pay, and its end.

use jiff::{SignedDuration, Timestamp};

use super::change::{Case, Ruling};
use crate::{Author, EventKind, Order, OrderRefusal, OrderStatus, Record, Source, Voucher};

/// Counted from the confirmation.
const LONGEST_TIME_TO_PAY: SignedDuration = SignedDuration::from_hours(365 * 24);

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

    /// Ends a confirmed order. Units that it has used are written off.
    pub fn ended(&self, status: OrderStatus, now: Timestamp, author: &Author) -> Record {
        let order = Self { status, written_off: self.redeemed, ..self.next_version(now) };
        Record::new(EventKind::of_status(status), self, order, author)
    }
}

impl Case<'_> {
    /// The status that a confirmed order is due, if its voucher is over.
    pub(super) fn due_end(self) -> Option<OrderStatus> {
        if self.voucher.is_cancelled() {
            return Some(OrderStatus::Cancelled);
        }
        // No till would take its code.
        self.voucher.expiry().filter(|_| !self.order.is_free()).map(|_| OrderStatus::Expired)
    }

    pub(super) fn end(self) -> Option<Record> {
        let status = self.due_end().filter(|_| self.order.status == OrderStatus::Confirmed)?;
        let reason = self.voucher.is_cancelled().then_some("The voucher was cancelled");
        Some(self.order.ended(status, self.voucher.server_time, self.author).because(reason))
    }

    pub(super) fn shorten(self) -> Option<Record> {
        let (present, last) = self.order.pay_by.zip(self.voucher.terms.redeem_until)?;
        (self.order.status == OrderStatus::Confirmed && last < present)
            .then(|| self.change(EventKind::OrderUpdated, |next| next.pay_by = Some(last)))
    }

    pub(super) fn cancel(self, writes_off: bool) -> Ruling {
        use OrderStatus::{Cancelled, Confirmed, Paid};
        let Self { order, voucher, author, .. } = self;
        match order.status {
            Confirmed if order.redeemed == 0 || writes_off && order.unused() > 0 => {
                Ok(Some(order.ended(Cancelled, voucher.server_time, author)))
            }
            Confirmed | Paid if order.redeemed > 0 => Err(OrderRefusal::Redeemed),
            Cancelled => Ok(None),
            _ => self.refuse(),
        }
    }

    pub(super) fn extend(self, pay_by: Timestamp) -> Ruling {
        let Self { order, voucher, .. } = self;
        if order.status != OrderStatus::Confirmed {
            return self.refuse();
        }
        let longest = order.confirmed_at.map(|at| at + LONGEST_TIME_TO_PAY);
        let latest = longest.into_iter().chain(voucher.terms.redeem_until).min();
        match (order.pay_by, latest.filter(|latest| pay_by > *latest)) {
            _ if voucher.is_cancelled() => Err(OrderRefusal::Cancelled),
            (Some(present), _) if present == pay_by => Ok(None),
            (present, _) if present.is_none_or(|it| pay_by < it) => Err(OrderRefusal::LessTime),
            (_, Some(latest)) => Err(OrderRefusal::TooMuchTime { latest }),
            _ => Ok(Some(self.change(EventKind::OrderUpdated, |next| next.pay_by = Some(pay_by)))),
        }
    }
}
