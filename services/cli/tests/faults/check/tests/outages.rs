//! A sale during an outage.

use super::*;
use crate::history::Errand;

/// Whether promise 7 is broken by an outage of 20 s, with two attempts in each second. `told` gives the
/// answer to each attempt, or `None` for a win.
fn stops_the_sale(told: impl Fn(i64) -> Option<Told>, spoil: impl FnOnce(&mut History)) -> bool {
    let attempt = |number: i64| {
        let name = number.to_string();
        click(&name, number / 2, told(number).unwrap_or(Told::Won(name.clone())))
    };
    let mut history = History {
        clicks: (0..40).map(attempt).collect(),
        vouchers: [("tea".into(), Voucher { total: 100, ..Voucher::default() })].into(),
        ..History::default()
    };
    history.redis_or_kafka_down.push(at(0)..at(20));
    spoil(&mut history);
    let verdict = check::outages::judge(&history);
    assert!(verdict.checked > 0);
    !verdict.broken.is_empty()
}

#[test]
fn an_outage_must_serve_nine_buyers_in_ten() {
    for refusal in [Told::Busy, Told::Nothing, Told::SoldOut, Told::NotEnoughLeft] {
        let one_in =
            |every| stops_the_sale(|it| (it % every == 0).then(|| refusal.clone()), |_| {});
        assert_eq!((one_in(10), one_in(8)), (false, true), "{refusal:?}");
    }
    assert!(!stops_the_sale(|it| (it % 2 == 0).then_some(Told::HungUp), |_| {}));
}

#[test]
fn an_outage_must_have_many_sales_and_no_long_pause() {
    let repeat = || Told::AlreadyOrdered("0".into());
    assert!(!stops_the_sale(|it| (it % 4 != 0).then(repeat), |_| {}));
    assert!(stops_the_sale(|it| (it % 6 != 0).then(repeat), |_| {}));
    assert!(stops_the_sale(|it| (10..20).contains(&it).then(repeat), |_| {}));
}

#[test]
fn another_fault_excuses_only_its_own_part_of_an_outage() {
    let busy_from_10_s = |attempt| (attempt >= 20).then_some(Told::Busy);
    let hindered = |from| move |it: &mut History| it.buyers_hindered.push(at(from)..at(20));
    assert!(!stops_the_sale(busy_from_10_s, hindered(10)));
    assert!(stops_the_sale(busy_from_10_s, hindered(13)));
}

#[test]
fn not_enough_left_is_a_true_answer_only_to_those_who_want_more_than_is_left() {
    let with_two_left = |quantity| {
        stops_the_sale(
            |it| (it % 2 == 0).then_some(Told::NotEnoughLeft),
            |history| {
                let most = order("a", "ann", &[("reserved", 0)]);
                history.orders.push(Order { wish: units(98), ..most });
                history.clicks.iter_mut().for_each(|click| click.wish = units(quantity));
            },
        )
    };
    assert_eq!((with_two_left(3), with_two_left(2)), (false, true));
}

#[test]
fn a_route_that_fails_in_an_outage_is_reported_however_well_the_others_do() {
    let failing_redemptions = |failures| {
        let errand = |route, is_served| Errand { route, sent: at(5), answered: at(5), is_served };
        stops_the_sale(
            |_| None,
            |history| {
                history.errands.extend((0..100).map(|_| errand("pay", true)));
                history.errands.extend((0..5).map(|number| errand("redeem", number >= failures)));
            },
        )
    };
    assert_eq!((failing_redemptions(1), failing_redemptions(2)), (false, true));
}
