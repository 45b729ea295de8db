//! An order with a refused payment, an undo, a partial refund and a new code, in a chain of stores.

use super::tills::{booking, redeemed, request, visit};
use super::*;
use crate::history::{Booking, Change, Figures, Heard, Moved, Request, TillTold, Total, Visit};

const NONE: [usize; 0] = [];
const PRICE: Option<i64> = Some(100);

/// Places in ann's journal. Except for a redemption, an entry's request has the same place among hers.
const REFUSED: usize = 0;
const PAID: usize = 1;
const FIRST_USE: usize = 2;
const UNDO: usize = 3;
const SECOND_USE: usize = 4;
const REFUND: usize = 5;

/// Ann buys all three units. A payment of the wrong amount is refused at 4 s, and she pays at 5 s. A till
/// redeems three at 10 s, undoes that at 12 s, and repeats it at 13 s. Another redeems two under the same
/// reference at 14 s. The last unit is refunded at 20 s, and bob buys it at 25 s. She gets a new code at 30 s.
fn sound() -> History {
    let life = [
        ("reserved", 0),
        ("confirmed", 1),
        ("paid", 5),
        ("redeemed", 10),
        ("redemption_undone", 12),
        ("redeemed", 14),
        ("partly_refunded", 20),
        ("code_replaced", 30),
    ];
    let journal = vec![
        Booking { amount: Some(1), ..booking(Moved::RefusedPayment, 2, "wrong", 3, 4) },
        booking(Moved::Payment, 3, "a", 3, 5),
        booking(Moved::Redemption, 4, "r1", 3, 10),
        Booking { undoes: Some(4), ..booking(Moved::Undo, 5, "r1", 3, 12) },
        Booking { by: "other".into(), ..booking(Moved::Redemption, 6, "r1", 2, 14) },
        booking(Moved::Refund, 7, "back", 1, 20),
    ];
    let visits = vec![
        visit("r1", 10, redeemed(&journal[FIRST_USE], false)),
        visit("r2", 11, TillTold::TooFewLeft(0)),
        visit("r1", 13, TillTold::Undone),
        Visit { till: "other".into(), ..visit("r1", 14, redeemed(&journal[SECOND_USE], false)) },
        Visit { store: None, ..visit("r3", 15, TillTold::WrongStore) },
        visit("r4", 31, TillTold::CodeUnknown),
    ];
    let requests = vec![
        request(Change::Pay { reference: "wrong".into(), amount: Some(1) }, 4, Heard::Refused),
        request(Change::Pay { reference: "a".into(), amount: Some(300) }, 5, Heard::Done),
        request(Change::ReplaceCode, 30, Heard::Done),
        request(Change::Undo { version: 4 }, 12, Heard::Done),
        request(Change::Refund { reference: "late".into(), quantity: Some(2) }, 19, Heard::Refused),
        request(Change::Refund { reference: "back".into(), quantity: Some(1) }, 20, Heard::Done),
    ];
    let total = |count, quantity, amount| Total { count, quantity, amount };
    let figures = Figures {
        redeemed: 2,
        revenue: 200,
        refunded_value: 100,
        unredeemed_value: 0,
        totals: [
            (Moved::RefusedPayment, total(1, 3, 1)),
            (Moved::Payment, total(1, 3, 300)),
            (Moved::Redemption, total(2, 5, 500)),
            (Moved::Undo, total(1, 3, 300)),
            (Moved::Refund, total(1, 1, 100)),
        ]
        .into(),
    };
    let ann = Order {
        wish: units(3),
        code: Some("FHJK".into()),
        replaced_codes: vec!["ACDE".into()],
        notes: vec!["payment_refused".into()],
        journal,
        ..order("a", "ann", &life)
    };
    let orders = vec![ann, order("b", "bob", &[("reserved", 25), ("confirmed", 26)])];
    let stores = Some(vec!["bund".into()]);
    published(History {
        clicks: orders.iter().map(|order| win(order, PRICE)).collect(),
        codes: ["AC-DE", "FH-JK"].map(|code| ("a".into(), code.into())).into(),
        restocks: [("back".into(), true)].into(),
        requests: [("a".into(), requests)].into(),
        vouchers: [(
            "tea".into(),
            Voucher { total: 3, price: PRICE, stores, ..Voucher::default() },
        )]
        .into(),
        figures: [("tea".into(), figures)].into(),
        visits,
        orders,
        ..History::default()
    })
}

/// It leaves the figures out, because any change of the journal would spoil them too.
fn broken_by(spoil: impl FnOnce(&mut History)) -> Vec<usize> {
    broken_in(History { figures: [].into(), ..sound() }, spoil)
}

fn journal(history: &mut History) -> &mut Vec<Booking> {
    &mut history.orders[0].journal
}

fn requests(history: &mut History) -> &mut Vec<Request> {
    history.requests.get_mut("a").unwrap()
}

