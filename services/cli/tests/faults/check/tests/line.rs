//! A draw, and the waiting list behind it.

use serde_json::json;

use super::*;
use crate::check::line::sha256;
use crate::history::{Asks, Draw, Entry, Line, LineCall};

const NONE: [usize; 0] = [];

fn call(entry: &Entry, asks: Asks, second: i64) -> LineCall {
    LineCall {
        voucher: "tea".into(),
        user: entry.user.clone(),
        asks,
        sent: at(second),
        heard: Some(entry.clone()),
    }
}

/// The entries, by their rank.
fn entry(history: &mut History, rank: i64) -> &mut Entry {
    let entries = &mut history.lines.get_mut("tea").unwrap().entries;
    entries.iter_mut().find(|entry| entry.rank == Some(rank)).unwrap()
}

/// Four tickets are drawn for two units at 10 s. The first wants three units and waits on, the second has
/// left at 5 s, and the third and the fourth are served at 11 s. Eve queues at 12 s, and waits on.
fn sound() -> History {
    let draw = Draw {
        secret: "s".into(),
        seed: "7".into(),
        seed_source: "x".into(),
        tickets: 4,
        starts_at: at(10),
    };
    let mut tickets = [1, 2, 3, 4];
    tickets.sort_by_key(|ticket| sha256(format!("s:7:{ticket}")));
    let lives = [
        ("ann", 3, "waiting"),
        ("bob", 1, "left"),
        ("cat", 1, "served"),
        ("dan", 1, "served"),
        ("eve", 1, "waiting"),
    ];
    let mut history = History {
        vouchers: [("tea".into(), Voucher { total: 2, ..Voucher::default() })].into(),
        ..History::default()
    };
    let mut entries = Vec::new();
    for (index, (user, quantity, status)) in lives.into_iter().enumerate() {
        let ticket = tickets.get(index).copied();
        let entry = Entry {
            user: user.into(),
            quantity,
            status: status.into(),
            ticket,
            rank: ticket.map(|_| index as i64 + 1),
            order: (status == "served").then(|| user.into()),
            commitment: Some(sha256("s:x".into())),
            entered: at(ticket.unwrap_or(12)),
        };
        let fresh = Entry { status: "waiting".into(), rank: None, order: None, ..entry.clone() };
        history.line_calls.push(call(&fresh, Asks::Enter { quantity }, 1));
        history.entry_events.push(event(&format!("tea:{user}"), "joined", 1));
        history.orders.extend(
            entry.order.iter().map(|id| order(id, user, &[("reserved", 11), ("confirmed", 12)])),
        );
        entries.push(entry);
    }
    history.line_calls.push(call(&Entry { rank: None, ..entries[1].clone() }, Asks::Leave, 5));
    history.entry_events.push(event("tea:bob", "left", 2));
    history.records.push(("tea".into(), json!({ "secret": "s", "seed": "7", "tickets": 4 })));
    entries.sort_by_key(|entry| entry.entered);
    history.lines.insert("tea".into(), Line { draw: Some(draw), entries });
    let mut history = published(history);
    history.voucher_events.push(event("tea", "drawn", 5));
    history
}

fn broken_by(spoil: impl FnOnce(&mut History)) -> Vec<usize> {
    broken_in(sound(), spoil)
}

/// A script buys a third unit.
fn bought_at(second: i64, is_grant: bool) -> impl FnOnce(&mut History) {
    move |history| {
        let bought = order("z", "script", &[("reserved", second), ("confirmed", second + 1)]);
        let bought = Order { wish: Wish { is_grant, ..Wish::ONE }, ..bought };
        history.clicks.push(win(&bought, None));
        history.order_events.extend([event("z", "reserved", 1), event("z", "confirmed", 2)]);
        history.orders.push(bought);
        tea(history).total = 3;
    }
}

#[test]
fn a_sound_history_passes() {
    assert_eq!(broken_by(|_| {}), NONE);
}

#[test]
fn a_purchase_while_an_entry_fits_is_reported_and_a_grant_is_not() {
    assert_eq!(broken_by(bought_at(11, false)), NONE);
    assert_eq!(broken_by(bought_at(13, false)), [8]);
    assert_eq!(broken_by(bought_at(13, true)), NONE);
}

#[test]
fn serving_out_of_turn_is_reported() {
    assert_eq!(broken_by(|history| history.orders.swap(0, 1)), [8]);
    assert_eq!(
        broken_by(|history| history.line_calls[5].sent = at(20)),
        [8],
        "bob had not left yet"
    );
}

#[test]
fn a_ranking_that_does_not_follow_from_the_commitment_is_reported() {
    let draw = |change: fn(&mut Draw)| {
        broken_by(|history| {
            history.records.clear();
            change(history.lines.get_mut("tea").unwrap().draw.as_mut().unwrap());
        })
    };
    assert_eq!(draw(|draw| draw.seed = "another".into()), [8]);
    assert_eq!(draw(|draw| draw.seed_source = "another".into()), [8]);
    assert_eq!(draw(|draw| draw.tickets = 5), [8]);
    assert_eq!(draw(|draw| draw.starts_at = at(13)), [8], "eve was owed a ticket");
}

#[test]
fn an_entry_or_a_draw_that_was_told_and_lost_is_reported() {
    assert_eq!(broken_by(|history| history.records[0].1["seed"] = json!("6")), [8]);
    assert_eq!(
        broken_by(|history| history.line_calls[0].heard.as_mut().unwrap().rank = Some(2)),
        [8]
    );
    assert_eq!(
        broken_by(|history| drop(history.lines.get_mut("tea").unwrap().entries.pop())),
        [5, 8]
    );
    assert_eq!(broken_by(|history| entry(history, 2).status = "waiting".into()), [5, 8]);
}

#[test]
fn a_missing_event_or_an_order_that_nobody_entered_for_is_reported() {
    assert_eq!(broken_by(|history| drop(history.entry_events.pop())), [5]);
    assert_eq!(broken_by(|history| drop(history.voucher_events.pop())), [5]);
    assert_eq!(broken_by(|history| history.line_calls[2].asks = Asks::Read), [3]);
}
