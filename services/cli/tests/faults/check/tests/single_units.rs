//! A sale of one unit with no price.

use super::*;

/// Ann buys the unit at 0 s and cancels at 20 s, and bob buys it at 40 s.
pub(super) fn sound() -> History {
    let mut history = published(History {
        clicks: vec![
            click("ann", 0, Told::Won("a".into())),
            click("ann", 15, Told::AlreadyOrdered("a".into())),
            click("cat", 15, Told::SoldOut),
            click("dan", 25, Told::SoldOut),
            click("bob", 40, Told::Won("b".into())),
        ],
        words: vec![word(Way::Step, "a", "ann", "cancelled")],
        vouchers: [("tea".into(), Voucher { total: 1, ..Voucher::default() })].into(),
        orders: vec![
            order("a", "ann", &[("reserved", 0), ("confirmed", 1), ("cancelled", 20)]),
            order("b", "bob", &[("reserved", 40), ("confirmed", 41)]),
        ],
        ..History::default()
    });
    history.order_events.push(event("a", "reserved", 1));
    history
}

fn broken_by(spoil: impl FnOnce(&mut History)) -> Vec<usize> {
    broken_in(sound(), spoil)
}

#[test]
fn a_sound_history_passes() {
    assert_eq!(broken_by(|_| {}), [0; 0]);
}

#[test]
fn an_oversell_is_reported_even_if_a_cancel_later_hides_it() {
    assert_eq!(broken_by(|history| history.orders[0].life[2].1 = at(50)), [1]);
}

#[test]
fn a_duplicate_is_reported() {
    let for_ann_too = |history: &mut History| {
        history.orders[1].user = "ann".into();
        history.clicks[4].user = "ann".into();
    };
    assert_eq!(broken_by(for_ann_too), [2, 6]);
}

#[test]
fn a_lost_win_is_reported_however_it_was_told_and_its_unit_was_sold_twice() {
    for told in [Told::Won("e".into()), Told::AlreadyOrdered("e".into())] {
        assert_eq!(broken_by(|history| history.clicks.push(click("eve", 50, told))), [1, 3]);
    }
    for way in [Way::Read, Way::List] {
        let lost = word(way, "e", "eve", "reserved");
        assert_eq!(broken_by(|history| history.words.push(lost)), [1, 3]);
    }
    let lost = Some(word(Way::Event, "e", "eve", "reserved"));
    let lost = Delivery { word: lost, ..event("e", "reserved", 1) };
    assert_eq!(broken_by(|history| history.order_events.push(lost)), [1, 3, 5]);
}

#[test]
fn a_lost_order_that_was_cancelled_holds_no_unit() {
    let life = ["reserved", "cancelled"].map(|status| word(Way::Read, "e", "eve", status));
    assert_eq!(broken_by(|history| history.words.extend(life)), [3]);
}

#[test]
fn a_buyer_who_read_of_one_order_and_then_won_another_is_reported() {
    let first = word(Way::List, "lost", "bob", "reserved");
    assert_eq!(broken_by(|history| history.words.push(first)), [1, 2, 3, 6]);
}

#[test]
fn a_forgotten_step_is_reported_also_if_only_a_refusal_told_it() {
    for (way, status) in [(Way::Step, "paid"), (Way::Refusal, "expired"), (Way::Read, "paid")] {
        assert_eq!(broken_by(|history| history.words.push(word(way, "a", "ann", status))), [3]);
    }
}

#[test]
fn a_win_that_is_never_confirmed_or_is_someone_elses_is_reported() {
    assert_eq!(broken_by(|history| drop(history.orders[1].life.pop())), [3, 5]);
    let of_another = word(Way::Read, "a", "eve", "reserved");
    assert_eq!(broken_by(|history| history.words.push(of_another)), [3]);
}

#[test]
fn a_wrong_answer_and_an_order_for_a_refused_buyer_are_reported() {
    assert_eq!(broken_by(|history| history.wrong_answers.push("order_not_found".into())), [3]);
    assert_eq!(broken_by(|history| history.clicks[2].told = Told::Unexpected("500".into())), [3]);
    assert_eq!(broken_by(|history| history.clicks[4].told = Told::SoldOut), [3]);
}

#[test]
fn a_unit_is_not_stranded_while_postgres_is_down() {
    let refused_after_outage_until = |second| {
        broken_by(|history| {
            history.clicks[3] = click("dan", 35, Told::Busy);
            history.postgres_down.push(at(21)..at(second));
        })
    };
    assert_eq!((refused_after_outage_until(26), refused_after_outage_until(24)), (vec![], vec![4]));
}

#[test]
fn a_stranded_unit_is_reported() {
    assert_eq!(broken_by(|history| history.clicks[3] = click("dan", 31, Told::SoldOut)), [4]);
    assert_eq!(broken_by(|history| history.clicks[3] = click("dan", 31, Told::Busy)), [4]);
    assert_eq!(broken_by(|history| tea(history).total = 2), [4]);
}

#[test]
fn a_missing_reordered_or_renamed_event_is_reported() {
    assert_eq!(broken_by(|history| drop(history.order_events.remove(1))), [5]);
    assert_eq!(broken_by(|history| history.order_events.swap(1, 2)), [5]);
    assert_eq!(broken_by(|history| history.order_events[5].event_id = "new".into()), [5]);
    assert_eq!(broken_by(|history| drop(history.voucher_events.remove(2))), [5]);
}

#[test]
fn a_deleted_topic_excuses_only_the_changes_of_its_time() {
    let lose = |place: usize| {
        broken_by(|history| {
            history.unread_at_deletion.push(at(19)..at(21));
            history.order_events.remove(place);
        })
    };
    assert_eq!((lose(2), lose(1)), (vec![], vec![5]));
}

#[test]
fn a_forgotten_winner_is_reported() {
    assert_eq!(broken_by(|history| history.clicks[1].told = Told::SoldOut), [6]);
}