#[test]
fn a_sound_history_passes() {
    assert_eq!(broken_in(sound(), |_| {}), NONE);
}

#[test]
fn a_partly_refunded_unit_is_on_sale_from_its_refund_on_and_only_if_restocked() {
    assert_eq!(broken_by(|history| history.restocks = [("back".into(), false)].into()), [1]);
    assert_eq!(broken_by(|history| journal(history)[REFUND].at = at(26)), [1]);
    let stranded = |history: &mut History| {
        history.orders[1].life = order("b", "bob", &[("reserved", 50), ("confirmed", 51)]).life;
        history.clicks[1] = win(&history.orders[1], PRICE);
        history.clicks.push(click("cat", 35, Told::SoldOut));
    };
    assert_eq!(broken_by(stranded), [4]);
}

#[test]
fn the_counts_that_were_told_are_those_of_their_version() {
    let heard = |version, redeemed, refunded| {
        let said = Said { version: Some(version), redeemed, refunded, ..Said::default() };
        broken_by(|history| history.words.push(Word { said, ..word(Way::Read, "a", "ann", "") }))
    };
    assert_eq!([heard(4, 3, 0), heard(5, 0, 0), heard(8, 2, 1)], [NONE; 3]);
    assert_eq!([heard(5, 3, 0), heard(7, 2, 0), heard(9, 2, 1)], [[3]; 3]);
}

#[test]
fn a_lost_note_is_reported() {
    let heard = |note| broken_by(|history| history.words.push(word(Way::Step, "a", "ann", note)));
    assert_eq!((heard("payment_refused"), heard("code_read")), (vec![], vec![3]));
}

#[test]
fn a_replacement_that_is_lost_or_was_refused_is_reported() {
    assert_eq!(broken_by(|history| history.orders[0].code = Some("ACDE".into())), [3]);
    assert_eq!(broken_by(|history| history.orders[0].replaced_codes.clear()), [3]);
    assert_eq!(broken_by(|history| requests(history)[2].heard = Heard::Nothing), NONE);
    assert_eq!(broken_by(|history| requests(history)[2].heard = Heard::Refused), [3]);
    let second = request(Change::ReplaceCode, 32, Heard::Done);
    assert_eq!(broken_by(|history| requests(history).push(second)), [3]);
}

#[test]
fn a_false_refusal_at_the_till_is_reported() {
    assert_eq!(broken_by(|history| history.visits[4].store = Some("bund".into())), [3]);
    assert_eq!(broken_by(|history| history.visits[1].told = TillTold::CodeUnknown), [3]);
    assert_eq!(broken_by(|history| history.visits[1].told = TillTold::Undone), [3]);
    assert_eq!(broken_by(|history| history.visits[1].answered = at(9)), [3]);
}

#[test]
fn an_undo_a_partial_refund_or_a_new_code_without_its_event_is_reported() {
    for place in [4, 6, 7] {
        assert_eq!(broken_by(|history| drop(history.order_events.remove(place))), [5]);
    }
}

#[test]
fn a_repeat_of_an_undone_request_must_hear_that_and_no_other_may() {
    let first_answer = redeemed(&sound().orders[0].journal[FIRST_USE], true);
    assert_eq!(broken_by(|history| history.visits[2].told = first_answer), [6]);
    let early = |history: &mut History| history.visits[2] = visit("r1", 11, TillTold::Undone);
    assert_eq!(broken_by(early), [6]);
}

#[test]
fn an_undone_request_that_redeems_again_is_reported() {
    let again = |history: &mut History| {
        journal(history)[SECOND_USE].by = "till".into();
        history.visits[3].till = "till".into();
    };
    assert_eq!(broken_by(again), [6, 9, 10]);
}

#[test]
fn a_lost_undo_is_reported_and_frees_no_unit() {
    assert_eq!(broken_by(|history| drop(journal(history).remove(UNDO))), [3, 9]);
    let of_the_second = request(Change::Undo { version: 6 }, 16, Heard::Done);
    assert_eq!(broken_by(|history| requests(history).push(of_the_second)), [3]);
}

#[test]
fn an_undo_that_was_refused_or_does_not_match_its_redemption_is_reported() {
    assert_eq!(broken_by(|history| requests(history)[UNDO].heard = Heard::Nothing), NONE);
    assert_eq!(broken_by(|history| requests(history)[UNDO].heard = Heard::Refused), [9]);
    let too_many = |history: &mut History| {
        (journal(history)[UNDO].quantity, journal(history)[UNDO].amount) = (4, Some(400));
    };
    assert_eq!(broken_by(too_many), [9]);
    let twice = |history: &mut History| {
        let again = Booking { by: "support".into(), ..journal(history)[UNDO].clone() };
        journal(history).insert(UNDO, again);
    };
    assert_eq!(broken_by(twice), [9]);
}

