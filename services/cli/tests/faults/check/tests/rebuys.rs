//! A buyer with one order after another.

use super::*;

const NONE: [usize; 0] = [];

fn replacing(id: &str, is_grant: bool) -> Wish {
    Wish { quantity: 1, replaces: Some(id.into()), is_grant }
}

/// The voucher allows one rebuy. Ann buys at 0 s, buys again at 20 s, is refused a second rebuy at 35 s, and
/// gets a grant at 40 s. She cancels at 10 s and 30 s. Bob buys the other unit at 50 s.
fn sound() -> History {
    let dead = |from| [("reserved", from), ("confirmed", from + 1), ("cancelled", from + 10)];
    let live = |from| [("reserved", from), ("confirmed", from + 1)];
    let orders = vec![
        order("a1", "ann", &dead(0)),
        Order { wish: replacing("a1", false), ..order("a2", "ann", &dead(20)) },
        Order { wish: replacing("a2", true), ..order("a3", "ann", &live(40)) },
        order("b", "bob", &live(50)),
    ];
    let mut clicks: Vec<_> = orders.iter().map(|order| win(order, None)).collect();
    let refused = click("ann", 35, Told::AlreadyOrdered("a2".into()));
    clicks.push(Click { wish: replacing("a2", false), ..refused });
    published(History {
        words: vec![Word { heard: Some(at(30)), ..word(Way::Step, "a2", "ann", "cancelled") }],
        vouchers: [("tea".into(), Voucher { total: 2, max_rebuys: 1, ..Voucher::default() })]
            .into(),
        clicks,
        orders,
        ..History::default()
    })
}

fn broken_by(spoil: impl FnOnce(&mut History)) -> Vec<usize> {
    broken_in(sound(), spoil)
}

#[test]
fn a_sound_history_passes() {
    assert_eq!(broken_by(|_| {}), NONE);
}

#[test]
fn a_rebuy_or_a_grant_before_the_last_order_has_ended_is_reported() {
    assert_eq!(broken_by(|history| history.orders[0].life[2].1 = at(21)), [2]);
    assert_eq!(broken_by(|history| history.orders[1].life[2].1 = at(41)), [2]);
}

#[test]
fn a_rebuy_beyond_the_limit_is_reported() {
    assert_eq!(broken_by(|history| tea(history).max_rebuys = 0), [2]);
    let bought = |history: &mut History| {
        (history.orders[2].wish.is_grant, history.clicks[2].wish.is_grant) = (false, false);
    };
    assert_eq!(broken_by(bought), [2]);
}

#[test]
fn a_first_request_that_comes_late_and_buys_again_is_reported() {
    let unnamed = |history: &mut History| {
        (history.orders[1].wish, history.clicks[1].wish) = (Wish::ONE, Wish::ONE);
    };
    assert_eq!(broken_by(unnamed), [2, 6]);
}

#[test]
fn a_grant_that_nobody_made_is_reported() {
    assert_eq!(broken_by(|history| history.clicks[2].wish.is_grant = false), [3]);
}

#[test]
fn a_refused_rebuy_or_grant_that_was_due_is_reported() {
    assert_eq!(broken_by(|history| tea(history).max_rebuys = 2), [2]);
    assert_eq!(broken_by(|history| history.clicks[4].wish.is_grant = true), [2]);
}

#[test]
fn a_repeat_may_name_an_earlier_order_only_just_after_the_win() {
    let repeat_at = |second, id: &str| {
        let repeat = click("ann", second, Told::AlreadyOrdered(id.into()));
        broken_by(|history| history.clicks.push(repeat))
    };
    assert_eq!(repeat_at(60, "a3"), NONE);
    assert_eq!(repeat_at(45, "a2"), NONE);
    assert_eq!(repeat_at(60, "a2"), [6]);
}

#[test]
fn a_false_order_status_is_reported() {
    assert_eq!(broken_by(|history| history.clicks[4].said = Said::status("cancelled")), NONE);
    assert_eq!(broken_by(|history| history.clicks[4].said = Said::status("expired")), [3]);
}
