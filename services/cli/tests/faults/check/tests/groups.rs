//! A buyer who goes from one voucher of a group to another.

use super::*;

/// Ann has tea from 0 s to 10 s, is refused pie at 5 s, and buys it at 20 s.
fn broken_by(spoil: impl FnOnce(&mut History)) -> Vec<usize> {
    let tea = order("t", "ann", &[("reserved", 0), ("confirmed", 1), ("cancelled", 10)]);
    let pie = Order {
        voucher: "pie".into(),
        ..order("p", "ann", &[("reserved", 20), ("confirmed", 21)])
    };
    let for_pie = |click| Click { voucher: "pie".into(), ..click };
    let refused = click("ann", 5, Told::LimitReached("t".into()));
    let mut history = History {
        words: vec![Word { heard: Some(at(10)), ..word(Way::Step, "t", "ann", "cancelled") }],
        vouchers: ["tea", "pie"]
            .map(|id| (id.into(), Voucher { total: 1, ..Voucher::default() }))
            .into(),
        groups: ["tea", "pie"].map(|id| (id.into(), "treats".into())).into(),
        clicks: vec![win(&tea, None), for_pie(refused), for_pie(win(&pie, None))],
        orders: vec![tea, pie],
        ..History::default()
    };
    history = published(history);
    // The history is too small for the other promises.
    broken_in(history, spoil).into_iter().filter(|promise| *promise == 2).collect()
}

#[test]
fn two_live_orders_in_a_group_and_a_refusal_without_one_are_reported() {
    assert!(broken_by(|_| {}).is_empty());
    assert_eq!(broken_by(|history| history.orders[0].life[2].1 = at(21)), [2]);
    assert_eq!(broken_by(|history| history.clicks[1].sent = at(11)), [2]);
    assert_eq!(broken_by(|history| history.groups.clear()), [2]);
}
