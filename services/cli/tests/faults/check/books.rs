//! Promise 10: an order's refunds never exceed its payment, the journal has exactly the payments and refunds
//! that callers were told of, and its totals equal the vouchers' figures.
//!
//! Promises 3 and 9 compare its redemptions and undos with what the tills were told.

use std::collections::{BTreeMap, BTreeSet};

use super::Verdict;
use crate::history::{Booking, Change, Heard, History, Moved, Order, Request, Total};

pub fn judge(history: &History) -> Verdict {
    let mut verdict = Verdict::on(10, "The books add up");
    let mut sums: BTreeMap<&str, BTreeMap<Moved, Total>> = BTreeMap::new();
    for order in &history.orders {
        judge_order(history, order, &mut verdict);
        for booking in &order.journal {
            let sum = sums.entry(&order.voucher).or_default().entry(booking.kind).or_default();
            sum.count += 1;
            sum.quantity += booking.quantity;
            sum.amount += booking.amount.unwrap_or(0);
        }
    }
    let count = |kind| history.orders.iter().flat_map(|order| order.booked(kind)).count();
    verdict.remark = format!(
        "entries of the journal, with {} payments, {} refused payments and {} refunds; the figures \
         of {} vouchers",
        count(Moved::Payment),
        count(Moved::RefusedPayment),
        count(Moved::Refund),
        history.figures.len()
    );

    for (voucher, figures) in &history.figures {
        let stored = sums.remove(&**voucher).unwrap_or_default();
        verdict.require(stored == figures.totals, || {
            format!("the journal of {voucher} adds up to {stored:?}, but told: {figures:?}")
        });
        let [paid, refunded, used, undone] =
            [Moved::Payment, Moved::Refund, Moved::Redemption, Moved::Undo]
                .map(|kind| figures.totals.get(&kind).copied().unwrap_or_default());
        let holds = figures.redeemed == used.quantity - undone.quantity
            && figures.revenue == paid.amount - refunded.amount
            && figures.refunded_value == refunded.amount
            && figures.unredeemed_value == figures.revenue - (used.amount - undone.amount);
        verdict.require(holds, || format!("the figures of {voucher} disagree: {figures:?}"));
    }
    verdict
}

fn judge_order(history: &History, order: &Order, verdict: &mut Verdict) {
    let (requests, price) =
        (history.requests_of(&order.id), history.vouchers[&order.voucher].price);
    let mut seen = BTreeSet::new();
    for booking in &order.journal {
        // Support may undo the redemptions of two tills that chose the same reference.
        let is_new = seen.insert((booking.kind, &booking.by, &booking.reference, booking.undoes));
        verdict.check(is_new && is_due(booking, requests, price), || {
            format!("{booking:?} of {} is not what was asked for: {requests:?}", order.id)
        });
    }
    for request in requests {
        verdict
            .require(is_booked(request, order), || format!("{request:?}, but stored: {order:?}"));
    }

    let sum = |kind| {
        let add =
            |(units, money), it: &Booking| (units + it.quantity, money + it.amount.unwrap_or(0));
        order.booked(kind).fold((0, 0), add)
    };
    let (paid, refunded) = (sum(Moved::Payment), sum(Moved::Refund));
    verdict.require(refunded.0 <= paid.0 && refunded.1 <= paid.1, || {
        format!("the refunds of {order:?} exceed its payment")
    });
    let holds = paid.0 == order.reached("paid").map_or(0, |_| order.wish.quantity)
        && order.reached("refunded").is_none_or(|_| order.spent() >= order.wish.quantity);
    verdict.require(holds, || format!("the journal of {order:?} does not fit its status"));
}

/// It has the right amount, and if it is about money, a request may have made it.
fn is_due(booking: &Booking, requests: &[Request], price: Option<i64>) -> bool {
    let value = price.map(|price| price * booking.quantity);
    let made_it = |request: &Request| match (&request.change, booking.kind) {
        (Change::Pay { reference, amount }, Moved::Payment) => {
            *reference == booking.reference && request.may_be_done() && amount.or(value) == value
        }
        (Change::Pay { reference, amount }, Moved::RefusedPayment) => {
            *reference == booking.reference
                && matches!(request.heard, Heard::Refused | Heard::Nothing)
                && amount.or(value) == booking.amount
        }
        (Change::Refund { reference, quantity }, Moved::Refund) => {
            *reference == booking.reference
                && request.may_be_done()
                && quantity.is_none_or(|quantity| quantity == booking.quantity)
        }
        _ => false,
    };
    match booking.kind {
        Moved::RefusedPayment => requests.iter().any(made_it),
        Moved::Payment | Moved::Refund => booking.amount == value && requests.iter().any(made_it),
        Moved::Redemption | Moved::Undo => booking.amount == value,
    }
}

fn is_booked(request: &Request, order: &Order) -> bool {
    let has = |kind, reference: &String| order.booked(kind).any(|it| it.reference == *reference);
    match (&request.change, request.heard) {
        (Change::Pay { reference, .. }, Heard::Done) => has(Moved::Payment, reference),
        // A repeat of the order's own payment is refused once it has been refunded.
        (Change::Pay { reference, .. }, Heard::Refused) => {
            has(Moved::RefusedPayment, reference) != has(Moved::Payment, reference)
        }
        (Change::Refund { reference, quantity: Some(_) }, Heard::Done) => {
            has(Moved::Refund, reference)
        }
        // Partial refunds may have ended the order before.
        (Change::Refund { reference, quantity: None }, Heard::Done) => {
            has(Moved::Payment, reference) && order.reached("refunded").is_some()
        }
        _ => true,
    }
}
