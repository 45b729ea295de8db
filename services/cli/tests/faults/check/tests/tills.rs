//! Orders of several units at a price, which are redeemed and refunded.

use super::*;
use crate::history::{Booking, Change, Heard, Moved, Request, TillTold, Visit};

const NONE: [usize; 0] = [];
const PRICE: Option<i64> = Some(100);

pub(super) fn booking(
    kind: Moved,
    version: i64,
    reference: &str,
    quantity: i64,
    second: i64,
) -> Booking {
    Booking {
        kind,
        version,
        at: at(second),
        reference: reference.into(),
        quantity,
        amount: PRICE.map(|price| price * quantity),
        by: "till".into(),
        store: Some("bund".into()),
        undoes: None,
    }
}

fn redemption(reference: &str, quantity: i64, second: i64) -> Booking {
    booking(Moved::Redemption, 4, reference, quantity, second)
}

pub(super) fn request(change: Change, second: i64, heard: Heard) -> Request {
    Request { change, sent: at(second), answered: at(second), heard }
}

pub(super) fn visit(reference: &str, second: i64, told: TillTold) -> Visit {
    Visit {
        order: "a".into(),
        till: "till".into(),
        store: Some("bund".into()),
        reference: reference.into(),
        is_dry_run: false,
        code_heard: at(6),
        sent: at(second),
        answered: at(second),
        told,
    }
}

pub(super) fn redeemed(booking: &Booking, is_repeat: bool) -> TillTold {
    let redemption = booking.as_redemption();
    TillTold::Redeemed { id: "id".into(), text: format!("{redemption:?}"), redemption, is_repeat }
}

/// Of three units, ann buys all at 0 s, pays at 5 s, redeems one at 10 s, and is refunded at 20 s. Bob buys
/// the two that come back at 40 s.
fn sound() -> History {
    let life = [("reserved", 0), ("confirmed", 1), ("paid", 5), ("redeemed", 10), ("refunded", 20)];
    let first = redemption("r1", 1, 10);
    let orders = vec![
        Order {
            wish: units(3),
            pay_by: Some(at(9)),
            code: Some("ACDE".into()),
            journal: vec![
                booking(Moved::Payment, 3, "a", 3, 5),
                first.clone(),
                booking(Moved::Refund, 5, "a", 2, 20),
            ],
            ..order("a", "ann", &life)
        },
        Order { wish: units(2), ..order("b", "bob", &[("reserved", 40), ("confirmed", 41)]) },
    ];
    let too_many = Click { wish: units(3), ..click("cat", 35, Told::NotEnoughLeft) };
    let requests = vec![
        request(Change::Pay { reference: "a".into(), amount: None }, 5, Heard::Done),
        request(Change::Refund { reference: "a".into(), quantity: None }, 20, Heard::Done),
    ];
    published(History {
        requests: [("a".into(), requests)].into(),
        clicks: vec![win(&orders[0], PRICE), too_many, win(&orders[1], PRICE)],
        visits: vec![
            visit("r1", 10, redeemed(&first, false)),
            visit("r2", 11, TillTold::TooFewLeft(2)),
            visit("r1", 25, redeemed(&first, true)),
        ],
        codes: vec![("a".into(), "AC-DE".into())],
        restocks: [("a".into(), true)].into(),
        vouchers: [("tea".into(), Voucher { total: 3, price: PRICE, ..Voucher::default() })].into(),
        orders,
        ..History::default()
    })
}

fn broken_by(spoil: impl FnOnce(&mut History)) -> Vec<usize> {
    broken_in(sound(), spoil)
}

/// Changes ann's redemption, both as it is stored and as it was told. Her refund takes the other units.
fn redeemed_as(history: &mut History, other: Booking) {
    history.visits[0].told = redeemed(&other, false);
    history.visits[2].told = redeemed(&other, true);
    history.visits.remove(1);
    let journal = &mut history.orders[0].journal;
    journal[2] = booking(Moved::Refund, 5, "a", (3 - other.quantity).max(0), 20);
    journal[1] = other;
}

#[test]
fn a_sound_history_passes() {
    assert_eq!(broken_by(|_| {}), NONE);
}

