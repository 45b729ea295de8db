//! A person with two accounts, and two vouchers of one group that have `one_per`.

use super::*;

/// Ann's first account has tea from 0 s to 10 s. Her second is refused tea at 5 s, and buys pie at 20 s.
fn is_broken_by(spoil: impl FnOnce(&mut History)) -> bool {
    let tea = order("t", "ann~0", &[("reserved", 0), ("confirmed", 1), ("cancelled", 10)]);
    let pie = Order {
        voucher: "pie".into(),
        ..order("p", "ann~1", &[("reserved", 20), ("confirmed", 21)])
    };
    let voucher = Voucher { total: 2, is_one_per_person: true, ..Voucher::default() };
    let history = History {
        vouchers: ["tea", "pie"].map(|id| (id.into(), voucher.clone())).into(),
        groups: ["tea", "pie"].map(|id| (id.into(), "treats".into())).into(),
        clicks: vec![click("ann~1", 5, Told::OtherAccount)],
        orders: vec![tea, pie],
        ..History::default()
    };
    // The history is too small for the other promises.
    broken_in(history, spoil).contains(&2)
}

#[test]
fn a_second_account_with_the_same_voucher_is_reported_unless_it_got_a_grant() {
    let tea_again = |is_grant| {
        is_broken_by(|history| {
            (history.orders[1].voucher, history.orders[1].wish.is_grant) = ("tea".into(), is_grant);
        })
    };
    assert_eq!((tea_again(false), tea_again(true)), (true, false));
}

#[test]
fn two_live_orders_of_one_person_are_reported_only_within_a_group() {
    let overlap = |history: &mut History| history.orders[0].life[2].1 = at(21);
    assert!(is_broken_by(overlap));
    assert!(!is_broken_by(|history| {
        overlap(history);
        history.groups.clear();
    }));
}

#[test]
fn a_refusal_that_no_other_account_explains_is_reported() {
    assert!(!is_broken_by(|_| {}));
    assert!(is_broken_by(|history| history.clicks[0].user = "ann~0".into()));
    assert!(is_broken_by(|history| history.clicks[0].user = "bob~1".into()));
    assert!(is_broken_by(|history| tea(history).is_one_per_person = false));
}
