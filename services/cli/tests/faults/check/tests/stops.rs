//! A voucher that is cancelled, and a halt.

use super::tills::visit;
use super::*;
use crate::history::{Halt, TillTold};

const NONE: [usize; 0] = [];

/// Ann buys the only unit at 0 s. The voucher is cancelled at 11 s, and her order at 15 s. Bob is too late.
fn cancelled(spoil: impl FnOnce(&mut History)) -> Vec<usize> {
    let ann = order("a", "ann", &[("reserved", 0), ("confirmed", 1), ("cancelled", 15)]);
    let voucher = Voucher { total: 1, cancelled_at: Some(at(11)), ..Voucher::default() };
    let mut history = published(History {
        clicks: vec![win(&ann, None), click("bob", 13, Told::Ended), click("cat", 40, Told::Busy)],
        visits: vec![visit("r1", 13, TillTold::VoucherCancelled)],
        vouchers: [("tea".into(), voucher)].into(),
        cancellations: [("tea".into(), at(10)..at(12))].into(),
        orders: vec![ann],
        ..History::default()
    });
    history.voucher_events.splice(2.., [event("tea", "cancelled", 3)]);
    broken_in(history, spoil)
}

/// Gives ann's order another life, with its events.
fn cancelled_with(life: &[(&str, i64)]) -> Vec<usize> {
    cancelled(|history| {
        history.orders[0] = order("a", "ann", life);
        let events = (1..).zip(life).map(|(version, (change, _))| event("a", change, version));
        history.order_events = events.collect();
    })
}

#[test]
fn a_cancelled_voucher_need_not_sell_out_but_needs_its_event() {
    assert_eq!(cancelled(|_| {}), NONE);
    assert_eq!(cancelled(|history| drop(history.voucher_events.pop())), [5]);
}

#[test]
fn a_cancellation_that_is_lost_or_that_nobody_asked_for_is_reported() {
    assert!(cancelled(|history| tea(history).cancelled_at = None).contains(&3));
    assert_eq!(cancelled(|history| tea(history).cancelled_at = Some(at(9))), [3]);
    assert_eq!(cancelled(|history| history.clicks[1].answered = at(9)), [3]);
    assert_eq!(cancelled(|history| history.visits[0].answered = at(9)), [3]);
}

#[test]
fn an_order_that_goes_on_after_the_cancellation_is_reported() {
    assert_eq!(cancelled_with(&[("reserved", 13), ("confirmed", 14), ("cancelled", 15)]), [3]);
    assert_eq!(cancelled_with(&[("reserved", 0), ("confirmed", 1)]), [3]);
    let breaks_3 = |end: &[(&str, i64)]| {
        cancelled_with(&[&[("reserved", 0), ("confirmed", 1)], end].concat()).contains(&3)
    };
    assert!(!breaks_3(&[("paid", 11)]));
    assert!(breaks_3(&[("paid", 13)]));
    assert!(breaks_3(&[("paid", 5), ("redeemed", 13)]));
    assert!(breaks_3(&[("paid", 5), ("cancelled", 15)]));
}

/// A halt that is in force for 2 s from this second on.
fn halt(second: i64, tills: bool) -> Halt {
    Halt { asked: at(second - 1)..at(second + 3), in_force: at(second)..at(second + 2), tills }
}

#[test]
fn a_purchase_an_expiry_or_a_redemption_during_a_halt_is_reported() {
    let breaks_3 = |change: &str, is_grant, tills| {
        broken_in(super::single_units::sound(), |history| {
            history.halts.push(halt(if change == "reserved" { 39 } else { 49 }, tills));
            history.orders[1].life.extend((change != "reserved").then(|| (change.into(), at(50))));
            (history.orders[1].wish.is_grant, history.clicks[4].wish.is_grant) =
                (is_grant, is_grant);
        })
        .contains(&3)
    };
    assert_eq!([false, true].map(|is_grant| breaks_3("reserved", is_grant, true)), [true, false]);
    assert_eq!([false, true].map(|tills| breaks_3("redeemed", false, tills)), [false, true]);
    assert!(breaks_3("expired", false, false) && !breaks_3("paid", false, true));
}

#[test]
fn a_refusal_for_a_halt_needs_one() {
    let heard = |second, tills| {
        broken_in(super::single_units::sound(), |history| {
            history.halts.push(halt(5, tills));
            history.clicks.push(click("eve", second, Told::Paused));
            history.visits.push(visit("r1", 6, TillTold::Halted));
        })
    };
    assert_eq!([heard(6, true), heard(17, true)], [NONE; 2]);
    assert_eq!([heard(3, true), heard(19, true), heard(6, false)], [[3]; 3]);
}