#[test]
fn an_oversell_is_counted_in_units() {
    assert_eq!(broken_by(|history| tea(history).total = 2), [1]);
}

#[test]
fn a_redeemed_or_written_off_unit_that_is_sold_again_is_reported() {
    assert_eq!(broken_by(|history| redeemed_as(history, redemption("r1", 2, 10))), [1]);
    assert_eq!(broken_by(|history| history.restocks = [("a".into(), false)].into()), [1]);
}

#[test]
fn a_win_of_fewer_units_or_at_another_price_is_reported() {
    assert_eq!(broken_by(|history| history.orders[1].wish = units(1)), [3, 4]);
    assert_eq!(broken_by(|history| history.clicks[0].said.total_price = PRICE), [3]);
    assert_eq!(broken_by(|history| history.clicks[0].said.total_price = None), [3]);
}

#[test]
fn a_lost_extension_code_or_count_of_redeemed_units_is_reported() {
    let heard = |said| {
        let word = Word { said, ..word(Way::Step, "a", "ann", "paid") };
        broken_by(|history| history.words.push(word))
    };
    assert_eq!(
        heard(Said { pay_by: Some(at(8)), version: Some(4), redeemed: 1, ..Said::default() }),
        NONE
    );
    assert_eq!(heard(Said { pay_by: Some(at(12)), ..Said::default() }), [3]);
    assert_eq!(heard(Said { version: Some(4), redeemed: 2, ..Said::default() }), [3]);
    assert_eq!(broken_by(|history| history.orders[0].code = Some("FHJK".into())), [3]);
}

#[test]
fn a_refund_that_nobody_asked_for_is_reported() {
    assert_eq!(broken_by(|history| history.restocks.clear()), [3]);
}

#[test]
fn a_false_already_redeemed_is_reported() {
    assert_eq!(broken_by(|history| history.visits[1].told = TillTold::TooFewLeft(0)), [3]);
}

#[test]
fn refusing_units_that_are_free_is_reported() {
    assert_eq!(broken_by(|history| history.clicks[1].wish = units(2)), [4]);
    assert_eq!(broken_by(|history| history.clicks[1].told = Told::SoldOut), [4]);
}

#[test]
fn a_redemption_without_its_event_is_reported() {
    assert_eq!(broken_by(|history| drop(history.order_events.remove(3))), [5]);
}

#[test]
fn a_repeat_that_hears_another_answer_is_reported() {
    assert_eq!(broken_by(|history| history.visits[2].told = TillTold::NotRedeemed), [6]);
    let reworded = |history: &mut History| {
        let TillTold::Redeemed { text, .. } = &mut history.visits[2].told else { unreachable!() };
        text.push('!');
    };
    assert_eq!(broken_by(reworded), [6]);
    assert_eq!(
        broken_by(|history| history.visits[2].told = history.visits[0].told.clone()),
        [6, 9]
    );
}

#[test]
fn a_lost_redemption_is_reported_and_its_units_still_count() {
    let told = redeemed(&redemption("r2", 1, 11), false);
    assert_eq!(broken_by(|history| history.visits[1].told = told), [3, 9]);
}

#[test]
fn a_refund_that_ends_an_order_and_leaves_an_unused_unit_out_is_reported() {
    let short = booking(Moved::Refund, 5, "a", 1, 20);
    assert_eq!(broken_by(|history| history.orders[0].journal[2] = short), [10]);
}

#[test]
fn more_redemptions_than_units_are_reported() {
    assert_eq!(broken_by(|history| redeemed_as(history, redemption("r1", 4, 10))), [1, 9]);
}

#[test]
fn a_redemption_before_the_payment_or_after_the_refund_is_reported() {
    for second in [4, 21] {
        assert_eq!(broken_by(|history| redeemed_as(history, redemption("r1", 1, second))), [9]);
    }
}

#[test]
fn a_redemption_needs_a_request_that_may_have_made_it() {
    let first_heard = |told| broken_by(|history| history.visits[0].told = told);
    assert_eq!(first_heard(TillTold::Nothing), NONE);
    assert_eq!(first_heard(TillTold::Busy), [9]);
    assert_eq!(broken_by(|history| history.visits[0].is_dry_run = true), [9]);
}
