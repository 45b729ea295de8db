//! The checker can fail: each way to spoil a small sound history is reported under its promise.

use jiff::Timestamp;

use crate::check;
use crate::history::{Click, Delivery, History, Order, Told};

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn click(user: &str, second: i64, told: Told) -> Click {
    Click { voucher: "tea".into(), user: user.into(), sent: at(second), answered: at(second), told }
}

fn event(key: &str, change: &str, version: usize) -> Delivery {
    Delivery {
        event_id: format!("{key}{version}"),
        key: key.into(),
        change: change.into(),
        version,
    }
}

/// Of one unit, ann buys it at 0 s and cancels at 20 s, and bob buys it at 40 s.
fn sound() -> History {
    let order = |id: &str, user: &str, life: &[(&str, i64)]| Order {
        id: id.into(),
        voucher: "tea".into(),
        user: user.into(),
        life: life.iter().map(|(status, second)| ((*status).into(), at(*second))).collect(),
    };
    let orders = vec![
        order("a", "ann", &[("reserved", 0), ("confirmed", 1), ("cancelled", 20)]),
        order("b", "bob", &[("reserved", 40), ("confirmed", 41)]),
    ];
    let events = |order: &Order| {
        (1..)
            .zip(&order.life)
            .map(|(version, step)| event(&order.id, &step.0, version))
            .collect::<Vec<_>>()
    };
    let stock = ["created", "sold_out", "back_in_stock", "sold_out"];
    History {
        clicks: vec![
            click("ann", 0, Told::Won("a".into())),
            click("ann", 15, Told::AlreadyOrdered("a".into())),
            click("cat", 15, Told::SoldOut),
            click("dan", 25, Told::SoldOut),
            click("bob", 40, Told::Won("b".into())),
        ],
        steps: vec![("a".into(), "cancelled".into())],
        redis_or_kafka_down: vec![at(39)..at(42)],
        totals: [("tea".into(), 1)].into(),
        order_events: orders.iter().flat_map(events).chain([event("a", "reserved", 1)]).collect(),
        voucher_events: (1..)
            .zip(stock)
            .map(|(version, change)| event("tea", change, version))
            .collect(),
        orders,
        ..History::default()
    }
}

/// The numbers of the promises that are broken once `spoil` has run.
fn broken_by(spoil: impl FnOnce(&mut History)) -> Vec<usize> {
    let mut history = sound();
    spoil(&mut history);
    let verdicts = (1..).zip(check::all(&history));
    verdicts.filter(|(_, verdict)| !verdict.broken.is_empty()).map(|(number, _)| number).collect()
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
fn a_lost_order_and_a_forgotten_payment_are_reported() {
    assert_eq!(
        broken_by(|history| history.clicks.push(click("eve", 50, Told::Won("e".into())))),
        [3]
    );
    assert_eq!(broken_by(|history| history.steps.push(("b".into(), "paid".into()))), [3]);
    assert_eq!(broken_by(|history| drop(history.orders[1].life.pop())), [3, 5]);
}

#[test]
fn a_stranded_unit_is_reported() {
    assert_eq!(broken_by(|history| history.clicks[3] = click("dan", 31, Told::SoldOut)), [4]);
    assert_eq!(broken_by(|history| history.clicks[3] = click("dan", 31, Told::Busy)), [4]);
    assert_eq!(broken_by(|history| history.totals = [("tea".into(), 2)].into()), [4]);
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
fn a_forgotten_winner_and_a_stopped_sale_are_reported() {
    assert_eq!(broken_by(|history| history.clicks[1].told = Told::SoldOut), [6]);
    assert_eq!(broken_by(|history| history.redis_or_kafka_down.push(at(10)..at(30))), [7]);
}