#[test]
fn support_may_undo_the_redemptions_of_two_tills_that_have_one_reference() {
    let second_undo_names = |version| {
        broken_by(|history| {
            let undo = Booking { undoes: Some(version), ..booking(Moved::Undo, 9, "r1", 2, 35) };
            journal(history).push(undo);
            for booking in journal(history).iter_mut().filter(|it| it.kind == Moved::Undo) {
                booking.by = "support".into();
            }
            history.orders[0].life.push(("redemption_undone".into(), at(35)));
            history.order_events.push(event("a", "redemption_undone", 9));
            requests(history).push(request(Change::Undo { version }, 35, Heard::Done));
        })
    };
    assert_eq!((second_undo_names(6), second_undo_names(4)), (vec![], vec![9, 10]));
}

#[test]
fn a_unit_that_is_used_twice_for_a_while_is_reported() {
    assert_eq!(broken_by(|history| journal(history).swap(UNDO, SECOND_USE)), [9]);
}

#[test]
fn a_unit_that_is_both_used_and_refunded_is_reported() {
    let all_three = |history: &mut History| {
        let used = &mut journal(history)[SECOND_USE];
        (used.quantity, used.amount) = (3, Some(300));
        history.visits[3].told = redeemed(&history.orders[0].journal[SECOND_USE], false);
    };
    assert_eq!(broken_by(all_three), [9]);
}

#[test]
fn a_redemption_in_the_wrong_store_for_another_till_or_with_an_old_code_is_reported() {
    assert_eq!(broken_by(|history| tea(history).stores = Some(vec!["airport".into()])), [9]);
    assert_eq!(broken_by(|history| journal(history)[SECOND_USE].by = "third".into()), [9]);
    let replaced_before = |history: &mut History| {
        requests(history)[2] = request(Change::ReplaceCode, 13, Heard::Done);
    };
    assert_eq!(broken_by(replaced_before), [9]);
}

#[test]
fn refunds_beyond_the_payment_are_reported() {
    let unpaid = |history: &mut History| {
        let refund = booking(Moved::Refund, 2, "free", 1, 27);
        let asked = Change::Refund { reference: "free".into(), quantity: Some(1) };
        history.requests.insert("b".into(), vec![request(asked, 27, Heard::Done)]);
        history.restocks.insert("free".into(), false);
        history.orders[1].journal.push(refund);
    };
    assert_eq!(broken_by(unpaid), [10]);
}

#[test]
fn a_payment_or_refund_that_was_told_and_is_not_in_the_journal_is_reported() {
    for place in [REFUSED, PAID] {
        assert_eq!(broken_by(|history| drop(journal(history).remove(place))), [10]);
    }
    assert_eq!(broken_by(|history| requests(history)[4].heard = Heard::Done), [10]);
    let whole = Change::Refund { reference: "a".into(), quantity: None };
    assert_eq!(broken_by(|history| requests(history).push(request(whole, 35, Heard::Done))), [10]);
}

#[test]
fn an_entry_needs_a_request_that_may_have_made_it() {
    for place in [REFUSED, PAID, REFUND] {
        let heard = |heard| broken_by(|history| requests(history)[place].heard = heard);
        assert_eq!((heard(Heard::Nothing), heard(Heard::NotNow)), (vec![], vec![10]));
    }
    let other_units = Change::Refund { reference: "back".into(), quantity: Some(2) };
    assert_eq!(broken_by(|history| requests(history)[REFUND].change = other_units), [10]);
}

#[test]
fn a_payment_of_the_wrong_amount_that_was_taken_is_reported() {
    let wrong = Change::Pay { reference: "a".into(), amount: Some(299) };
    assert_eq!(broken_by(|history| requests(history)[PAID].change = wrong), [10]);
}

#[test]
fn an_entry_with_another_amount_or_one_that_is_there_twice_is_reported() {
    for place in REFUSED..=REFUND {
        assert_eq!(broken_by(|history| journal(history)[place].amount = Some(150)), [10]);
    }
    let twice = |history: &mut History| {
        let again = journal(history)[REFUSED].clone();
        journal(history).push(again);
    };
    assert_eq!(broken_by(twice), [10]);
}

#[test]
fn each_figure_and_total_that_differs_from_the_journal_is_reported() {
    let spoilers: [fn(&mut Figures); 6] = [
        |figures| figures.redeemed += 1,
        |figures| (figures.revenue, figures.unredeemed_value) = (300, 100),
        |figures| figures.refunded_value += 1,
        |figures| figures.unredeemed_value += 1,
        |figures| figures.totals.get_mut(&Moved::Payment).unwrap().count += 1,
        |figures| figures.totals.retain(|kind, _| *kind != Moved::RefusedPayment),
    ];
    for spoil in spoilers {
        let spoil = |history: &mut History| spoil(history.figures.get_mut("tea").unwrap());
        assert_eq!(broken_in(sound(), spoil), [10]);
    }
}
