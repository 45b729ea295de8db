//! Promise 5: each change has its event, under one id and in order, and no event is untrue.

use std::collections::{HashMap, HashSet};

use super::Verdict;
use crate::history::{Delivery, History, Order};

pub fn judge(history: &History) -> Verdict {
    let mut verdict = Verdict::on(5, "Every change is published");
    let (mut of_orders, mut taken) = (first_deliveries(&history.order_events), 0);
    let repeats = history.order_events.len() - of_orders.values().map(Vec::len).sum::<usize>();
    for Order { id, life, .. } in &history.orders {
        let events = of_orders.remove(&**id).unwrap_or_default();
        for (version, (change, at)) in (1..).zip(life) {
            let mut places = (0..events.len()).filter(|place| events[*place].version == version);
            let (place, under_another_id) = (places.next(), places.next().is_some());
            let in_order = place.is_some_and(|place| {
                events[place].change == event_of(change)
                    && events[..place].iter().all(|earlier| earlier.version < version)
            });
            let excused =
                !in_order && history.unread_at_deletion.iter().any(|window| window.contains(at));
            taken += usize::from(excused);
            verdict.check((in_order || excused) && !under_another_id, || {
                format!("{change} of {id} at {at}: {events:?}")
            });
        }
        let untrue = events.iter().filter(|event| event.version > life.len());
        verdict.broken.extend(untrue.map(|event| format!("{event:?} never happened")));
    }
    verdict.broken.extend(of_orders.values().map(|events| format!("{events:?} are of no order")));

    let of_vouchers = first_deliveries(&history.voucher_events);
    for (voucher, stored) in &history.vouchers {
        let events = of_vouchers.get(&**voucher).map_or(&[][..], Vec::as_slice);
        let changes: Vec<_> = events
            .iter()
            .map(|event| &*event.change)
            .filter(|change| !["updated", "drawn", "cancelled"].contains(change))
            .collect();
        let expected =
            ["created"].into_iter().chain(["sold_out", "back_in_stock"].into_iter().cycle());
        let has_draw = history.lines.get(voucher).is_some_and(|line| line.draw.is_some());
        let count = |change| events.iter().filter(|event| event.change == change).count();
        let is_cancelled = stored.cancelled_at.is_some();
        let whole = count("drawn") == usize::from(has_draw)
            && count("cancelled") == usize::from(is_cancelled)
            && changes.last().is_some_and(|last| *last == "sold_out" || is_cancelled)
            && expected.take(changes.len()).eq(changes.iter().copied());
        verdict.check(whole && events.is_sorted_by_key(|event| event.version), || {
            format!("{voucher}: {events:?}")
        });
    }
    judge_entries(history, &mut verdict);
    let hooks = super::hooks::judge(history, &mut verdict);
    verdict.remark = format!(
        "changes; {repeats} were delivered again, and {taken} went unread with a deleted topic; {hooks}"
    );
    verdict
}

/// The last word of the type of a change's event.
pub(super) fn event_of(change: &str) -> &str {
    if change == "code_replaced" { "updated" } else { change }
}

fn judge_entries(history: &History, verdict: &mut Verdict) {
    let mut of_entries = first_deliveries(&history.entry_events);
    for (voucher, line) in &history.lines {
        for entry in &line.entries {
            let events =
                of_entries.remove(&*format!("{voucher}:{}", entry.user)).unwrap_or_default();
            let life = ["joined"].into_iter().chain((entry.status == "left").then_some("left"));
            let holds =
                life.zip(1..).eq(events.iter().map(|event| (&*event.change, event.version)));
            verdict.check(holds, || format!("{entry:?}: {events:?}"));
        }
    }
    verdict.broken.extend(of_entries.values().map(|events| format!("{events:?} are of no entry")));
}

/// Each key's deliveries, without those whose id has come before.
fn first_deliveries(events: &[Delivery]) -> HashMap<&str, Vec<&Delivery>> {
    let (mut seen, mut by_key) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
    for event in events.iter().filter(|event| seen.insert(&event.event_id)) {
        by_key.entry(&*event.key).or_default().push(event);
    }
    by_key
}
